# The CONSORT diagram: the flow of units from screening to analysis.

# The diagram is one wide, and its heights are in lines of text.
plot_consort <- function(design, history) {
  flow <- trial_flow(design, history)
  arms <- design$protocol$arms
  at <- function(stage, column = "total") {
    sum(flow$stages[[column]][flow$stages$stage == stage])
  }
  counted <- function(text, n) sprintf("%s (n = %s)", text, with_commas(n))
  if_any <- function(text, n) if (n > 0) counted(text, n)
  by_arm <- function(lines) lapply(seq_along(arms), lines)
  # An arm's column follows the labels: one in `stages`, three in `reasons`.
  texts <- list(
    list(counted("Screened", at("screened"))),
    list(c(
      counted("Not assigned", at("screened") - at("assigned")),
      if_any("Not approached", at("not approached")),
      if_any("Invited, awaiting an arm", at("invited, awaiting an arm")),
      drop_lines(flow$reasons, "before assignment", "total")
    )),
    list(counted("Assigned", at("assigned"))),
    by_arm(function(i) {
      c(
        counted(paste("Assigned to", arms[i]), at("assigned", i + 1)),
        if_any("Arm given, not drawn", at("arm given, not drawn", i + 1))
      )
    }),
    by_arm(function(i) {
      c(
        counted("No outcome", at("assigned", i + 1) - at("analysed", i + 1)),
        if_any("Pending", at("outcome pending", i + 1)),
        drop_lines(flow$reasons, "no outcome", i + 3)
      )
    }),
    by_arm(function(i) {
      c(
        counted("Analysed", at("analysed", i + 1)),
        drop_lines(flow$reasons, "outcome kept", i + 3)
      )
    })
  )
  draw_boxes(texts, length(arms))
}

# A line for each type of drop, with its commonest reasons.
drop_lines <- function(reasons, stage, column, most = 3) {
  rows <- which(reasons$stage == stage & reasons[[column]] > 0)
  rows <- rows[order(-reasons[[column]][rows])]
  lines <- lapply(split(rows, reasons$type[rows]), function(rows) {
    count <- reasons[[column]][rows]
    text <- paste0(strtrim(reasons$reason[rows], 60), ", ", count)
    # "Other" would take a lone reason's place, and save no room.
    if (length(rows) > most + 1) {
      rest <- sum(count[-seq_len(most)])
      text <- c(text[seq_len(most)], paste("other,", rest))
    }
    sprintf(
      "%s (n = %d): %s",
      capitalise(paste0(
        if (stage == "outcome kept") "of whom ",
        reasons$type[rows[1]]
      )),
      sum(count),
      paste(text, collapse = "; ")
    )
  })
  unlist(lines, use.names = FALSE)
}

# A count stays on one line with its "n =", or its reason's last word.
wrap_counts <- function(text, width) {
  text <- gsub("(?<=\\(n|=) | (?<=, )(?=[0-9])", "\u00a0", text, perl = TRUE)
  gsub("\u00a0", " ", strwrap(text, width))
}

# `texts` has each row's boxes. The second row is to the side.
draw_boxes <- function(texts, n_arms) {
  centres <- (seq_len(n_arms) - 0.5) / n_arms
  x <- c(list(0.5, 0.78, 0.5), rep(list(centres), 3))
  width <- c(0.3, 0.44, 0.3, rep(0.92 / n_arms, 3))
  size <- 3 * min(1, sqrt(4 / n_arms))
  lines <- Map(
    function(row, width) lapply(row, wrap_counts, 290 * width / size),
    texts,
    width
  )
  height <- vapply(lines, function(row) max(lengths(row)) + 1, 0)
  gap <- 1.6
  bottom <- gap - cumsum(height + gap)
  top <- bottom + height
  row <- rep(seq_along(x), lengths(x))
  boxes <- data.frame(
    x = unlist(x),
    y = (top[row] + bottom[row]) / 2,
    width = width[row],
    height = height[row],
    label = unlist(lapply(lines, vapply, paste, "", collapse = "\n"))
  )
  side <- boxes$y[2]
  fork <- bottom[3] - gap / 3
  arrows <- data.frame(
    x = c(0.5, 0.5, rep(centres, 3)),
    xend = c(0.5, x[[2]] - width[2] / 2, rep(centres, 3)),
    y = c(bottom[1], side, rep(c(fork, bottom[4:5]), each = n_arms)),
    yend = c(top[3], side, rep(top[4:6], each = n_arms))
  )
  joins <- data.frame(
    x = c(0.5, centres[1]),
    xend = c(0.5, centres[n_arms]),
    y = c(bottom[3], fork),
    yend = fork
  )
  ends <- ggplot2::aes(xend = .data$xend, yend = .data$yend)
  head <- ggplot2::arrow(length = ggplot2::unit(1.5, "mm"), type = "closed")
  ggplot2::ggplot(boxes, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_tile(
      ggplot2::aes(width = .data$width, height = .data$height),
      fill = "white",
      colour = "grey20",
      linewidth = 0.3
    ) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$label),
      size = size,
      lineheight = 1
    ) +
    ggplot2::geom_segment(ends, joins, linewidth = 0.3) +
    ggplot2::geom_segment(ends, arrows, arrow = head, linewidth = 0.3) +
    ggplot2::scale_x_continuous(expand = c(0.01, 0)) +
    ggplot2::theme_void()
}

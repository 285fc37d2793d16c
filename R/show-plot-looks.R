#' @rdname plgp_look
#' @export
plot.plgp_looks <- function(x, ...) {
  checked(rlang::check_dots_empty())
  planned <- attr(x, "planned")
  require_that(!is.null(planned), x, "x", "the whole of `plgp_looks()`")
  bounds <- function(table, panel) {
    data <- data.frame(
      x = rep(table$fraction, 2),
      y = c(table$efficacy, table$futility),
      group = rep(c("Efficacy bound", "Futility bound"), each = nrow(table)),
      panel = rep_len(panel, 2 * nrow(table))
    )
    data[is.finite(data$y), ]
  }
  path <- data.frame(x = x$fraction, y = x$statistic, panel = x$term)
  terms <- if (nrow(x) > 0) unique(x$term) else ""
  start <- data.frame(x = 0, y = 0, panel = terms)
  dashed <- bounds(planned, "")[c("x", "y", "group")]
  colour <- ggplot2::aes(colour = .data$group)
  new_plot(
    rbind(start, path),
    ggplot2::aes(.data$x, .data$y),
    "Share of the planned information",
    "Standard normal statistic",
    2
  ) +
    list(
      ggplot2::geom_hline(yintercept = 0, colour = "grey70"),
      if (nrow(planned) > 1) ggplot2::geom_line(colour, dashed, linetype = 2),
      ggplot2::geom_point(colour, dashed, shape = 1),
      ggplot2::geom_point(colour, bounds(x, x$term), shape = 3, size = 3),
      if (nrow(path) > 0) ggplot2::geom_line(),
      ggplot2::geom_point(data = path, size = 2),
      ggplot2::labs(
        caption = "Circles: the bounds as planned. Crosses: as taken."
      ),
      if (nrow(start) > 1) ggplot2::facet_wrap(ggplot2::vars(.data$panel))
    )
}

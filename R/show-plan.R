#' @export
# nolint start: object_name_linter.
as.data.frame.plgp_plan <- function(
  x,
  row.names = NULL,
  optional = FALSE,
  ...
) {
  check_frame_arguments(row.names, ...)
  user_table(x$table)
}
# nolint end

document_plan <- function(x) {
  table <- take_rows(x$table, order(x$table$n))
  if (length(unique(table$term)) == 1) {
    table$term <- NULL
  }
  c(
    list(
      sprintf(
        "Expected precision, with the %g%% interval's width:",
        100 * x$level
      ),
      table
    ),
    if (!is.null(x$needed)) {
      list(sprintf("Units needed for a width of %g:", x$width), x$needed)
    },
    if (anyNA(x$needed$n)) "A blank means more than the largest size planned.",
    list("Assumptions:", x$assumptions)
  )
}

#' @export
plot.plgp_plan <- function(x, ...) {
  check_no_dots(...)
  paths <- x$paths[x$paths$n >= min(x$table$n[1], max(x$table$n) / 5), ]
  measures <- c(std.error = "Standard error", power = "Power")
  measures <- measures[names(measures) %in% names(paths)]
  term <- if (length(unique(paths$term)) > 1) paste0(": ", paths$term)
  data <- do.call(
    rbind,
    lapply(names(measures), function(name) {
      data.frame(
        x = paths$n,
        y = paths[[name]],
        group = paths$allocation,
        panel = paste0(measures[[name]], term)
      )
    })
  )
  data$panel <- in_order(data$panel)
  curve_plot(data, "Units assigned", NULL) +
    ggplot2::expand_limits(y = 0) +
    ggplot2::facet_wrap(ggplot2::vars(.data$panel), scales = "free_y")
}

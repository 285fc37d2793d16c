# A trial's covariate balance, as a table and as a plot.

balance_table <- function(design, history, blind) {
  columns <- covariate_columns(design)
  population <- population_rows(design, history)
  arm <- if (blind) {
    arm_factor(rep(1, length(history$unit)), "assigned")
  } else {
    arm_factor(history$arm, design$protocol$arms)
  }
  balance <- covariate_balance(columns, history$unit, arm, population)
  means <- lapply(seq_len(nlevels(arm)), function(i) balance$means[, i])
  names(means) <- avoid_names(
    levels(arm),
    c("covariate", "population", "std.diff")
  )
  table <- user_table(c(
    balance["covariate"],
    means,
    if (!is.null(population)) balance["population"],
    if (!blind) list(std.diff = balance$between_arms)
  ))
  dated <- names(Filter(is_dated, columns))
  if (length(dated) == 0) {
    return(table)
  }
  structure(table, dated = dated, class = c("plgp_balance", "data.frame"))
}

#' @export
format.plgp_balance <- function(x, digits = 3, ...) {
  dated <- x$covariate %in% attr(x, "dated")
  text <- format_table(x, digits %||% 3)
  for (name in setdiff(names(x), c("covariate", "std.diff"))) {
    text[[name]][dated] <- format(.Date(round(x[[name]][dated])))
  }
  text
}

#' @export
print.plgp_balance <- function(x, ...) {
  print(format(x, ...), row.names = FALSE)
  invisible(x)
}

plot_balance <- function(design, history) {
  arms <- design$protocol$arms
  balance <- covariate_balance(
    covariate_columns(design),
    history$unit,
    arm_factor(history$arm, arms),
    population_rows(design, history)
  )
  data <- data.frame(
    label = rep(balance$covariate, each = length(arms)),
    group = arms,
    x = c(t(balance$from_population))
  )
  row_plot(data, "Mean less the population's, in SDs")
}

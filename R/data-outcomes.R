# Outcomes as users record them.

# Outcomes as numbers; a logical is 0 or 1.
clean_outcome <- function(x, name) {
  if (is_text(x)) {
    x <- parse_like(x, 0, name)
  }
  if (is.object(x)) {
    refuse(
      "data",
      "The outcome {.field {name}} must be a number, not {.cls {class(x)[1]}}."
    )
  }
  x <- check_finite(as.numeric(x), name)
  replace(x, is.nan(x), NA)
}

read_outcome <- function(expression, label, data, env) {
  names <- all.vars(expression)
  columns <- lapply(
    stats::setNames(nm = names),
    get_column,
    table = data,
    arg = "data"
  )
  y <- evaluate_covariate(expression, label, columns, nrow(data), env)
  clean_outcome(unwrap_column(y, label, "data"), label)
}

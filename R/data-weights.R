# Columns that must be positive: costs, sizes, scales and survey weights.

check_positive_column <- function(x, name, describe_rows) {
  row <- if (is.numeric(x)) which(is.na(x) | x < 1 / largest_number)[1] else 1
  if (!is.na(row)) {
    refuse(
      "data",
      "{.field {name}} must be a positive number, but {describe_rows(row)} has
       {.val {format(x[row])}}."
    )
  }
}

check_weights_name <- function(weights) {
  weights <- check_column_names(weights, "weights")
  if (!is.null(weights)) check_string(weights)
}

# A user's `table`'s column of weights, or NULL if it has no `name`.
read_weights <- function(table, name, arg) {
  if (is.null(name)) {
    return(NULL)
  }
  weights <- clean_amount(get_column(table, name, arg), name)
  check_positive_column(
    weights,
    name,
    row_describer("row", attr(table, "rows"))
  )
  weights
}

# A population's column called `weights` was surely meant to be used.
flag_unused_weights <- function(population, name, covariates) {
  if (
    is.null(name) &&
      "weights" %in% setdiff(names(population), covariates$variables)
  ) {
    caution(
      "weights",
      "The population's column {.field weights} is not used, so its rows count
       alike.",
      i = 'To use it, give {.code weights = "weights"}.'
    )
  }
}

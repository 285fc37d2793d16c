# Units that a user gives beside a fit's own: a population, or some to predict.

# `extend_columns()` for a user's table of units that have no ids. Also returns
# that `table`, and its `rows` in the columns. It may lack the `optional`
# covariates.
add_rows <- function(covariates, columns, x, arg) {
  table <- as_table(x, arg)
  old <- nrow(columns)
  absent <- setdiff(covariates$optional, names(table))
  table[absent] <- list(rep(NA, nrow(table)))
  read <- extend_columns(covariates, columns, table, arg)
  by <- setdiff(covariates$labels, absent)
  read$columns <- borrow_values(
    read$columns,
    absent,
    by,
    old + seq_len(nrow(table))
  )
  flag_wild_covariates(
    read$covariates,
    read$columns,
    old,
    later_row_describer(old, table)
  )
  c(read, list(table = table, rows = old + seq_len(nrow(table))))
}

# What was `read` of the units, with a user's `population` after them. If it has
# a column of `weights`, so has the result, with one for each earlier row.
add_population <- function(read, population, weights) {
  before <- nrow(read$columns)
  read <- add_rows(read$covariates, read$columns, population, "population")
  check_rows(read$table, "population")
  flag_unused_weights(read$table, weights, read$covariates)
  weights <- read_weights(read$table, weights, "population")
  c(read, list(weights = if (!is.null(weights)) c(rep(1, before), weights)))
}

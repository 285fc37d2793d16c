# Units that a user gives beside a fit's own: a population, or some to predict.

# The same for a user's table of units that have no ids. Also returns that
# `table`, and its `rows` in the columns. It may lack the `optional` covariates.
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

# A population need not have costs or strata. Each of its `rows` then takes
# those of the other unit that is most like it in the covariates `by`.
borrow_values <- function(columns, names, by, rows) {
  donors <- thin_rows(without(seq_len(nrow(columns)), rows), 2000)
  if (length(names) == 0 || length(rows) == 0 || length(donors) == 0) {
    return(columns)
  }
  encoder <- new_encoder(
    take_columns(columns, by),
    settle_model(plgp_model(kernel_dot()))
  )
  z <- encode(encoder, donors)
  nearest <- with_seed(
    1,
    lapply(chunks(length(rows), 2000), function(part) {
      closeness <- tcrossprod(
        cbind(encode(encoder, rows[part]), 1),
        cbind(z, -rowSums(z^2) / 2)
      )
      # Ties are shared out, or one unit would lend its values to a whole level.
      max.col(closeness + 1e-11 * stats::runif(length(closeness)), "first")
    })
  )
  for (name in names) {
    columns[[name]][rows] <- columns[[name]][donors[unlist(nearest)]]
  }
  columns
}

# What was `read` of the units, with a user's `population` after them.
add_population <- function(read, population) {
  read <- add_rows(read$covariates, read$columns, population, "population")
  check_rows(read$table, "population")
  read
}

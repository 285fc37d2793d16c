# Filling in a column that a population lacks.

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

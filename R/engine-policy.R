# A rule's numbers, as `Policy` in src/core/policy.h reads them.

# The policy for allocating `rows`. Its `count` has the units so far, with a row
# per arm and a column for each stratum within each replicate.
new_policy <- function(protocol, state, rows) {
  rule <- protocol$rule
  policy <- rule$policy
  n_arms <- length(policy$share)
  policy$weight <- cell_weights(protocol, state, rows)
  policy$stratum <- integer()
  cell <- state$arm
  cells <- n_arms
  if (!is.null(rule$strata)) {
    strata <- lapply(
      .subset(state$columns, rule$strata),
      `[`,
      c(rows, state$unit)
    )
    stratum <- group_numbers(strata)
    policy$stratum <- stratum[seq_along(rows)]
    cell <- cell + n_arms * (stratum[-seq_along(rows)] - 1L)
    cells <- n_arms * max(stratum)
  }
  count <- tabulate(cell + cells * (col(cell) - 1L), cells * ncol(cell))
  policy$count <- matrix(as.numeric(count), n_arms)
  policy
}

# What multiplies each arm's gain: one row for all units, or one for each.
cell_weights <- function(protocol, state, rows) {
  rule <- protocol$rule
  weight <- matrix(rule$policy$weight, 1)
  if (!is.null(rule$cost$unit) && !isTRUE(protocol$tilted)) {
    weight <- (1 / state$columns[[rule$cost$unit]][rows]) %*% weight
  }
  if (is.null(state$available)) {
    return(weight)
  }
  weight <- weight[rep_len(seq_len(nrow(weight)), length(rows)), , drop = FALSE]
  weight * state$available[rows, , drop = FALSE]
}

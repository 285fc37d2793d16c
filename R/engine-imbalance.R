# What a weighted sum of the units leaves unbalanced against a target.

# A function of the kernel's variances, `shared` and `own`, that gives the prior
# covariance of the surfaces' part in the error: the `weights` on the problem's
# enrolled units, less its `target`. It is linear in them. The problem is from
# `with_target()`, and the target's rows are its own.
imbalance_of <- function(problem, weights) {
  target <- problem$aim
  n_arms <- nrow(target$arms)
  units <- replace(problem, "x", list(problem$x[problem$unit, , drop = FALSE]))
  by_arm <- lapply(seq_len(n_arms), function(arm) {
    own <- problem$arm == arm
    term_sums(units, units$x[own, , drop = FALSE], weights[own, , drop = FALSE])
  })
  cell <- function(rows, count) rows + count * (problem$arm - 1)
  function(shared, own) {
    problem$model[c("shared", "own")] <- list(shared, own)
    with_units <- 0
    for (arm in seq_len(n_arms)) {
      only <- diag(n_arms)[, arm, drop = FALSE]
      with_units <- with_units + target_covariance(problem, by_arm[[arm]], only)
    }
    with_units <- with_units[
      cell(seq_along(problem$arm), nrow(weights)),
      ,
      drop = FALSE
    ]
    with_target <- target_covariance(problem, problem$sums, target$arms)
    cross <- crossprod(
      weights,
      with_target[cell(problem$unit, nrow(problem$x)), , drop = FALSE]
    )
    crossprod(weights, with_units) -
      cross -
      t(cross) +
      target_means(with_target, target)
  }
}

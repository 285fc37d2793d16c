# What a weighted sum of the units leaves unbalanced against a target.

# A function of the kernel's variances, `shared` and `own`, that gives the prior
# covariance of the surfaces' part in the error: the `weights` on the problem's
# enrolled units, less its `target`. It is linear in them. The problem is from
# `with_target()` or `with_landmarks()`.
imbalance_of <- function(problem, weights) {
  if (!is.null(problem$landmarks)) {
    return(landmark_imbalance(problem, weights))
  }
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

# What the core adds to the landmarks' covariance, as a share of its diagonal:
# `kJitter` in src/core/features.h.
landmark_jitter <- 1e-6

# The same where the surfaces are interpolated from landmarks Z, as
# g(x) = k(x, Z) k(Z, Z)^-1 g(Z). Each arm's error is then a weighted sum of its
# g(Z), whose covariance is known term by term.
landmark_imbalance <- function(problem, weights) {
  landmarks <- problem$landmarks
  count <- nrow(landmarks$x)
  at_landmarks <- replace(problem, "x", list(landmarks$x))
  # A column for each term, each of them a flattened matrix.
  by_term <- function(x, weights) {
    matrix(term_sums(at_landmarks, x, weights), ncol = length(landmarks$mix))
  }
  mixed <- function(terms, mix = landmarks$mix) matrix(terms %*% mix, count)
  among <- by_term(landmarks$x, diag(count))
  total <- mixed(among)
  root <- chol(total + diag(landmark_jitter * mean(diag(total)) + tiny, count))
  by_arm <- lapply(seq_len(ncol(problem$model$own)), function(arm) {
    own <- problem$arm == arm
    units <- problem$x[problem$unit[own], , drop = FALSE]
    error <- mixed(by_term(units, weights[own, , drop = FALSE])) -
      landmarks$target[(arm - 1) * count + seq_len(count), , drop = FALSE]
    backsolve(root, backsolve(root, error, transpose = TRUE))
  })
  covariance <- function(error, variances) {
    crossprod(error, mixed(among, variances) %*% error)
  }
  function(shared, own) {
    Reduce(
      `+`,
      Map(covariance, by_arm, asplit(own, 2)),
      covariance(Reduce(`+`, by_arm), shared)
    )
  }
}

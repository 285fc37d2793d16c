# What is to be estimated, as data for the core.

# A target is a set of weighted means over unit-and-arm cells. The cell of unit
# `rows[i]` in arm `t` has weight `groups[i, g] * arms[t, k]` in the mean for
# group `g` and combination `k`. Each group's weights add up to one, and
# combinations run within groups.
new_target <- function(rows, groups, arms) {
  list(rows = rows, groups = groups, arms = arms)
}

# Each arm's mean over each `level` of `rows`, which may have unequal `weight`s.
arm_means_target <- function(rows, n_arms, weight = NULL, level = NULL) {
  new_target(rows, group_weights(length(rows), weight, level), diag(n_arms))
}

group_weights <- function(n, weight, level = NULL) {
  if (is.null(level)) {
    return(matrix(if (is.null(weight)) 1 / n else weight / sum(weight), n, 1))
  }
  proportions(diag(max(level))[level, , drop = FALSE] * (weight %||% 1), 2)
}

# Each arm's mean over `rows`, less control's.
average_effects_target <- function(rows, n_arms, weight = NULL) {
  new_target(rows, group_weights(length(rows), weight), against_control(n_arms))
}

# Arm by combination, for each kernel term: how much of the term's average over
# a group is in a cell's covariance with that combination.
term_loadings <- function(problem, arms) {
  model <- problem$model
  totals <- rep(colSums(arms), each = nrow(arms))
  lapply(seq_along(model$shared), function(term) {
    model$own[term, ] * arms + model$shared[term] * totals
  })
}

# What the arms share cancels from a difference between them. If that is all of
# the surface, a difference is the same over any units.
depends_on_units <- function(gp, target) {
  !is.null(target) &&
    (any(gp$values$own != 0) ||
      !is.null(gp$floors) ||
      any(colSums(target$arms) != 0))
}

# Each term's weighted sums between the problem's units and the units of `x`: a
# row per unit, and a column for each group within each term.
term_sums <- function(problem, x, groups) {
  cpp_term_sums(problem, x, t(groups))
}

# Each cell's covariance with the target, from `term_sums()`.
target_covariance <- function(problem, sums, arms) {
  loadings <- term_loadings(problem, arms)
  n_groups <- ncol(sums) / length(loadings)
  loadings <- matrix(unlist(loadings), ncol = length(loadings))
  do.call(
    cbind,
    lapply(seq_len(n_groups), function(group) {
      own <- seq.int(group, ncol(sums), n_groups)
      covariance <- tcrossprod(sums[, own, drop = FALSE], loadings)
      dim(covariance) <- c(nrow(sums) * nrow(arms), ncol(arms))
      covariance
    })
  )
}

# Aims the problem at a target whose rows are among the problem's own, or are
# NULL if they make no difference.
aim_at <- function(problem, target) {
  contrast <- target_means(problem$basis, target)
  count <- ncol(contrast)
  problem$model$contrast <- contrast
  if (is.null(target$rows)) {
    problem$target <- matrix(0, nrow(target$arms), count)
    problem$model$target_variance <- matrix(0, count, count)
    return(problem)
  }
  population <- problem$x[target$rows, , drop = FALSE]
  sums <- term_sums(problem, population, target$groups)
  problem$target <- target_covariance(problem, sums, target$arms)
  problem$model$target_variance <- target_means(problem$target, target)
  problem
}

# The target's weighted means of each column of a table of cells: a row per
# column.
target_means <- function(cells, target) {
  per_arm <- nrow(cells) / nrow(target$arms)
  if (per_arm == 1) {
    means <- crossprod(cells, target$arms)
    return(matrix(means, nrow(means), ncol(means) * ncol(target$groups)))
  }
  means <- lapply(seq_len(ncol(cells)), function(column) {
    values <- matrix(cells[, column], per_arm)[target$rows, , drop = FALSE]
    crossprod(values %*% target$arms, target$groups)
  })
  matrix(unlist(means), ncol(cells), byrow = TRUE)
}

against_control <- function(n_arms) rbind(-1, diag(n_arms - 1))

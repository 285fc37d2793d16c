# The arguments of the C++ calls in src/bindings.cpp.

# The problem for some of an encoder's units. It numbers them from one, the
# `candidates` first. `level`, if given, numbers a level for each of the
# encoder's units; each arm then has a mean of its own in each level.
encoded_problem <- function(
  gp,
  encoder,
  unit,
  arm,
  target = NULL,
  candidates = integer(),
  level = NULL
) {
  large <- !is.null(gp$landmarks)
  averaged <- if (!large && (depends_on_units(gp, target) || !is.null(level))) {
    target$rows
  }
  used <- unique(c(candidates, unit, averaged))
  problem <- new_problem(
    gp,
    encode(encoder, used),
    match(unit, used),
    arm,
    encoder$noise[used]
  )
  if (!is.null(gp$subgroups)) {
    width <- ncol(problem$x)
    problem$x <- with_subgroups(problem$x, gp, used)
    problem$model <- with_floor_term(
      problem$model,
      width,
      ncol(problem$x),
      TRUE
    )
  }
  if (!is.null(level)) {
    count <- max(level, na.rm = TRUE)
    n_arms <- ncol(problem$model$own)
    problem$basis <- level_basis(level[used], count, n_arms)
    problem$model$prior_mean <- problem$model$prior_precision <- numeric(
      n_arms * count
    )
  }
  if (large) {
    x <- with_subgroups(kernel_input(gp$landmarks$x, gp), gp, gp$landmarks$rows)
    return(with_landmarks(problem, x, gp, encoder, target, level))
  }
  if (is.null(target)) {
    return(problem)
  }
  target["rows"] <- list(if (!is.null(averaged)) match(averaged, used))
  aim_at(problem, target)
}

level_basis <- function(level, count, n_arms) {
  kronecker(diag(n_arms), diag(count)[level, , drop = FALSE])
}

# The problem, to be solved through the landmarks `x`, which are as its own `x`.
# `level` is as for `encoded_problem()`.
with_landmarks <- function(problem, x, gp, encoder, target, level) {
  model <- problem$model
  mix <- model$shared + rowMeans(model$own)
  n_arms <- ncol(model$own)
  count <- if (is.null(target)) 0 else ncol(target$groups) * ncol(target$arms)
  sums <- matrix(0, nrow(x) * n_arms, count)
  if (depends_on_units(gp, target)) {
    sums <- population_term_sums(
      replace(problem, "x", list(x)),
      gp,
      encoder,
      target
    )
    sums <- matrix(matrix(sums, ncol = length(mix)) %*% mix, nrow(x))
    sums <- do.call(
      cbind,
      lapply(asplit(sums, 2), function(group) {
        kronecker(target$arms, cbind(group))
      })
    )
  }
  if (!is.null(target)) {
    basis <- if (is.null(level)) {
      problem$basis
    } else {
      level_basis(level[target$rows], max(level, na.rm = TRUE), n_arms)
    }
    target["rows"] <- list(if (!is.null(level)) seq_along(target$rows))
    problem$model$contrast <- target_means(basis, target)
  }
  problem$target <- matrix(0, n_arms, count)
  problem$model$target_variance <- matrix(0, count, count)
  problem$landmarks <- list(x = x, mix = mix, target = sums)
  problem
}

# `term_sums()` over a population too large to encode at once.
population_term_sums <- function(problem, gp, encoder, target) {
  size <- length(target$rows)
  report <- progress_reporter("Averaging over the population", size)
  sums <- 0
  for (part in chunks(size, 2e6 %/% ncol(problem$x))) {
    rows <- target$rows[part]
    x <- with_subgroups(kernel_input(encode(encoder, rows), gp), gp, rows)
    sums <- sums + term_sums(problem, x, target$groups[part, , drop = FALSE])
    report(max(part))
  }
  sums
}

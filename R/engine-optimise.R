# The search for the hyperparameters' posterior mode.

# The penalised deviance in the free parameters' logs, with its gradient and
# Hessian. One factorisation serves all three.
learning_objective <- function(
  model,
  features,
  hyperprior,
  x,
  arm,
  y,
  noise = NULL
) {
  free <- flatten(hyperprior$free)
  numbers <- flatten(hyperprior$centre)
  centre <- log(numbers[free])
  precision <- prior_precision(hyperprior, model)
  n_weights <- length(hyperprior$centre$relevance)
  weight_of <- features$covariate * (n_weights > 0)
  # The covariance is linear in a variance and quadratic in a relevance.
  order <- c(noise = 1, shared = 1, own = 1, lengthscale = 0, relevance = 2)
  order <- order[kinds_of(hyperprior$centre)[free]]
  last <- accepted <- list()
  best <- Inf
  evaluate <- function(theta, derivatives) {
    if (identical(theta, last$theta) && (!derivatives || last$complete)) {
      return(last)
    }
    values <- unflatten(replace(numbers, free, exp(theta)), hyperprior$centre)
    pull <- drop(precision %*% (theta - centre))
    penalty <- sum(pull * (theta - centre)) / 2
    # A step that does not improve on the best is rejected, derivatives unread.
    result <- cpp_log_marginal(
      new_problem(new_gp(model, features, values), x, seq_along(y), arm, noise),
      y,
      weight_of,
      n_weights,
      value_to_beat = if (derivatives) -Inf else penalty - best
    )
    last <<- list(
      theta = theta,
      value = penalty - result$value,
      complete = length(result$gradient) > 0
    )
    best <<- min(best, last$value)
    if (last$complete) {
      slope <- result$gradient[free]
      last$gradient <<- pull - slope
      # The information omits the curvature that taking logs adds.
      last$hessian <<- result$information[free, free] +
        precision +
        diag(order * pmax(-slope, 0), length(slope))
    }
    last
  }
  list(
    value = function(theta) {
      tryCatch(
        evaluate(theta, FALSE)$value,
        "plgp::NotPositiveDefinite" = function(error) Inf
      )
    },
    gradient = function(theta) evaluate(theta, TRUE)$gradient,
    hessian = function(theta) {
      before <- accepted
      accepted <<- evaluate(theta, TRUE)
      match_secant(
        accepted$hessian,
        theta - before$theta,
        accepted$gradient - before$gradient
      )
    }
  )
}

# A BFGS update, so that the curvature along the last `step` is what the
# gradient's `change` showed. It saves about a third of the steps.
match_secant <- function(hessian, step, change) {
  if (all(step == 0)) {
    return(hessian)
  }
  expected <- drop(hessian %*% step)
  curvature <- sum(step * expected)
  # Powell's damping keeps the result positive definite.
  share <- min(1, 0.8 * curvature / max(curvature - sum(step * change), 0))
  change <- share * change + (1 - share) * expected
  hessian -
    tcrossprod(expected) / curvature +
    tcrossprod(change) / sum(step * change)
}

# Returns the `values`, and how the search went.
learn <- function(model, features, hyperprior, x, arm, y, noise = NULL) {
  free <- flatten(hyperprior$free)
  if (!any(free) || length(y) == 0) {
    return(list(values = hyperprior$centre, converged = TRUE, iterations = 0L))
  }
  # Sorted so that the rows' own order decides nothing.
  sorted <- order(arm, y, rowSums(x^2))
  x <- x[sorted, , drop = FALSE]
  arm <- arm[sorted]
  y <- y[sorted]
  noise <- noise[sorted]
  numbers <- flatten(hyperprior$centre)
  centre <- first <- log(numbers[free])
  # A third of the units gets most of the way, at a small part of the cost.
  if (length(y) >= 300) {
    part <- seq_along(y) %% 3 == 2 | !duplicated(arm)
    hasty <- replace(model, "search_tolerance", 0.1)
    rough <- learn(
      hasty,
      features,
      hyperprior,
      x[part, , drop = FALSE],
      arm[part],
      y[part],
      noise[part]
    )
    first <- log(flatten(rough$values)[free])
  }
  objective <- learning_objective(model, features, hyperprior, x, arm, y, noise)
  report <- progress_reporter("Learning hyperparameters", NA)
  steps <- 0
  start <- in_core({
    objective$gradient(first)
    objective$value(first)
  })
  # The tolerance is relative, so shift the objective to make it absolute.
  offset <- 1e6
  search <- in_core(stats::nlminb(
    first,
    function(theta) {
      report(steps <<- steps + 1)
      objective$value(theta) - start + offset
    },
    objective$gradient,
    objective$hessian,
    scale = 0.5 / flatten(hyperprior$sd)[free],
    lower = centre - 12,
    upper = centre + 12,
    control = list(
      rel.tol = model$search_tolerance / offset,
      sing.tol = 1e-30,
      iter.max = 200,
      eval.max = 300
    )
  ))
  numbers[free] <- exp(search$par)
  list(
    values = unflatten(numbers, hyperprior$centre),
    converged = search$convergence == 0,
    iterations = search$iterations
  )
}

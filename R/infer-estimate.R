# From encoded units and their outcomes to effects and their covariance. Fits
# and simulations both come through here.

# Returns the working outcome `y`, and the arms' `means` from the data alone
# and, for an exact posterior, `informed` by its prior; see `new_means()`.
estimate_effects <- function(model, measure, arms, encoder, cases) {
  n <- length(cases$unit)
  check_limit(n, "enrolled")
  check_memory(
    if (is_large(model, n)) 5 * n * length(encoder$features$key) else 3 * n^2
  )
  check_estimable(model, arms, cases$arm)
  check_model_suits(model, measure, cases)
  check_measurable(measure, cases$data, arms)
  y <- working_values(measure, cases)
  # Events and ranks have a variance even where none has been seen.
  flat_scale <- if (measure$risks || measure$share) 1 / sqrt(n) else 0
  learned <- learn_from(
    model,
    length(arms),
    encoder,
    cases$unit,
    cases$arm,
    y,
    flat_scale,
    cases$population
  )
  if (is.null(learned)) {
    refuse(
      "fit",
      "The outcome does not vary within arms, so nothing says how precise an
       estimate is."
    )
  }
  inferred <- interval_methods[[model$interval]]$infer(
    learned,
    encoder,
    cases,
    measure
  )
  posterior <- inferred$posterior
  scale <- learned$scaling$scale
  flat <- has_flat_prior(model) * (length(arms) - 1 + model$intercept)
  result <- list(
    y = y,
    means = inferred$means,
    informed = inferred$informed,
    overlap = inferred$overlap,
    log_marginal = inferred$log_marginal - (n - flat) * log(scale),
    residual = posterior$residual * scale,
    residual_sd = scale / sqrt(posterior$precision),
    plug_in = inferred$plug_in * scale^2,
    shift = numeric(length(arms) - 1),
    scaling = learned$scaling,
    gp = inferred$gp,
    free = learned$free,
    search = learned$search
  )
  if (is.null(model$prior)) result else apply_prior(result, model$prior)
}

# The user's prior is about the effects, so it multiplies their flat-prior
# posterior.
apply_prior <- function(result, prior) {
  flat <- effects_of(result$means)
  q <- length(flat$estimate)
  gap <- prior[1] - flat$estimate
  root <- chol(result$plug_in + diag(prior[2]^2, q))
  result$log_marginal <- result$log_marginal -
    q * log(2 * pi) / 2 -
    sum(log(diag(root))) -
    sum(backsolve(root, gap, transpose = TRUE)^2) / 2
  result$shift <- prior_update(flat$estimate, flat$vcov, prior)$shift
  result
}

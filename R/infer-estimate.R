# From encoded units and their outcomes to effects and their covariance. Fits
# and simulations both come through here.

check_estimable <- function(model, arms, arm) {
  needed <- interval_methods[[model$interval]]$fewest(model)
  count <- tabulate(arm, length(arms))
  short <- which(count < needed)[1]
  if (!is.na(short)) {
    refuse(
      "fit",
      "Estimating the effect takes at least {as.integer(needed)} outcome{?s} in
       each arm, and {.val {arms[short]}} has {count[short]}."
    )
  }
}

# `encoder` is from `new_encoder()`; `unit` and `population` index its rows.
estimate_effects <- function(model, arms, encoder, unit, arm, y, population) {
  n <- length(y)
  check_limit(n, "enrolled")
  check_memory(3 * n^2)
  check_estimable(model, arms, arm)
  learned <- learn_from(model, length(arms), encoder, unit, arm, y)
  if (is.null(learned)) {
    refuse(
      "fit",
      "The outcome does not vary within arms, so nothing says how precise an
       estimate is."
    )
  }
  target <- average_effects_target(population, length(arms))
  posterior <- target_posterior(
    learned$gp,
    encoder,
    unit,
    arm,
    learned$y,
    target,
    influence = TRUE
  )
  q <- length(arms) - 1
  plug_in <- matrix(posterior$variance, q, q)
  interval <- interval_methods[[model$interval]]$variance(
    plug_in,
    posterior,
    learned$y,
    arm
  )
  scale <- learned$scaling$scale
  flat <- has_flat_prior(model) * (q + model$intercept)
  result <- list(
    estimate = drop(posterior$mean) * scale,
    vcov = interval$variance * scale^2,
    plug_in = plug_in * scale^2,
    inflation = mean(diag(interval$variance) / diag(plug_in)),
    df = interval$df,
    log_marginal = posterior$log_marginal - (n - flat) * log(scale),
    residual = posterior$residual * scale,
    residual_sd = scale / sqrt(posterior$precision),
    shift = numeric(q),
    scaling = learned$scaling,
    gp = learned$gp,
    free = learned$free,
    search = learned$search
  )
  if (is.null(model$prior)) result else apply_prior(result, model$prior)
}

# The user's prior is about the effects, so it multiplies their flat-prior
# posterior.
apply_prior <- function(result, prior) {
  q <- length(result$estimate)
  spread <- diag(prior[2]^2, q)
  gap <- prior[1] - result$estimate
  root <- chol(result$plug_in + spread)
  result$log_marginal <- result$log_marginal -
    q * log(2 * pi) / 2 -
    sum(log(diag(root))) -
    sum(backsolve(root, gap, transpose = TRUE)^2) / 2
  pull <- prior_pull(result$vcov, prior)
  result$shift <- drop(pull %*% gap)
  result$estimate <- result$estimate + result$shift
  result$vcov <- (pull + t(pull)) / 2 * prior[2]^2
  result
}

# How far the prior draws estimates of this variance towards its mean. Times the
# prior's variance, it is their posterior's.
prior_pull <- function(variance, prior) {
  variance %*% chol2inv(chol(variance + diag(prior[2]^2, nrow(variance))))
}

# A row for each pair of arms, which gives their difference from the effects
# against control.
arm_pairs <- function(arms) {
  n_arms <- length(arms)
  pairs <- which(lower.tri(diag(n_arms)), arr.ind = TRUE)
  arm <- diag(n_arms)[, -1, drop = FALSE]
  weights <- arm[pairs[, 1], , drop = FALSE] - arm[pairs[, 2], , drop = FALSE]
  rownames(weights) <- paste(arms[pairs[, 1]], "-", arms[pairs[, 2]])
  weights
}

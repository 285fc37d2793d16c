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

is_binary <- function(y) length(y) > 0 && all(y == 0 | y == 1)

# `cases` has the analysed rows `unit` of the `encoder`, with their `arm` and
# `y`; the rows of the `population`, which are `sampled` if they stand for the
# one that they came from; and the rule's `reach`, if that was not the
# population.
#
# Returns the arms' `means` from the data alone and, if there is a prior on the
# effects, `informed` by it; see `new_means()`.
estimate_effects <- function(model, arms, encoder, cases) {
  y <- cases$y
  n <- length(y)
  check_limit(n, "enrolled")
  check_memory(3 * n^2)
  check_estimable(model, arms, cases$arm)
  method <- interval_methods[[model$interval]]
  # Events have a variance even where none has been seen.
  flat_scale <- if (is_binary(y)) 1 / sqrt(n) else 0
  learned <- learn_from(
    model,
    length(arms),
    encoder,
    cases$unit,
    cases$arm,
    y,
    flat_scale
  )
  if (is.null(learned)) {
    refuse(
      "fit",
      "The outcome does not vary within arms, so nothing says how precise an
       estimate is."
    )
  }
  inferred <- method$infer(learned, encoder, cases)
  posterior <- inferred$posterior
  scale <- learned$scaling$scale
  flat <- has_flat_prior(model) * (length(arms) - 1 + model$intercept)
  result <- list(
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
  pull <- prior_pull(flat$vcov, prior)
  result$shift <- drop(pull %*% gap)
  result$informed <- means_from_effects(
    flat$estimate + result$shift,
    (pull + t(pull)) / 2 * prior[2]^2,
    df = least_df(result$means),
    bound = result$means$bound
  )
  result
}

# How far the prior draws estimates of this variance towards its mean. Times the
# prior's variance, it is their posterior's.
prior_pull <- function(variance, prior) {
  variance %*% chol2inv(chol(variance + diag(prior[2]^2, nrow(variance))))
}

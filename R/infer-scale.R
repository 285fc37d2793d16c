# An outcome whose mean, effect and noise grow with the size of a unit.

# The frame with a `scaler`, if the model names a scale or the outcome shows
# one.
with_scale <- function(frame, model, measure) {
  named <- model$scale
  if (!is.null(named)) {
    sizes <- frame$columns[[named]][c(frame$unit, frame$population$rows)]
    check_positive_column(sizes %||% NA, named, function(row) "a unit")
  } else if (may_learn_scale(model, measure, frame$outcome)) {
    named <- intersect(frame$covariates$variables, names(frame$columns))
    named <- names(Filter(can_be_scale, frame$columns[named]))
  }
  scaler <- if (length(named) > 0) {
    learn_scaler(frame, model, working_values(measure, frame), named)
  }
  if (is.null(scaler)) frame else reframe(frame, scaler = scaler)
}

may_learn_scale <- function(model, measure, outcome) {
  is_robust(model) &&
    model$effect == "varying" &&
    is.null(model$noise_sd) &&
    is_mean_amount(measure, outcome) &&
    min(outcome$y) >= 0
}

is_mean_amount <- function(measure, outcome) {
  outcome$type == "number" && !measure$pairwise
}

# Of the `named` columns, that whose power best evens out the noise, by Box and
# Cox's (1964) profile likelihood. One that the model does not declare must pass
# Schwarz's (1978) criterion, or the result is NULL.
learn_scaler <- function(frame, model, y, named) {
  if (within_arms(y, frame$arm) == 0) {
    return(NULL)
  }
  columns <- frame$columns[named]
  n_arms <- length(frame$arms)
  unscaled <- new_scaler(named[1], 0, 0, 1, 1)
  encoder <- frame_encoder(reframe(frame, scaler = unscaled), model)
  rows <- learning_rows(model, encoder, frame$unit, frame$arm, y)
  unit <- frame$unit[rows]
  arm <- frame$arm[rows]
  y <- y[rows]
  centre <- new_hyperprior(model, n_arms, encoder$features, 1)$centre
  gp <- new_gp(model, encoder$features, centre)
  precision <- outcome_precision(gp, encoder, unit, arm)
  # The logs are centred, so dividing by a power has no Jacobian.
  logs <- lapply(columns, function(x) log(x[unit]) - mean(log(x[unit])))
  deviance <- function(power, logs) {
    z <- cbind(y, exp(logs), logs) * exp(-power * logs)
    (length(y) - n_arms) * log(left_over(crossprod(z, precision %*% z)))
  }
  fits <- lapply(logs, function(logs) stats::optimize(deviance, 0:1, logs))
  best <- which.min(vapply(fits, `[[`, 0, "objective"))
  gain <- deviance(0, logs[[best]]) - fits[[best]]$objective
  if (is.null(model$scale) && gain <= log(length(y))) {
    return(NULL)
  }
  noise_power <- fits[[best]]$minimum
  new_scaler(
    named[best],
    # An outcome of either sign has no mean to follow a power.
    power = if (min(y) < 0) noise_power else mean_power(y, arm, logs[[best]]),
    noise_power = noise_power,
    least = if (is.null(model$scale)) min(columns[[best]]) else 0,
    usual = exp(mean(log(columns[[best]][unit])))
  )
}

# The first variable's sum of squares, less what the others explain, from all
# their `products`. A mean that follows the size is no sign that the noise does.
left_over <- function(products) {
  slopes <- qr.coef(qr(products[-1, -1]), products[-1, 1])
  explained <- sum(slopes * products[-1, 1], na.rm = TRUE)
  max(products[1, 1] - explained, tiny)
}

# The power of a size to which the mean is proportional, by Poisson
# pseudo-likelihood (Santos Silva and Tenreyro, 2006), between none and one.
mean_power <- function(y, arm, logs) {
  totals <- c(rowsum(y, arm))
  deviance <- function(power) {
    sum(totals * log(c(rowsum(exp(power * logs), arm)))) - power * sum(y * logs)
  }
  # The search never tries its own ends.
  powers <- c(0, 1, stats::optimize(deviance, 0:1, tol = 1e-8)$minimum)
  powers[which.min(vapply(powers, deviance, 0))]
}

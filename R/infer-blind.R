# How far a monitored trial is, from its outcomes without their arms. This is
# all that those who run the trial see, so it alone says when a look is due.

# A sample of the population this large sets the units' weights well enough.
blind_population <- 2000

# The share of its goal that the least informed comparison is expected to have,
# if the arms' shares and the effect are as planned.
blind_fraction <- function(frame, model, protocol, stopping) {
  shares <- protocol$rule$policy$share
  frame <- without_arms(frame)
  n <- length(frame$unit)
  df <- n - length(shares)
  if (df < length(shares)) {
    return(0)
  }
  measure <- new_measure(protocol$measure, protocol$horizon, frame$outcome)
  aim <- stopping_aim(stopping, measure)
  variance <- unless_unfit(pooled_variance(frame, model, measure))
  if (!isTRUE(is.finite(variance) && variance > 0)) {
    return(0)
  }
  # The pooled spread includes the gap between the arms, which is not noise
  # (Zucker and others, 1999). A ratio's information does not gain so.
  gap <- if (measure$logged) 0 else stopping$effect - no_effect(measure)
  between <- gap^2 * shares[1] * (1 - shares[1]) / n
  variance <- variance^2 / (variance + between)
  variance <- variance * (1 / shares[1] + 1 / min(shares[-1]))
  known <- measure$risks && is.null(frame$members)
  expected_information(variance, df, known) / aim$goal
}

# The variance of the mean of all the units' outcomes, adjusted for their
# covariates, on the scale of the effect.
pooled_variance <- function(frame, model, measure) {
  kernel <- if (is_robust(model) && is.null(names(model$kernel$terms))) {
    model$kernel
  }
  pooled <- plgp_model(kernel, "constant", noise_sd = model$noise_sd)
  model <- settle_model(replace(pooled, "scale", list(model$scale)))
  population <- new_population(thin_rows(
    frame$population$rows,
    blind_population
  ))
  posterior <- learn_posterior(
    reframe(frame, population = population),
    model,
    measure
  )
  means <- sandwich_means(posterior, posterior$y, posterior$scaling)
  # With no events, a risk's interval is as wide as z^2 of them would make it.
  least <- measure$risks * (stats::qnorm(0.975) / length(frame$place))^2
  max(means$influence$noise, least) * measure$slope(measure, frame$outcome)^2
}

one_arm_model <- function() settle_model(plgp_model(effect = "constant"))

# What the covariates predict for some other `rows`, from the values `y` of the
# rows `unit`. It stays within the values seen.
blind_predictions <- function(columns, unit, y, rows) {
  if (length(rows) == 0 || length(columns) == 0 || length(unique(y)) < 2) {
    return(rep(mean(y), length(rows)))
  }
  kept <- thin_rows(seq_along(unit), blind_population)
  unit <- unit[kept]
  model <- one_arm_model()
  arm <- rep(1L, length(unit))
  encoder <- analysis_encoder(columns, model, unit, rows)
  fit <- learn_from(model, 1, encoder, unit, arm, y[kept], population = rows)
  if (is.null(fit)) {
    return(rep(mean(y), length(rows)))
  }
  predicted <- unit_posterior(fit$gp, encoder, unit, arm, fit$y, rows)$mean
  clamp(fit$scaling$centre + fit$scaling$scale * drop(predicted), range(y))
}

# A function of the outcomes that gives their leave-one-out residuals, from a
# fit that puts every unit in one arm. `with_maker` adds the matrix that makes
# them, unless the trial is large.
blind_residuals <- function(columns, unit, with_maker = FALSE) {
  model <- one_arm_model()
  arm <- rep(1L, length(unit))
  encoder <- analysis_encoder(columns, model, unit, NULL)
  function(y) {
    fit <- learn_from(model, 1, encoder, unit, arm, y)
    if (is.null(fit)) {
      return(0 * y)
    }
    residual <- target_posterior(
      fit$gp,
      encoder,
      unit,
      arm,
      fit$y,
      NULL,
      influence = TRUE
    )$residual
    residual <- (residual - mean(residual)) * fit$scaling$scale
    if (with_maker && is.null(fit$gp$landmarks)) {
      attr(residual, "maker") <- scale(
        residual_maker(fit$gp, encoder, unit, arm),
        scale = FALSE
      )
    }
    residual
  }
}

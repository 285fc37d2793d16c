# How far a monitored trial is, from its outcomes without their arms. This is
# all that those who run the trial see, so it alone says when a look is due.

# The cases as one group, with no trace of who had which arm.
without_arms <- function(cases) {
  cases$arm[] <- 1L
  cases$data$arm[] <- 1L
  cases
}

# A sample of the population this large sets the units' weights well enough.
blind_population <- 2000

# The share of its goal that the least informed comparison is expected to have,
# if the arms' shares and the effect are as planned.
blind_fraction <- function(sample, model, protocol, stopping) {
  shares <- protocol$rule$policy$share
  sample$cases <- cases <- without_arms(sample$cases)
  n <- length(cases$unit)
  df <- n - length(shares)
  if (df < length(shares)) {
    return(0)
  }
  measure <- new_measure(protocol$measure, protocol$horizon, cases$data)
  aim <- stopping_aim(stopping, measure)
  variance <- pooled_variance(
    with_member_score(sample, measure),
    model,
    measure
  )
  if (!is.finite(variance)) {
    return(0)
  }
  # The pooled spread includes the gap between the arms, which is not noise
  # (Zucker and others, 1999). A ratio's information does not gain so.
  gap <- if (measure$logged) 0 else stopping$effect - no_effect(measure)
  between <- gap^2 * shares[1] * (1 - shares[1]) / n
  variance <- variance^2 / (variance + between)
  variance <- variance * (1 / shares[1] + 1 / min(shares[-1]))
  known <- measure$risks && is.null(cases$members)
  expected_information(variance, df, known) / aim$goal
}

# The variance of the mean of all the units' outcomes, adjusted for their
# covariates, on the scale of the effect.
pooled_variance <- function(sample, model, measure) {
  cases <- sample$cases
  n <- length(cases$unit)
  model <- settle_model(plgp_model(
    if (is_robust(model) && is.null(names(model$kernel$terms))) model$kernel,
    "constant",
    noise_sd = model$noise_sd
  ))
  rows <- thin_rows(cases$population, blind_population)
  encoder <- analysis_encoder(
    take_columns(sample$columns, sample$covariates$labels),
    model,
    cases$unit,
    rows,
    case_noise(cases, nrow(sample$columns))
  )
  if (
    !is.null(measure$problem) &&
      !is.null(measure$problem(measure, cases$data, "all"))
  ) {
    return(Inf)
  }
  y <- working_values(measure, cases)
  flat_scale <- if (measure$risks) 1 / sqrt(n) else 0
  learned <- learn_from(model, 1, encoder, cases$unit, cases$arm, y, flat_scale)
  if (is.null(learned)) {
    return(Inf)
  }
  means <- checked_means(
    learned$gp,
    encoder,
    c(cases[c("unit", "arm", "size")], list(y = y, sampled = FALSE)),
    learned$scaling,
    arm_means_target(rows, 1, cases$weight[rows]),
    NULL
  )$means
  # With no events, a risk's interval is as wide as z^2 of them would make it.
  least <- measure$risks * (stats::qnorm(0.975) / length(cases$case))^2
  max(means$influence$noise, least) * measure$slope(measure, cases$data)^2
}

# A function of the outcomes that gives their leave-one-out residuals, from a
# fit that puts every unit in one arm. `with_maker` adds the matrix that makes
# them, unless the trial is large.
blind_residuals <- function(columns, unit, with_maker = FALSE) {
  model <- settle_model(plgp_model(effect = "constant"))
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

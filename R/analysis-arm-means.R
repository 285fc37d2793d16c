#' Each arm's adjusted mean
#'
#' What the whole population's mean outcome, risk or rate would be in each arm.
#' For a time to an event it is the restricted mean under `"rmst"`, and
#' otherwise the chance of being event-free. For an ordered factor it is the
#' mean level, counting from 1.
#'
#' @param fit A [plgp_fit()].
#' @param level A number between 0 and 1: the intervals' level.
#' @param horizon For a time to an event, a positive number. `NULL` is the fit's
#'   own, or else the median time followed.
#' @return A data frame with a row per `arm`, control first: the `estimate`,
#'   `std.error`, `conf.low` and `conf.high`, and any `horizon`.
#' @examples
#' fit <- plgp_fit(weight ~ 1, PlantGrowth, arm_column = "group")
#' plgp_means(fit)
#' @export
plgp_means <- function(fit, level = 0.95, horizon = NULL) {
  check_class(fit, "plgp_fit")
  check_level(level)
  measure <- mean_measure(fit, check_horizon(horizon))
  means <- arm_means(fit, measure)
  arms <- seq_along(fit$arms)
  limits <- vapply(
    arms,
    function(arm) mean_limits(means, arm, level, fit$cases$data$type),
    numeric(2)
  )
  if (!is.null(measure$one_event)) {
    limits <- with_unseen_events(limits, means, measure, fit$cases$data, level)
  }
  # An ordered factor's codes count from zero.
  shift <- prior_shifts(fit) + (fit$cases$data$type == "ordinal")
  table <- list(
    arm = fit$arms,
    estimate = means$estimate + shift,
    std.error = sqrt(diag(means$vcov)),
    conf.low = limits[1, ] + shift,
    conf.high = limits[2, ] + shift
  )
  table$horizon <- rep(measure$horizon, length(arms))
  noted_table(user_table(table), unit_notes(fit))
}

# The measure whose working outcome has the arms' means.
mean_measure <- function(fit, horizon) {
  data <- fit$cases$data
  own <- fit$measure
  if (data$type != "survival") {
    data$type <- sub("ordinal", "number", data$type)
    return(new_measure(
      if (own$pairwise) "difference" else own$name,
      horizon,
      data
    ))
  }
  horizon <- horizon %||%
    own$horizon %||%
    min(stats::median(data$y), follow_up_ends(data))
  new_measure(if (own$pairwise) "survival" else own$name, horizon, data)
}

arm_means <- function(fit, measure) {
  cases <- fit$cases
  if (!is_robust(fit$model)) {
    n_arms <- length(fit$arms)
    target <- arm_means_target(
      cases$population,
      n_arms,
      cases$weight[cases$population]
    )
    posterior <- target_posterior(
      fit$gp,
      fit_encoder(fit),
      cases$unit,
      cases$arm,
      fit$y,
      target
    )
    return(new_means(drop(posterior$mean), matrix(posterior$variance, n_arms)))
  }
  same <- c("name", "horizon")
  if (identical(measure[same], fit$measure[same])) {
    return(fit$means)
  }
  check_measurable(measure, cases$data, fit$arms)
  y <- working_values(measure, cases)
  scaling <- outcome_scaling(fit$model, y, cases$arm)
  scaling$scale <- max(scaling$scale, 1e-8)
  measured_means(
    fit$gp,
    fit_encoder(fit),
    cases,
    measure,
    y,
    scaling,
    fit$overlap$gaps
  )$means
}

mean_limits <- function(means, arm, level, type) {
  estimate <- means$estimate[arm]
  if (!is.null(means$risks)) {
    test <- wilson_test(
      estimate,
      effective_sizes(means, arm),
      risk_df(means, arm)
    )
    return(test_limits(test, level))
  }
  std_error <- sqrt(means$vcov[arm, arm])
  df <- combined_df(means, arm, 1)
  if (type == "rate" && estimate > 0) {
    return(exp(test_limits(
      wald_test(log(estimate), std_error / estimate, df),
      level
    )))
  }
  test_limits(wald_test(estimate, std_error, df), level)
}

# A prior on the effects moves the arms apart about their common mean.
prior_shifts <- function(fit) {
  shift <- c(0, fit$shift)
  shift - sum(shift[fit$arm]) / max(length(fit$arm), 1)
}

# An arm with no events has no spread to go by. Its limits allow for as many
# events as a Poisson count of zero does.
with_unseen_events <- function(limits, means, measure, data, level) {
  reach <- -log((1 - level) / 2) * measure$one_event(measure, data)
  none <- reach != 0
  limits[1, none] <- (means$estimate + pmin(reach, 0))[none]
  limits[2, none] <- (means$estimate + pmax(reach, 0))[none]
  limits
}

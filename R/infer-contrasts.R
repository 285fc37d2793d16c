#' Compare arms
#'
#' `plgp_contrasts()` gives the difference between every pair of arms, with no
#' adjustment for their number. `plgp_probability()` gives the posterior
#' probability that each arm's average effect exceeds a value.
#'
#' @param fit A [plgp_fit()].
#' @param level A number between 0 and 1: the intervals' level.
#' @param above A number, in the outcome's units.
#' @return `plgp_contrasts()`: a data frame with `term`, `estimate`,
#'   `std.error`, `conf.low` and `conf.high`. `plgp_probability()`: a numeric
#'   vector, named by effect.
#' @examples
#' fit <- plgp_fit(weight ~ 1, PlantGrowth, arm_column = "group")
#' plgp_contrasts(fit)
#' plgp_probability(fit, above = 0.25)
#' @export
plgp_contrasts <- function(fit, level = 0.95) {
  check_class(fit, "plgp_fit")
  effect_table(fit, level, arm_pairs(length(fit$arms)))
}

#' @rdname plgp_contrasts
#' @export
plgp_probability <- function(fit, above = 0) {
  check_class(fit, "plgp_fit")
  pairs <- control_pairs(length(fit$arms))
  test <- pair_statistics(reported_means(fit), pairs, check_number(above))
  stats::setNames(stats::pt(test$statistic, test$df), names(fit$estimate))
}

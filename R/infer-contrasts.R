#' Compare arms
#'
#' `plgp_contrasts()` gives the effect between every pair of arms, with no
#' adjustment for their number. `plgp_probability()` gives the posterior
#' probability that each arm's average effect exceeds a value.
#'
#' @param fit A [plgp_fit()].
#' @param level A number between 0 and 1: the intervals' level.
#' @param above A number on the scale of `coef()`. `NULL` is no effect.
#' @param exponentiate A flag: whether to give a ratio as itself, not its log.
#' @return `plgp_contrasts()`: a data frame with `term`, `estimate`,
#'   `std.error`, `conf.low` and `conf.high`. `plgp_probability()`: a numeric
#'   vector, named by effect.
#' @examples
#' fit <- plgp_fit(weight ~ 1, PlantGrowth, arm_column = "group")
#' plgp_contrasts(fit)
#' plgp_probability(fit, above = 0.25)
#' @export
plgp_contrasts <- function(fit, level = 0.95, exponentiate = FALSE) {
  check_class(fit, "plgp_fit")
  effect_table(fit, level, arm_pairs(length(fit$arms)), exponentiate)
}

#' @rdname plgp_contrasts
#' @export
plgp_probability <- function(fit, above = NULL) {
  check_class(fit, "plgp_fit")
  pairs <- control_pairs(length(fit$arms))
  test <- pair_statistics(
    reported_means(fit),
    pairs,
    check_number(above %||% fit$means$null, "above")
  )
  stats::setNames(stats::pt(test$statistic, test$df), names(fit$estimate))
}

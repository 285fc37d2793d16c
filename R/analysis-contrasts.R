#' Compare every pair of arms
#'
#' The effect between each pair, with no adjustment for their number. Under a
#' stopping plan, those against control allow for the looks and for each other,
#' as the fit's do. The table prints what it allows for.
#'
#' @param fit A [plgp_fit()].
#' @param level A number between 0 and 1: the intervals' level.
#' @param exponentiate A flag: whether to give a ratio as itself, not its log.
#' @return A data frame with `term`, `estimate`, `std.error`, `conf.low` and
#'   `conf.high`.
#' @examples
#' plgp_contrasts(plgp_fit(weight ~ 1, PlantGrowth, arm_column = "group"))
#' @export
plgp_contrasts <- function(fit, level = 0.95, exponentiate = FALSE) {
  check_class(fit, "plgp_fit")
  table <- effect_table(
    fit,
    level,
    arm_pairs(length(fit$frame$arms)),
    exponentiate
  )
  table <- table[!names(table) %in% test_fields]
  noted_table(table, effect_notes(fit, nrow(table)))
}

#' The probability that an effect exceeds a value
#'
#' It agrees with the fit's interval: the 95% one runs from where this is 0.975
#' to where it is 0.025. It includes any `prior` in the model. It is never
#' adjusted for the number of arms, so an interval that is runs further.
#'
#' @param fit A [plgp_fit()].
#' @param above A number on the scale of `coef()`. `NULL` is no effect.
#' @return A numeric vector, named by each arm's effect against control.
#' @examples
#' fit <- plgp_fit(weight ~ 1, PlantGrowth, arm_column = "group")
#' plgp_probability(fit, above = 0.25)
#' @export
plgp_probability <- function(fit, above = NULL) {
  check_class(fit, "plgp_fit")
  above <- check_number(above %||% no_effect(fit$measure), "above")
  chances <- vapply(
    fit_tests(fit)$tests,
    function(test) stats::pt(test$statistic(above), test$df),
    0
  )
  stats::setNames(chances, fit_terms(fit))
}

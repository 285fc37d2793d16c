# The ratio of the odds that go with each arm's average risk.

# nolint start: object_name_linter, object_length_linter.
#' @export
measure_traits.odds_ratio_measure <- function(measure, data) {
  list(
    title = "ratio of the odds of",
    types = "binary",
    link = "logit",
    logged = TRUE,
    risks = TRUE,
    sign = "/",
    null_scores = function(...) {
      glm_scores(..., family = stats::quasibinomial())
    },
    problem = function(measure, data, arms) {
      arm_without(data$y == 1, data, arms, "events") %||%
        arm_without(data$y == 0, data, arms, "unit without the event")
    }
  )
}

#' @export
working_outcome.odds_ratio_measure <- function(measure, data) data$y
# nolint end

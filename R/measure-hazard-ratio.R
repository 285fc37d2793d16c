# The hazard ratio of a Cox model with the arm as its only term.

# nolint start: object_name_linter, object_length_linter.
#' @export
measure_traits.hazard_ratio_measure <- function(measure, data) {
  list(
    title = "hazard ratio for",
    types = "survival",
    pairwise = TRUE,
    logged = TRUE,
    sign = "/",
    problem = function(measure, data, arms) {
      # Events tell the arms apart only while both are followed.
      last <- min(tapply(data$y, data$arm, max))
      arm_without(data$status == 1, data, arms, "events") %||%
        arm_without(
          data$status == 1 & data$y <= last,
          data,
          arms,
          "events while the others are followed"
        )
    }
  )
}

#' @export
working_outcome.hazard_ratio_measure <- function(measure, data) {
  blind_score(data)
}

# Each unit's score residual, over the information, is its influence on the log
# hazard ratio.
#' @export
pair_outcome.hazard_ratio_measure <- function(measure, data) {
  treated <- data$arm - 1
  cox <- survival::coxph.fit(
    cbind(treated),
    cbind(data$y, data$status),
    strata = NULL,
    offset = NULL,
    init = NULL,
    control = survival::coxph.control(),
    weights = data$weight,
    method = "efron",
    rownames = NULL,
    resid = FALSE
  )
  effect <- cox$coefficients[[1]]
  risk <- exp(effect * treated)
  sets <- risk_sets(data, data$weight * risk)
  mean <- risk_sets(data, data$weight * risk * treated)$at_risk / sets$at_risk
  hazard <- sets$events / sets$at_risk
  at <- sets$place
  score <- data$status *
    (treated - mean[at]) -
    risk * (treated * cumsum(hazard)[at] - cumsum(mean * hazard)[at])
  total <- c(rowsum(data$weight, data$arm))[data$arm]
  influence <- (2 * treated - 1) * total * score * cox$var[[1]]
  influence - arm_mean(influence, data) + effect * treated
}
# nolint end

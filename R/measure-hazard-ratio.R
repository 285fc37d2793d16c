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
    slope = function(measure, data) {
      1 / stats::weighted.mean(data$status, data$weight)
    },
    null_scores = cox_scores,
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
  score <- cox_scores(data, treated, effect)$score
  total <- c(rowsum(data$weight, data$arm))[data$arm]
  influence <- (2 * treated - 1) * total * score * cox$var[[1]]
  influence - arm_mean(influence, data) + effect * treated
}
# nolint end

# Each unit's `score` residual at a log hazard ratio, and the `information`, as
# Efron (1977) handles ties: d tied events are d steps, and each step takes a
# further 1 / d of those units out of the risk set.
cox_scores <- function(data, treated, effect) {
  risk <- exp(effect * treated)
  sets <- risk_sets(data)
  at <- sets$place
  died <- data$status == 1
  tied <- tabulate(at[died], length(sets$times))
  time <- rep(seq_along(tied), tied)
  gone <- (sequence(tied) - 1) / tied[time]
  left_at_step <- function(size) {
    dying <- c(rowsum(size * died, at))
    risk_sets(data, size)$at_risk[time] - gone * dying[time]
  }
  at_risk <- left_at_step(data$weight * risk)
  mean <- left_at_step(data$weight * risk * treated) / at_risk
  events <- sets$events[time] / tied[time]
  hazard <- events / at_risk
  # Sums over the steps up to each unit's time, and over those at it.
  up_to <- function(x) c(0, cumsum(x))[cumsum(tied)[at] + 1]
  during <- function(x) {
    up_to(x) - c(0, cumsum(x))[(cumsum(tied) - tied)[at] + 1]
  }
  expected <- function(x) up_to(x) - died * during(gone * x)
  list(
    score = died *
      (treated - during(mean / tied[time])) -
      risk * (treated * expected(hazard) - expected(mean * hazard)),
    information = sum(events * mean * (1 - mean))
  )
}

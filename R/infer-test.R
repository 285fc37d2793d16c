#' Randomisation test
#'
#' Tests the sharp null hypothesis that the arm changes no unit's outcome. It
#' redraws every arm with the trial's own rule, for the same units in the same
#' order. The statistic is the sum of squares between arms of the residuals from
#' a fit that is blind to the arms. Arms given in `data` are held fixed.
#'
#' The test is **exact** when the units and their order do not depend on the
#' arms given: arrivals, a cohort invited before any arm was drawn, or the
#' random rule. It needs no model, and a time trend does not upset it; it does
#' assume that who drops out is unaffected by the arm.
#'
#' It is **approximate** when the rule picked units in the light of earlier
#' arms, or learned from outcomes. A custom rule cannot be replayed.
#'
#' @param design A [plgp_design()].
#' @param reps A whole number of redraws. They are seeded by the design, so the
#'   p-value is the same each time.
#' @return An `htest`. Its `method` says whether it is exact, as does the flag
#'   `exact`.
#' @examples
#' trial <- plgp_design(y ~ bw + momage, seed = 1)
#' trial <- plgp_assign(trial, ihdp[1:40, ])
#' units <- plgp_pending(trial)
#' units$y <- ihdp$mu0[1:40] + (units$arm == "treatment")
#' plgp_test(plgp_record(trial, units))
#' @export
plgp_test <- function(design, reps = 999) {
  design <- check_design(design)
  reps <- check_count(reps, min = 1)
  check_limit(reps, "replicates")
  if (design$rule$type == "custom") {
    refuse(
      "state",
      "A custom rule cannot be replayed, so it has no randomisation test."
    )
  }
  if (!"assign" %in% design$log$event) {
    refuse("state", "The trial has drawn no arms, so there are none to redraw.")
  }
  history <- read_log(design)
  known <- !is.na(history$y)
  check_estimable(plgp_model(), design$arms, history$arm[known])
  residual <- blind_residuals(design, history$unit[known], history$y[known])
  statistic <- function(arm) {
    between_arms(residual, arm[known, , drop = FALSE], length(design$arms))
  }
  observed <- statistic(matrix(history$arm))

  n <- length(history$unit)
  report <- progress_reporter("Redrawing arms", reps)
  extreme <- 0
  for (batch in chunks(reps, min(max(2, 2e11 %/% n^3), 2000))) {
    uniforms <- with_seed(
      stream_seed(design$seed, "test", batch[1]),
      stats::runif(n * length(batch))
    )
    redrawn <- statistic(replay_arms(design, matrix(uniforms, n)))
    extreme <- extreme + sum(redrawn >= observed * (1 - 1e-10))
    report(max(batch))
  }
  doubt <- why_approximate(design)
  structure(
    class = "htest",
    list(
      statistic = c(`between-arm SS` = observed),
      parameter = c(redraws = reps),
      p.value = (extreme + 1) / (reps + 1),
      alternative = "the arm changes some outcomes",
      method = if (is.null(doubt)) {
        "Exact randomisation test"
      } else {
        paste0("Approximate randomisation test (", doubt, ")")
      },
      data.name = paste(design$outcome, "in", count_of(sum(known), "unit")),
      exact = is.null(doubt)
    )
  )
}

why_approximate <- function(design) {
  log <- design$log
  picked <- log$event == "invite" |
    log$detail %in% "picked" & log$event == "assign"
  after_an_arm <- seq_along(picked) > match("assign", log$event)
  if ("learn" %in% log$event[after_an_arm]) {
    "the rule learned from outcomes"
  } else if (design$rule$type != "random" && any(picked & after_an_arm)) {
    "units were picked in the light of earlier arms"
  }
}

# Leave-one-out residuals of a fit that puts every unit in one arm.
blind_residuals <- function(design, unit, y) {
  model <- plgp_model(effect = "constant")
  arm <- rep(1L, length(y))
  encoder <- analysis_encoder(covariate_columns(design), model, unit, NULL)
  fit <- learn_from(model, 1, encoder, unit, arm, y)
  if (is.null(fit)) {
    return(0 * y)
  }
  posterior <- population_posterior(
    fit$table,
    fit$learned$values,
    encoder,
    fit$x,
    arm,
    fit$y,
    unit
  )
  residual <- drop(posterior$alpha / posterior$precision)
  (residual - mean(residual)) * fit$scaling$scale
}

# One value for each column of `arm`.
between_arms <- function(residual, arm, n_arms) {
  total <- 0
  for (t in seq_len(n_arms)) {
    inside <- arm == t
    total <- total + colSums(inside * residual)^2 / pmax(colSums(inside), 1)
  }
  total
}

# The assigned units' arms, for each column of `uniforms`. The log is cut
# wherever the rule's view of the trial changed between two assignments.
replay_arms <- function(design, uniforms) {
  log <- design$log
  event <- seq_along(log$event)
  first_drop <- which(log$event == "drop")
  first_drop <- first_drop[match(log$unit, log$unit[first_drop])]
  change <- log$event %in% c("add", "learn") | (event >= first_drop) %in% TRUE
  drawn <- which(log$event == "assign")
  fixed <- log$arm[log$event == "observe"]
  arm <- matrix(fixed, length(fixed), ncol(uniforms))
  for (run in split(drawn, cumsum(change)[drawn])) {
    design$log <- lapply(log, `[`, seq_len(run[1] - 1))
    state <- trial_state(design)
    state$arm <- arm
    steps <- nrow(arm) + seq_along(run)
    arm <- assign_units(
      state,
      log$unit[run],
      uniforms[steps, , drop = FALSE]
    )$arm
  }
  arm
}

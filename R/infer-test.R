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
#' arms, or learned from outcomes. The test first replays the trial on its own
#' seed, as [plgp_verify()] does, and is approximate too if that does not give
#' the logged arms. Arms drawn before a fault in the rule was mended are held
#' fixed. A custom rule cannot be replayed.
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
  check_replayable(design, "it has no randomisation test")
  runs <- assignment_runs(design)
  if (length(runs) == 0) {
    refuse(
      "state",
      "The rule as it stands has drawn no arms, so there are none to redraw."
    )
  }
  history <- trial_at(design)
  known <- !is.na(history$y)
  check_estimable(plgp_model(), design$protocol$arms, history$arm[known])
  doubt <- why_approximate(design, runs)
  residual <- blind_residuals(design, history$unit[known], history$y[known])
  statistic <- function(arm) {
    between_arms(
      residual,
      arm[known, , drop = FALSE],
      length(design$protocol$arms)
    )
  }
  observed <- statistic(matrix(history$arm))

  n <- length(history$unit)
  report <- progress_reporter("Redrawing arms", reps)
  extreme <- 0
  for (batch in chunks(reps, min(max(2, 2e11 %/% n^3), 2000))) {
    uniforms <- with_seed(
      stream_seed(design$protocol, "test", batch[1]),
      stats::runif(n * length(batch))
    )
    redrawn <- statistic(redraw_arms(design, matrix(uniforms, n))$arm)
    extreme <- extreme + sum(redrawn >= observed * (1 - 1e-10))
    report(max(batch))
  }
  held <- if (last_mend(design)$event > 0) {
    "arms drawn before the rule was mended are held fixed"
  }
  remarks <- c(doubt, held)
  structure(
    class = "htest",
    list(
      statistic = c(`between-arm SS` = observed),
      parameter = c(redraws = reps),
      p.value = (extreme + 1) / (reps + 1),
      alternative = "the arm changes some outcomes",
      method = paste0(
        if (is.null(doubt)) "Exact" else "Approximate",
        " randomisation test",
        if (length(remarks) > 0) {
          paste0(" (", paste(remarks, collapse = "; "), ")")
        }
      ),
      data.name = paste(
        design$protocol$outcome,
        "in",
        count_of(sum(known), "unit")
      ),
      exact = is.null(doubt)
    )
  )
}

why_approximate <- function(design, runs) {
  first_arm <- runs[[1]]$event[1]
  picks <- unlist(lapply(pick_runs(design), `[[`, "event"))
  if (!is.null(audit_arms(design))) {
    "the rule does not give the logged arms: see plgp_verify()"
  } else if (any(replayable_events(design, "learn") > first_arm)) {
    "the rule learned from outcomes"
  } else if (design$protocol$rule$adaptive && any(picks > first_arm)) {
    "units were picked in the light of earlier arms"
  }
}

# Leave-one-out residuals of a fit that puts every unit in one arm.
blind_residuals <- function(design, unit, y) {
  model <- settle_model(plgp_model(effect = "constant"))
  arm <- rep(1L, length(y))
  encoder <- analysis_encoder(covariate_columns(design), model, unit, NULL)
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

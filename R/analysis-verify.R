#' Audit a trial
#'
#' Replays a trial from its seed and its log, with what was known at each
#' point, and checks that every event follows from the rule:
#'
#' * the pool's baseline values still give the scaling fixed at the start;
#' * the rule picks the logged units;
#' * it draws the logged arms, with the logged probabilities and gains;
#' * it learns the logged hyperparameters, if it learns;
#' * each interim look's bounds and decision follow from its statistic, and that
#'   from the outcomes, if this version took the look and had no `members`.
#'
#' The audit sees only what the rule reads. It cannot vouch for an outcome that
#' the rule never learned from, or for a walk-in's covariates under
#' [plgp_random_rule()]. Version 0.1.0 did not log `among`, so for its picks
#' only the arms are checked. If a later version mended a fault in the rule,
#' the events before the mend stand as logged. The result says when either
#' applies. A custom rule cannot be replayed.
#'
#' @param design A [plgp_design()].
#' @return A `plgp_audit`, with a flag `ok`. If that is `FALSE`, `event` is the
#'   row of [plgp_log()] at which the replay first differs, and `problem` says
#'   how.
#' @examples
#' trial <- plgp_design(y ~ bw + momage, ihdp, n = 20)
#' plgp_verify(trial)
#' @export
plgp_verify <- function(design) {
  design <- check_design(design)
  check_replayable(design, "it cannot be audited")
  # Where two findings share an event, the earlier here explains the later.
  findings <- c(
    audit_scaling(design),
    audit_learning(design),
    audit_picks(design),
    audit_arms(design),
    audit_looks(design)
  )
  events <- vapply(findings, `[[`, 0, "event")
  first <- if (length(findings) > 0) findings[[which.min(events)]]
  structure(
    list(
      ok = is.null(first),
      event = as.integer(first$event %||% NA),
      problem = first$problem %||% NA_character_,
      arms = length(replayable_events(design, "assign")),
      notes = audit_notes(design)
    ),
    class = c("plgp_audit", "plgp_object")
  )
}

check_replayable <- function(design, consequence) {
  if (!design$protocol$rule$replayable) {
    refuse("state", "A custom rule cannot be replayed, so {consequence}.")
  }
}

# Each audit returns a list of its first finding, or NULL.
finding <- function(event, ...) list(list(event = event, problem = paste0(...)))

unit_label <- function(design, row) {
  paste0('unit "', id_text(design$ids[row]), '"')
}

# Up to rounding, which differs between batchings and processors.
agrees <- function(a, b, tolerance) {
  close <- abs(a - b) <= tolerance * pmax(abs(a), abs(b)) + 1e-14
  close %in% TRUE | (is.na(a) & is.na(b))
}

audit_scaling <- function(design) {
  fixed <- design$protocol$moments
  rows <- role_rows(design, c("pool", "population"))
  columns <- covariate_columns(design)
  for (i in seq_along(fixed)) {
    now <- one_column_moments(columns[[i]][rows], design$protocol$model)
    # Levels that came later have no share. A constant column has no effect.
    numbers <- lapply(list(now, fixed[[i]]), function(moments) {
      centre <- moments$centre[moments$centre != 0 & moments$spread > 0]
      c(moments$spread, centre + moments$spread)
    })
    same <- length(numbers[[1]]) == length(numbers[[2]]) &&
      all(abs(numbers[[1]] - numbers[[2]]) <= 1e-11 * max(abs(numbers[[1]])))
    if (!same) {
      return(finding(
        1,
        "the baseline values of ",
        names(columns)[i],
        " are not those that the trial was created with"
      ))
    }
  }
}

audit_learning <- function(design) {
  for (event in replayable_events(design, "learn")) {
    state <- trial_state(design, trial_at(design, event - 1))
    values <- learn_if_due(design$protocol, state)
    logged <- trial_at(design, event)
    # The search stops near the optimum, not at it.
    same <- !is.null(values) &&
      logged$learned_from == sum(!is.na(state$y)) &&
      all(agrees(flatten(values), flatten(logged$values), 1e-3))
    if (!same) {
      return(finding(
        event,
        "the outcomes and baseline values by then do not give what the ",
        "rule is logged as learning"
      ))
    }
  }
}

audit_picks <- function(design) {
  for (run in pick_runs(design)) {
    if (anyNA(run$among)) {
      next
    }
    history <- trial_at(design, run$event[1] - 1)
    state <- trial_state(design, history)
    free <- free_rows(design, history, state)
    free <- if (is.null(run$among)) free else free[free %in% run$among]
    n <- min(length(run$unit), length(free))
    picked <- if (n > 0) {
      utils::tail(
        pick_units(design, history, state, free, n, run$assign)$unit,
        n
      )
    }
    i <- which(!(run$unit == picked[seq_along(run$unit)]) %in% TRUE)[1]
    if (n == 0 || !is.na(i)) {
      i <- max(i, 1, na.rm = TRUE)
      return(finding(
        run$event[i],
        "the rule does not pick ",
        unit_label(design, run$unit[i])
      ))
    }
  }
}

audit_arms <- function(design) {
  logged <- trial_at(design)
  if (length(logged$unit) == 0) {
    return(NULL)
  }
  u <- arm_uniforms(design$protocol, "assign", seq_along(logged$unit))
  redrawn <- redraw_arms(design, u$arm)
  same <- cbind(
    arm = redrawn$arm[, 1] == logged$arm,
    probability = agrees(redrawn$probability, logged$probability, 1e-9),
    gain = agrees(redrawn$gain, logged$gain, 1e-5)
  )
  i <- which(rowSums(!same) > 0)[1]
  if (is.na(i)) {
    return(NULL)
  }
  field <- colnames(same)[!same[i, ]][1]
  shown <- function(x) {
    if (field == "arm") {
      design$protocol$arms[x$arm[i]]
    } else {
      signif(x[[field]][i], 7)
    }
  }
  finding(
    logged$assign_event[i],
    unit_label(design, logged$unit[i]),
    " is logged with ",
    field,
    " ",
    shown(logged),
    ", but the rule gives ",
    shown(redrawn),
    if (field == "gain") ", as it would if a baseline value had been changed"
  )
}

# Version 0.2.0 logged some bounds beyond this as infinite. Chance reaches it
# about once in a trillion, so the audit takes all such bounds as alike.
farthest_z <- 7

within_reach <- function(z) pmax(pmin(unlist(z), farthest_z), -farthest_z)

audit_looks <- function(design) {
  looks <- trial_looks(design)
  for (k in seq_along(looks)) {
    event <- look_events(design)[k]
    logged <- looks[[k]]
    before <- design_at(design, event - 1)
    stopping <- design$protocol$stopping
    now <- list(
      aim = stopping_aim(stopping, planned_measure(before)),
      evidence = logged
    )
    if (identical(logged$replayable_by, package_version_text())) {
      now <- unless_unfit(trial_evidence(before))
    }
    bounds <- c("efficacy", "futility")
    again <- if (!is.null(now)) {
      new_look(
        stopping,
        now$aim,
        looks[seq_len(k - 1)],
        now$evidence,
        logged$final
      )
    }
    # The search for the hyperparameters stops near the optimum, not at it.
    gaps <- abs(c(
      again$statistic - logged$statistic,
      within_reach(again[bounds]) - within_reach(logged[bounds])
    ))
    if (
      !identical(again$decision, logged$decision) ||
        any(gaps > 0.02, na.rm = TRUE)
    ) {
      return(finding(
        event,
        "look ",
        k,
        " does not follow from the outcomes by then"
      ))
    }
  }
}

audit_notes <- function(design) {
  runs <- pick_runs(design)
  unknown <- Filter(function(run) anyNA(run$among), runs)
  unchecked <- sum(lengths(lapply(unknown, `[[`, "unit")))
  mend <- last_mend(design)
  c(
    if (unchecked > 0) {
      paste0(
        "For ",
        count_of(unchecked, "pick"),
        " made by version 0.1.0, which did ",
        "not log who was within reach, the choice of unit was not replayed."
      )
    },
    if (mend$event > 0) {
      paste0(
        "The rule was mended at event ",
        mend$event,
        " (",
        mend$reason,
        "). Earlier events stand as logged, and were not replayed."
      )
    }
  )
}

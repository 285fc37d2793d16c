# Whether the logged allocation is what a replay of the rule gives.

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

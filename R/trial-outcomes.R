# The outcomes that a protocol declares, and the columns recorded for each.

# For each outcome, by its label: the expressions for its parts.
declare_outcomes <- function(primary, offset, secondary) {
  require_that(
    is.null(secondary) || rlang::is_formula(secondary, lhs = FALSE),
    secondary,
    "secondary",
    "a one-sided formula, such as `~ qol + Surv(days, died)`"
  )
  further <- if (!is.null(secondary)) {
    as.list(attr(
      from_user(stats::terms(secondary), "Reading `secondary`"),
      "variables"
    ))[-1]
  }
  if (any(vapply(further, rlang::is_call, NA, "offset"))) {
    refuse("argument", "Only the primary outcome can have an offset.")
  }
  outcomes <- c(
    list(outcome_parts(primary, offset)),
    lapply(further, outcome_parts)
  )
  names(outcomes) <- vapply(c(primary, further), expression_label, "")
  if (anyDuplicated(names(outcomes))) {
    refuse("argument", "{.arg secondary} repeats the primary outcome.")
  }
  outcomes
}

# The expressions for an outcome's parts, as `read_outcome()` takes them.
outcome_expressions <- function(protocol, label) {
  protocol$readings[[label]]$parts %||%
    lapply(protocol$outcomes[[label]], as.name)
}

outcome_environment <- function(protocol, label) {
  call_environment(protocol$readings[[label]]$functions)
}

# The value that the protocol counts as an outcome's event, or NULL.
outcome_event <- function(protocol, label) {
  if (label == protocol$outcome) {
    protocol$event
  } else {
    protocol$readings[[label]]$event
  }
}

# The columns that are recorded for some outcomes.
recorded_columns <- function(protocol, labels = names(protocol$outcomes)) {
  columns <- lapply(labels, function(label) {
    protocol$readings[[label]]$columns %||% protocol$outcomes[[label]]
  })
  unique(unlist(columns, use.names = FALSE))
}

# The columns that show an outcome to be on a sheet. A status or an exposure
# does not, as several outcomes may share it.
leading_columns <- function(protocol, label) {
  intersect(
    all.vars(outcome_expressions(protocol, label)$y),
    recorded_columns(protocol, label)
  )
}

# The `unit`s that have the outcome, and its `data`.
recorded_outcome <- function(design, history, label, event) {
  columns <- design$protocol$outcomes[[label]]
  parts <- outcome_at(design, history, label)
  known <- !is.na(parts$y)
  parts <- lapply(parts, `[`, known)
  data <- if (!is.null(parts$status)) {
    timed_outcome(design$protocol, label, parts, event)
  } else if (!is.null(parts$exposure)) {
    check_no_event(event)
    new_outcome(label, parts)
  } else {
    single_outcome(
      list(y = parts$y, levels = design$outcome_levels[[columns$y]]),
      label,
      event
    )
  }
  list(unit = history$unit[known], data = data, missing = sum(!known))
}

# The event of an outcome recorded as two words: the protocol's, or else the
# second of them.
any_event <- function(design, label) {
  protocol <- design$protocol
  columns <- protocol$outcomes[[label]]
  levels <- design$outcome_levels[[columns$y]]
  own <- outcome_event(protocol, label)
  if (!is.null(own) || length(columns) > 1) {
    return(own)
  }
  if (length(levels) %in% 1:2 && !is_yes_no(levels)) {
    levels[length(levels)]
  }
}

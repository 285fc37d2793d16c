# A trial's outcomes: declaring them, and reading them from a sheet.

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

# The trial's own tables add `.1` to a name that they use themselves.
sheet_column <- function(table, name, arg) {
  renamed <- paste0(name, ".1")
  own <- name %in% trial_columns && renamed %in% names(table)
  get_column(table, if (own) renamed else name, arg)
}

# An outcome's `entry` on a sheet: its parts by name, and then any columns that
# they were computed from. Also the `design`, which keeps the levels and units
# that its columns first came in.
read_entries <- function(design, history, label, table, arg, unit, retracting) {
  columns <- design$protocol$outcomes[[label]]
  entered <- NULL
  if (is.null(design$protocol$readings[[label]])) {
    given <- lapply(columns, sheet_column, table = table, arg = arg)
  } else {
    read <- read_inputs(design, history, label, table, arg, unit, retracting)
    design <- read$design
    entered <- read$entered
    given <- compute_parts(design, label, unit, entered)
  }
  read <- clean_parts(design, history, label, given, unit)
  if (length(columns) > 1) {
    entered <- lapply(entered, replace, is.na(read$parts$y), NA)
  }
  list(design = read$design, entry = c(read$parts, unname(entered)))
}

clean_parts <- function(design, history, label, given, unit) {
  protocol <- design$protocol
  columns <- protocol$outcomes[[label]]
  event <- outcome_event(protocol, label)
  as_recorded <- is.null(protocol$readings[[label]])
  describe_rows <- row_describer("unit", design$ids[unit])
  parts <- list()
  for (part in names(columns)) {
    name <- columns[[part]]
    x <- given[[part]]
    allowed <- if (as_recorded) protocol$covariates$allowed[[name]]
    levels <- design$outcome_levels[[name]]
    if (inherits(x, "difftime")) {
      design$outcome_units[[name]] <- design$outcome_units[[name]] %||% units(x)
      x <- as.numeric(x, units = design$outcome_units[[name]])
    }
    read <- if (part == "status") {
      recorded_status(x, name, event, levels, as_recorded)
    } else if (length(columns) > 1) {
      list(y = clean_amount(x, name))
    } else {
      earlier <- outcome_at(design, history, label)$y
      clean_allowed_outcome(x, name, levels, event, earlier, allowed)
    }
    check_range(read$y, name, allowed, describe_rows)
    design$outcome_levels[[name]] <- read$levels
    parts[[part]] <- read$y
  }
  check_offset(outcome_expressions(protocol, label), parts, complete = FALSE)
  list(design = design, parts = check_parts(parts, columns, describe_rows))
}

# A trial that does not keep a status as it came shows it as 0 and 1, and so
# takes those back whatever its `event`.
recorded_status <- function(x, name, event, levels, shown_as_numbers) {
  if (shown_as_numbers && !is_text(x) && is.null(labels_of(x))) {
    event <- NULL
  }
  advice <- if (is.null(event)) {
    "A trial is told when it is made, by {.arg event} or as in {.code
     Surv(days, vital == \"dead\")}. In this one, record plain numbers: 1 for
     an event and 0 for censoring."
  }
  clean_status(x, name, event, levels, advice)
}

# A time and its status as a fit sees them, if it was given an `event`.
timed_outcome <- function(protocol, label, parts, event) {
  name <- protocol$outcomes[[label]]$status
  own <- outcome_event(protocol, label)
  if (is.null(event %||% own) && is_cnsr(name)) {
    caution(
      "status",
      "This trial counts {.field {name}} = 1 as the event, and ADaM counts it as
       censored.",
      i = "If it was recorded as in ADaM, fit with {.code event = 0}."
    )
  }
  if (is.null(event) || identical(tolower(event), tolower(own))) {
    return(new_outcome(label, parts))
  }
  if (!is.null(own) || !event_number(event) %in% 0:1) {
    refuse(
      "argument",
      "{.arg event} cannot be {.val {event}}: this trial has recorded
       {.field {name}} with {.val {own %||% 1}} as the event."
    )
  }
  if (event_number(event) == 0) {
    parts$status <- 1 - parts$status
    # It is another outcome than the one that any looks tested.
    label <- paste0(label, " with the event ", event)
  }
  new_outcome(label, parts)
}

clean_allowed_outcome <- function(x, name, levels, event, earlier, allowed) {
  # Listed numbers, such as the scores 0 to 4, are still numbers.
  worded <- is.character(allowed) && anyNA(as_number(allowed))
  outcome <- clean_outcome(
    x,
    name,
    levels %||% if (worded) allowed,
    event,
    earlier,
    worded
  )
  if (is.character(allowed) && is.null(outcome$levels)) {
    as_category(outcome$y, name, allowed, closed = TRUE)
  }
  outcome
}

# Values that were recorded as text are shown as text.
outcome_column <- function(design, name, y) {
  levels <- design$outcome_levels[[name]]
  if (is.null(levels)) {
    y
  } else {
    factor(levels[y + 1], levels, ordered = length(levels) > 2)
  }
}

# Every outcome's columns, for the assigned units at some `place`s.
outcome_columns <- function(design, history, place) {
  table <- list()
  for (label in names(design$protocol$outcomes)) {
    columns <- shown_columns(design, history, label, place)
    new <- setdiff(names(columns), names(table))
    table[new] <- columns[new]
  }
  table
}

shown_columns <- function(design, history, label, place) {
  if (!is.null(design$protocol$readings[[label]])) {
    entered <- lapply(entered_at(design, history, label), `[`, place)
    return(entered_columns(design, entered))
  }
  columns <- design$protocol$outcomes[[label]]
  parts <- lapply(outcome_at(design, history, label), `[`, place)
  if (length(parts) == 1) {
    parts$y <- outcome_column(design, columns$y, parts$y)
  }
  stats::setNames(parts, unlist(columns))
}

# The primary outcome's measure, as far as the outcomes so far tell its type.
planned_measure <- function(design) {
  protocol <- design$protocol
  event <- any_event(design, protocol$outcome)
  data <- recorded_outcome(
    design,
    trial_at(design),
    protocol$outcome,
    event
  )$data
  name <- protocol$measure %||% default_measures[[data$type]]
  measure <- bare_measure(name, protocol$horizon)
  c(measure, traits_for(measure, data))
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

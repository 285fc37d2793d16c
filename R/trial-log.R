# The append-only record of a trial. No other file reads its fields.

# A field is NA, or NULL, in the events that it does not apply to.
empty_log <- list(
  time = numeric(),
  # Events that one call logged together share a number.
  batch = integer(),
  event = character(),
  # The unit's row in the trial's table.
  unit = integer(),
  arm = integer(),
  probability = numeric(),
  gain = numeric(),
  # Whether the rule chose the unit, or the user did.
  picked = logical(),
  # The rows within reach of a batch of picks, on its first event. NULL is the
  # whole pool, and NA is not known.
  among = list(),
  # Which of the protocol's outcomes; its value, or NA for a retraction; and the
  # status of a time or the exposure of a count.
  outcome = integer(),
  value = numeric(),
  status = numeric(),
  exposure = numeric(),
  to_population = logical(),
  drop_type = character(),
  reason = character(),
  by = character(),
  # A correction in words; and, on the first of a batch, the `rows` it changed
  # and their earlier `columns`.
  change = character(),
  earlier = list(),
  # The hyperparameters that the rule learned, and from how many outcomes.
  learned = list(),
  learned_from = integer(),
  # An interim look, from `new_look()`.
  look = list()
)

# A trial that computes an outcome from columns also logs those, as `entered`.
new_log <- function(protocol) {
  c(empty_log, if (!is.null(protocol$readings)) list(entered = list()))
}

event_types <- c(
  "create",
  "add",
  "observe",
  "invite",
  "assign",
  "record",
  "amend",
  "follow",
  "drop",
  "restore",
  "correct",
  "learn",
  "look",
  "mend"
)

# The events that are about the whole trial, not a unit.
trial_events <- c("create", "learn", "look", "mend")

outcome_events <- c("record", "amend", "follow")

drop_types <- c("declined", "lost", "ineligible", "withdrawn")

# An event for each of `unit`. A list field goes on the first of them.
log_events <- function(design, event, unit = NA_integer_, ...) {
  count <- length(unit)
  if (count == 0) {
    return(design)
  }
  log <- design$log %||% new_log(design$protocol)
  new <- list(
    time = as.numeric(Sys.time()),
    batch = max(log$batch, 0L) + 1L,
    event = event,
    unit = unit,
    ...
  )
  for (name in names(log)) {
    given <- new[[name]]
    log[[name]] <- if (is.list(log[[name]])) {
      c(log[[name]], list(given), vector("list", count - 1))
    } else {
      c(log[[name]], rep_len(if (is.null(given)) NA else given, count))
    }
  }
  design$log <- log
  design
}

# An event for each unit of an `entry` from `read_entries()`.
log_entries <- function(design, event, unit, label, entry) {
  events <- length(design$log$event) + seq_along(unit)
  design <- log_events(
    design,
    event,
    unit,
    outcome = match(label, names(design$protocol$outcomes)),
    value = entry$y,
    status = entry$status,
    exposure = entry$exposure
  )
  entered <- unname(entered_part(entry))
  if (length(entered) > 0) {
    design$log$entered[events] <- .mapply(c, entered, NULL)
  }
  design
}

# Puts a `reason`, and whom they are `by`, on the events that `design` has
# gained since it was `before`.
sign_events <- function(design, before, reason, by) {
  signature <- list(reason = reason, by = by)
  for (name in names(Filter(Negate(is.null), signature))) {
    new <- seq_along(design$log$event) > length(before$log$event) &
      !design$log$event %in% trial_events
    design$log[[name]][new] <- check_string(signature[[name]], name)
  }
  design
}

# Whether `design` has every event of `saved`, in order.
continues <- function(design, saved) {
  start <- lapply(design$log, `[`, seq_along(saved$log$event))
  identical(start, saved$log)
}

# The trial as it stood after an event, by default the last.
#
# `assign_event`, `unit`, `arm`, `probability`, `gain`, `y` and `live`
# are for the assigned units, in order. `drawn` marks those whose arm the trial
# drew. `invited` are the units still waiting for an arm. `values` are what the
# rule last learned, and `amended` says if an outcome has changed since.
# `undone` has the baseline values that later corrections replaced.
trial_at <- function(design, event = NULL) {
  log <- design$log
  type <- if (is.null(event)) log$event else log$event[seq_len(event)]
  assign_event <- which(type == "observe" | type == "assign")
  unit <- log$unit[assign_event]
  primary <- which(log$outcome[seq_along(type)] == 1L)
  amendments <- primary[type[primary] == "amend"]
  recorded <- latest(log, unit, primary)
  y <- log$value[recorded]
  parts <- design$protocol$outcomes[[1]]
  drops <- which(type == "drop" | type == "restore")
  drops <- latest(log, unique(log$unit[drops]), drops)
  drops <- drops[type[drops] == "drop"]
  dropped <- log$unit[drops]
  drop_type <- log$drop_type[drops]
  invite_event <- which(type == "invite")
  additions <- which(type == "add")
  learning <- max(0L, which(type == "learn"))
  list(
    assign_event = assign_event,
    unit = unit,
    arm = log$arm[assign_event],
    probability = log$probability[assign_event],
    gain = log$gain[assign_event],
    drawn = type[assign_event] == "assign",
    y = y,
    status = if (!is.null(parts$status)) log$status[recorded],
    exposure = if (!is.null(parts$exposure)) log$exposure[recorded],
    live = !is.na(y) | !unit %in% dropped,
    invite_event = invite_event,
    invitations = log$unit[invite_event],
    invited = without(log$unit[invite_event], c(unit, dropped)),
    dropped = dropped,
    drop_type = drop_type,
    drop_reason = log$reason[drops],
    ineligible = dropped[drop_type == "ineligible"],
    added = log$unit[additions],
    added_to_population = log$unit[additions[log$to_population[additions]]],
    values = if (learning > 0) log$learned[[learning]],
    learned_from = sum(log$learned_from[learning]),
    amended = learning > 0 && any(amendments > learning),
    undone = if (!is.null(event)) {
      log$earlier[lengths(log$earlier) > 0 & seq_along(log$event) > event]
    }
  )
}

event_times <- function(design, events) .POSIXct(design$log$time[events], "UTC")

count_events <- function(design, type) sum(design$log$event == type)

look_events <- function(design) which(design$log$event == "look")

trial_looks <- function(design) design$log$look[look_events(design)]

# The design with the log and baseline values that it had after an event.
design_at <- function(design, event) {
  design <- with_earlier_values(design, trial_at(design, event))
  design$log <- lapply(design$log, `[`, seq_len(event))
  design
}

# The units that the rule chose.
picked_rows <- function(design) design$log$unit[which(design$log$picked)]

# Each unit's latest event among the given ones.
latest <- function(log, unit, events) {
  events <- rev(events)
  events[match(unit, log$unit[events])]
}

# The parts of an outcome as it now stands, for the assigned units.
outcome_at <- function(design, history, label) {
  log <- design$log
  recorded <- latest(log, history$unit, entry_events(design, label))
  parts <- list(y = log$value, status = log$status, exposure = log$exposure)
  lapply(parts[names(design$protocol$outcomes[[label]])], `[`, recorded)
}

entry_events <- function(design, label) {
  which(design$log$outcome == match(label, names(design$protocol$outcomes)))
}

# The same for the columns that it was computed from, if any, as numbers.
entered_at <- function(design, history, label) {
  recorded <- latest(design$log, history$unit, entry_events(design, label))
  entered_in(design, label, recorded)
}

entered_in <- function(design, label, events) {
  columns <- design$protocol$readings[[label]]$columns
  lapply(stats::setNames(seq_along(columns), columns), function(j) {
    vapply(design$log$entered[events], function(row) row[j] %||% NA_real_, 0)
  })
}

# The `event` number and `reason` of the last mend to the rule, or 0 if none.
# Earlier events followed a rule that the package no longer has.
last_mend <- function(design) {
  event <- max(0L, which(design$log$event == "mend"))
  list(event = event, reason = design$log$reason[event])
}

# The numbers of the events of some types since the last mend.
replayable_events <- function(design, types) {
  events <- which(design$log$event %in% types)
  events[events > last_mend(design)$event]
}

# For each event, how many times the rule's view has changed by then in some way
# other than an assignment.
count_changes <- function(log) {
  drops <- which(log$event == "drop")
  first_drop <- drops[match(log$unit, log$unit[drops])]
  # An outcome brings a dropped unit back into view.
  since_drop <- (seq_along(log$event) >= first_drop) %in% TRUE
  cumsum(log$event %in% c("add", "learn", "observe", "correct") | since_drop)
}

# Splits events where any of the keys changes.
split_events <- function(events, ...) {
  changes <- lapply(list(...), function(key) diff(key[events]) != 0)
  unname(split(events, cumsum(c(0, Reduce(`|`, changes)))[seq_along(events)]))
}

# The drawn arms, in runs that the rule can draw again in one call.
assignment_runs <- function(design) {
  log <- design$log
  events <- replayable_events(design, "assign")
  invitations <- cumsum(log$event == "invite")
  runs <- split_events(events, count_changes(log), invitations, log$picked)
  lapply(runs, function(run) {
    list(event = run, unit = log$unit[run], picked = log$picked[run[1]])
  })
}

# The rule's choices of units, in runs that it can pick again in one call.
pick_runs <- function(design) {
  log <- design$log
  events <- replayable_events(design, c("invite", "assign"))
  events <- events[log$picked[events]]
  # Batches may be joined only where they are plain picks from the whole pool.
  apart <- log$batch %in%
    log$batch[lengths(log$among) > 0] |
    cumsum(log$event == "invite") > 0
  others <- cumsum(log$event == "assign" & !log$picked)
  runs <- split_events(events, count_changes(log), others, log$batch * apart)
  lapply(runs, function(run) {
    list(
      event = run,
      unit = log$unit[run],
      among = log$among[[run[1]]],
      assign = log$event[run[1]] == "assign"
    )
  })
}

# The rows that were within reach of some pick, or NULL if all were or it is not
# known.
rows_within_reach <- function(design) {
  log <- design$log
  picks <- which(log$picked)
  among <- log$among[picks[!duplicated(log$batch[picks])]]
  rows <- unlist(among)
  if (all(lengths(among) > 0) && !anyNA(rows)) unique(rows)
}

sound_log <- function(design) {
  log <- design$log
  if (any(lengths(log) != length(log$event))) {
    return(FALSE)
  }
  assigned <- log$event %in% c("observe", "assign")
  learning <- log$event == "learn"
  all(
    identical(lapply(log, typeof), lapply(new_log(design$protocol), typeof)),
    identical(log$event[1], "create"),
    log$event %in% event_types,
    !anyNA(log$batch),
    in_range(log$unit, length(design$ids)),
    in_range(c(integer(), unlist(log$among)), length(design$ids)),
    in_range(log$arm, length(design$protocol$arms)),
    is.na(log$unit) == log$event %in% trial_events,
    is.na(log$arm) != assigned,
    is.na(log$picked) != log$event %in% c("invite", "assign"),
    is.na(log$to_population) != (log$event == "add"),
    is.na(log$learned_from) != learning,
    !anyDuplicated(log$unit[assigned]),
    in_range(log$outcome, length(design$protocol$outcomes)),
    is.na(log$outcome) != log$event %in% outcome_events,
    !is.infinite(c(log$value, log$exposure)),
    sound_parts(log, design$protocol$outcomes),
    sound_entered(design),
    log$drop_type[log$event == "drop"] %in% drop_types,
    vapply(log$earlier[lengths(log$earlier) > 0], sound_correction, NA, design),
    vapply(trial_looks(design), sound_look, NA, design$protocol),
    vapply(log$learned[learning], sound_values, NA, design$protocol)
  )
}

sound_parts <- function(log, outcomes) {
  has <- function(part) {
    declared <- vapply(
      outcomes,
      function(columns) !is.null(columns[[part]]),
      NA
    )
    which(declared[log$outcome] & !is.na(log$value))
  }
  isTRUE(all(
    log$status[has("status")] %in% 0:1,
    log$exposure[has("exposure")] > 0
  ))
}

sound_entered <- function(design) {
  sound <- function(label) {
    rows <- design$log$entered[entry_events(design, label)]
    width <- length(design$protocol$readings[[label]]$columns)
    all(vapply(rows, is.double, NA), lengths(rows) == width)
  }
  all(
    vapply(names(design$protocol$readings), sound, NA),
    vapply(design$outcome_inputs, function(input) is.atomic(input$like), NA)
  )
}

# Format 1 kept several things in `detail` and `value`, and did not record
# `among`. `learned` has the values of each learning event.
log_from_format_1 <- function(saved, learned) {
  old <- saved$log
  event <- old$event
  picked <- ifelse(event == "assign", old$detail == "picked", NA)
  picked[event == "invite"] <- TRUE
  learning <- event == "learn"
  log <- lapply(empty_log, `[`, rep(NA_integer_, length(event)))
  kept <- c("time", "event", "unit", "arm", "probability", "gain", "reason")
  log[kept] <- old[kept]
  log$batch <- cumsum(!duplicated(old$time))
  log$picked <- picked
  log$among[which(picked)] <- list(NA_integer_)
  log$outcome[event %in% outcome_events] <- 1L
  log$value <- replace(old$value, learning, NA)
  log$to_population <- ifelse(event == "add", old$detail == "population", NA)
  log$drop_type <- replace(old$detail, event != "drop", NA)
  stopifnot(length(learned) == sum(learning))
  log$learned[learning] <- learned
  log$learned_from[learning] <- as.integer(old$value[learning])
  log
}

#' The audit trail of a trial
#'
#' Every event, in order. Nothing in it is ever changed or removed.
#'
#' @param design A [plgp_design()].
#' @return A data frame with the `time`, the `event`, the unit's id, and what
#'   applies of `arm`, `probability`, `gain`, `value`, `detail` and `reason`.
#'   Where the trial has them, there are also which `outcome`, its `status` and
#'   its `exposure`, and whom an event was `by`. A level's `value` counts from
#'   zero. Where an outcome is computed from columns, `value` is the result and
#'   `detail` has the columns.
#'
#' | Event | Meaning |
#' |---|---|
#' | `create` | The trial began |
#' | `add` | A candidate was added; `detail` says if to the population too |
#' | `observe` | A unit came with its arm, in `data` or as `given = TRUE` |
#' | `invite` | A unit was picked, with no arm yet |
#' | `assign` | An arm was drawn, for a unit `picked` by the rule or `given` |
#' | `record`, `amend` | An outcome `value` was entered, or changed |
#' | `follow` | A censored unit, or a count, was followed for longer |
#' | `drop` | A unit left; `detail` says how |
#' | `restore` | A drop was undone |
#' | `correct` | A baseline value was changed; `detail` says from and to what |
#' | `learn` | The rule learned from `value` outcomes |
#' | `look` | An interim look was taken; [plgp_looks()] has its result |
#' | `mend` | A later version mended a fault in the rule; `reason` says which |
#' @examples
#' trial <- plgp_design(y ~ bw, ihdp, n = 2)
#' first <- plgp_pending(trial)$id[1]
#' trial <- plgp_record(trial, data.frame(id = first, y = 720))
#' trial <- plgp_record(trial, data.frame(id = first, y = 72), amend = TRUE)
#' plgp_log(trial)
#' @export
plgp_log <- function(design) {
  design <- check_design(design)
  log <- design$log
  detail <- log$drop_type
  drawn <- log$event == "assign"
  detail[drawn] <- ifelse(log$picked[drawn], "picked", "given")
  added <- log$event == "add"
  detail[added] <- ifelse(log$to_population[added], "population", "candidate")
  corrected <- log$event == "correct"
  detail[corrected] <- log$change[corrected]
  for (label in names(design$protocol$readings)) {
    events <- entry_events(design, label)
    entered <- entered_in(design, label, events)
    detail[events] <- describe_entered(design, label, entered)
  }
  table <- list(
    time = .POSIXct(log$time, "UTC"),
    event = log$event,
    unit = design$ids[log$unit],
    arm = arm_factor(log$arm, design$protocol$arms),
    probability = log$probability,
    gain = log$gain,
    value = ifelse(log$event == "learn", log$learned_from, log$value),
    detail = detail,
    reason = log$reason
  )
  outcomes <- design$protocol$outcomes
  if (length(outcomes) > 1) {
    table$outcome <- names(outcomes)[log$outcome]
  }
  further <- intersect(c("status", "exposure"), unlist(lapply(outcomes, names)))
  table[further] <- log[further]
  table$by <- if (!all(is.na(log$by))) log$by
  names(table)[3] <- avoid_names(design$protocol$id, names(table)[-3])
  user_table(table)
}

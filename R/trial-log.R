# The append-only record of a trial, and what it implies.

empty_log <- list(
  time = numeric(),
  event = character(),
  unit = integer(),
  arm = integer(),
  probability = numeric(),
  gain = numeric(),
  value = numeric(),
  detail = character(),
  reason = character()
)

event_types <- c(
  "create",
  "add",
  "observe",
  "invite",
  "assign",
  "record",
  "amend",
  "drop",
  "learn"
)

drop_types <- c("declined", "lost", "ineligible")

log_events <- function(design, event, unit = NA_integer_, ...) {
  new <- list(time = as.numeric(Sys.time()), event = event, unit = unit, ...)
  log <- design$log
  for (name in names(log)) {
    column <- new[[name]]
    if (is.null(column)) {
      column <- NA
    }
    log[[name]] <- c(log[[name]], rep_len(column, length(unit)))
  }
  design$log <- log
  design
}

# The trial as its log leaves it. `unit`, `arm`, `y` and `live` are for the
# assigned units, in order; `invited` are those still waiting for an arm.
read_log <- function(design) {
  log <- design$log
  # Each unit's latest event of the given types.
  latest <- function(unit, types) {
    events <- rev(which(log$event %in% types))
    events[match(unit, log$unit[events])]
  }
  assignment <- which(log$event %in% c("observe", "assign"))
  unit <- log$unit[assignment]
  y <- log$value[latest(unit, c("record", "amend"))]
  dropped <- unique(log$unit[log$event == "drop"])
  drop_type <- log$detail[latest(dropped, "drop")]
  invitations <- log$unit[log$event == "invite"]
  list(
    assignment = assignment,
    unit = unit,
    arm = log$arm[assignment],
    y = y,
    live = !is.na(y) | !unit %in% dropped,
    invitations = invitations,
    invited = without(invitations, c(unit, dropped)),
    dropped = dropped,
    drop_type = drop_type,
    ineligible = dropped[drop_type == "ineligible"]
  )
}

without <- function(rows, others) {
  if (length(others) == 0) rows else rows[!rows %in% others]
}

candidate_rows <- function(design) {
  c(seq_len(design$pool_size), design$log$unit[design$log$event == "add"])
}

# The rows of a population that was given apart from the pool.
separate_rows <- function(design) {
  if (anyNA(design$ids)) which(is.na(design$ids))
}

# NULL where the population is just whoever gets assigned.
population_rows <- function(design, history) {
  rows <- separate_rows(design) %||% seq_len(design$pool_size)
  added <- design$log$unit[which(design$log$detail == "population")]
  if (length(rows) == 0) {
    if (length(added) == 0) {
      return(NULL)
    }
    rows <- without(history$unit, added)
  }
  without(c(rows, added), history$ineligible)
}

#' The audit trail of a trial
#'
#' Every event, in order. Nothing in it is ever changed or removed.
#'
#' @param design A [plgp_design()].
#' @return A data frame with the `time`, the `event`, the unit's id, and what
#'   applies of `arm`, `probability`, `gain`, `value`, `detail` and `reason`.
#'
#' | Event | Meaning |
#' |---|---|
#' | `create` | The trial began |
#' | `add` | A candidate was added; `detail` says if to the population too |
#' | `observe` | A unit came in `data`, with its arm |
#' | `invite` | A unit was picked, with no arm yet |
#' | `assign` | An arm was drawn, for a unit `picked` by the rule or `given` |
#' | `record`, `amend` | An outcome `value` was entered, or changed |
#' | `drop` | A unit left; `detail` says how |
#' | `learn` | The rule learned from `value` outcomes |
#' @examples
#' trial <- plgp_design(y ~ bw, ihdp, n = 2, seed = 1)
#' first <- plgp_pending(trial)$id[1]
#' trial <- plgp_record(trial, data.frame(id = first, y = 720))
#' trial <- plgp_record(trial, data.frame(id = first, y = 72), amend = TRUE)
#' plgp_log(trial)
#' @export
plgp_log <- function(design) {
  design <- check_design(design)
  log <- design$log
  log$time <- .POSIXct(log$time, "UTC")
  log$unit <- design$ids[log$unit]
  log$arm <- arm_factor(log$arm, design$arms)
  names(log)[3] <- avoid_names(design$id, names(log)[-3])
  new_table(log)
}

arm_factor <- function(arm, arms) {
  structure(as.integer(arm), levels = arms, class = "factor")
}

#' Record outcomes
#'
#' Outcomes may come in any order and any subset, and the same value may be
#' entered again. Those far outside the range of the others are recorded with a
#' warning. If the data frame has an arm column, it must agree with the trial.
#'
#' A blank on a sheet changes nothing. To retract outcomes, give only them, as
#' `NA`s named by id or as a one-row data frame, with `amend = TRUE`.
#'
#' @param design A [plgp_design()].
#' @param outcomes A data frame with the id and outcome columns, or a vector
#'   named by id. An outcome is a number, or has two values; see [plgp_data].
#' @param amend A flag. `TRUE` allows a recorded value to be changed or
#'   retracted. Both values stay in [plgp_log()].
#' @return The updated design.
#' @examples
#' trial <- plgp_design(y ~ bw + momage, ihdp, n = 4, seed = 1)
#' ids <- plgp_pending(trial)$id
#' trial <- plgp_record(trial, data.frame(id = ids[1:3], y = c(5.1, 72, NA)))
#' trial <- plgp_record(trial, setNames(7.2, ids[2]), amend = TRUE)
#' as.data.frame(trial)
#' @export
plgp_record <- function(design, outcomes, amend = FALSE) {
  design <- check_design(design)
  check_flag(amend)
  entries <- read_results(design, outcomes)
  check_arms_agree(design, entries$unit, entries$arm)
  listed <- !is.data.frame(outcomes) && !is.matrix(outcomes)
  record_outcomes(
    design,
    entries$unit,
    entries$x,
    amend,
    listed || length(entries$unit) == 1
  )
}

check_arms_agree <- function(design, unit, arm) {
  history <- trial_at(design)
  assigned <- history$arm[match(unit, history$unit)]
  i <- which(arm != assigned)[1]
  if (!is.na(i)) {
    refuse(
      "data",
      "Unit {.val {id_text(design$ids[unit[i]])}} was assigned to the arm
       {.val {design$protocol$arms[assigned[i]]}}, not
       {.val {design$protocol$arms[arm[i]]}}.",
      i = "Check its id. Units are analysed as assigned, so if it took another
       treatment, leave the arm column out."
    )
  }
}

# `x` is the user's column of outcomes for the rows `unit`. With `may_retract`,
# blanks retract outcomes if there is nothing else.
record_outcomes <- function(
  design,
  unit,
  x,
  amend = FALSE,
  may_retract = FALSE
) {
  name <- design$protocol$outcome
  history <- trial_at(design)
  outcome <- read_trial_outcome(design, x, history$y, unit)
  design["outcome_levels"] <- list(outcome$levels)
  y <- outcome$y
  place <- match(unit, history$unit)
  label <- id_text(design$ids[unit])
  early <- first_few(label[is.na(place) & !is.na(y)])
  if (length(early) > 0) {
    refuse(
      "state",
      "{cli::qty(early)}Unit{?s} {.val {early}} {?has/have} no arm, so cannot
       have an outcome.",
      i = "Use {.fn plgp_assign} first."
    )
  }
  kept <- distinct_entries(unit, y, label, design)
  old <- history$y[place]
  changed <- kept & !is.na(old) & !same_number(y, old) %in% TRUE
  if (!may_retract || !all(is.na(y))) {
    note_blanks(sum(changed & is.na(y)) * amend)
    changed <- changed & !is.na(y)
  }
  i <- which(changed)[1]
  if (!is.na(i) && !amend) {
    refuse(
      "state",
      "Unit {.val {label[i]}} already has {.code {name}} =
       {outcome_column(design, old[i])}, not {outcome_column(design, y[i])}.",
      i = "To change it, call again with {.code amend = TRUE}."
    )
  }
  new <- changed | (kept & is.na(old) & !is.na(y))
  if (is.null(design$protocol$covariates$allowed[[name]])) {
    flag_wild(
      replace(history$y, place[new], y[new]),
      history$y,
      name,
      "outcome",
      row_describer("unit", design$ids[history$unit]),
      "It is recorded. To mend a slip or a missing-value code, call
       {.fn plgp_record} with {.code amend = TRUE}."
    )
  }
  log_events(
    design,
    ifelse(changed, "amend", "record")[new],
    unit[new],
    value = y[new]
  )
}

note_blanks <- function(count) {
  if (count > 0) {
    mention(
      "blank",
      "{count} outcome{?s} {?is/are} blank here, and {?stays/stay} as
       recorded.",
      i = "To retract outcomes, give only them, as `NA`s named by id."
    )
  }
}

read_trial_outcome <- function(design, x, earlier, unit) {
  protocol <- design$protocol
  allowed <- protocol$covariates$allowed[[protocol$outcome]]
  # Listed numbers, such as the scores 0 to 4, are still numbers.
  worded <- is.character(allowed) && anyNA(as_number(allowed))
  levels <- design$outcome_levels %||% if (worded) allowed
  outcome <- clean_outcome(
    x,
    protocol$outcome,
    levels,
    protocol$event,
    earlier,
    worded
  )
  if (is.character(allowed) && !worded) {
    as_category(outcome$y, protocol$outcome, allowed, closed = TRUE)
  }
  check_range(
    outcome$y,
    protocol$outcome,
    allowed,
    row_describer("unit", design$ids[unit])
  )
  outcome
}

read_results <- function(design, outcomes) {
  if (is.atomic(outcomes) && length(dim(outcomes)) < 2) {
    require_that(
      !is.null(names(outcomes)),
      outcomes,
      "outcomes",
      "a data frame, or a vector named by id"
    )
    outcomes <- new_table(stats::setNames(
      list(
        names(outcomes),
        with_attributes(
          c(unclass(outcomes)),
          if (is.null(dim(outcomes))) outcomes
        )
      ),
      c(design$protocol$id, design$protocol$outcome)
    ))
  }
  table <- as_table(outcomes, "outcomes")
  column <- function(name) get_column(table, name, "outcomes")
  arm <- intersect(c("arm", design$protocol$arm_column), names(table))[1]
  list(
    unit = match_ids(column(design$protocol$id), design$ids, "outcomes"),
    x = column(design$protocol$outcome),
    arm = if (!is.na(arm)) match_arms(column(arm), design$protocol$arms, arm)
  )
}

# Marks one entry per unit: its value if it has one. Two values must agree.
distinct_entries <- function(unit, y, label, design) {
  valued_first <- order(is.na(y))
  first <- valued_first[match(unit, unit[valued_first])]
  i <- which(!same_number(y, y[first]))[1]
  if (!is.na(i)) {
    refuse(
      "data",
      "Unit {.val {label[i]}} is given twice, with
       {.code {design$protocol$outcome}} = {outcome_column(design, y[first[i]])}
       and {outcome_column(design, y[i])}."
    )
  }
  first == seq_along(unit)
}

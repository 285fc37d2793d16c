#' Record outcomes
#'
#' Outcomes may come in any order and any subset, and the same value may be
#' entered again. One far outside the range of the others is recorded with a
#' warning. If the data frame has an arm column, it must agree with the trial.
#'
#' @param design A [plgp_design()].
#' @param outcomes A data frame with the id and outcome columns, or a numeric
#'   vector named by id. A unit with `NA` stays pending.
#' @param amend A flag. `TRUE` allows a recorded value to be changed, or
#'   retracted with `NA`. Both values stay in [plgp_log()].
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
  history <- trial_at(design)
  entries <- read_results(design, outcomes)
  place <- match(entries$unit, history$unit)
  label <- id_text(design$ids[entries$unit])
  y <- entries$y

  early <- first_few(label[is.na(place) & !is.na(y)])
  if (length(early) > 0) {
    refuse(
      "state",
      "{cli::qty(early)}Unit{?s} {.val {early}} {?has/have} no arm, so cannot
       have an outcome.",
      i = "Use {.fn plgp_assign} first."
    )
  }
  i <- which(entries$arm != history$arm[place])[1]
  if (!is.na(i)) {
    refuse(
      "data",
      "Unit {.val {label[i]}} was assigned to the arm
       {.val {design$protocol$arms[history$arm[place[i]]]}}, not
       {.val {design$protocol$arms[entries$arm[i]]}}.",
      i = "Check its id. Units are analysed as assigned, so if it took another
       treatment, leave the arm column out."
    )
  }
  kept <- distinct_entries(entries$unit, y, label, design$protocol$outcome)
  old <- history$y[place]
  changed <- kept & !is.na(old) & !same_number(y, old) %in% TRUE
  if (any(changed) && !amend) {
    i <- which(changed)[1]
    refuse(
      "state",
      "Unit {.val {label[i]}} already has {.code {design$protocol$outcome}} =
       {old[i]}, not {y[i]}.",
      i = "To change it, call again with {.code amend = TRUE}."
    )
  }
  new <- changed | (kept & is.na(old) & !is.na(y))
  flag_outliers(replace(history$y, place[new], y[new]), y[new], label[new])
  log_events(
    design,
    ifelse(changed, "amend", "record")[new],
    entries$unit[new],
    value = y[new]
  )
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
      list(names(outcomes), c(unname(outcomes))),
      c(design$protocol$id, design$protocol$outcome)
    ))
  }
  table <- as_table(outcomes, "outcomes")
  column <- function(name) get_column(table, name, "outcomes")
  arm <- intersect(c("arm", design$protocol$arm_column), names(table))[1]
  list(
    unit = match_ids(column(design$protocol$id), design$ids, "outcomes"),
    y = clean_outcome(column(design$protocol$outcome), design$protocol$outcome),
    arm = if (!is.na(arm)) match_arms(column(arm), design$protocol$arms)
  )
}

# Marks one entry per unit: its value if it has one. Two values must agree.
distinct_entries <- function(unit, y, label, outcome) {
  valued_first <- order(is.na(y))
  first <- valued_first[match(unit, unit[valued_first])]
  i <- which(!same_number(y, y[first]))[1]
  if (!is.na(i)) {
    refuse(
      "data",
      "Unit {.val {label[i]}} is given twice, with {.code {outcome}} =
       {y[first[i]]} and {y[i]}."
    )
  }
  first == seq_along(unit)
}

# A slipped decimal point leaves a gap that dwarfs the range of the rest. Up to
# three values at each end are tried, as slips can hide each other.
flag_outliers <- function(all, new, label) {
  far <- logical(length(new))
  for (sign in c(1, -1)) {
    sorted <- sort(sign * all)
    for (rest in intersect(length(sorted) - 1:3, 4:1e4)) {
      range <- sorted[rest] - sorted[1]
      gap <- sorted[rest + 1] - sorted[rest]
      if (range > 0 && gap > range * max(1.5, 30 / rest)) {
        far <- far | (sign * new > sorted[rest]) %in% TRUE
      }
    }
  }
  units <- first_few(label[far])
  if (length(units) > 0) {
    caution(
      "outlier",
      "{cli::qty(units)}Unit{?s} {.val {units}} {?has an outcome/have outcomes}
       far outside the others' range: {first_few(signif(new[far], 7))}.",
      i = "It is recorded. To mend a slip, call again with
       {.code amend = TRUE}."
    )
  }
}

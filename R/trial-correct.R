#' Correct baseline values or outcomes
#'
#' Changes or fills in values, by id. The analysis and later allocations use
#' the new values. Arms already drawn stand, and [plgp_verify()] replays them
#' with what was known at the time. [plgp_log()] keeps the old and the new.
#'
#' Values that agree with the trial's, and columns that it does not hold, are
#' passed over. A blank changes nothing. To take a value back to unknown, give
#' one row with the id and only `NA`s. Baseline values cannot be corrected if a
#' call in the formula depends on other rows, as `I(x - mean(x))` does.
#'
#' @param design A [plgp_design()].
#' @param units A data frame with the id column, and any baseline or outcome
#'   columns.
#' @param reason A string for the log.
#' @param by `NULL`, or a string for the log: who made the change.
#' @return The updated design.
#' @examples
#' trial <- plgp_design(y ~ bw + momage, ihdp, n = 4)
#' first <- plgp_pending(trial)$id[1]
#' trial <- plgp_correct(trial, data.frame(id = first, momage = 44),
#'   reason = "checked against the birth record", by = "data manager"
#' )
#' tail(plgp_log(trial), 1)
#' @export
plgp_correct <- function(design, units, reason, by = NULL) {
  design <- check_design(design)
  check_has_reason(reason)
  protocol <- design$protocol
  table <- as_table(units, "units")
  rows <- match_ids(
    get_column(table, protocol$id, "units"),
    design$ids,
    "units"
  )
  check_unique_ids(design$ids[rows], "units")
  check_sheet_arms(design, rows, table, "units")
  baseline <- baseline_part(protocol, table, "units")
  outcomes <- intersect(recorded_columns(protocol), names(table))
  if (length(baseline) + length(outcomes) == 0) {
    refuse(
      "data",
      "{.arg units} has no column to correct. The trial's are
       {.field {c(given_columns(protocol), recorded_columns(protocol))}}."
    )
  }
  cells <- c(baseline, .subset(table, outcomes))
  retracting <- length(rows) == 1 && all(vapply(cells, is_blank, NA))
  corrected <- correct_baseline(design, rows, baseline, retracting)
  if (length(outcomes) > 0) {
    corrected <- record_sheet(corrected, rows, table, "units", TRUE, retracting)
  }
  corrected <- recompute_outcomes(corrected, rows)
  if (continues(design, corrected)) {
    mention("unchanged", "These are the trial's values, so nothing changed.")
  }
  sign_events(corrected, design, reason, by)
}

correct_baseline <- function(design, rows, baseline, retracting) {
  covariates <- design$protocol$covariates
  describe_rows <- row_describer("unit", design$ids[rows])
  count <- length(design$ids)
  before <- design
  changes <- NULL
  for (name in names(baseline)) {
    x <- plain_values(baseline[[name]], covariates$forms[[name]]$prototype)
    # Appended to the column, so that they are read as any new rows would be.
    column <- design$units[[name]]
    column <- extend_column(column, x, name, covariates, describe_rows)
    old <- column[rows]
    new <- column[count + seq_along(rows)]
    changed <- !same_value(old, new) & (retracting | !is.na(new))
    if (!any(changed)) {
      next
    }
    if (name %in% positive_columns(design$protocol)) {
      check_positive_column(
        new[changed],
        name,
        row_describer("unit", design$ids[rows[changed]])
      )
    }
    column <- column[seq_len(count)]
    design$units[[name]] <- put_values(column, rows[changed], new[changed])
    text <- sprintf("%s: %s to %s", name, value_text(old), value_text(new))
    changes <- rbind(changes, data.frame(rows, text)[changed, ])
  }
  if (is.null(changes)) {
    return(before)
  }
  log_correction(recompute_calls(design), before, changes)
}

recompute_calls <- function(design) {
  count <- length(design$ids)
  covariates <- design$protocol$covariates
  read <- extend_calls(covariates, as.list(design$units), 0, count, "units")
  derived <- setdiff(read$covariates$labels, given_columns(design$protocol))
  for (name in derived) {
    # Keep the order of the levels, which the scaling follows.
    both <- bind_column(
      design$units[[name]],
      clean_column(read$columns[[name]], name, design$units[[name]], "as given")
    )
    design$units[[name]] <- both[count + seq_len(count)]
  }
  design
}

log_correction <- function(design, before, changes) {
  rows <- unique(changes$rows)
  columns <- covariate_columns(design)
  check_widths(lengths(lapply(columns, attr, "levels")), columns)
  reread <- reread_names(before$units, design$units)
  note_new_levels(before$units, columns, reread)
  flag_wild_columns(
    mark_scale(design$protocol$covariates, design$protocol$model),
    design$units,
    function(name) before$units[[name]],
    row_describer("unit", design$ids),
    "It is entered. If it is a slip, correct it again."
  )
  design <- log_events(
    rescale(design),
    "correct",
    changes$rows,
    change = changes$text,
    earlier = list(rows = rows, columns = lapply(before$units, `[`, rows))
  )
  if (length(reread) > 0) settle_reread(design, reread) else design
}

# Amends the outcomes of some `rows` whose baseline values have been corrected.
recompute_outcomes <- function(design, rows) {
  readings <- design$protocol$readings
  for (label in names(Filter(function(x) length(x$baseline) > 0, readings))) {
    history <- trial_at(design)
    unit <- intersect(rows, history$unit)
    entered <- lapply(
      entered_at(design, history, label),
      `[`,
      match(unit, history$unit)
    )
    given <- compute_parts(design, label, unit, entered)
    read <- clean_parts(design, history, label, given, unit)
    entry <- c(read$parts, unname(entered))
    design <- record_outcome(
      read$design,
      history,
      label,
      unit,
      entry,
      TRUE,
      TRUE
    )
  }
  design
}

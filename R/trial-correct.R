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

# The columns of `table` that hold baseline values. The trial's own tables add
# `.1` to a name that they use themselves.
baseline_part <- function(protocol, table, arg) {
  names <- setdiff(given_columns(protocol), recorded_columns(protocol))
  renamed <- names %in% trial_columns & paste0(names, ".1") %in% names(table)
  shown <- ifelse(renamed, paste0(names, ".1"), names)
  present <- shown %in% names(table)
  columns <- lapply(shown[present], get_column, table = table, arg = arg)
  stats::setNames(columns, names[present])
}

correct_baseline <- function(design, rows, baseline, retracting) {
  covariates <- design$protocol$covariates
  describe_rows <- row_describer("unit", design$ids[rows])
  count <- length(design$ids)
  before <- design
  changes <- NULL
  for (name in names(baseline)) {
    x <- plain_values(baseline[[name]], covariates$forms[[name]]$prototype)
    # Read as later rows of the column, so by all of its rules.
    column <- design$units[[name]]
    column <- extend_column(column, x, name, covariates, describe_rows)
    old <- column[rows]
    new <- column[count + seq_along(rows)]
    changed <- !same_value(old, new) & (retracting | !is.na(new))
    if (!any(changed)) {
      next
    }
    if (
      name %in% c(design$protocol$size$column, design$protocol$rule$cost$unit)
    ) {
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
    design$protocol$covariates,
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

# The design without the corrections that came after the `history`.
with_earlier_values <- function(design, history) {
  for (earlier in rev(history$undone)) {
    design <- replace_values(design, earlier$rows, earlier$columns)
  }
  design
}

# The design with other values in some rows.
replace_values <- function(design, rows, columns) {
  for (name in names(columns)) {
    design$units[[name]] <- put_values(
      design$units[[name]],
      rows,
      columns[[name]]
    )
  }
  rescale(design)
}

# The column may have been read as another type since the values were taken.
put_values <- function(column, rows, values) {
  codes <- if (is.factor(column)) {
    match(as.character(values), levels(column))
  } else if (is.factor(values)) {
    as_number(as.character(values))
  } else {
    unclass(values)
  }
  with_attributes(replace(unclass(column), rows, codes), column)
}

value_text <- function(x) ifelse(is.na(x), "missing", as.character(x))

# Two missing values are the same.
same_value <- function(a, b) {
  same <- if (is.factor(a) || is.factor(b)) {
    as.character(a) == as.character(b)
  } else {
    same_number(as.numeric(a), as.numeric(b))
  }
  same %in% TRUE | (is.na(a) & is.na(b))
}

# A known id with other baseline values is someone else, or a slip. `on_gap`
# signals a value that the trial lacks.
check_same_units <- function(design, table, rows, arg, on_gap) {
  baseline <- baseline_part(design$protocol, table, arg)
  for (name in names(baseline)) {
    column <- design$units[[name]]
    known <- column[rows]
    if (identical(baseline[[name]], known)) {
      next
    }
    form <- design$protocol$covariates$forms[[name]]
    x <- plain_values(baseline[[name]], form$prototype)
    given <- clean_column(x, name, column, "as given")
    differs <- !is.na(given) & !same_value(given, known)
    row <- c(which(differs & !is.na(known)), which(differs))[1]
    if (!is.na(row)) {
      signal <- if (is.na(known[row])) on_gap else refuse
      signal(
        "id",
        "Unit {.val {id_text(design$ids[rows[row]])}} has {.field {name}} =
         {value_text(known[row])} in the trial, but {value_text(given[row])} in
         {.arg {arg}}.",
        i = "Only {.fn plgp_correct} changes a baseline value. If this is
         someone else, check the id, and that this is the latest saved trial."
      )
    }
  }
}

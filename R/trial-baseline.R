# A trial's baseline values and their scaling, now or as they were earlier.

covariate_columns <- function(design) {
  take_columns(design$units, design$protocol$covariates$labels)
}

# The scaling that is fixed at the start, where there is a pool or a population.
frozen_moments <- function(design) {
  rows <- role_rows(design, c("pool", "population"))
  columns <- take_columns(design$units, rule_covariates(design$protocol))
  if (length(rows) < nrow(columns)) {
    columns <- take_rows(columns, rows)
  }
  column_moments(columns, design$protocol$model)
}

# Works out that scaling again, after baseline values have changed.
rescale <- function(design) {
  if (!is.null(design$protocol$moments)) {
    design$protocol$moments <- frozen_moments(design)
  }
  design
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

# The design with the log and baseline values that it had after an event.
design_at <- function(design, event) {
  cut_log(with_earlier_values(design, trial_at(design, event)), event)
}

# The design with its rule's further covariates settled, and all of them scaled.
# A population that has no costs borrows them from the most similar candidates.
with_selection_covariates <- function(design) {
  protocol <- design$protocol
  everyone <- role_rows(design, "population")
  labels <- protocol$covariates$labels
  added <- if (has_role(design, "pool")) {
    selection_covariates(
      protocol$rule,
      protocol$model,
      c(protocol$size$column, held_by_units(design, protocol$weights)),
      labels
    )
  }
  absent <- Filter(
    function(name) all_missing(design$units[[name]][everyone]),
    added
  )
  design$units <- borrow_values(design$units, absent, labels, everyone)
  tilted <- has_role(design, "pool") && is_tilted(protocol$rule, protocol$model)
  design$protocol[c("selected_on", "tilted")] <- list(added, tilted)
  moments <- frozen_moments(design)
  # A scaling that was fixed already stands, for the audit to check.
  design$protocol$moments <- replace(
    moments,
    seq_along(protocol$moments),
    protocol$moments
  )
  design
}

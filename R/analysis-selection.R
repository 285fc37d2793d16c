# What the rule selected or stratified on is adjusted for, whether or not the
# formula names it.

# The design's `covariates` and `columns`, with the rule's among them. Those
# that were `added` need not be in a later table.
with_rule_covariates <- function(design, model) {
  protocol <- design$protocol
  covariates <- protocol$covariates
  columns <- design$units %||% new_table(list(), 0)
  named <- c(
    covariates$labels,
    sub("^(as[.])?factor[(](.*)[)]$", "\\2", covariates$labels)
  )
  if (!is.null(model$scale)) {
    trial_column(design, model$scale, "scale")
  }
  added <- setdiff(
    union(selection_columns(protocol), protocol$selected_on),
    named
  )
  if (!is_robust(model) || nrow(columns) == 0) {
    added <- NULL
  }
  # Strata as fine as matched pairs are too many to adjust for.
  added <- Filter(function(name) nlevels(columns[[name]]) <= most_levels, added)
  if (length(added) > 0) {
    absent <- Filter(
      function(name) {
        all_missing(columns[[name]][role_rows(design, "population")])
      },
      added
    )
    columns <- borrow_values(
      columns,
      absent,
      covariates$labels,
      role_rows(design, "population")
    )
    covariates$optional <- setdiff(added, covariates$variables)
    covariates$expressions[added] <- lapply(added, as.name)
    covariates$labels <- c(covariates$labels, added)
    covariates$variables <- union(covariates$variables, added)
  }
  kept <- unique(c(
    covariates$variables,
    covariates$labels,
    protocol$size$column,
    model$scale
  ))
  list(
    covariates = covariates,
    columns = take_columns(columns, intersect(kept, names(columns)))
  )
}

# A positive column that a fit names in its argument `arg`.
trial_column <- function(design, name, arg) {
  column <- design$units[[name]]
  if (is.null(column) && length(design$ids) > 0) {
    refuse(
      "argument",
      "{.arg {arg}} names {.field {name}}, which the trial does not keep.",
      i = "Its columns are {.field {given_columns(design$protocol)}}."
    )
  }
  known <- which(!is.na(column))
  check_positive_column(
    column[known] %||% numeric(),
    name,
    row_describer("unit", design$ids[known])
  )
  column
}

# What the rule selected or stratified on is adjusted for, whether or not the
# formula names it. So are a given population's weights, if the units have that
# column too: the effect may follow it, and then nothing else could carry the
# units' effect over to the weighted population.

# The design's `covariates` and `columns`, with the rule's among them. Those
# that were `added` need not be in a later table. `weights` names those of a
# given population.
with_rule_covariates <- function(design, model, weights = NULL) {
  protocol <- design$protocol
  covariates <- mark_scale(protocol$covariates, model)
  columns <- design$units %||% new_table(list(), 0)
  named <- c(
    covariates$labels,
    sub("^(as[.])?factor[(](.*)[)]$", "\\2", covariates$labels)
  )
  if (!is.null(model$scale)) {
    trial_column(design, model$scale, "scale")
  }
  added <- setdiff(
    c(
      selection_columns(protocol),
      protocol$selected_on,
      held_by_units(design, weights)
    ),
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
    covariates <- add_covariates(covariates, added)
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

# The `covariates` with the columns `added`, which a later table may lack.
add_covariates <- function(covariates, added) {
  covariates$optional <- setdiff(added, covariates$variables)
  covariates$expressions[added] <- lapply(added, as.name)
  covariates$labels <- c(covariates$labels, added)
  covariates$variables <- union(covariates$variables, added)
  covariates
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

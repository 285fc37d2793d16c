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
  added <- setdiff(selection_columns(protocol), named)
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
    protocol$size$column
  ))
  list(
    covariates = covariates,
    columns = take_columns(columns, intersect(kept, names(columns)))
  )
}

# The members of a trial's clusters, from a user's table.

# The clusters that have an outcome, as `recorded_outcome()` gives units; their
# `members`, and the `variables` that those are adjusted for; the `counts` of
# every cluster's members; and the clusters `awaited` for some member's outcome.
# An export's other columns may have been measured after the arms were given, so
# they are not read.
read_members <- function(design, history, analysis) {
  protocol <- design$protocol
  label <- analysis$label
  given <- member_rows(design, analysis$members)
  table <- given$table
  row <- given$row
  outcome <- member_outcome(protocol, table, label, analysis$event)
  known <- which(!is.na(outcome$y))
  check_assigned(design, history, row[known])
  check_sheet_arms(design, row, table, "members")
  covariates <- analysis$member_covariates %||% list(expressions = list())
  read <- read_screened(covariates, table, "members")
  columns <- take_columns(read$columns, read$covariates$labels)
  data <- take_outcome(outcome, known)
  flag_giveaways(
    take_rows(columns, known),
    data$y,
    history$arm[match(row[known], history$unit)],
    label,
    refusable = NULL
  )
  unit <- unique(row[known])
  everyone <- which(row %in% unit)
  cluster <- match(row[everyone], unit)
  columns <- take_rows(columns, everyone)
  varying <- !vapply(columns, is_cluster_level, NA, cluster)
  flag_cluster_level(names(columns)[!varying])
  list(
    unit = unit,
    data = data,
    members = new_members(cluster, columns[varying], everyone %in% known),
    variables = covariates$variables,
    counts = tabulate(row, length(design$ids)),
    missing = length(row) - length(known),
    awaited = unique(row[is.na(outcome$y)])
  )
}

# The `table` of members, and the `row` of each one's cluster in the trial.
member_rows <- function(design, members) {
  table <- as_table(members, "members")
  check_rows(table, "members")
  ids <- get_column(table, design$protocol$id, "members")
  list(table = table, row = match_ids(ids, design$ids, "members"))
}

member_outcome <- function(protocol, table, label, event) {
  read_outcome(
    outcome_expressions(protocol, label),
    label,
    table,
    "members",
    outcome_environment(protocol, label),
    event
  )
}

flag_cluster_level <- function(names) {
  if (length(names) > 0) {
    caution(
      "constant",
      "{.field {names}} in {.arg member_covariates} {?does/do} not vary within
       clusters, and adjust{?s/} for nothing.",
      i = "A cluster's own covariates belong in the design's formula."
    )
  }
}

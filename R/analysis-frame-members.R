# The members of a trial's clusters, from a user's table.

# A design's members: their `case` among the assigned units, their outcome
# `data`, and the protocol's `member_covariates`. An export's other columns may
# have been measured after the arms were given, so they are not read.
read_members <- function(design, history, table, label, event) {
  protocol <- design$protocol
  table <- as_table(table, "members")
  check_rows(table, "members")
  row <- match_ids(
    get_column(table, protocol$id, "members"),
    design$ids,
    "members"
  )
  parts <- outcome_expressions(protocol, label)
  env <- outcome_environment(protocol, label)
  data <- read_outcome(parts, label, table, "members", env, event)
  known <- which(!is.na(data$y))
  check_assigned(design, history, row[known])
  check_sheet_arms(design, row, table, "members")
  covariates <- protocol$member_covariates %||% list(expressions = list())
  read <- extend_columns(covariates, NULL, table, "members")
  describe_rows <- row_describer("row", attr(table, "rows"))
  flag_wild_covariates(read$covariates, read$columns, 0, describe_rows)
  columns <- take_rows(
    take_columns(read$columns, read$covariates$labels),
    known
  )
  data <- take_outcome(data, known)
  flag_giveaways(
    columns,
    data$y,
    history$arm[match(row[known], history$unit)],
    label,
    refusable = NULL
  )
  unit <- unique(row[known])
  case <- match(row[known], unit)
  varying <- !vapply(columns, is_cluster_level, NA, case)
  flag_cluster_level(names(columns)[!varying])
  list(
    unit = unit,
    data = data,
    members = new_members(case, columns[varying]),
    counts = tabulate(row, length(design$ids)),
    missing = length(row) - length(known),
    awaited = unique(row[is.na(match(seq_along(row), known))])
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

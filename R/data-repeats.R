# Rows that count one unit, or one cluster, several times. An arm that never
# varies within the repeats of a column, far beyond chance, was given by that
# column, whatever it is called.

# The chance of refusing a table whose rows were randomised one by one.
false_alarm_rate <- 1e-4

# A column that only subdivides the arms, as three crossed treatments do, has up
# to four values in each.
fewest_groups_per_arm <- 5

# Rows enough to rule out most pairs of columns, without reading them whole.
glance_rows <- 1000

# `arm` numbers the arms of those `rows` that count as units. `outcomes` names
# the columns that the arm may have changed.
check_arms_by_row <- function(table, rows, arm, outcomes, arg) {
  columns <- lapply(Filter(is_plain_vector, as.list(table)), .subset, rows)
  candidates <- columns[!names(columns) %in% outcomes]
  by <- grouping_columns(candidates, arm)
  if (is.null(by)) {
    return()
  }
  # A bootstrap sample copies whole rows on purpose.
  distinct <- distinct_rows(columns)
  if (
    !all(distinct) &&
      is.null(grouping_columns(
        lapply(candidates, `[`, distinct),
        arm[distinct]
      ))
  ) {
    return(caution(
      "data",
      "Some rows of {.arg {arg}} are copies of others, and each counts as a
       unit.",
      i = "Unless they were resampled on purpose, keep one of each."
    ))
  }
  term <- paste(by, collapse = ":") # nolint: object_usage_linter.
  refuse(
    "id",
    "{.arg {arg}} has several rows for one unit or cluster: rows with the same
     {.field {by}} always have the same arm.",
    i = "Keep one row for each, such as the visit that is analysed, or give
     {.fn plgp_fit} a formula with {.code (1 | {term})}.",
    i = "If arms were given row by row, leave {.field {by}} out of
     {.arg {arg}}."
  )
}

# Marks the first of each set of rows that are the same throughout.
distinct_rows <- function(columns) {
  if (all(vapply(columns, anyDuplicated, 0L) > 0)) {
    !duplicated(group_numbers(columns))
  } else {
    TRUE
  }
}

# The names of the one or two columns by which arms were given, or NULL.
grouping_columns <- function(columns, arm) {
  columns <- Filter(anyDuplicated, columns)
  whole <- vapply(columns, could_be_ids, NA)
  groups <- lapply(columns, value_groups)
  chance <- vapply(groups, log_chance_of_groups, 0, arm)
  found <- which(chance < log(false_alarm_rate / length(groups)))
  if (length(found) > 0) {
    # A unit's measurements repeat with it, but its id is the column to name.
    names(found)[order(!whole[found], chance[found])[1]]
  } else if (sum(whole) > 1) {
    grouping_pair(do.call(cbind, groups[whole]), arm)
  }
}

# The same for two columns of the matrix `groups`, as when patients are numbered
# within centres.
grouping_pair <- function(groups, arm) {
  for (inner in seq_len(ncol(groups))) {
    for (outer in likely_partners(groups, inner, arm)) {
      parts <- list(groups[, outer], groups[, inner])
      blank <- is.na(parts[[1]]) | is.na(parts[[2]])
      group <- replace(group_numbers(parts), blank, NA)
      # Either column alone may go far to tell the arm.
      chance <- vapply(parts, log_chance_of_groups, 0, group = group, arm = arm)
      if (max(chance) < log(false_alarm_rate / ncol(groups)^2)) {
        return(colnames(groups)[sort(c(outer, inner))])
      }
    }
  }
}

# The columns that split the first few groups of column `inner` into smaller
# ones of one arm each, with two rows or more on average. Only these are worth
# trying on the whole table.
likely_partners <- function(groups, inner, arm) {
  group <- groups[, inner]
  few <- which(cumsum(tabulate(group, fewest_groups_per_arm)) <= glance_rows)
  rows <- which(group <= length(few))
  rows <- rows[order(group[rows])]
  # A partner must tell apart any two rows of a group whose arms differ.
  change <- which(diff(group[rows]) == 0 & diff(arm[rows]) != 0)
  if (length(change) == 0) {
    return(integer())
  }
  alike <- groups[rows[change], , drop = FALSE] ==
    groups[rows[change + 1], , drop = FALSE]
  Filter(
    function(outer) {
      split <- groups[rows, outer] * length(few) + group[rows]
      sum(duplicated(split, incomparables = NA)) >= length(rows) / 2 &&
        has_one_arm_each(split, arm[rows])
    },
    which(colSums(alike, na.rm = TRUE) == 0 & colSums(!is.na(alike)) > 0)
  )
}

could_be_ids <- function(x) !is.double(x) || all(x == round(x), na.rm = TRUE)

# Numbers the distinct values. Blanks belong to no group.
value_groups <- function(x) {
  values <- unique(x)
  match(x, values[!is_blank(values)])
}

has_one_arm_each <- function(group, arm) {
  all(arm == arm[match(group, group, incomparables = NA)], na.rm = TRUE)
}

# The log of the chance that every group would have one arm, were the arms
# shuffled within `strata` and the groups independent. It is 0 unless they do
# have one, and every arm has many groups.
log_chance_of_groups <- function(group, arm, strata = rep(1L, length(arm))) {
  if (all(is.na(group)) || !has_one_arm_each(group, arm)) {
    return(0)
  }
  size <- tabulate(group)[group]
  first <- which(!duplicated(group) & size > 1)
  groups <- tabulate(arm[first], max(arm))[unique(arm)]
  if (min(groups) < fewest_groups_per_arm) {
    return(0)
  }
  known <- !is.na(group)
  counts <- vapply(
    unique(arm),
    function(each) {
      tabulate(strata[known & arm == each], max(strata[known]))[strata[first]]
    },
    integer(length(first))
  )
  # Hypergeometric: all of a group's rows are drawn from one arm's.
  shares <- lchoose(counts, size[first]) - lchoose(rowSums(counts), size[first])
  # A very large group's chance is too small for a number.
  sum(log(pmax(rowSums(exp(shares)), .Machine$double.xmin)))
}

# A long export has a row for each visit, and would count a person many times.
# `check_arms_by_row()` finds that from the arms. Only a name can tell in a
# pool, which has no arms yet, or where one person had several.
check_one_row_each <- function(table, arg, covariates) {
  names <- names(table)[is_person_id(names(table))]
  names <- Filter(function(name) !is_topic(table, name, covariates), names)
  if (length(names) == 0) {
    return()
  }
  columns <- Filter(is_plain_vector, .subset(table, names))
  repeated <- lapply(columns, function(x) {
    x <- if (is_text(x)) clean_text(x) else as.vector(plain_values(x))
    x[duplicated(x, incomparables = NA)]
  })
  # One such column may be unique only within a site.
  if (length(repeated) > 0 && all(lengths(repeated) > 0)) {
    refuse(
      "id",
      "{.arg {arg}} has several rows for one unit: {.field {names(repeated)[1]}}
       repeats {.val {first_few(repeated[[1]])}}.",
      i = "Keep one row for each unit, such as the visit that is analysed. Or
       give {.fn plgp_fit} a formula that names the units: {.code (1 | id)}, or
       {.code (1 | centre:id)} if they are numbered within centres.",
      i = "If the rows are different units, leave that column out."
    )
  }
}

# A `subject` may be maths or art. People's ids have digits, and are not named
# among the `covariates`, which are from `read_formula()`.
is_topic <- function(table, name, covariates) {
  if (tolower(name) != "subject") {
    return(FALSE)
  }
  named <- c(setdiff(covariates$variables, covariates$swept), covariates$strata)
  values <- unique(.subset2(table, name))
  name %in% named || !any(grepl("[0-9]", values, useBytes = TRUE))
}

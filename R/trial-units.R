# The trial's table of units, which never loses a row.

# Finds the rows of `table` that the trial knows, and appends the others.
# Returns the `design`, each row's place in it, and which were `new`.
enter_units <- function(design, table, role, arg) {
  protocol <- design$protocol
  unnamed <- protocol$numbered && !protocol$id %in% names(table)
  if (unnamed) {
    check_one_row_each(table, arg, protocol$covariates)
    ids <- next_numbers(design$ids, attr(table, "rows"), arg)
  } else {
    ids <- clean_ids(get_column(table, protocol$id, arg), arg)
    check_unique_ids(ids, arg)
  }
  known <- length(design$ids)
  rows <- if (known == 0 || unnamed) {
    rep(NA, length(ids))
  } else {
    find_ids(ids, design$ids)
  }
  new <- is.na(rows)
  if (!all(new)) {
    known_part <- slice_table(table, which(!new))
    check_same_units(design, known_part, rows[!new], arg, refuse)
    table <- slice_table(table, which(new))
  }
  if (any(new)) {
    if (role != "pool") {
      check_really_new(ids[new], design$ids, arg)
    }
    before <- design
    design <- append_units(design, table, ids[new], role, arg)
    rows[new] <- known + seq_len(sum(new))
    if (unnamed && has_pool(before)) {
      check_not_from_pool(design, before, attr(table, "origin"), arg)
    }
  }
  list(design = design, rows = rows, new = new)
}

# A text file keeps about this many digits of a number.
text_digits <- 12

# The level of the test that rows match the pool more often than by chance.
pool_match_level <- 0.05

# Rows with no id count as new units, but the user may have taken them from the
# pool. They are refused if their row names point to identical pool units, or if
# they match pool units more often than pool units match each other.
check_not_from_pool <- function(design, before, origin, arg) {
  pool <- role_rows(before, c("pool", "added"))
  new <- seq(length(before$ids) + 1, length(design$ids))
  columns <- .subset(design$units, given_columns(design$protocol))
  values <- function(x, rows) signif(as.numeric(x[rows]), text_digits)
  alike <- pool
  for (x in columns) {
    alike <- alike[values(x, alike) %in% values(x, new)]
  }
  if (length(columns) == 0 || length(alike) == 0) {
    return()
  }
  group <- group_numbers(lapply(columns, values, c(new, pool)))
  own <- group[seq_along(new)]
  group <- group[-seq_along(new)]
  twin <- match(own, group)
  named <- match(origin, design$ids[pool])
  by_name <- isTRUE(all(group[named] == own)) && any(named > 1)
  chance <- mean(tabulate(group)[group] > 1)
  p_value <- stats::pbinom(
    sum(!is.na(twin)) - 1,
    length(new),
    chance,
    lower.tail = FALSE
  )
  if (by_name || p_value < pool_match_level) {
    twin <- if (by_name) named else twin
    i <- which(!is.na(twin))[1]
    refuse_pool_row(i, design$ids[pool[twin[i]]], arg)
  }
}

refuse_pool_row <- function(row, id, arg) {
  refuse(
    "id",
    "Row {row} of {.arg {arg}} has no id, and is the same as unit {id} of the
     pool.",
    i = "Add an {.field id} column: {id} if it is that unit, or a new id if it
     is not."
  )
}

next_numbers <- function(ids, rows, arg) {
  if (is.character(ids)) {
    refuse(
      "id",
      "{.arg {arg}} needs an {.field id} column: the trial's ids are text, so it
       cannot number new units."
    )
  }
  max(ids, 0L, na.rm = TRUE) + rows
}

# The columns that must be positive for units in a `role`.
positive_columns_of <- function(protocol, role, weighted) {
  c(
    protocol$size$column,
    protocol$model$scale,
    if (weighted) protocol$weights,
    if (role != "population") protocol$rule$cost$unit
  )
}

# A population needs no ids, strata or costs.
append_units <- function(design, table, ids, role, arg) {
  old <- length(design$ids)
  check_limit(old + nrow(table), "units")
  protocol <- design$protocol
  extra <- union(selection_columns(protocol), protocol$weights)
  # A population that is given apart has the weights, and the units need none.
  weighted <- role == "population" || !isTRUE(protocol$weights_apart)
  if (!weighted) {
    table[setdiff(protocol$weights, names(table))] <- list(NA)
  }
  describe_rows <- row_describer("unit", ids)
  if (role == "population") {
    optional <- setdiff(
      rule_columns(protocol$rule),
      c(names(table), protocol$covariates$variables)
    )
    table[optional] <- list(NA)
    describe_rows <- row_describer("row", attr(table, "rows"))
  }
  read <- extend_columns(
    protocol$covariates,
    design$units,
    table,
    arg,
    extra,
    describe_rows
  )
  if (
    role == "arrival" &&
      length(read$covariates$unrepeatable) > 0 &&
      arg != "data"
  ) {
    refuse_unrepeatable(read$covariates$unrepeatable[1], arg)
  }
  rows <- old + seq_len(nrow(table))
  for (name in positive_columns_of(protocol, role, weighted)) {
    check_positive_column(read$columns[[name]][rows], name, describe_rows)
  }
  check_target_levels(protocol$rule, read$columns)
  design$protocol$covariates <- read$covariates
  design$units <- read$columns
  design$ids <- bind_ids(design$ids, rep_len(ids %||% NA, nrow(table)))
  design$roles <- add_role(design$roles, role, nrow(table))
  describe_all <- if (role == "population") {
    later_row_describer(old, table)
  } else {
    row_describer("unit", design$ids)
  }
  covariates <- mark_scale(read$covariates, protocol$model)
  flag_wild_covariates(covariates, design$units, old, describe_all)
  if (length(read$reread) > 0) settle_reread(design, read$reread) else design
}

# New values have shown that the columns `names` are of another type than they
# were first read as. If the logged arms no longer replay, the log says why.
settle_reread <- function(design, names) {
  design <- rescale(design)
  if (!design$protocol$rule$replayable || is.null(audit_arms(design))) {
    return(design)
  }
  reason <- paste(toString(names), "had been read as another type")
  log_events(design, "mend", reason = reason)
}

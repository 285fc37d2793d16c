# The trial's table of units, which only ever grows.

# A unit came in the `pool`, or in a `population` given apart from it; or it was
# `added` as a candidate, or is an `arrival` that came to be given an arm.
unit_roles <- c("pool", "population", "added", "arrival")

role_rows <- function(design, role) {
  count <- design$roles$count
  runs <- design$roles$role %in% role
  sequence(count[runs], (cumsum(count) - count + 1L)[runs])
}

has_role <- function(design, role) any(design$roles$role %in% role)

add_role <- function(roles, role, count) {
  last <- length(roles$role)
  if (identical(roles$role[last], role)) {
    roles$count[last] <- roles$count[last] + count
    return(roles)
  }
  list(role = c(roles$role, role), count = c(roles$count, count))
}

candidate_rows <- function(design, history) {
  c(role_rows(design, "pool"), history$added)
}

has_pool <- function(design) has_role(design, c("pool", "added"))

# NULL where the population is just whoever gets assigned.
population_rows <- function(design, history) {
  role <- if (has_role(design, "population")) "population" else "pool"
  rows <- role_rows(design, role)
  added <- history$added_to_population
  if (length(rows) == 0) {
    if (length(added) == 0) {
      return(NULL)
    }
    rows <- without(history$unit, added)
  }
  without(c(rows, added), history$ineligible)
}

covariate_columns <- function(design) {
  take_columns(design$units, design$protocol$covariates$labels)
}

# A table of the package's `own` columns, then those that users gave.
with_given_columns <- function(own, protocol, columns, rows) {
  given <- lapply(.subset(columns, given_columns(protocol)), `[`, rows)
  names(given) <- avoid_names(names(given), names(own))
  new_table(c(own, given))
}

# Finds the rows of `table` that the trial knows, and appends the others.
# Returns the `design`, each row's place in it, and which were `new`.
enter_units <- function(design, table, role, arg, env = globalenv()) {
  if (design$protocol$numbered && !design$protocol$id %in% names(table)) {
    ids <- next_numbers(design$ids, attr(table, "rows"), arg)
  } else {
    ids <- clean_ids(get_column(table, design$protocol$id, arg), arg)
    check_unique_ids(ids, arg)
  }
  known <- length(design$ids)
  if (known == 0) {
    design <- append_units(design, table, ids, role, arg, env)
    return(list(
      design = design,
      rows = seq_along(ids),
      new = rep(TRUE, length(ids))
    ))
  }
  rows <- find_ids(ids, design$ids)
  new <- is.na(rows)
  check_same_units(design, take_rows(table, !new), rows[!new], arg)
  if (any(new)) {
    design <- append_units(
      design,
      take_rows(table, new),
      ids[new],
      role,
      arg,
      env
    )
    rows[new] <- known + seq_len(sum(new))
  }
  list(design = design, rows = rows, new = new)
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

# A known id with other covariates is someone else, or a slip.
check_same_units <- function(design, table, rows, arg) {
  for (name in intersect(names(design$units), names(table))) {
    known <- design$units[[name]][rows]
    given <- clean_column(
      get_column(table, name, arg),
      name,
      design$units[[name]],
      TRUE
    )
    same <- if (is.factor(given) || is.factor(known)) {
      as.character(given) == as.character(known)
    } else {
      same_number(as.numeric(given), as.numeric(known))
    }
    row <- which(!same)[1]
    if (!is.na(row)) {
      refuse(
        "id",
        "Unit {.val {id_text(design$ids[rows[row]])}} has {.field {name}} =
         {format(known[row])} in the trial, but {format(given[row])} in
         {.arg {arg}}.",
        i = "A new unit needs a new id."
      )
    }
  }
}

# Up to the rounding of a trip through a text file.
same_number <- function(a, b) abs(a - b) <= 1e-12 * pmax(abs(a), abs(b))

# A population needs no ids, strata or costs.
append_units <- function(design, table, ids, role, arg, env) {
  check_limit(length(design$ids) + nrow(table), "units")
  extra <- rule_columns(design$protocol$rule)
  if (role == "population") {
    optional <- setdiff(
      extra,
      c(names(table), design$protocol$covariates$variables)
    )
    table[optional] <- list(NA)
  }
  read <- read_covariates(
    design$protocol$covariates,
    table,
    arg,
    extra,
    design$units,
    env
  )
  if (role != "population") {
    check_unit_costs(design$protocol$rule, read$columns, ids)
  }
  design$protocol$covariates <- read$covariates
  design$units <- bind_tables(design$units, read$columns)
  known <- design$ids
  if (is.character(ids) && !is.character(known)) {
    known <- id_text(known)
  }
  if (is.character(known)) {
    ids <- id_text(ids %||% NA)
  }
  design$ids <- c(known, rep_len(ids %||% NA, nrow(table)))
  design$roles <- add_role(design$roles, role, nrow(table))
  design
}

check_unit_costs <- function(rule, columns, ids = seq_len(nrow(columns))) {
  name <- rule$cost$unit
  if (is.null(name)) {
    return()
  }
  cost <- columns[[name]]
  row <- if (is.numeric(cost)) which(is.na(cost) | cost < 1e-100)[1] else 1
  if (!is.na(row)) {
    refuse(
      "data",
      "The cost {.field {name}} must be a positive number, but unit
       {.val {id_text(ids[row])}} has {.val {format(cost[row])}}."
    )
  }
}

# Which rows of a trial's table are candidates, and which are its population.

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

# Those of the columns `names` that have a value outside a given population.
held_by_units <- function(design, names) {
  Filter(
    function(name) {
      known <- which(!is.na(design$units[[name]]))
      length(without(known, role_rows(design, "population"))) > 0
    },
    names
  )
}

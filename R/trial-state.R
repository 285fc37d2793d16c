# From a trial's log to the state that its rule sees.

trial_state <- function(design, history = trial_at(design)) {
  design <- with_earlier_values(design, history)
  new_state(
    design$protocol,
    design$ids,
    design$units,
    ranked_rows(design, history),
    aimed_population(design, history),
    history = history
  )
}

# The candidates and the population, in id order.
ranked_rows <- function(design, history) {
  rows <- c(candidate_rows(design, history), role_rows(design, "population"))
  rows[id_order(design$ids[rows], design$protocol$ids_by_number)]
}

# The population that the rule aims at. A trial that began without one has none,
# since its population changes with each arrival.
aimed_population <- function(design, history) {
  if (!is.null(design$protocol$moments)) population_rows(design, history)
}

# The candidates that can still be picked, in id order.
free_rows <- function(design, history, state) {
  taken <- c(history$unit, history$invitations, history$dropped)
  without(state$ranked, c(taken, role_rows(design, "population")))
}

# `among` is NULL for all of `rows`.
rows_among <- function(rows, among) {
  if (is.null(among)) rows else rows[rows %in% among]
}

# Later picks allow for the units that are invited, by giving them provisional
# arms. Those are never shown.
with_invited <- function(protocol, state, history) {
  if (length(history$invited) == 0) {
    return(state)
  }
  steps <- match(history$invited, history$invitations)
  u <- arm_uniforms(protocol, "invite", steps)
  allocate_units(protocol, state, history$invited, u)
}

# From a trial's log to the state that its rule sees.

trial_state <- function(design, history = trial_at(design)) {
  design <- with_earlier_values(design, history)
  protocol <- design$protocol
  ranked <- c(candidate_rows(design, history), role_rows(design, "population"))
  new_state(
    protocol,
    design$ids,
    design$units,
    ranked[id_order(design$ids[ranked], protocol$ids_by_number)],
    # A trial that began with no population has none to aim at, as it grows
    # with each arrival.
    if (!is.null(protocol$moments)) population_rows(design, history),
    history = history
  )
}

# The candidates that can still be picked, in id order.
free_rows <- function(design, history, state) {
  taken <- c(history$unit, history$invitations, history$dropped)
  without(state$ranked, c(taken, role_rows(design, "population")))
}

# Invited units count in later picks, in provisional arms that are never shown.
with_invited <- function(protocol, state, history) {
  if (length(history$invited) == 0) {
    return(state)
  }
  steps <- match(history$invited, history$invitations)
  u <- arm_uniforms(protocol, "invite", steps)
  allocate_units(protocol, state, history$invited, u)
}

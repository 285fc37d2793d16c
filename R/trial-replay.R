# Running a trial's rule again on what it knew at each point of the log.

# The state after a pick for each of the next `n` steps, or after as many
# invitations. A live trial and its audit both pick through here.
pick_units <- function(design, history, state, free, n, assign) {
  protocol <- design$protocol
  taken <- if (assign) history$unit else history$invitations
  purpose <- if (assign) "assign" else "invite"
  u <- step_uniforms(protocol, purpose, length(taken) + seq_len(n))
  picked <- allocate_units(
    protocol,
    with_invited(protocol, state, history),
    free,
    u
  )
  if (!assign || length(history$invited) == 0) {
    return(picked)
  }
  # The picks allowed for the invited units' provisional arms. The real arms
  # are drawn afresh, as those units may never take part.
  units <- utils::tail(picked$unit, n)
  allocate_units(protocol, state, units, u["arm"])
}

# Draws the arms again, for the same units in the same order. `uniforms` has a
# row per assigned unit and a column per replicate. Returns a matrix of `arm`s
# of that shape, and the first replicate's `probability` and `gain`. Arms that
# the rule as it stands did not draw stay as logged.
redraw_arms <- function(design, uniforms) {
  protocol <- design$protocol
  logged <- trial_at(design)
  arm <- matrix(logged$arm, length(logged$arm), ncol(uniforms))
  probability <- logged$probability
  gain <- logged$gain
  for (run in assignment_runs(design)) {
    history <- trial_at(design, run$event[1] - 1)
    state <- trial_state(design, history)
    state$arm <- arm[seq_along(history$unit), , drop = FALSE]
    if (run$picked && length(history$invited) == 0) {
      # Picks are scaled over the pool, even where arrivals are not.
      state$encoder <- state_encoder(protocol, state, state$ranked)
    }
    steps <- length(history$unit) + seq_along(run$unit)
    u <- list(arm = uniforms[steps, , drop = FALSE])
    state <- allocate_units(protocol, state, run$unit, u)
    arm[steps, ] <- state$arm[steps, ]
    probability[steps] <- state$probability[steps]
    gain[steps] <- state$gain[steps]
  }
  list(arm = arm, probability = probability, gain = gain)
}

# Running a trial's rule again on what it knew at each point of the log.

# The next `n` picks from the rows `free`, as `last_picks()` gives them. Without
# `assign` they are invitations, whose arms are provisional. A live trial and
# its audit both pick through here.
pick_units <- function(protocol, history, state, free, n, assign) {
  taken <- if (assign) history$unit else history$invitations
  purpose <- if (assign) "assign" else "invite"
  u <- step_uniforms(protocol, purpose, length(taken) + seq_len(n))
  invited <- with_invited(protocol, state, history)
  picks <- last_picks(allocate_units(protocol, invited, free, u), n)
  if (!assign || length(history$invited) == 0) {
    return(picks)
  }
  # The choice of units allowed for those invited. The arms are drawn without
  # them, as they may never take part.
  last_picks(allocate_units(protocol, state, picks$unit, u["arm"]), n)
}

# Draws the arms again, for the same units in the same order. `uniforms` has a
# row per assigned unit and a column per replicate. Returns a matrix of `arm`s
# of that shape, and the first replicate's `probability` and `gain`. Arms that
# were given, or were drawn before a mend, stay as logged.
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
      # When the rule picked, it standardised the covariates over the pool.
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

# The one loop that runs a trial.

# The state after one more pick for each step of the uniforms `u`; see
# `allocate()`. Units to pick from must be in id order. `observe(state)`, if
# given, returns the outcome's parts for the units so far.
allocate_units <- function(protocol, state, units, u, observe = NULL) {
  last <- length(state$unit) + nrow(u$arm)
  check_limit(last, "enrolled")
  repeat {
    picks <- allocate(protocol$rule, protocol, state, units, u)
    state <- add_picks(state, picks)
    if (!is.null(observe)) {
      parts <- observe(state)
      state[names(parts)] <- parts
    }
    if (length(state$unit) == last) {
      return(state)
    }
    units <- without(units, picks$unit[, 1])
    u <- take_steps(u, -seq_len(nrow(picks$unit)))
  }
}

add_picks <- function(state, picks) {
  count <- nrow(picks$unit)
  state$unit <- c(state$unit, picks$unit[, 1])
  state$arm <- rbind(state$arm, picks$arm)
  state$y <- c(state$y, rep(NA_real_, count))
  state$live <- c(state$live, rep(TRUE, count))
  state$probability <- c(state$probability, picks$probability[, 1])
  # Later digits depend on how the picks were batched.
  state$gain <- c(state$gain, signif(picks$gain[, 1], 8))
  state
}

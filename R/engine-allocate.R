# Allocation on row numbers and matrices. Live trials, simulation, planning and
# the audit all come through here.

allocate_at_random <- function(protocol, state, units, u) {
  policy <- new_policy(protocol$rule, state, units)
  picks <- cpp_randomise(policy, length(units), u$unit, u$arm)
  picks$unit[] <- units[picks$unit]
  picks
}

# Settings that depend on the number enrolled change only at set numbers, so
# that no batching of the picks can alter them. A call goes as far as the next.
allocate_by_gain <- function(protocol, state, units, u, shortlist) {
  done <- length(state$unit)
  round_size <- protocol$rule$round_size
  left <- round_size - done %% round_size
  exact <- protocol$model$large$exact_up_to - done
  exact <- if (exact > 0) exact else Inf
  if (is.null(u$unit)) {
    return(assign_by_gain(protocol, state, units, u, exact))
  }
  if (shortlist) {
    units <- sample_rows(protocol, state, units, round_size + left)
  }
  pick_by_gain(protocol, state, units, u, min(left, exact))
}

# How many numbers the core holds for each unit and arm, with `n` enrolled.
numbers_held <- function(model, n) {
  min(n, model$large$exact_up_to)
}

pick_by_gain <- function(protocol, state, units, u, most) {
  encoder <- state_encoder(protocol, state, state$ranked)
  n <- numbers_held(protocol$model, length(state$unit) + nrow(u$arm))
  channels <- if (protocol$model$effect == "varying") {
    length(protocol$arms)
  } else {
    1
  }
  targets <- sum(protocol$rule$aims$directions) * length(protocol$arms)
  width <- length(encoder$features$covariate)
  check_memory(
    length(units) * (channels * (n + 30 + targets) + 3 * width + 150) + n^2
  )
  u <- take_steps(u, seq_len(min(nrow(u$arm), most)))
  picks <- in_core(cpp_pick(
    allocation_problem(protocol, state, encoder, units),
    new_policy(protocol$rule, state, units),
    length(units),
    u$unit,
    u$arm,
    progress_reporter("Picking units", nrow(u$arm), environment())
  ))
  picks$unit[] <- units[picks$unit]
  picks
}

assign_by_gain <- function(protocol, state, units, u, most) {
  done <- length(state$unit)
  check_memory(2 * numbers_held(protocol$model, done + length(units))^2)
  # The scaling that follows the arrivals is renewed when they double, and so is
  # a large population's sample.
  doubled <- power_of_two_above(done + 1)
  renewed <- if (is.null(state$population)) {
    doubled - 1
  } else {
    max(protocol$rule$round_size, power_of_two_above(done))
  }
  most <- min(most, renewed - done)
  reference <- c(state$unit, units)[seq_len(doubled / 2)]
  encoder <- state_encoder(protocol, state, reference)
  steps <- seq_len(min(length(units), most))
  units <- units[steps]
  picks <- in_core(cpp_assign(
    allocation_problem(protocol, state, encoder, units, reference),
    new_policy(protocol$rule, state, units),
    u$arm[steps, , drop = FALSE]
  ))
  picks$unit[] <- units
  picks
}

# Unit by arm, whatever the rule.
unit_gains <- function(protocol, state, rows) {
  encoder <- state_encoder(protocol, state, state$ranked)
  gains <- matrix(0, length(rows), length(protocol$arms))
  report <- progress_reporter("Computing gains", length(rows))
  for (part in chunks(length(rows), 1e5)) {
    problem <- allocation_problem(protocol, state, encoder, rows[part])
    gains[part, ] <- in_core(cpp_gains(problem, length(part)))
    report(max(part))
  }
  gains
}

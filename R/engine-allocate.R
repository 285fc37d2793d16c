# Allocation on row numbers and matrices. Live trials, simulation, planning and
# the randomisation test all come through here.

# `encoder_for(rows)` gives an encoder; where the scaling follows the units so
# far, it is taken from `rows`. `ranked` is every row in id order. `population`
# is NULL where the target is whoever gets assigned. `arm` has a column per
# replicate. `live` marks assigned units that will inform the estimate.
new_state <- function(
  model,
  rule,
  arms,
  policy,
  encoder_for,
  ranked,
  population,
  seed
) {
  list(
    model = model,
    rule = rule,
    arms = arms,
    policy = policy,
    encoder_for = encoder_for,
    ranked = ranked,
    population = population,
    seed = seed,
    values = NULL,
    unit = integer(),
    arm = matrix(integer(), 0, 1),
    live = logical(),
    probability = numeric(),
    gain = numeric()
  )
}

add_picks <- function(state, picks) {
  unit <- picks$unit[, 1]
  state$unit <- c(state$unit, unit)
  state$arm <- rbind(state$arm, picks$arm)
  state$live <- c(state$live, rep(TRUE, length(unit)))
  state$probability <- c(state$probability, picks$probability[, 1])
  # Later digits depend on how the picks were batched.
  state$gain <- c(state$gain, signif(picks$gain[, 1], 8))
  state
}

# Settings that depend on the number enrolled change only at set numbers, so
# that no batching of the picks can alter them.
power_of_two_above <- function(n) 2^(floor(log2(max(n, 0.5))) + 1)

# A large pool's shortlist is topped up to twice this size after this many
# picks.
round_size <- 2048

left_in_round <- function(n) round_size - n %% round_size

# How much of a large population stands in for it when ranking.
population_sample_size <- function(n) {
  max(2 * round_size, 2 * power_of_two_above(n))
}

# The first `count` of `rows` in a seeded random order of all units, or all of
# them if they are no more.
sample_rows <- function(state, rows, count) {
  if (length(rows) <= count) {
    return(rows)
  }
  ranked <- state$ranked
  position <- integer(length(ranked))
  position[ranked] <- with_seed(
    stream_seed(state$seed, "shortlist"),
    sample.int(length(ranked))
  )
  position <- position[rows]
  rows[position <= sort(position, partial = count)[count]]
}

# The C++ arguments for allocating among `rows`. They number the units from one:
# `rows` first, in order.
allocation_problem <- function(state, rows, reference = state$ranked) {
  live <- state$unit[state$live]
  encoder <- state$encoder_for(reference)
  table <- parameter_table(state$model, length(state$arms), encoder$columns)
  values <- if (is.null(state$population)) {
    arrival_values(table, state$values)
  } else {
    state$values %||% table$centre
  }
  population <- if (
    state$policy$uses_gain && any(values[table$kind == "own"] > 0)
  ) {
    sample_rows(
      state,
      state$population,
      population_sample_size(length(state$unit))
    )
  }
  used <- unique(c(rows, live, population))
  x <- encoder$encode(if (state$policy$uses_gain) used else integer())
  problem <- new_problem(
    table,
    values,
    x,
    match(live, used),
    state$arm[state$live, , drop = FALSE]
  )
  if (length(population) > 0) {
    problem <- target_rows(problem, match(population, used))
  }
  list(
    problem = problem,
    policy = policy_for(state$policy, rows, state$unit, state$arm)
  )
}

check_pick_memory <- function(state, candidates, n) {
  if (state$policy$uses_gain) {
    varying <- state$model$effect == "varying"
    channels <- if (varying) length(state$arms) else 1
    width <- length(state$encoder_for(state$ranked)$columns$covariate)
    check_memory(candidates * (channels * (n + 30) + 3 * width + 150) + n^2)
  }
}

# Picks `n` of `free`, which is in id order, and their arms.
pick_units <- function(state, n, free, uniforms) {
  first <- length(state$unit)
  check_limit(first + n, "enrolled")
  if (state$rule$type == "custom") {
    return(apply_custom_rule(state, n, free))
  }
  shortlisted <- state$rule$type == "gain" && is.null(state$rule$cost$unit)
  most <- if (shortlisted) 2 * round_size else Inf
  check_pick_memory(state, min(length(free), most), first + n)
  report <- progress_reporter("Picking units", n)
  while ((done <- length(state$unit) - first) < n) {
    left <- left_in_round(first + done)
    steps <- done + seq_len(min(n - done, left))
    rows <- sample_rows(
      state,
      free,
      if (shortlisted) round_size + left else Inf
    )
    core <- allocation_problem(state, rows)
    picks <- in_core(cpp_pick(
      core$problem,
      core$policy,
      core$policy$count,
      seq_along(rows),
      uniforms[steps, , drop = FALSE],
      function(count) report(done + count)
    ))
    picks$unit[] <- rows[picks$unit]
    state <- add_picks(state, picks)
    if (max(steps) < n) free <- without(free, picks$unit)
  }
  state
}

# Draws arms for `units`, in order. `uniforms` has a row per unit and a column
# per replicate.
assign_units <- function(state, units, uniforms) {
  first <- length(state$unit)
  n <- length(units)
  check_limit(first + n, "enrolled")
  if (state$rule$type == "custom") {
    for (unit in units) {
      state <- apply_custom_rule(state, 1, unit)
    }
    return(state)
  }
  check_memory(2 * (first + n)^2)
  everyone <- c(state$unit, units)
  while ((done <- length(state$unit) - first) < n) {
    step <- first + done + 1
    last <- if (is.null(state$population)) {
      power_of_two_above(step) - 1
    } else {
      step - 1 + left_in_round(step - 1)
    }
    steps <- (done + 1):min(n, last - first)
    core <- allocation_problem(
      state,
      units[steps],
      everyone[seq_len(power_of_two_above(step) / 2)]
    )
    picks <- in_core(cpp_assign(
      core$problem,
      core$policy,
      core$policy$count,
      seq_along(steps),
      uniforms[steps, , drop = FALSE]
    ))
    picks$unit[] <- units[steps]
    state <- add_picks(state, picks)
  }
  state
}

# How many outcomes call for learning again, after learning from `last`.
next_learning <- function(last, n_arms) max(10 * n_arms, ceiling(1.5 * last))

# Hyperparameters to allocate with, or NULL if the outcomes cannot give them.
learn_for_allocation <- function(state, unit, arm, y) {
  n_arms <- length(state$arms)
  fit <- if (all(tabulate(arm, n_arms) >= 2)) {
    learn_from(state$model, n_arms, state$encoder_for(state$unit), unit, arm, y)
  }
  # Values by arm would make the allocation chase the noisier arm, which
  # inflates the type I error.
  if (!is.null(fit)) pool_over_arms(fit$table, fit$learned$values)
}

# Unit by arm, whatever the rule.
unit_gains <- function(state, rows) {
  state$policy$uses_gain <- TRUE
  gains <- matrix(0, length(rows), length(state$arms))
  report <- progress_reporter("Computing gains", length(rows))
  for (chunk in chunks(length(rows), 1e5)) {
    problem <- allocation_problem(state, rows[chunk])$problem
    gains[chunk, ] <- in_core(cpp_gains(problem, seq_along(chunk)))
    report(max(chunk))
  }
  gains
}

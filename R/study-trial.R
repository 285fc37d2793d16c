# A simulated trial: a rule run on one world's units and outcomes.

# A trial on a world's pool, with no unit yet. Each outcome comes in once
# `delay` more units have been enrolled.
start_trial <- function(world, strategy, seed, delay = 0) {
  world$columns <- columns_for_rule(world$columns, strategy$rule)
  protocol <- world_protocol(world, strategy, seed)
  everyone <- seq_len(nrow(world$parts$y))
  pool <- if (!world$arrivals) everyone
  available <- if (anyNA(world$parts$y)) !is.na(world$parts$y)
  list(
    protocol = protocol,
    state = new_state(protocol, everyone, world$columns, pool, pool, available),
    world = world,
    free = which(rowSums(!is.na(world$parts$y)) > 0),
    delay = delay
  )
}

# The trial with `n` units. A rule that learns does so as early as it may.
grow_trial <- function(trial, n) {
  protocol <- trial$protocol
  state <- trial$state
  check_pool_left(length(trial$free), n)
  u <- step_uniforms(protocol, "assign", seq_len(n))
  while ((done <- length(state$unit)) < n) {
    known <- done - trial$delay
    values <- if (known > 0) learn_if_due(protocol, state)
    if (!is.null(values)) {
      state$values <- values
      state$learned_from <- known
    }
    last <- min(n, max(done + 1, next_learning(protocol, state) + trial$delay))
    steps <- take_steps(u, (done + 1):last)
    free <- without(trial$free, state$unit)
    if (trial$world$arrivals) {
      free <- free[seq_len(last - done)]
      steps <- steps["arm"]
    }
    state <- allocate_units(protocol, state, free, steps, function(state) {
      known_outcomes(world_outcomes(trial$world, state), trial$delay)
    })
  }
  trial$state <- state
  trial$parts <- world_outcomes(trial$world, state)
  trial
}

world_protocol <- function(world, strategy, seed) {
  rule <- strategy$rule
  variables <- names(world$columns)
  labels <- setdiff(variables, rule$cost$unit)
  new_protocol(
    outcomes = list(y = as.list(stats::setNames(nm = names(world$parts)))),
    id = "id",
    numbered = TRUE,
    arm_column = "arm",
    arms = world$arms,
    covariates = list(variables = variables, labels = labels),
    model = strategy$model,
    rule = rule,
    seed = seed,
    measure = strategy$measure,
    horizon = strategy$horizon,
    moments = if (!world$arrivals) {
      column_moments(
        .subset(world$columns, labels),
        settle_model(strategy$model, defaults)
      )
    }
  )
}

columns_for_rule <- function(columns, rule) {
  for (label in subgroup_labels(rule)) {
    columns[[label]] <- term_column(rule$target[[label]], label, columns)
  }
  check_target_levels(rule, columns)
  for (name in rule_columns(rule)) {
    x <- get_column(columns, name, "pool")
    if (name %in% rule$strata) {
      columns[[name]] <- clean_column(x, name, reading = "category")
    }
  }
  for (name in rule$cost$unit) {
    check_positive_column(
      columns[[name]],
      name,
      row_describer("unit", seq_len(nrow(columns)))
    )
  }
  columns
}

# The outcome's parts for the units so far, in their arms.
world_outcomes <- function(world, state) {
  parts <- lapply(world$parts, `[`, cbind(state$unit, state$arm))
  if (!is.null(world$trend)) {
    steps <- seq_along(state$unit)
    parts$y <- parts$y + from_user(world$trend(steps), "The scenario's trend")
  }
  parts
}

known_outcomes <- function(parts, delay) {
  lapply(parts, function(x) replace(x, seq_along(x) > length(x) - delay, NA))
}

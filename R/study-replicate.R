# One replicate of a simulation: every strategy on the same pool and outcomes.

run_replicate <- function(seed, scenario, strategies, sizes) {
  world <- attempt(with_seed(seed, draw_world(scenario)))
  rows <- list()
  for (name in names(strategies)) {
    strategy <- strategies[[name]]
    trial <- if (failed(world)) {
      world
    } else {
      attempt(run_trial(world, strategy, max(sizes), seed))
    }
    for (estimator in names(strategy$estimators)) {
      results <- if (failed(trial)) {
        list(failed_result(trial, sizes))
      } else {
        apply_estimator(strategy$estimators[[estimator]], trial, sizes)
      }
      rows <- c(
        rows,
        lapply(results, function(result) {
          label_result(result, name, estimator, if (!failed(world)) world)
        })
      )
    }
  }
  stack_lists(rows)
}

attempt <- function(code) tryCatch(code, error = identity)

failed <- function(x) inherits(x, "error")

# Joins lists of equally named columns.
stack_lists <- function(parts) {
  lapply(stats::setNames(nm = names(parts[[1]])), function(name) {
    unlist(lapply(parts, `[[`, name), use.names = FALSE)
  })
}

columns_for_rule <- function(columns, rule) {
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
    moments = column_moments(
      .subset(world$columns, labels),
      settle_model(strategy$model, defaults)
    )
  )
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

# The `protocol` and final `state` of a trial on a world's pool. Outcomes come
# in at once, so a rule that learns does so as early as it may.
run_trial <- function(world, strategy, n, seed) {
  world$columns <- columns_for_rule(world$columns, strategy$rule)
  protocol <- world_protocol(world, strategy, seed)
  everyone <- seq_len(nrow(world$parts$y))
  available <- if (anyNA(world$parts$y)) !is.na(world$parts$y)
  state <- new_state(
    protocol,
    everyone,
    world$columns,
    everyone,
    everyone,
    available
  )
  free <- which(rowSums(!is.na(world$parts$y)) > 0)
  check_pool_left(length(free), n)
  u <- step_uniforms(protocol, "assign", seq_len(n))
  while ((done <- length(state$unit)) < n) {
    values <- if (done > 0) learn_if_due(protocol, state)
    if (!is.null(values)) {
      state$values <- values
      state$learned_from <- done
    }
    last <- min(n, max(done + 1, next_learning(protocol, state)))
    state <- allocate_units(
      protocol,
      state,
      without(free, state$unit),
      take_steps(u, (done + 1):last),
      observe = function(state) world_outcomes(world, state)
    )
  }
  list(protocol = protocol, state = state, levels = world$levels)
}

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
        apply_estimator(strategy$estimators[[estimator]], trial, sizes, seed)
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

# The engine's state for a trial on a world's pool.
world_state <- function(world, strategy, seed) {
  rule <- strategy$rule
  for (name in rule_columns(rule)) {
    get_column(world$columns, name, "pool")
  }
  check_unit_costs(rule, world$columns)
  covariates <- world$columns
  if (!is.null(rule$cost$unit)) {
    covariates[[rule$cost$unit]] <- NULL
  }
  everyone <- seq_len(nrow(covariates))
  available <- if (anyNA(world$outcomes)) !is.na(world$outcomes)
  encoder <- new_encoder(covariates, strategy$model)
  state <- new_state(
    strategy$model,
    rule,
    world$arms,
    new_policy(rule, world$arms, world$columns, available),
    function(rows) encoder,
    everyone,
    everyone,
    seed
  )
  state$covariates <- covariates
  state$describe <- function(rows) {
    table <- new_table(c(list(id = rows), take_rows(world$columns, rows)))
    table$available <- available[rows, , drop = FALSE]
    table
  }
  state$outcome <- function(state) {
    y <- world$outcomes[cbind(state$unit, state$arm)]
    if (is.null(world$trend) || length(y) == 0) {
      return(y)
    }
    y + from_user(world$trend(seq_along(y)), "The scenario's trend")
  }
  state$enrolled <- function(state) {
    arm <- arm_factor(state$arm, state$arms)
    covariates <- take_rows(world$columns, state$unit)
    names(covariates) <- avoid_names(names(covariates), c("arm", "y"))
    new_table(c(
      list(id = state$unit, arm = arm, y = state$outcome(state)),
      covariates
    ))
  }
  state
}

# Outcomes come in at once, so a rule that learns does so as early as it may.
run_trial <- function(world, strategy, n, seed) {
  state <- world_state(world, strategy, seed)
  free <- which(rowSums(!is.na(world$outcomes)) > 0)
  check_pool_left(length(free), n)
  uniforms <- step_uniforms(seed, "assign", seq_len(n))
  while ((done <- length(state$unit)) < n) {
    last <- n
    if (strategy$rule$learn) {
      last <- min(n, next_learning(done, length(world$arms)))
    }
    if (done > 0) {
      state$values <- learn_for_allocation(
        state,
        state$unit,
        state$arm[, 1],
        state$outcome(state)
      ) %||%
        state$values
    }
    state <- pick_units(
      state,
      last - done,
      without(free, state$unit),
      uniforms[(done + 1):last, , drop = FALSE]
    )
  }
  state
}

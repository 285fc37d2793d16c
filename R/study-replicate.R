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
  check_unit_costs(rule, columns)
  columns
}

world_protocol <- function(world, strategy, seed) {
  rule <- strategy$rule
  variables <- names(world$columns)
  labels <- setdiff(variables, rule$cost$unit)
  new_protocol(
    outcome = "y",
    id = "id",
    numbered = TRUE,
    arm_column = "arm",
    arms = world$arms,
    covariates = list(variables = variables, labels = labels),
    model = strategy$model,
    rule = rule,
    seed = seed,
    moments = column_moments(
      .subset(world$columns, labels),
      settle_model(strategy$model, defaults)
    )
  )
}

world_outcomes <- function(world, state) {
  y <- world$outcomes[cbind(state$unit, state$arm)]
  if (is.null(world$trend)) {
    return(y)
  }
  y + from_user(world$trend(seq_along(y)), "The scenario's trend")
}

# The `protocol` and final `state` of a trial on a world's pool. Outcomes come
# in at once, so a rule that learns does so as early as it may.
run_trial <- function(world, strategy, n, seed) {
  world$columns <- columns_for_rule(world$columns, strategy$rule)
  protocol <- world_protocol(world, strategy, seed)
  everyone <- seq_len(nrow(world$outcomes))
  available <- if (anyNA(world$outcomes)) !is.na(world$outcomes)
  state <- new_state(
    protocol,
    everyone,
    world$columns,
    everyone,
    everyone,
    available
  )
  free <- which(rowSums(!is.na(world$outcomes)) > 0)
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
  list(protocol = protocol, state = state)
}

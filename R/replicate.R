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
    arm <- factor(state$arms[state$arm], state$arms)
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

# Each value is effect by size.
new_result <- function(sizes, estimate, low, high, error = NA_character_) {
  list(
    n = sizes,
    estimate = estimate,
    conf.low = low,
    conf.high = high,
    error = error
  )
}

failed_result <- function(error, sizes) {
  message <- cli::ansi_strip(conditionMessage(error))
  new_result(sizes, NA_real_, NA_real_, NA_real_, message)
}

label_result <- function(result, strategy, estimator, world) {
  terms <- if (is.null(world)) NA_character_ else effect_names(world$arms)
  columns <- c(
    list(
      strategy = strategy,
      estimator = estimator,
      n = rep(result$n, each = length(terms)),
      term = terms
    ),
    result[c("estimate", "conf.low", "conf.high")],
    list(effect = world$effect %||% NA_real_, error = result$error)
  )
  lapply(columns, rep_len, length(columns$n))
}

# A list of results that together cover the sizes.
apply_estimator <- function(estimator, trial, sizes, seed) {
  one_factor <- !is.function(estimator) &&
    !has_flat_prior(estimator) &&
    !anyNA(vapply(estimator$kernel$leaves, `[[`, 0, "parameter"))
  estimate <- if (is.function(estimator)) {
    function(n) custom_estimate(estimator, trial, n, seed)
  } else if (one_factor) {
    function(sizes) prefix_estimates(estimator, trial, sizes)
  } else {
    function(n) model_estimate(estimator, trial, n)
  }
  lapply(if (one_factor) list(sizes) else sizes, function(sizes) {
    result <- attempt(estimate(sizes))
    if (failed(result)) failed_result(result, sizes) else result
  })
}

model_estimate <- function(model, trial, n) {
  first <- seq_len(n)
  unit <- trial$unit[first]
  fit <- estimate_effects(
    model,
    trial$arms,
    analysis_encoder(trial$covariates, model, unit, trial$population),
    unit,
    trial$arm[first],
    trial$outcome(trial)[first],
    trial$population
  )
  half <- half_width(sqrt(diag(fit$vcov)), fit$df)
  new_result(n, fit$estimate, fit$estimate - half, fit$estimate + half)
}

# With nothing to learn, one factorisation gives the posterior at every size.
prefix_estimates <- function(model, trial, sizes) {
  encoder <- if (identical(model, trial$model)) {
    trial$encoder_for()
  } else {
    new_encoder(trial$covariates, model)
  }
  table <- parameter_table(model, length(trial$arms), encoder$columns)
  problem <- new_problem(
    table,
    table$centre,
    encoder$encode(trial$unit),
    seq_along(trial$unit),
    trial$arm
  )
  posterior <- in_core(cpp_posterior(problem, trial$outcome(trial), FALSE))
  estimate <- posterior$mean[, sizes + 1]
  variance <- posterior$variance[
    diagonal_rows(length(trial$arms) - 1),
    sizes + 1
  ]
  half <- half_width(sqrt(variance), Inf)
  new_result(sizes, estimate, estimate - half, estimate + half)
}

custom_estimate <- function(fun, trial, n, seed) {
  data <- take_rows(trial$enrolled(trial), seq_len(n))
  answer <- with_seed(
    stream_seed(seed, "estimator", n),
    fun(data, trial$describe(trial$ranked))
  )
  fields <- c("estimate", "conf.low", "conf.high")
  values <- lapply(fields, function(name) as.list(answer)[[name]])
  if (
    !all(vapply(values, is_numbers, NA)) ||
      any(lengths(values) != length(trial$arms) - 1)
  ) {
    refuse(
      "user_code",
      "An estimator must return {.field {fields}}, with a finite number for each
       arm but control."
    )
  }
  new_result(n, values[[1]], values[[2]], values[[3]])
}

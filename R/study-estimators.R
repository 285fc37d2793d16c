# Applying a strategy's estimators to one simulated trial.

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
apply_estimator <- function(estimator, trial, sizes) {
  if (!is.function(estimator)) {
    estimator <- settle_model(estimator)
  }
  one_factor <- !is.function(estimator) &&
    !has_flat_prior(estimator) &&
    !anyNA(estimator$kernel$parameter) &&
    # Any other outcome or measure is for `estimate_effects()` to refuse.
    is.null(c(
      trial$protocol$measure,
      trial$levels,
      trial$state$status,
      trial$state$exposure
    ))
  estimate <- if (is.function(estimator)) {
    function(n) custom_estimate(estimator, trial, n)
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
  state <- trial$state
  first <- seq_len(n)
  protocol <- trial$protocol
  arms <- protocol$arms
  data <- new_outcome(
    "y",
    lapply(state_parts(protocol, state), `[`, first),
    trial$levels
  )
  cases <- new_cases(
    state$unit[first],
    state$arm[first],
    data,
    state$population
  )
  measure <- new_measure(protocol$measure, protocol$horizon, data)
  # A robust fit adjusts for costs too.
  columns <- if (is_robust(model)) state$columns else state$covariates
  encoder <- analysis_encoder(columns, model, cases$unit, cases$population)
  means <- reported_means(estimate_effects(
    model,
    measure,
    arms,
    encoder,
    cases
  ))
  effects <- pair_intervals(means, control_pairs(length(arms)), 0.95)
  new_result(n, effects$estimate, effects$conf.low, effects$conf.high)
}

# With nothing to learn, one factorisation gives the posterior at every size.
prefix_estimates <- function(model, trial, sizes) {
  state <- trial$state
  n_arms <- length(trial$protocol$arms)
  encoder <- if (identical(model, settle_model(trial$protocol$analysis))) {
    state$encoder
  } else {
    new_encoder(state$covariates, model)
  }
  values <- new_hyperprior(model, n_arms, encoder$features)$centre
  posterior <- target_posterior(
    new_gp(model, encoder$features, values),
    encoder,
    state$unit,
    state$arm,
    state$y,
    average_effects_target(state$population, n_arms),
    by_size = TRUE
  )
  estimate <- posterior$mean[, sizes + 1]
  variance <- posterior$variance[diagonal_rows(n_arms - 1), sizes + 1]
  half <- half_width(sqrt(variance), Inf)
  new_result(sizes, estimate, estimate - half, estimate + half)
}

custom_estimate <- function(fun, trial, n) {
  protocol <- trial$protocol
  state <- trial$state
  data <- take_rows(enrolled_table(protocol, state), seq_len(n))
  answer <- with_seed(
    stream_seed(protocol, "estimator", n),
    fun(data, candidate_table(protocol, state, state$ranked))
  )
  fields <- c("estimate", "conf.low", "conf.high")
  values <- lapply(fields, function(name) as.list(answer)[[name]])
  if (
    !all(vapply(values, is_numbers, NA)) ||
      any(lengths(values) != length(protocol$arms) - 1)
  ) {
    refuse(
      "user_code",
      "An estimator must return {.field {fields}}, with a finite number for each
       arm but control."
    )
  }
  new_result(n, values[[1]], values[[2]], values[[3]])
}

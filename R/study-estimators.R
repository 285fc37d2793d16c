# Applying a strategy's estimators to one simulated trial.

# `intervals` has the estimate and its limits, each effect by size. An effect is
# `found` where its interval excludes the `null`. `enrolled` counts the units.
new_result <- function(sizes, intervals, null = 0, error = NA_character_) {
  list(
    n = sizes,
    enrolled = sizes,
    estimate = intervals$estimate,
    conf.low = intervals$conf.low,
    conf.high = intervals$conf.high,
    found = intervals$conf.low > null | intervals$conf.high < null,
    error = error
  )
}

failed_result <- function(error, sizes) {
  message <- cli::ansi_strip(conditionMessage(error))
  blank <- list(estimate = NA_real_, conf.low = NA_real_, conf.high = NA_real_)
  new_result(sizes, blank, error = message)
}

label_result <- function(result, strategy, estimator, world, scored) {
  terms <- if (is.null(world)) NA_character_ else effect_names(world$arms)
  columns <- c(
    list(
      strategy = strategy,
      estimator = estimator,
      n = rep(result$n, each = length(terms)),
      term = terms
    ),
    result[interval_fields],
    list(
      effect = world$effect %||% NA_real_,
      error = result$error,
      found = result$found,
      enrolled = rep(result$enrolled, each = length(terms))
    ),
    lapply(stats::setNames(nm = scored), function(name) {
      result$scores[[name]] %||% NA_real_
    })
  )
  lapply(columns, rep_len, length(columns$n))
}

# Results at fixed sizes. A model must be settled.
apply_estimator <- function(estimator, trial, sizes) {
  one_factor <- !is.function(estimator) &&
    !has_flat_prior(estimator) &&
    !trial$world$arrivals &&
    !anyNA(estimator$kernel$parameter) &&
    # Any other outcome or measure is for `estimate_effects()` to refuse.
    is.null(c(
      trial$protocol$measure,
      trial$world$levels,
      trial$parts$status,
      trial$parts$exposure
    ))
  estimate <- function(n) {
    if (one_factor) {
      return(prefix_estimates(estimator, trial, n))
    }
    effects <- trial_effects(estimator, trial, n)
    result <- new_result(
      n,
      reported_intervals(effects),
      no_effect(effects$measure)
    )
    c(result, list(scores = score_targets(effects, trial$world)))
  }
  lapply(if (one_factor) list(sizes) else sizes, function(sizes) {
    result <- attempt(estimate(sizes))
    if (failed(result)) failed_result(result, sizes) else result
  })
}

reported_intervals <- function(effects) {
  effects$intervals %||% interval_table(fit_tests(effects)$tests, 0.95)
}

# The first `n` of the `assigned` units, as the `model` would analyse them.
simulated_sample <- function(model, trial, n, assigned = n) {
  state <- trial$state
  first <- seq_len(n)
  protocol <- trial$protocol
  sampled <- trial$world$arrivals
  cases <- new_cases(
    state$unit[first],
    state$arm[first],
    simulated_outcome(trial, n),
    if (sampled) state$unit[seq_len(assigned)] else state$population,
    sampled,
    spread = is_conditional(protocol$rule$target) && !sampled
  )
  # A robust fit adjusts for costs too.
  labels <- names(if (is_robust(model)) state$columns else state$covariates)
  new_sample(
    protocol$arms,
    list(labels = labels),
    state$columns,
    cases,
    NULL,
    0,
    "",
    "arm"
  )
}

simulated_outcome <- function(trial, n) {
  new_outcome("y", lapply(trial$parts, `[`, seq_len(n)), trial$world$levels)
}

# An estimator's analysis of the first `n` of the `assigned` units: a fit, or as
# much of one as `custom_effects()` gives.
trial_effects <- function(estimator, trial, n, assigned = n) {
  protocol <- trial$protocol
  if (is.function(estimator)) {
    data <- simulated_outcome(trial, n)
    measure <- new_measure(protocol$measure, protocol$horizon, data)
    return(c(custom_effects(estimator, trial, n), list(measure = measure)))
  }
  sample <- simulated_sample(estimator, trial, n, assigned)
  suppressWarnings(
    new_fit(sample, estimator, protocol$measure, protocol$horizon),
    "plgp_warning_convergence"
  )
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
    trial$parts$y,
    average_effects_target(state$population, n_arms),
    by_size = TRUE
  )
  estimate <- posterior$mean[, sizes + 1]
  variance <- posterior$variance[diagonal_rows(n_arms - 1), sizes + 1]
  half <- half_width(sqrt(variance), Inf)
  new_result(
    sizes,
    list(
      estimate = estimate,
      conf.low = estimate - half,
      conf.high = estimate + half
    )
  )
}

# The function's own `intervals`, and the normal `means` that they imply.
custom_effects <- function(fun, trial, n) {
  protocol <- trial$protocol
  state <- trial$state
  state[names(trial$parts)] <- trial$parts
  pool <- if (trial$world$arrivals) state$unit[seq_len(n)] else state$ranked
  data <- take_rows(enrolled_table(protocol, state), seq_len(n))
  answer <- with_seed(
    stream_seed(protocol, "estimator", n),
    fun(data, candidate_table(protocol, state, pool))
  )
  values <- lapply(stats::setNames(nm = interval_fields), function(name) {
    as.list(answer)[[name]]
  })
  if (
    !all(vapply(values, is_numbers, NA)) ||
      any(lengths(values) != length(protocol$arms) - 1)
  ) {
    refuse(
      "user_code",
      "An estimator must return {.field {interval_fields}}, with a finite number
       for each arm but control."
    )
  }
  variance <- 1 / interval_information(values)
  list(
    intervals = values,
    conditional = as.list(answer)[["conditional"]],
    means = means_from_effects(
      unname(values$estimate),
      diag(variance, length(variance))
    )
  )
}

failed <- function(x) inherits(x, "error")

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
  posterior <- in_core(cpp_posterior(
    problem,
    by_size = TRUE,
    trial$outcome(trial),
    FALSE
  ))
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

# Whether a saved protocol is sound.

# These checks ask only for the fields that are used, so a later version may add
# more.
sound_protocol <- function(protocol) {
  n_arms <- length(protocol$arms)
  all(
    vapply(protocol[c("outcome", "id", "arm_column")], rlang::is_string, NA),
    are_flags(protocol[c("numbered", "ids_by_number")]),
    identical(check_event(protocol$event), protocol$event),
    is_names(protocol$arms),
    n_arms >= 2,
    n_arms <= limits$arms[[1]],
    sound_outcomes(protocol),
    sound_covariates(protocol$covariates),
    is.null(protocol$member_covariates) ||
      sound_covariates(protocol$member_covariates),
    rlang::is_scalar_integer(protocol$seed),
    is_number(protocol$seed),
    are_numbers(
      protocol$streams[names(defaults$streams)],
      length(defaults$streams),
      0,
      1e12
    ),
    are_numbers(protocol$stream_step, 1, 1, 1e12),
    are_numbers(protocol$mends, 1, 0, 1e6),
    sound_model(protocol$analysis),
    sound_model(protocol$model),
    sound_constants(protocol$model),
    sound_rule(protocol$rule, n_arms),
    is.null(protocol$stopping) || sound_stopping(protocol$stopping)
  )
}

sound_outcomes <- function(protocol) {
  outcomes <- protocol$outcomes
  kinds <- list("y", c("y", "status"), c("y", "exposure"))
  size <- protocol$size
  check_measure(protocol$measure)
  check_horizon(protocol$horizon)
  all(
    is_names(names(outcomes)),
    identical(names(outcomes)[1], protocol$outcome),
    vapply(outcomes, is.list, NA),
    lapply(outcomes, names) %in% kinds,
    unlist(lapply(outcomes, vapply, rlang::is_string, NA)),
    names(protocol$readings) %in% names(outcomes),
    vapply(protocol$readings, sound_reading, NA),
    rlang::is_string(protocol$average, c("members", "clusters")),
    is.null(size) ||
      all(
        rlang::is_string(size$column),
        are_numbers(size$icc, 1, 0, 1),
        are_numbers(size$typical, 1, 1e-100)
      )
  )
}

sound_reading <- function(reading) {
  all(
    is.list(reading$parts),
    vapply(reading$parts, is.language, NA),
    is_names(reading$columns),
    is.character(reading$baseline),
    is.list(reading$functions),
    identical(check_event(reading$event), reading$event)
  )
}

sound_covariates <- function(covariates) {
  all(
    is.list(covariates$expressions),
    vapply(covariates$expressions, is.language, NA),
    is.character(covariates$variables),
    vapply(covariates$forms, is.list, NA),
    vapply(
      covariates$allowed,
      function(x) is_names(x) || are_numbers(unclass(x), 2, -Inf, Inf),
      NA
    ),
    vapply(
      covariates[c("forms", "allowed", "functions")],
      function(x) is.null(x) || is.list(x),
      NA
    ),
    vapply(
      covariates[c("strata", "swept")],
      function(x) is.null(x) || is_names(x),
      NA
    )
  )
}

sound_kernel <- function(kernel) {
  n <- length(kernel$shape)
  terms <- kernel$terms
  given <- !is.na(kernel$parameter)
  least <- smallest_number * (kernel$shape[given] != "dot")
  all(
    inherits(kernel, "plgp_kernel"),
    is.character(kernel$shape),
    kernel$shape %in% shapes,
    lengths(kernel[c("parameter", "fun", "on_curves")]) == n,
    are_doubles(kernel$parameter[given], sum(given), least),
    is.list(kernel$fun),
    vapply(kernel$fun, is.function, NA) == (kernel$shape == "custom"),
    is.logical(kernel$on_curves),
    !anyNA(kernel$on_curves),
    is.list(terms),
    length(terms) > 0,
    vapply(terms, function(term) is.integer(term) && length(term) > 0, NA),
    unlist(terms) %in% seq_len(n),
    are_doubles(
      c(kernel$size, kernel$own_size),
      2 * length(terms),
      1e-10,
      1e10
    ),
    are_doubles(
      c(kernel$for_arrivals, kernel$for_conditional),
      2 * length(terms),
      0,
      1e10
    )
  )
}

sound_model <- function(model) {
  all(
    inherits(model, "plgp_model"),
    rlang::is_string(model$title),
    is.null(model$details) || is.character(model$details),
    is.null(model$kernel) || sound_kernel(model$kernel),
    rlang::is_string(model$effect, c("varying", "constant")),
    rlang::is_string(model$interval, c("exact", "checked")),
    are_flags(model[c(
      "standardise_covariates",
      "standardise_outcome",
      "intercept"
    )]),
    is.null(model$prior) ||
      are_numbers(model$prior, 2, c(-largest_number, 1 / largest_number)),
    is.null(model$noise_sd) ||
      are_numbers(model$noise_sd, 1, 1 / largest_number),
    are_doubles(model$coefficient_mean, 1, -largest_number),
    are_doubles(model$coefficient_precision, 1),
    is.list(model$fixed),
    vapply(model$fixed, are_doubles, NA, 1, smallest_number)
  )
}

# What `settle_model()` adds.
sound_constants <- function(model) {
  priors <- model$priors
  all(
    !is.null(model$kernel),
    identical(dimnames(priors), dimnames(defaults$priors)),
    are_doubles(priors[, c("centre", "sd", "allocation")], 15, 1e-10, 1e10),
    are_numbers(priors[, "correlation"], 5, 0, 0.999),
    rlang::is_scalar_integer(model$curves$count),
    vapply(
      model$curves[c("count", "squeeze", "decay")],
      are_numbers,
      NA,
      1,
      0.01,
      100
    ),
    are_numbers(model$wild$gap, 1, 1, Inf),
    are_numbers(model$wild$share, 1, 0, 1),
    are_numbers(unlist(model$large[names(defaults$large)]), 3, 1, Inf),
    are_numbers(model$search_tolerance, 1, 1e-8, 100)
  )
}

sound_rule <- function(rule, n_arms) {
  policy <- rule$policy
  all(
    inherits(rule, "plgp_rule"),
    rlang::is_string(format(rule)),
    are_flags(rule[c("learn", "adaptive", "replayable")]),
    is.null(rule$strata) || (is_names(rule$strata) && length(rule$strata) > 0),
    is.null(rule$cost$unit) || rlang::is_string(rule$cost$unit),
    is.null(rule$ratio) ||
      are_numbers(rule$ratio, n_arms, smallest_number, Inf),
    are_numbers(policy$coin, 1, 0.5, 1),
    are_numbers(policy$others, 1),
    are_numbers(unlist(policy$steering[names(defaults$steering)]), 5, 0, 1e6),
    is.null(rule$target) || sound_target(rule),
    are_numbers(policy$start, 1, 0, .Machine$integer.max),
    are_numbers(policy$block, 1, 0, .Machine$integer.max),
    are_numbers(policy$tolerance, 1, 0, Inf),
    are_numbers(policy$tie, 1, 0, 0.5),
    are_doubles(policy$share, n_arms, 1e-20, 1),
    are_doubles(policy$weight, n_arms, 1e-20, 1),
    are_numbers(rule$round_size, 1, 1, 1e9),
    rule$round_size %% 1 == 0,
    are_numbers(rule$learning$least_own, 1, 0, 1),
    vapply(rule$learning[c("first_per_arm", "growth")], are_numbers, NA, 1, 1)
  )
}

sound_target <- function(rule) {
  all(
    is_conditional(rule$target) || is_names(names(rule$target)),
    are_numbers(unlist(rule$aims[names(defaults$aims)]), 3, 1e-6, 1e6)
  )
}

sound_stopping <- function(stopping) {
  looks <- if (length(stopping$fractions) == 1) 1 else stopping$fractions
  given <- setdiff(names(formals(plgp_stopping)), "looks")
  # A plan from format 2 may have a margin of superiority, which is negative.
  given <- replace(stopping[given], "margin", abs(stopping$margin))
  do.call(plgp_stopping, c(given, list(looks = looks)))
  planned <- stopping$planned
  all(
    inherits(stopping, "plgp_stopping"),
    are_numbers(stopping$fractions, length(looks), 0.04, 1),
    are_numbers(stopping$level, 1, 1e-6, 0.2),
    are_numbers(planned$drift, 1, 0.1, 100),
    are_numbers(planned$cost, 3),
    vapply(
      planned[c("efficacy", "futility")],
      are_numbers,
      NA,
      length(looks),
      -Inf,
      Inf
    )
  )
}

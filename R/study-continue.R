# Imagined continuations of a trial, for planning.

arrival_source <- function(design) {
  if (has_pool(design)) {
    "pool"
  } else if (has_role(design, "population")) {
    "population"
  } else if (length(design$ids) >= 10) {
    "units"
  } else {
    "normal"
  }
}

# The design with `n` more units, of the kind that might arrive.
imagine_arrivals <- function(design, n) {
  source <- arrival_source(design)
  known <- length(design$ids)
  if (source == "normal") {
    labels <- design$protocol$covariates$labels %||%
      names(design$protocol$covariates$expressions)
    design$protocol$covariates$labels <- labels
    design$protocol$rule$strata <- design$protocol$rule$cost$unit <- NULL
    columns <- lapply(stats::setNames(nm = labels), function(label) {
      stats::rnorm(known + n)
    })
    design$units <- new_table(as.list(columns), known + n)
  } else if (source == "population") {
    rows <- role_rows(design, "population")
    rows <- rows[sample.int(length(rows), n, replace = n > length(rows))]
    design$protocol$rule$cost$unit <- NULL
    design$units <- take_rows(design$units, c(seq_len(known), rows))
  } else {
    # Column by column, since exact copies of units would be too easy to match.
    design$units <- new_table(
      lapply(design$units, function(column) {
        column[c(seq_len(known), sample.int(known, n, replace = TRUE))]
      }),
      known + n
    )
  }
  design$ids <- c(design$ids, -seq_len(n))
  design$roles <- add_role(design$roles, "arrival", n)
  design
}

# The engine's state once the trial has `size` units.
allocate_up_to <- function(design, size) {
  history <- trial_at(design)
  n <- size - length(history$unit)
  if (n == 0) {
    return(trial_state(design, history))
  }
  u <- step_uniforms(design$protocol, "assign", seq_len(n))
  if (arrival_source(design) == "pool") {
    state <- trial_state(design, history)
    free <- c(history$invited, free_rows(design, history, state))
    return(allocate_units(design$protocol, state, free, u))
  }
  rows <- length(design$ids) + seq_len(n)
  design <- with_seed(design$protocol$seed, imagine_arrivals(design, n))
  allocate_units(design$protocol, trial_state(design, history), rows, u["arm"])
}

# At each size up to `size`: the number of `outcomes`, and each effect's
# posterior `variance`, which does not depend on their values. `from_data` is
# that variance without the user's prior. `truth` is as from `plan_truth()`.
continue_trial <- function(design, size, truth, dropout) {
  protocol <- design$protocol
  n_arms <- length(protocol$arms)
  state <- allocate_up_to(design, size)
  stays <- with_seed(protocol$seed, stats::runif(size)) >= dropout
  live <- state$live & (!is.na(state$y) | stays)
  moments <- protocol$moments %||%
    column_moments(take_rows(state$covariates, state$unit), truth$model)
  encoder <- new_encoder(state$covariates, truth$model, moments)
  values <- truth$values(encoder$features)
  if (is.null(state$population)) {
    values <- arrival_values(values)
  }
  posterior <- target_posterior(
    new_gp(truth$model, encoder$features, values),
    encoder,
    state$unit[live],
    state$arm[live],
    numeric(sum(live)),
    allocation_target(protocol, state, values),
    by_size = TRUE
  )
  outcomes <- cumsum(live)
  from_data <- posterior$variance[, outcomes + 1, drop = FALSE] * truth$scale^2
  diagonal <- diagonal_rows(n_arms - 1)
  list(
    variance = variance_with_prior(from_data, truth$prior)[diagonal, ],
    from_data = from_data[diagonal, ],
    outcomes = outcomes
  )
}

# Each column of `variance` is a covariance matrix.
variance_with_prior <- function(variance, prior) {
  for (n in if (!is.null(prior)) which(!is.na(variance[1, ]))) {
    flat <- matrix(variance[, n], sqrt(nrow(variance)))
    variance[, n] <- prior_pull(flat, prior) * prior[2]^2
  }
  variance
}

# What a rule sees of a trial, as plain data. Nothing is cached: each call
# rebuilds it.

# `ids` and `columns` have a row for every unit, and the other arguments give
# their row numbers. `ranked` is the candidates and the population, in id order.
# `population` is NULL where the target is whoever gets assigned. `available`,
# if given, is unit by arm. `history` is from `trial_at()`, or NULL if empty.
#
# `arm` has a column per replicate. `live` marks the assigned units that will
# inform the estimate. `encoder` is NULL while the scaling follows the arrivals.
new_state <- function(
  protocol,
  ids,
  columns,
  ranked,
  population,
  available = NULL,
  history = NULL
) {
  covariates <- take_columns(columns, protocol$covariates$labels)
  list(
    ids = ids,
    columns = columns,
    covariates = covariates,
    encoder = if (!is.null(protocol$moments)) {
      new_encoder(covariates, protocol$model, protocol$moments)
    },
    ranked = ranked,
    population = if (length(population) > 0) population,
    available = available,
    unit = as.integer(history$unit),
    arm = matrix(as.integer(history$arm)),
    y = as.numeric(history$y),
    live = as.logical(history$live),
    probability = as.numeric(history$probability),
    gain = as.numeric(history$gain),
    values = history$values,
    learned_from = history$learned_from %||% 0L,
    amended = isTRUE(history$amended)
  )
}

trial_state <- function(design, history = trial_at(design)) {
  protocol <- design$protocol
  ranked <- c(candidate_rows(design, history), role_rows(design, "population"))
  new_state(
    protocol,
    design$ids,
    design$units,
    ranked[id_order(design$ids[ranked], protocol$ids_by_number)],
    # A trial that began with no population has none to aim at, as it grows
    # with each arrival.
    if (!is.null(protocol$moments)) population_rows(design, history),
    history = history
  )
}

# The candidates that can still be picked, in id order.
free_rows <- function(design, history, state) {
  taken <- c(history$unit, history$invitations, history$dropped)
  without(state$ranked, c(taken, role_rows(design, "population")))
}

# Unless the scaling is frozen, it is taken from `rows`.
state_encoder <- function(protocol, state, rows) {
  state$encoder %||%
    new_encoder(
      state$covariates,
      protocol$model,
      column_moments(take_rows(state$covariates, rows), protocol$model)
    )
}

add_picks <- function(state, picks) {
  count <- nrow(picks$unit)
  state$unit <- c(state$unit, picks$unit[, 1])
  state$arm <- rbind(state$arm, picks$arm)
  state$y <- c(state$y, rep(NA_real_, count))
  state$live <- c(state$live, rep(TRUE, count))
  state$probability <- c(state$probability, picks$probability[, 1])
  # Later digits depend on how the picks were batched.
  state$gain <- c(state$gain, signif(picks$gain[, 1], 8))
  state
}

# Invited units count in later picks, in provisional arms that are never shown.
with_invited <- function(protocol, state, history) {
  if (length(history$invited) == 0) {
    return(state)
  }
  steps <- match(history$invited, history$invitations)
  u <- arm_uniforms(protocol, "invite", steps)
  allocate_units(protocol, state, history$invited, u)
}

# The tables that users' rules and estimators get. The id is always there as
# `id`, whatever else it is called.
candidate_table <- function(protocol, state, rows, more = NULL) {
  ids <- list(id = state$ids[rows])
  ids[[protocol$id]] <- ids$id
  table <- with_given_columns(c(ids, more), protocol, state$columns, rows)
  if (is.null(more) && !is.null(state$available)) {
    table$available <- state$available[rows, , drop = FALSE]
  }
  table
}

enrolled_table <- function(protocol, state) {
  more <- list(arm_factor(state$arm, protocol$arms), state$y)
  names(more) <- c("arm", protocol$outcome)
  candidate_table(protocol, state, state$unit, more)
}

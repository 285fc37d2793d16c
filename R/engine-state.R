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
  size <- if (!is.null(protocol$size)) .subset2(columns, protocol$size$column)
  list(
    ids = ids,
    size = size,
    columns = columns,
    covariates = covariates,
    encoder = if (!is.null(protocol$moments)) {
      new_encoder(
        covariates,
        protocol$model,
        protocol$moments,
        cluster_noise(size, protocol$size)
      )
    },
    ranked = ranked,
    population = if (length(population) > 0) population,
    available = available,
    unit = as.integer(history$unit),
    arm = matrix(as.integer(history$arm)),
    y = as.numeric(history$y),
    status = history$status,
    exposure = history$exposure,
    live = as.logical(history$live),
    probability = as.numeric(history$probability),
    gain = as.numeric(history$gain),
    values = history$values,
    learned_from = history$learned_from %||% 0L,
    amended = isTRUE(history$amended)
  )
}

# A cluster's mean has less noise the more members it has, down to what they
# share. A typical cluster's is one.
cluster_noise <- function(size, settings) {
  variance <- function(size) settings$icc + (1 - settings$icc) / size
  if (!is.null(size)) variance(size) / variance(settings$typical)
}

# The primary outcome's parts for the assigned units.
state_parts <- function(protocol, state) {
  lapply(state[names(protocol$outcomes[[1]])], `[`, seq_along(state$unit))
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
  parts <- state_parts(protocol, state)
  names(parts) <- unlist(protocol$outcomes[[1]])
  more <- c(list(arm = arm_factor(state$arm, protocol$arms)), parts)
  candidate_table(protocol, state, state$unit, more)
}

subgroup_values <- function(protocol, state) {
  .subset(state$covariates, subgroup_labels(protocol$rule))
}

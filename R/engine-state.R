# From a design to the engine's state. Nothing is cached: each call rebuilds it.

# With no frozen scaling, it is measured on `rows`.
trial_encoder <- function(design, rows = NULL) {
  columns <- covariate_columns(design)
  measures <- design$measures %||% column_moments(take_rows(columns, rows))
  new_encoder(columns, design$model, measures)
}

# The state also has `free`, the candidates that can still be picked.
trial_state <- function(design, history = read_log(design)) {
  ranked <- c(candidate_rows(design), separate_rows(design))
  ranked <- ranked[id_order(design$ids[ranked])]
  frozen <- if (!is.null(design$measures)) trial_encoder(design)
  # A trial that began with no population has none to aim at, as it grows with
  # each arrival.
  population <- if (!is.null(frozen)) population_rows(design, history)
  state <- new_state(
    design$model,
    design$rule,
    design$arms,
    new_policy(design$rule, design$arms, design$units),
    function(rows) frozen %||% trial_encoder(design, rows),
    ranked,
    if (length(population) > 0) population,
    design$seed
  )
  state$unit <- history$unit
  state$arm <- matrix(history$arm)
  state$live <- history$live
  state$probability <- design$log$probability[history$assignment]
  state$gain <- design$log$gain[history$assignment]
  learnings <- sum(design$log$event == "learn")
  if (learnings > 0) {
    state$values <- design$learned[[learnings]]
  }
  taken <- c(history$unit, history$invitations, history$dropped)
  state$free <- without(ranked[!is.na(design$ids[ranked])], taken)
  state$describe <- function(rows) describe_units(design, rows)
  state$enrolled <- function(state) {
    describe_units(
      design,
      state$unit,
      stats::setNames(
        list(
          arm_factor(state$arm, design$arms),
          history$y[seq_along(state$unit)]
        ),
        c("arm", design$outcome)
      )
    )
  }
  state
}

# The columns that users gave, with room made for the package's own.
user_columns <- function(design, rows, taken) {
  names <- unique(c(design$covariates$variables, rule_columns(design$rule)))
  columns <- lapply(.subset(design$units, names), `[`, rows)
  names(columns) <- avoid_names(names(columns), taken)
  columns
}

avoid_names <- function(names, taken) {
  make.unique(c(taken, names))[length(taken) + seq_along(names)]
}

# For a custom rule, which always finds the id as `id`.
describe_units <- function(design, rows, more = NULL) {
  ids <- list(id = design$ids[rows])
  ids[[design$id]] <- ids$id
  own <- c(ids, more)
  new_table(c(own, user_columns(design, rows, names(own))))
}

# Under `learn = TRUE`, learns again if it is time to.
relearn <- function(design) {
  if (!design$rule$learn) {
    return(design)
  }
  log <- design$log
  history <- read_log(design)
  known <- !is.na(history$y)
  last <- max(0, which(log$event == "learn"))
  amended <- last > 0 && "amend" %in% log$event[-seq_len(last)]
  if (
    !amended &&
      sum(known) < next_learning(sum(log$value[last]), length(design$arms))
  ) {
    return(design)
  }
  values <- learn_for_allocation(
    trial_state(design, history),
    history$unit[known],
    history$arm[known],
    history$y[known]
  )
  if (is.null(values)) {
    return(design)
  }
  design$learned <- c(design$learned, list(values))
  log_events(design, "learn", value = sum(known))
}

# Invited units count in later picks, in provisional arms that are never shown.
with_invited <- function(state, history) {
  if (length(history$invited) == 0) {
    return(state)
  }
  steps <- match(history$invited, history$invitations)
  uniforms <- step_uniforms(state$seed, "invite", steps)
  assign_units(state, history$invited, uniforms[, 2, drop = FALSE])
}

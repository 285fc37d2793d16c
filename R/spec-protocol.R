# A trial's protocol: all that its picks depend on, settled when it is made and
# stored as plain data. Allocation reads the protocol, never `defaults`.

# `outcomes` has the names of each outcome's parts, by its label, the primary
# first. `readings` are from `new_readings()`.
# `size`, where units are clusters, has the `column` of their sizes.
# `model` is what allocation uses, with every default filled in. `analysis` is
# the model as the user chose it, so that a better estimator reaches the trial.
# `covariates`, and any `member_covariates`, are from `read_formula()`.
# `moments` scale the former, and are NULL where the scaling follows the
# arrivals. `stopping` is settled, or NULL. `mends` counts the entries of
# `rule_mends` that the trial has taken in.
new_protocol <- function(
  outcomes,
  id,
  numbered,
  arm_column,
  arms,
  covariates,
  model,
  rule,
  seed,
  event = NULL,
  readings = NULL,
  measure = NULL,
  horizon = NULL,
  size = NULL,
  average = "members",
  stopping = NULL,
  moments = NULL,
  constants = defaults,
  mends = 0L,
  member_covariates = NULL
) {
  check_target_suits(rule, model)
  protocol <- list(
    outcome = names(outcomes)[1],
    outcomes = outcomes,
    event = event,
    measure = measure,
    horizon = horizon,
    size = if (!is.null(size)) {
      list(column = size, icc = constants$icc, typical = 1)
    },
    average = average,
    id = id,
    numbered = numbered,
    ids_by_number = constants$ids_by_number,
    arm_column = arm_column,
    arms = arms,
    covariates = covariates,
    member_covariates = member_covariates,
    moments = moments,
    model = settle_model(model, constants),
    analysis = model,
    rule = settle(rule, arms, constants),
    stopping = stopping,
    seed = seed,
    streams = constants$streams,
    stream_step = constants$stream_step,
    mends = mends
  )
  protocol$readings <- readings
  # A ratio, say, may be a column that data.table will change in place.
  rlang::duplicate(protocol)
}

# The model that a fit made today uses.
analysis_model <- function(protocol) settle_model(protocol$analysis)

# The columns that users gave and see again.
given_columns <- function(protocol) {
  unique(c(protocol$covariates$variables, selection_columns(protocol)))
}

# The columns that allocation reads, besides the covariates.
selection_columns <- function(protocol) {
  unique(c(rule_columns(protocol$rule), protocol$size$column))
}

plain_outcomes <- function(name) stats::setNames(list(list(y = name)), name)

# A table of the package's `own` columns, then those that users gave.
with_given_columns <- function(own, protocol, columns, rows) {
  given <- lapply(.subset(columns, given_columns(protocol)), `[`, rows)
  names(given) <- avoid_names(names(given), names(own))
  new_table(c(own, given))
}

check_average <- function(average) {
  checked(rlang::arg_match(average, c("members", "clusters")))
}

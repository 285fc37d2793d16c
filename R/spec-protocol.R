# A trial's protocol: all that its picks depend on, settled when it is made and
# stored as plain data. Allocation reads the protocol, never `defaults`.

# `model` is what allocation uses, with every default filled in. `analysis` is
# the model as the user chose it, so that a better estimator reaches the trial.
# `covariates` are from `read_formula()`. `moments` scale them, and are NULL
# where the scaling follows the arrivals. `mends` counts the entries of
# `rule_mends` that the trial has taken in.
new_protocol <- function(
  outcome,
  id,
  numbered,
  arm_column,
  arms,
  covariates,
  model,
  rule,
  seed,
  event = NULL,
  moments = NULL,
  constants = defaults,
  mends = length(rule_mends)
) {
  protocol <- list(
    outcome = outcome,
    event = event,
    id = id,
    numbered = numbered,
    ids_by_number = constants$ids_by_number,
    arm_column = arm_column,
    arms = arms,
    covariates = covariates,
    moments = moments,
    model = settle_model(model, constants),
    analysis = model,
    rule = settle(rule, arms, constants),
    seed = seed,
    streams = constants$streams,
    stream_step = constants$stream_step,
    mends = mends
  )
  # A ratio, say, may be a column that data.table will change in place.
  rlang::duplicate(protocol)
}

# The model that a fit made today uses.
analysis_model <- function(protocol) settle_model(protocol$analysis)

# The columns that users gave and see again.
given_columns <- function(protocol) {
  unique(c(protocol$covariates$variables, rule_columns(protocol$rule)))
}

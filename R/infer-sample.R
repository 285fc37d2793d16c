# What a fit analyses, from a design or from a formula and its data.

# `unit`, `population` and `reach` are rows of `columns`; see
# `estimate_effects()`. `whom` describes the population. `ids`, `arm` and `y`
# are for the units with an outcome; `missing` counts the assigned units with
# none.
new_sample <- function(
  arms,
  covariates,
  columns,
  unit,
  ids,
  arm,
  y,
  missing,
  population,
  sampled,
  reach,
  whom,
  outcome,
  arm_column
) {
  mget(names(formals()))
}

# `given` is a user's table to take as the population, or NULL.
design_sample <- function(design, event = design$protocol$event, given = NULL) {
  protocol <- design$protocol
  history <- trial_at(design)
  known <- !is.na(history$y)
  outcome <- code_event(
    history$y[known],
    design$outcome_levels,
    event,
    protocol$outcome
  )
  read <- with_rule_covariates(design)
  population <- population_rows(design, history)
  if (!is.null(given)) {
    check_estimable(protocol$analysis, protocol$arms, history$arm[known])
    read <- add_rows(read$covariates, read$columns, given, "population")
    check_rows(read$table, "population")
    population <- read$rows
  }
  new_sample(
    arms = protocol$arms,
    covariates = read$covariates,
    columns = read$columns,
    unit = history$unit[known],
    ids = stats::setNames(list(design$ids[history$unit[known]]), protocol$id),
    arm = history$arm[known],
    y = outcome$y,
    missing = sum(!known),
    population = population %||% without(history$unit, history$ineligible),
    sampled = is.null(population),
    reach = rows_within_reach(design) %||%
      if (has_role(design, "population")) role_rows(design, "pool"),
    whom = if (is.null(given)) {
      describe_population(design, population)
    } else {
      "of the given population"
    },
    outcome = outcome$name,
    arm_column = "arm"
  )
}

describe_population <- function(design, population) {
  if (is.null(population)) {
    "assigned"
  } else if (has_role(design, "population")) {
    "of the given population"
  } else if (has_role(design, "pool")) {
    "of the pool"
  } else {
    "assigned or added"
  }
}

data_sample <- function(
  formula,
  data,
  arm_column,
  control,
  model,
  population,
  event
) {
  check_string(arm_column)
  data <- as_table(data, "data")
  check_rows(data, "data")
  check_one_row_each(data, "data")
  env <- environment(formula) %||% globalenv()
  outcome <- read_outcome(formula[[2]], data, env, event)
  y <- outcome$y
  known <- which(!is.na(y))
  check_limit(length(known), "enrolled")
  arm <- read_arms(get_column(data, arm_column, "data"), arm_column, control)
  if (anyNA(arm[known])) {
    refuse(
      "data",
      "Row {known[is.na(arm[known])][1]} of {.arg data} has an outcome but no
       {.field {arm_column}}."
    )
  }
  # A change from baseline may be adjusted for the baseline.
  covariates <- read_formula(
    formula,
    data,
    c(expression_label(formula[[2]]), arm = arm_column),
    model,
    skipped = c("id", all.vars(formula[[2]]))
  )
  read <- extend_columns(covariates, NULL, data, "data")
  describe_rows <- row_describer("row", attr(data, "rows"))
  flag_wild_covariates(read$covariates, read$columns, 0, describe_rows)
  advice <- "Check for slips, and set missing-value codes to `NA`."
  flag_wild(y, NULL, outcome$name, "outcome", describe_rows, advice)
  rows <- seq_len(nrow(data))
  if (!is.null(population)) {
    read <- add_rows(read$covariates, read$columns, population, "population")
    rows <- read$rows
    check_rows(read$table, "population")
  }
  new_sample(
    arms = levels(arm),
    covariates = read$covariates,
    columns = read$columns,
    unit = known,
    ids = list(.row = attr(data, "rows")[known]),
    arm = as.integer(arm)[known],
    y = y[known],
    missing = sum(is.na(y) & !is.na(arm)),
    population = rows,
    sampled = is.null(population),
    reach = NULL,
    whom = if (is.null(population)) {
      "of the data"
    } else {
      "of the given population"
    },
    outcome = outcome$name,
    arm_column = arm_column
  )
}

# Names what in a sample is likely a mistake. A covariate in `refusable` is
# refused if it gives the outcome or the arm away.
screen_sample <- function(sample, refusable) {
  columns <- take_columns(sample$columns, sample$covariates$labels)
  flag_constant(sample$covariates, columns)
  analysed <- take_rows(columns, sample$unit)
  flag_giveaways(analysed, sample$y, sample$arm, sample$outcome, refusable)
}

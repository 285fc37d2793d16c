# What a fit analyses, from a design or from a formula and its data.

# `unit` and `population` are rows of `columns`, and `whom` describes the
# population. `ids`, `arm` and `y` are for the units with an outcome; `missing`
# counts the assigned units with none.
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
  whom,
  outcome,
  arm_column
) {
  mget(names(formals()))
}

design_sample <- function(design) {
  protocol <- design$protocol
  history <- trial_at(design)
  population <- population_rows(design, history)
  whom <- if (is.null(population)) {
    "assigned"
  } else if (has_role(design, "population")) {
    "of the given population"
  } else if (has_role(design, "pool")) {
    "of the pool"
  } else {
    "assigned or added"
  }
  known <- !is.na(history$y)
  new_sample(
    arms = protocol$arms,
    covariates = protocol$covariates,
    columns = design$units %||% new_table(list(), 0),
    unit = history$unit[known],
    ids = stats::setNames(list(design$ids[history$unit[known]]), protocol$id),
    arm = history$arm[known],
    y = history$y[known],
    missing = sum(!known),
    population = population %||% without(history$unit, history$ineligible),
    whom = whom,
    outcome = protocol$outcome,
    arm_column = "arm"
  )
}

data_sample <- function(formula, data, arm_column, control, model, population) {
  check_string(arm_column)
  data <- as_table(data, "data")
  check_rows(data, "data")
  env <- environment(formula) %||% globalenv()
  outcome <- if (is.name(formula[[2]])) {
    as.character(formula[[2]])
  } else {
    deparse1(formula[[2]])
  }
  y <- read_outcome(formula[[2]], outcome, data, env)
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
    c(outcome, arm = arm_column),
    model,
    skipped = c("id", all.vars(formula[[2]]))
  )
  read <- read_covariates(covariates, data, "data", env = env)
  columns <- read$columns
  rows <- seq_len(nrow(data))
  if (!is.null(population)) {
    population <- as_table(population, "population")
    check_rows(population, "population")
    columns <- bind_tables(
      columns,
      read_covariates(
        read$covariates,
        population,
        "population",
        like = columns,
        env = env
      )$columns
    )
    rows <- nrow(data) + seq_len(nrow(population))
  }
  new_sample(
    arms = levels(arm),
    covariates = read$covariates,
    columns = columns,
    unit = known,
    ids = list(.row = attr(data, "rows")[known]),
    arm = as.integer(arm)[known],
    y = y[known],
    missing = sum(is.na(y) & !is.na(arm)),
    population = rows,
    whom = if (is.null(population)) {
      "of the data"
    } else {
      "of the given population"
    },
    outcome = outcome,
    arm_column = arm_column
  )
}

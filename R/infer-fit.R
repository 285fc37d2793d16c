#' Estimate the average treatment effect
#'
#' Fits the model to a trial's outcomes so far, or to any data set with an arm
#' column. The effect of an arm is its mean outcome less control's, averaged
#' over the population. It is causal if the arms were allocated by design, and
#' outcomes are missing only at random given the arm and covariates.
#'
#' The default model needs two outcomes in each arm. Its interval is a t
#' interval on the larger of two variances: the posterior's, and one built from
#' leave-one-out residuals. See `vignette("model")`.
#'
#' @param formula A [plgp_design()], or a formula as described there. Here its
#'   left side may be a call, such as `log(y)`.
#' @param data A data frame or matrix. A row with a missing outcome counts only
#'   in the population.
#' @param arm_column A string naming the arm's column.
#' @param control The control arm's value. `NULL` is 0, `FALSE` or a factor's
#'   first level; for text it must be given.
#' @param model A [plgp_model()]. For a design, its own by default.
#' @param population A data frame of the units whose average effect is wanted.
#'   `NULL` is the rows of `data`.
#' @return A `plgp_fit`. See [its methods][summary.plgp_fit],
#'   [predict.plgp_fit()], [plot.plgp_fit()], [tidy.plgp_fit()],
#'   [plgp_contrasts()] and [plgp_compare()].
#' @examples
#' fit <- plgp_fit(y_factual ~ bw + b.head + nnhealth + momage, ihdp[1:200, ],
#'   arm_column = "treatment"
#' )
#' fit
#' confint(fit, level = 0.9)
#' @export
plgp_fit <- function(
  formula,
  data,
  arm_column = "arm",
  control = NULL,
  model = plgp_model(),
  population = NULL
) {
  require_that(!missing(formula), NULL, "formula", "a design or a formula")
  check_class(model, "plgp_model")
  if (!inherits(formula, "plgp_design")) {
    check_formula(formula)
    require_that(!missing(data), NULL, "data", "a data frame")
    return(fit_data(formula, data, arm_column, control, model, population))
  }
  given <- setdiff(names(match.call())[-1], c("formula", "model"))
  if (length(given) > 0) {
    refuse(
      "argument",
      "A design has its own data, arms and population, so {.arg {given}} cannot
       be given with one."
    )
  }
  design <- check_design(formula)
  if (!missing(model)) {
    design$model <- model
  }
  fit_design(design)
}

fit_design <- function(design) {
  history <- read_log(design)
  population <- population_rows(design, history)
  whom <- if (is.null(population)) {
    "assigned"
  } else if (anyNA(design$ids)) {
    "of the given population"
  } else if (design$pool_size == 0) {
    "assigned or added"
  } else {
    "of the pool"
  }
  known <- !is.na(history$y)
  check_estimable(design$model, design$arms, history$arm[known])
  fit <- new_fit(
    design$model,
    design$arms,
    design$covariates,
    design$units %||% new_table(list(), 0),
    history$unit[known],
    history$arm[known],
    history$y[known],
    population %||% without(history$unit, history$ineligible),
    whom,
    design$outcome,
    "arm"
  )
  fit$ids <- stats::setNames(list(design$ids[history$unit[known]]), design$id)
  fit$missing <- sum(!known)
  fit
}

fit_data <- function(formula, data, arm_column, control, model, population) {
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
  fit <- new_fit(
    model,
    levels(arm),
    read$covariates,
    columns,
    known,
    as.integer(arm)[known],
    y[known],
    rows,
    if (is.null(population)) "of the data" else "of the given population",
    outcome,
    arm_column
  )
  fit$ids <- list(.row = attr(data, "rows")[known])
  fit$missing <- sum(is.na(y) & !is.na(arm))
  fit
}

read_outcome <- function(expression, label, data, env) {
  names <- all.vars(expression)
  columns <- lapply(
    stats::setNames(nm = names),
    get_column,
    table = data,
    arg = "data"
  )
  y <- evaluate_covariate(expression, label, columns, nrow(data), env)
  clean_outcome(unwrap_column(y, label, "data"), label)
}

# A factor whose first level is control.
read_arms <- function(x, name, control) {
  arm <- as_category(if (is_text(x)) x else factor(x), name)
  arms <- levels(arm)
  if (length(arms) < 2) {
    refuse(
      "fit",
      "Estimating an effect takes two arms, and {.field {name}} has
       {length(arms)}."
    )
  }
  check_limit(length(arms), "arms")
  if (is.null(control)) {
    control <- if (is.factor(x)) {
      arms[1]
    } else if (!is.character(x)) {
      intersect(c("0", "FALSE"), arms)
    }
    if (length(control) == 0) {
      refuse(
        "argument",
        "Say which arm is control, with {.arg control}.",
        i = "{.field {name}} has the values {.val {arms}}."
      )
    }
  }
  require_that(
    is_plain_vector(control) &&
      length(control) == 1 &&
      clean_text(control) %in% arms,
    control,
    "control",
    paste("one of", toString(dQuote(arms, FALSE)))
  )
  factor(arm, union(clean_text(control), arms))
}

effect_names <- function(arms) paste(arms[-1], "-", arms[1])

# `unit` and `population` are rows of `columns`; `whom` describes the latter.
new_fit <- function(
  model,
  arms,
  covariates,
  columns,
  unit,
  arm,
  y,
  population,
  whom,
  outcome,
  arm_column
) {
  if (length(population) == 0 && model$effect == "varying") {
    refuse("fit", "The population is empty: every unit of it is ineligible.")
  }
  seen <- new_table(.subset(columns, covariates$labels), nrow(columns))
  encoder <- analysis_encoder(seen, model, unit, population)
  fit <- estimate_effects(model, arms, encoder, unit, arm, y, population)
  terms <- effect_names(arms)
  names(fit$estimate) <- terms
  dimnames(fit$vcov) <- list(terms, terms)
  if (!fit$learned$converged) {
    caution(
      "convergence",
      "The search for the hyperparameters stopped before it converged.",
      i = "See the diagnostics in {.code ?summary.plgp_fit}."
    )
  }
  fit <- c(
    fit,
    list(
      model = model,
      arms = arms,
      covariates = covariates,
      columns = take_rows(columns, unit),
      measures = encoder$measures,
      arm = arm,
      y = y,
      outcome = outcome,
      arm_column = arm_column,
      population = paste("the", count_of(length(population), "unit"), whom)
    )
  )
  structure(fit, class = c("plgp_fit", "plgp_object"))
}

#' Estimate the average treatment effect
#'
#' Fits the model to a trial's outcomes so far, or to any data set with an arm
#' column. The effect of an arm is its mean outcome less control's, averaged
#' over the population. It is causal if the arms were allocated by design, and
#' outcomes are missing only at random given the arm and covariates.
#'
#' The population is a design's pool or own population, unless `population`
#' gives another. With none of these, it is the population that the units came
#' from, and the interval allows for their being a sample of it. The fit says
#' which it has.
#'
#' The default model needs two outcomes in each arm. It adjusts for a rule's
#' costs and strata as well as for the formula's covariates. Where an arm does
#' not mirror the population, the interval widens and the fit names the part
#' that is missing. A 0/1 outcome gets a score interval, which holds with few
#' events or none. See `vignette("model")`.
#'
#' @param formula A [plgp_design()], or a formula as described there. Here its
#'   left side may be a call, such as `log(y)`.
#' @param data A data frame or matrix. A row with a missing outcome counts only
#'   in the population.
#' @param arm_column A string naming the arm's column.
#' @param control The control arm's value or label. `NULL` is 0, `FALSE` or a
#'   factor's first level; for text it must be given.
#' @param model A [plgp_model()]. For a design, its own by default.
#' @param population A data frame of the units whose average effect is wanted.
#'   `NULL` is described above.
#' @param measure A string naming the measure of effect: `"difference"`, which
#'   `NULL` also gives.
#' @param event For an outcome with two values, the one that counts as the
#'   event. `NULL` is a design's own, or else 1, `TRUE` or Yes.
#' @return A `plgp_fit`, which records the package `version` that made it. See
#'   [its methods][summary.plgp_fit],
#'   [predict.plgp_fit()], [plot.plgp_fit()], [tidy.plgp_fit()],
#'   [plgp_subgroups()], [plgp_contrasts()] and [plgp_compare()].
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
  population = NULL,
  measure = NULL,
  event = NULL
) {
  require_that(!missing(formula), NULL, "formula", "a design or a formula")
  check_class(model, "plgp_model")
  measure <- new_measure(measure)
  event <- check_event(event)
  if (!inherits(formula, "plgp_design")) {
    check_formula(formula)
    require_that(!missing(data), NULL, "data", "a data frame")
    sample <- data_sample(
      formula,
      data,
      arm_column,
      control,
      model,
      population,
      event
    )
    screen_sample(sample, sample$covariates$swept)
    return(new_fit(sample, settle_model(model), measure))
  }
  given <- setdiff(
    names(match.call())[-1],
    c("formula", "model", "population", "measure", "event")
  )
  if (length(given) > 0) {
    refuse(
      "argument",
      "A design has its own data and arms, so {.arg {given}} cannot
       be given with one."
    )
  }
  design <- check_design(formula)
  if (!missing(model)) {
    design$protocol$analysis <- model
  }
  sample <- design_sample(design, event %||% design$protocol$event, population)
  # A trial's formula cannot be changed, so nothing in it is refused.
  screen_sample(sample, NULL)
  new_fit(sample, analysis_model(design$protocol), measure)
}

effect_names <- function(arms) paste(arms[-1], "-", arms[1])

# `sample` is from `new_sample()`, and `model` is settled.
new_fit <- function(sample, model, measure) {
  unit <- sample$unit
  population <- sample$population
  check_estimable(model, sample$arms, sample$arm)
  if (length(population) == 0 && is_robust(model)) {
    refuse("fit", "The population is empty: every unit of it is ineligible.")
  }
  seen <- take_columns(sample$columns, sample$covariates$labels)
  encoder <- analysis_encoder(seen, model, unit, population)
  cases <- sample[c("unit", "arm", "population", "sampled", "reach")]
  cases$y <- working_outcome(measure, sample[c("y", "arm")])
  effects <- estimate_effects(model, sample$arms, encoder, cases)
  reported <- effects_of(reported_means(effects))
  terms <- effect_names(sample$arms)
  names(reported$estimate) <- terms
  dimnames(reported$vcov) <- list(terms, terms)
  if (!effects$search$converged) {
    caution(
      "convergence",
      "The search for the hyperparameters stopped before it converged.",
      i = "See the diagnostics in {.code ?summary.plgp_fit}."
    )
  }
  units <- paste("the", count_of(length(population), "unit"), sample$whom)
  fit <- c(
    reported,
    effects,
    sample[c(
      "arms",
      "covariates",
      "columns",
      "ids",
      "arm",
      "missing",
      "outcome",
      "arm_column"
    )],
    list(
      version = getNamespaceVersion(topenv())[[1]],
      model = model,
      measure = measure,
      cases = cases,
      y = cases$y,
      moments = encoder$moments,
      population = if (sample$sampled) {
        paste("the population that", units, "came from")
      } else {
        units
      }
    )
  )
  structure(fit, class = c("plgp_fit", "plgp_object"))
}

fit_encoder <- function(fit) {
  new_encoder(
    take_columns(fit$columns, fit$covariates$labels),
    fit$model,
    fit$moments
  )
}

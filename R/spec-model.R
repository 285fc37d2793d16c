#' The model for the outcome
#'
#' The default model has an intercept and a flat prior on the effect, lets the
#' effect vary with the covariates, standardises them, and learns its
#' hyperparameters. Its interval rests on leave-one-out residuals, and widens
#' where the units do not mirror the population. `vignette("model")` explains
#' it. For the paper's own model, see [plgp_paper_model()].
#'
#' @section Units that differ in size:
#' Where units are shops, schools or counties, the outcome and the effect often
#' grow in proportion to a size. Name that column as the `scale`. The rule then
#' picks units in proportion to it, and the fit learns how fast the outcome's
#' mean and noise grow with it. The effect is taken to grow as the mean does,
#' and is still a mean over units, in the outcome's own units. A scale cannot go
#' with `effect = "constant"`: an effect that grows with size is not the same
#' for every unit.
#'
#' With no `scale`, a fit looks for one among the covariates that are positive,
#' complete and have far-out values, if the outcome is an amount that is never
#' negative. By then the units have been picked: only a declared scale lets the
#' rule pick by size. `vignette("outcomes")` has an example.
#'
#' @param kernel A [kernel][kernels], or `NULL` for the default. Each term of a
#'   kernel gets a learned variance. Each covariate gets a learned relevance,
#'   unless the kernel has a custom part or no parameter left to learn.
#' @param effect A string: whether the effect may be `"varying"` between units,
#'   or is `"constant"`.
#' @param prior `NULL` for a flat prior, or two numbers, `c(mean, sd)`: a normal
#'   prior on each average effect, in the outcome's units. It enters the
#'   estimate, its interval and its p-value, and never the allocation or a look.
#'   The fit prints the estimate without it too.
#' @param noise_sd `NULL` to learn the noise's standard deviation, or a positive
#'   number in the outcome's units.
#' @param scale `NULL`, or a string naming a positive column that the outcome
#'   grows in proportion to, such as last year's sales or a school's roll. It
#'   joins the covariates, and every unit of the population needs a value. It is
#'   for the mean of a number, and cannot be combined with `noise_sd`.
#' @return A `plgp_model`.
#' @examples
#' plgp_model(effect = "constant", prior = c(0, 10))
#' @export
plgp_model <- function(
  kernel = NULL,
  effect = c("varying", "constant"),
  prior = NULL,
  noise_sd = NULL,
  scale = NULL
) {
  if (!is.null(prior)) {
    require_that(
      is_numbers(prior) && length(prior) == 2,
      prior,
      "prior",
      "`c(mean, sd)`"
    )
    if (setequal(names(prior), c("mean", "sd"))) {
      prior <- prior[c("mean", "sd")]
    }
    prior <- c(
      check_number(prior[[1]], "prior's mean"),
      check_positive(prior[[2]], "prior's sd")
    )
  }
  # Matching the default would be a twentieth of a small design's time.
  effect <- if (missing(effect)) {
    effect[1]
  } else {
    checked(rlang::arg_match(effect))
  }
  if (!is.null(noise_sd)) {
    noise_sd <- check_positive(noise_sd)
  }
  scale <- check_column_names(scale, "scale")
  if (!is.null(scale)) {
    check_string(scale)
    refuse_given(
      if (!is.null(noise_sd)) "noise_sd",
      "a `scale`, as the noise grows with that"
    )
    if (effect == "constant") {
      refuse(
        "argument",
        "With a {.arg scale} the effect grows with size, so it cannot be
         {.val constant}.",
        i = "For the same effect in every unit, make {.field {scale}} a
             covariate in place of the scale."
      )
    }
  }
  new_model(
    title = sprintf("a Gaussian process model with a %s effect", effect),
    details = c(
      if (!is.null(prior)) {
        sprintf("effect prior with mean %g and SD %g", prior[1], prior[2])
      },
      if (!is.null(noise_sd)) sprintf("noise SD %g", noise_sd),
      if (!is.null(scale)) paste("in proportion to", scale)
    ),
    kernel = if (!is.null(kernel)) check_class(kernel, "plgp_kernel"),
    effect = effect,
    prior = prior,
    noise_sd = noise_sd,
    scale = scale
  )
}

#' The paper's model
#'
#' Horii's model in its own symbols: \eqn{y = \theta t + f(x) + \varepsilon}, on
#' raw covariates, with no intercept. It reports its exact posterior. Use it to
#' reproduce the paper: on real data its answer depends on where the outcome's
#' zero is, as `vignette("synthetic")` shows.
#'
#' @param kernel A [kernel][kernels]: the prior covariance of \eqn{f}.
#' @param mu0,s0 Numbers: the prior mean and precision of \eqn{\theta}.
#'   `s0 = 0` is a flat prior.
#' @param s_eps A positive number, the precision of the noise.
#' @return A `plgp_model`.
#' @references Horii, S. Bayesian sequential experimental design for a
#'   partially linear model with a Gaussian process prior.
#' @examples
#' plgp_paper_model(kernel_dot(omega = 1), s_eps = 0.2104)
#' @export
plgp_paper_model <- function(
  kernel = kernel_rbf(omega = 1),
  mu0 = 0,
  s0 = 1,
  s_eps = 1
) {
  mu0 <- check_number(mu0)
  s0 <- check_number(s0, min = 0)
  s_eps <- check_positive(s_eps)
  new_model(
    title = "Horii's partially linear model",
    details = sprintf("mu0 = %g, s0 = %g, s_eps = %g", mu0, s0, s_eps),
    kernel = check_class(kernel, "plgp_kernel"),
    effect = "constant",
    standardise_covariates = FALSE,
    standardise_outcome = FALSE,
    intercept = FALSE,
    coefficient_mean = mu0,
    coefficient_precision = s0,
    fixed = list(noise = 1 / s_eps, shared = 1),
    interval = "exact"
  )
}

# Every model is a setting of these fields, and other code asks only about them.
# `prior` and `noise_sd` are in the outcome's units, and enter the analysis
# alone. The coefficients' prior and the `fixed` hyperparameters are on the
# model's own scale. The `interval` is "exact", or "checked" against residuals.
new_model <- function(
  title,
  details,
  kernel,
  effect,
  prior = NULL,
  noise_sd = NULL,
  scale = NULL,
  standardise_covariates = TRUE,
  standardise_outcome = TRUE,
  intercept = TRUE,
  coefficient_mean = 0,
  coefficient_precision = 0,
  fixed = list(),
  interval = "checked"
) {
  model <- mget(names(formals()))
  class(model) <- "plgp_model"
  model
}

# A saved model made afresh from its arguments, which checks them.
rebuild_model <- function(model) {
  kernel <- if (!is.null(model$kernel)) rebuild_kernel(model$kernel)
  switch(
    model$interval,
    checked = plgp_model(
      kernel,
      model$effect,
      model$prior,
      model$noise_sd,
      model$scale
    ),
    exact = plgp_paper_model(
      kernel,
      model$coefficient_mean,
      model$coefficient_precision,
      1 / model$fixed$noise
    )
  )
}

# The model with what it leaves open filled in from `constants`.
settle_model <- function(model, constants = analysis_defaults) {
  model$kernel <- model$kernel %||% do.call(new_kernel, constants$kernel)
  settled <- c("curves", "wild", "priors", "large", "search_tolerance")
  model[settled] <- constants[settled]
  # An exact posterior is never approximated.
  if (!is_robust(model)) {
    model$large$exact_up_to <- Inf
  }
  model
}

# A scale already says how the outcome grows with size, so the kernel's raw term
# loses these `sizes`. A rule that kept them would avoid the giants, whom no
# other unit can balance.
without_raw_term <- function(model, sizes = c("size", "own_size")) {
  for (name in sizes) {
    model$kernel[[name]][names(model$kernel$terms) == "raw"] <- 0
  }
  model
}

# Whether the interval rests on the residuals, and not on the model alone.
is_robust <- function(model) model$interval == "checked"

# Whether the coefficients have a flat prior, so that every arm needs data.
has_flat_prior <- function(model) model$coefficient_precision == 0

#' @export
format.plgp_model <- function(x, ...) {
  details <- c(paste("kernel", format(settle_model(x)$kernel)), x$details)
  sprintf("%s (%s)", x$title, paste(details, collapse = "; "))
}

#' @export
print.plgp_model <- function(x, ...) print_text("Model: ", x, ...)

# A model's scale is a covariate too.
with_scale_term <- function(formula, model) {
  for (name in model$scale) {
    formula[[3]] <- call("+", formula[[3]], as.name(name))
  }
  formula
}

check_weights_suit <- function(weights, model) {
  if (!is.null(weights) && !is_robust(model)) {
    refuse(
      "argument",
      "The paper's model has one effect for every unit, so {.arg weights} would
       do nothing.",
      i = "Use {.fn plgp_model}."
    )
  }
}

# What a reported effect allows for besides the data: a trial's looks, a prior
# and the number of comparisons. Each takes a test and gives a test, and they
# are composed here alone.

# `paths`, from `look_paths()`, are NULL unless this is the analysis that a
# trial's looks tested. `prior` is the mean and SD of each effect against
# control. Those effects share their error rate among so many `comparisons`.
new_allowances <- function(paths = NULL, prior = NULL, comparisons = 1) {
  list(paths = paths, prior = prior, comparisons = comparisons)
}

# The `tests` of some `pairs` of arms, and the `vcov` of those against control.
allowed_tests <- function(means, pairs, allowances) {
  n_arms <- length(means$estimate)
  paths <- allowances$paths
  tested <- if (is.null(paths)) means else monitored_means(means)
  tests <- pair_tests(tested, control_pairs(n_arms))
  if (!is.null(paths)) {
    tests <- Map(after_looks, tests, paths)
  }
  vcov <- effects_of(tested)$vcov
  estimate <- vapply(tests, `[[`, 0, "estimate")
  tests <- apply(pairs, 1, simplify = FALSE, function(pair) {
    if (pair[2] != 1) {
      return(pair_test(means, pair))
    }
    replace(tests[[pair[1] - 1]], "comparisons", allowances$comparisons)
  })
  if (is.null(allowances$prior)) {
    return(list(tests = tests, vcov = vcov))
  }
  updated <- prior_update(estimate, vcov, allowances$prior)
  contrasts <- diag(n_arms)[-1, pairs[, 1], drop = FALSE] -
    diag(n_arms)[-1, pairs[, 2], drop = FALSE]
  variance_of <- function(vcov) colSums(contrasts * (vcov %*% contrasts))
  tests <- Map(
    after_prior,
    tests,
    drop(updated$shift %*% contrasts),
    sqrt(variance_of(updated$vcov) / variance_of(vcov))
  )
  list(tests = tests, vcov = updated$vcov)
}

# What independent normal priors do to some normal estimates: the `shift` in
# each, and their posterior's `vcov`.
prior_update <- function(estimate, vcov, prior) {
  total <- vcov + diag(prior[2]^2, nrow(vcov))
  pull <- vcov %*% chol2inv(chol(total))
  list(
    shift = drop(pull %*% (prior[1] - estimate)),
    vcov = (pull + t(pull)) / 2 * prior[2]^2
  )
}

# The test with its whole distribution moved by `shift` and narrowed by
# `shrink`. It keeps its shape, so a vague prior changes nothing.
after_prior <- function(test, shift, shrink) {
  flat <- test
  moved <- function(value) {
    clamp(flat$estimate + shift + shrink * (value - flat$estimate), flat$range)
  }
  test$estimate <- moved(flat$estimate)
  test$std.error <- shrink * flat$std.error
  test$statistic <- function(value) {
    flat$statistic(flat$estimate + (value - flat$estimate - shift) / shrink)
  }
  test$limits <- function(quantile) moved(flat$limits(quantile))
  test
}

# A fit's tests and covariance. An exact posterior already holds its prior, and
# stands even where the data alone say nothing.
fit_tests <- function(
  fit,
  pairs = control_pairs(length(fit$means$estimate)),
  allowances = fit$allowances
) {
  exact <- !is.null(fit$informed) && is.null(allowances$paths)
  if (exact && !is.null(allowances$prior)) {
    allowances["prior"] <- list(NULL)
    return(allowed_tests(fit$informed, pairs, allowances))
  }
  allowed_tests(fit$means, pairs, allowances)
}

# The mean and SD of a model's prior on each effect, or NULL if it is flat.
effect_prior <- function(model) {
  if (has_flat_prior(model)) {
    return(model$prior)
  }
  c(model$coefficient_mean, 1 / sqrt(model$coefficient_precision))
}

# Covariate balance: how far each arm is from the others and from the
# population.

# `rows` are the units' rows in `columns`, and `arm` is their arms, as a factor.
# `population` is the population's rows, or NULL if the units stand for it.
# `weight`, if given, is each of those rows' in the population's mean.
#
# The result has an entry, or a matrix row, for each `covariate`; a category has
# one for each level. Missing values are left out.
# * `means`: each arm's mean, with a column per arm.
# * `population`: the population's mean.
# * `from_population`: each arm's mean less the population's, in SDs.
# * `between_arms`: the widest difference between two arms' means, in SDs.
#
# Both use one SD: that of the units and the population together, with each row
# counted once. Either alone may be constant where the two differ most.
covariate_balance <- function(
  columns,
  rows,
  arm,
  population = NULL,
  weight = NULL
) {
  population <- population %||% rows
  values <- numeric_covariates(columns)
  over <- function(rows, statistic) {
    result <- vapply(values, function(x) statistic(x[rows], na.rm = TRUE), 0)
    unname(replace(result, is.nan(result), NA))
  }
  by_arm <- lapply(unname(split(rows, arm)), over, mean)
  means <- do.call(cbind, by_arm)
  weight <- weight %||% rep(1, length(population))
  population_mean <- over(population, function(x, ...) {
    stats::weighted.mean(x, weight, ...)
  })
  sd <- over(c(rows, without(population, rows)), stats::sd)
  population_mean[abs(population_mean) < negligible_mean * sd] <- 0
  # A constant covariate has differences of zero, on any scale.
  sd[sd %in% 0] <- 1
  list(
    covariate = as.character(names(values)),
    means = means,
    population = population_mean,
    from_population = (means - population_mean) / sd,
    between_arms = (do.call(pmax, by_arm) - do.call(pmin, by_arm)) / sd
  )
}

# In SDs. A centred covariate's mean is shown as zero, not as rounding error.
negligible_mean <- 1e-10

# A named list of numbers: each covariate that is one, and an indicator for each
# level of a category. Of two levels the second says it all.
numeric_covariates <- function(columns) {
  as_numbers <- function(x, label) {
    if (!is.factor(x)) {
      number <- as.numeric(if (inherits(x, "POSIXct")) as_days(x) else x)
      return(stats::setNames(list(number), label))
    }
    shown <- if (nlevels(x) == 2) 2 else seq_len(nlevels(x))
    indicators <- lapply(shown, `==`, as.integer(x))
    stats::setNames(indicators, paste0(label, ": ", levels(x))[shown])
  }
  unlist(unname(Map(as_numbers, columns, names(columns))), recursive = FALSE)
}

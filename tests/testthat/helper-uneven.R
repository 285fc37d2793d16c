# Trials of units that differ in size, noise or cost.

# Shops whose sales are in proportion to their size, with log SD `skew`.
make_shops <- function(n = 80, skew = 1.2, seed = 1) {
  withr::local_seed(seed)
  size <- 50 * sample(qlnorm(ppoints(n), sdlog = skew))
  sales <- 3 * size * rlnorm(n, sdlog = 0.1)
  data.frame(id = seq_len(n), size, x1 = rnorm(n), sales)
}

is_treated <- function(units) as.integer(factor(units$arm)) == 2

# These units' giants are real, so the warning of a possible slip is not wanted.
with_giants <- function(code) {
  suppressWarnings(code, classes = "plgp_warning_outlier")
}

# The shops in alternate arms, with an outcome that treatment lifts by a tenth.
with_lift <- function(shops) {
  shops$arm <- factor(rep_len(c("a", "b"), nrow(shops)))
  transform(shops, y = shops$sales * (1 + 0.1 * is_treated(shops)))
}

# The rows of `pool` that await an outcome, with their arms.
pending_units <- function(trial, pool) {
  pending <- plgp_pending(trial)
  cbind(pool[pending$id, ], arm = pending$arm)
}

# `outcome(units)` is recorded for those rows.
record_pending <- function(trial, pool, outcome) {
  units <- pending_units(trial, pool)
  with_giants(plgp_record(trial, setNames(outcome(units), units$id)))
}

lifted_sales <- function(units) units$sales * (1 + 0.1 * is_treated(units))

# Under this kernel no covariate says anything of the outcome.
blind_kernel <- function() {
  kernel_custom(function(a, b) matrix(1, nrow(a), nrow(b)))
}

interval_width <- function(fit) unname(diff(confint(fit)[1, ]))

covers <- function(fit, truth) prod(confint(fit)[1, ] - truth) < 0

# The width of the 95% interval for a regression's second coefficient.
regression_width <- function(formula, data) {
  unname(diff(confint(lm(formula, data))[2, ]))
}

# `dense_kriging()` of the effect under `fixed_kernel()`, with the variances
# that a two-arm `fit` learned. `x` has the units and then the population, whose
# rows have a `weight`. A unit's noise is its arm's times its `relative` one.
dense_effect <- function(fit, x, arm, y, weight, relative = 1) {
  unit <- seq_along(y)
  seen <- unit + nrow(x) * (as.integer(arm) - 1)
  noise <- learned_values(fit, "^noise")[arm] * relative
  covariance <- joint_covariance(
    fixed_terms(standardise(x)),
    learned_values(fit, "^shared"),
    matrix(learned_values(fit, "^variance in"), 2)
  )
  diag(covariance)[seen] <- diag(covariance)[seen] + noise
  target <- kronecker(cbind(c(-1, 1)), c(0 * unit, weight))
  dense <- dense_kriging(covariance, c(0, 0), seen, y, target)
  c(dense, list(seen = seen, noise = noise, target = target))
}

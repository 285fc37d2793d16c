# Intervals at a fixed size. With 2,000 trials, a variance that is 15% too small
# breaks the limit on the mean squared score 98 times in 100. Where the
# interval tends to be a little wide, that hides part of a loss, so those cases
# have twice as many.

test_that("intervals are calibrated for units picked on a curved surface", {
  local_calibration()
  scenario <- scenario_custom(function() {
    pool <- normal_covariates(200, 3)
    y <- sin(2 * pool$x1) + pool$x2^2 / 2 + rnorm(200)
    effect <- 1 + pool$x1 / 2
    list(pool = pool, outcomes = cbind(y, y + effect), effect = mean(effect))
  })
  expect_calibrated(simulate_trials(scenario, 60, 4000, seed = 1), "Picked")
})

test_that("intervals are calibrated for the population of walk-ins", {
  local_calibration()
  scenario <- scenario_custom(arrivals = TRUE, function() {
    pool <- normal_covariates(40, 2)
    y <- pool$x1 + rnorm(40)
    list(pool = pool, outcomes = cbind(y, y + 1 + pool$x2 / 2), effect = 1)
  })
  expect_calibrated(simulate_trials(scenario, 40, 2000, seed = 2), "Walk-ins")
})

test_that("intervals are calibrated for a difference in risks", {
  local_calibration()
  risks <- c(0.3, 0.5)
  scenario <- scenario_custom(arrivals = TRUE, function() {
    pool <- normal_covariates(80, 2)
    rank <- pnorm((pool$x1 + rnorm(80)) / sqrt(2))
    list(
      pool = pool,
      outcomes = 1 * outer(rank, risks, `<`),
      effect = diff(risks)
    )
  })
  expect_calibrated(simulate_trials(scenario, 80, 4000, seed = 3), "Risks")
})

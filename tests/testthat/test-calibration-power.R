# Trials of the size that a plan gives for 80% power. A planned variance that is
# 15% too small costs about 7 points of it, and the limits allow less than 3.

# The size that a plan takes, and the power that it promises there.
planned_size <- function(design, ...) {
  n <- plgp_plan(design, power = 0.8, ...)$needed$n[1]
  table <- as.data.frame(plgp_plan(design, sizes = n, ...))
  table[table$allocation == "design", c("n", "power")]
}

# With about three units to a covariate, learning the model costs much power.
test_that("a small trial of picked units has its planned power", {
  local_calibration()
  pool <- withr::with_seed(21, normal_covariates(100, 8))
  design <- plgp_design(y ~ ., pool, seed = 21)
  plan <- planned_size(design, sd = 1, r2 = 0.8, effect = 0.6)
  scenario <- linear_scenario(100, 0.6, arrivals = FALSE, d = 8, r2 = 0.8)
  trials <- simulate_trials(scenario, plan$n, 2000, seed = 21)
  expect_power(trials, plan$power, "Few picked")
})

test_that("a small trial of walk-ins has its planned power", {
  local_calibration()
  design <- plgp_design(reformulate(paste0("x", 1:8), "y"), seed = 22)
  plan <- planned_size(design, sd = 1, r2 = 0.8, effect = 0.6)
  scenario <- linear_scenario(plan$n, 0.6, arrivals = TRUE, d = 8, r2 = 0.8)
  trials <- simulate_trials(scenario, plan$n, 2000, seed = 22)
  expect_power(trials, plan$power, "Few walk-ins")
})

test_that("a monitored trial capped at its planned size has its power", {
  local_calibration()
  stopping <- plgp_stopping(0.6)
  design <- plgp_design(y ~ x1 + x2, stopping = stopping, seed = 23)
  plan <- planned_size(design, sd = 1, r2 = 0.5)
  scenario <- linear_scenario(plan$n, 0.6, arrivals = TRUE)
  trials <- simulate_trials(scenario, plan$n, 2000, seed = 23, stopping)
  expect_power(trials, plan$power, "Monitored")
})

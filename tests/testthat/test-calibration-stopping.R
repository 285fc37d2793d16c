# Tests and intervals after interim looks. Futility bounds do not bind, so these
# trials have none: false positives are then at their most, and the score of the
# final interval is standard normal. Pocock's bounds make the early looks count.
# Each `effect` is one that takes about 40 to 80 units.

test_that("a monitored trial of two arms keeps its level", {
  local_calibration()
  stopping <- plgp_stopping(0.65, futility = FALSE)
  scenario <- linear_scenario(120, effect = 0, arrivals = FALSE)
  trials <- simulate_trials(scenario, 120, 2000, seed = 11, stopping)
  expect_size(trials, "Two arms")
})

test_that("a trial that stops on a real effect covers it", {
  local_calibration()
  stopping <- plgp_stopping(0.65, spending = "pocock", futility = FALSE)
  scenario <- linear_scenario(120, effect = 0.65, arrivals = TRUE)
  trials <- simulate_trials(scenario, 120, 1500, seed = 12, stopping)
  expect_calibrated(trials, "Stopped early")
  expect_power(trials, 0.8, "Stopped early")
})

test_that("a monitored trial of three arms keeps its family-wise level", {
  local_calibration()
  stopping <- plgp_stopping(
    0.7,
    looks = 2,
    spending = "pocock",
    futility = FALSE
  )
  scenario <- linear_scenario(150, effect = c(0, 0), arrivals = TRUE)
  trials <- simulate_trials(scenario, 150, 1000, seed = 13, stopping)
  expect_size(trials, "Three arms")
})

test_that("a monitored trial of survival keeps its level", {
  local_calibration()
  stopping <- plgp_stopping(log(0.45), looks = 2, futility = FALSE)
  scenario <- scenario_custom(arrivals = TRUE, function() {
    pool <- normal_covariates(150, 2)
    event <- rexp(150, exp(pool$x1 / 2))
    censoring <- runif(150, 1, 3)
    y <- survival::Surv(pmin(event, censoring), event < censoring)
    list(pool = pool, outcomes = data.frame(control = y, new = y), effect = 0)
  })
  trials <- simulate_trials(scenario, 150, 1500, seed = 14, stopping)
  expect_size(trials, "Survival")
})

test_that("looks at the members of clusters keep their level", {
  local_calibration()
  stopping <- plgp_stopping(
    0.5,
    looks = 2,
    spending = "pocock",
    futility = FALSE
  )
  run <- function() {
    pool <- cbind(id = 1:40, normal_covariates(40, 2))
    id <- rep(pool$id, sample(4:20, 40, replace = TRUE))
    shared <- 0.3 * pool$x1 + rnorm(40, sd = 0.4)
    everyone <- data.frame(id, y = shared[id] + rnorm(length(id)))

    trial <- plgp_design(y ~ x1 + x2, pool, n = 20, stopping = stopping)
    members <- everyone[id %in% plgp_pending(trial)$id, ]
    trial <- plgp_look(trial, members = members)
    if (plgp_looks(trial)$decision == "continue") {
      members <- everyone
      trial <- plgp_look(plgp_next(trial, 20), final = TRUE, members = members)
    }
    fit <- tidy(plgp_fit(trial, members = members))
    data.frame(
      fit[c("estimate", "conf.low", "conf.high")],
      effect = 0,
      found = "efficacy" %in% plgp_looks(trial)$decision
    )
  }
  expect_size(repeat_trial(run, 1500, seed = 15), "Clusters")
})

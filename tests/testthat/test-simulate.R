paper <- plgp_paper_model()
strategies <- list(
  optimal = list(model = paper, rule = plgp_paper_rule()),
  random = list(model = paper, rule = plgp_random_rule())
)

fixed_world <- function(pool = make_pool()) {
  outcomes <- sapply(1:2, function(arm) outcome_of(cbind(pool, arm)))
  scenario_custom(function() list(pool = pool, outcomes = outcomes, effect = 2))
}

test_that("a simulated trial is the live trial", {
  cases <- list(
    list(),
    strategies$optimal,
    list(rule = plgp_rule(learn = TRUE))
  )
  for (strategy in cases) {
    sim <- plgp_simulate(
      fixed_world(),
      list(a = strategy),
      c(15, 32),
      1,
      seed = 7
    )
    trial <- do.call(
      plgp_design,
      c(list(y ~ ., make_pool(), seed = replicate_seeds(7, 1)), strategy)
    )
    intervals <- NULL
    for (step in 1:32) {
      trial <- record_all(plgp_next(trial))
      if (step %in% c(15, 32)) {
        intervals <- rbind(intervals, confint(plgp_fit(trial)))
      }
    }
    results <- as.data.frame(sim)
    expect_equal(
      cbind(results$conf.low, results$conf.high),
      unname(intervals),
      tolerance = exact
    )
  }
})

test_that("the paper's errors are reproduced, and its intervals cover", {
  reps <- test_size(150, 2000)
  table <- summary(plgp_simulate(
    scenario_synthetic(),
    strategies,
    50,
    reps,
    seed = 1
  ))
  expect_lt(max(abs(table$coverage - 0.95)), 3 * sqrt(0.95 * 0.05 / reps))
  expect_true(all(abs(table$mae - c(0.164, 0.222)) < 3 * table$mae_se))
})

test_that("a replicate depends on its number alone, wherever it runs", {
  run <- function(reps, scenario = scenario_synthetic(size = 40)) {
    as.data.frame(plgp_simulate(
      scenario,
      strategies,
      c(10, 20),
      reps,
      seed = 1
    ))
  }
  results <- run(20)
  expect_identical(results[results$replicate <= 17, ], run(17))
  expect_equal(
    lengths(tapply(results$effect, results$replicate, unique)),
    rep(1, 20),
    ignore_attr = TRUE
  )

  # A scenario written at top level, using a function and a value from there.
  skip_if_not_installed("future")
  rlang::local_bindings(
    .env = globalenv(),
    plgp_test_size = 30,
    plgp_test_draw = rlang::new_function(
      NULL,
      quote(rnorm(plgp_test_size)),
      globalenv()
    )
  )
  global <- scenario_custom(rlang::new_function(
    NULL,
    quote({
      x <- plgp_test_draw()
      list(pool = data.frame(x), outcomes = cbind(x, x + 1), effect = 1)
    }),
    globalenv()
  ))
  sequential <- run(4, global)
  old <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(old))
  expect_identical(run(20), results)
  expect_identical(run(4, global), sequential)
})

test_that("progress is reported to progressr, and changes no number", {
  skip_if_not_installed("progressr")
  run <- function() {
    plgp_simulate(scenario_synthetic(size = 20), strategies, 10, 3, seed = 1)
  }
  withr::local_options(progressr.enable = TRUE)
  updates <- 0
  reported <- progressr::with_progress(
    withCallingHandlers(run(), progression = function(condition) {
      updates <<- updates + (condition$type == "update")
    }),
    handlers = progressr::handler_void()
  )
  expect_equal(updates, 3)
  expect_identical(reported, run())
})

test_that("failures are kept and counted", {
  flaky <- function(data, pool) {
    if (data$y[1] > 0) {
      stop("no luck {here}")
    }
    list(estimate = 1, conf.low = 0, conf.high = 2)
  }
  scenario <- scenario_custom(function() {
    if (runif(1) < 0.2) {
      stop("no pool")
    }
    list(
      pool = make_pool(20),
      outcomes = matrix(rnorm(60), 20),
      effect = c(0, 0)
    )
  })
  expect_warning(
    sim <- plgp_simulate(scenario, list(a = list()), 12, 20, seed = 1),
    class = "plgp_warning_failures"
  )
  table <- summary(sim)
  expect_equal(table$reps + table$failures, c(20, 20))
  expect_gt(table$failures[1], 0)

  strategy <- list(a = list(model = paper, estimators = list(flaky = flaky)))
  expect_warning(
    sim <- plgp_simulate(
      scenario_synthetic(size = 20),
      strategy,
      10,
      20,
      seed = 1
    ),
    "no luck \\{here\\}"
  )
  expect_equal(
    summary(sim)$failures,
    c(0, sum(is.na(as.data.frame(sim)$estimate)))
  )
  expect_refusal(plgp_simulate(fixed_world(), strategies, 61, 2), "used up")
})

test_that("the summary's figures are the replicates'", {
  sim <- plgp_simulate(
    scenario_synthetic(size = 30),
    strategies[1],
    20,
    30,
    seed = 1
  )
  error <- with(as.data.frame(sim), estimate - effect)
  expect_equal(
    unlist(summary(sim)[c("mae", "rmse", "bias", "mae_se")], use.names = FALSE),
    c(
      mean(abs(error)),
      sqrt(mean(error^2)),
      mean(error),
      sd(abs(error)) / sqrt(30)
    )
  )
})

test_that("IHDP replicates are the published ones", {
  effects <- vapply(
    1:10,
    function(i) scenario_ihdp(i, size = 747)$draw()$effect,
    0
  )
  expect_equal(
    effects,
    tolerance = 1e-6,
    c(
      4.016067,
      4.050839,
      4.099164,
      4.273678,
      4.162440,
      4.003968,
      3.990549,
      3.853653,
      10.466037,
      4.586001
    )
  )
  outcomes <- scenario_ihdp(1, "recorded", 747)$draw()$outcomes
  expect_equal(sort(outcomes[, 2]), sort(ihdp$y_factual[ihdp$treatment == 1]))
})

test_that("rules keep to the arms that are available", {
  rules <- list(plgp_rule(), plgp_paper_rule(), plgp_random_rule())
  strategies <- setNames(lapply(rules, function(rule) list(rule = rule)), 1:3)
  sim <- plgp_simulate(
    scenario_ihdp(1, "recorded", 100),
    strategies,
    60,
    2,
    seed = 1
  )
  expect_equal(summary(sim)$failures, c(0, 0, 0))
  expect_lt(max(summary(sim)$mae), 1.5)
})

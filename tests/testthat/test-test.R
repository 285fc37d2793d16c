test_that("a replay on the trial's own draws gives its arms back", {
  source <- transform(make_pool(120), site = rep_len(c("a", "b", "c"), 120))
  rules <- list(
    plgp_rule(ratio = 1:2, strata = "site"),
    plgp_rule(learn = TRUE),
    plgp_random_rule(1:2)
  )
  for (rule in rules) {
    for (pool in list(NULL, source[1:50, ])) {
      trial <- plgp_design(y ~ x1 + x2 + site, pool, rule = rule, seed = 3)
      trial <- plgp_assign(trial, source[61:85, ])
      trial <- record_all(plgp_drop(trial, 62:66, "lost"))
      trial <- plgp_assign(trial, source[86:95, ])
      trial <- plgp_record(trial, c(`63` = 1))
      trial <- plgp_add(trial, source[51:60, ], population = !is.null(pool))
      trial <- plgp_assign(trial, source[96:120, ])
      own <- step_uniforms(trial$protocol, "assign", 1:60)$arm
      replayed <- redraw_arms(trial, cbind(own, rev(own)))$arm
      expect_equal(replayed[, 1], as.integer(picks(trial)$arm))
      expect_false(identical(replayed[, 1], replayed[, 2]))
    }
  }
})

test_that("the test says when it is exact", {
  method <- function(trial) plgp_test(record_all(trial), 19)$method
  start <- plgp_design(y ~ ., make_pool(), seed = 1)
  invited <- plgp_next(start, 20, assign = FALSE)
  cohort <- plgp_assign(invited, plgp_pending(invited)$id)
  expect_match(method(cohort), "^Exact")
  expect_match(method(make_trial(rule = plgp_random_rule())), "^Exact")
  expect_match(method(plgp_next(cohort)), "^Approximate.*earlier arms")
  learner <- plgp_design(
    y ~ .,
    make_pool(),
    rule = plgp_rule(learn = TRUE),
    seed = 1
  )
  expect_match(
    method(plgp_assign(record_all(plgp_assign(learner, 1:20)), 21)),
    "learned"
  )
  expect_refusal(plgp_test(start), "no arms")
})

test_that("it finds an effect, and keeps its size under a time trend", {
  p_value <- function(seed, effect, reps = 19) {
    trial <- plgp_assign(
      plgp_design(y ~ x1 + x2, seed = seed),
      make_pool(24, 2, seed)
    )
    plgp_test(
      record_all(trial, function(units) {
        noise <- withr::with_seed(-seed, rnorm(24))
        units$x1 + units$step / 6 + noise + effect * (units$arm != "control")
      }),
      reps
    )$p.value
  }
  expect_equal(p_value(1, 6, 99), 0.01)
  trials <- test_size(80, 2000)
  p <- vapply(seq_len(trials), p_value, 0, effect = 0)
  expect_lt(abs(mean(p <= 0.25) - 0.25), 3 * sqrt(0.25 * 0.75 / trials))
})

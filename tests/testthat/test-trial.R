test_that("untidy recording gives a fresh fit's estimate, and is logged", {
  pool <- make_pool()
  trial <- plgp_design(y ~ ., pool, n = 20, seed = 1)
  allocated <- picks(trial)
  results <- transform(
    plgp_pending(trial),
    y = 70 + outcome_of(plgp_pending(trial))
  )
  results$y[3] <- 72
  trial <- plgp_record(trial, results[20:11, ])
  trial <- plgp_record(
    trial,
    rbind(results[c(15, 4:10, 4), ], transform(results[1, ], y = NA))
  )
  expect_equal(plgp_pending(trial)$id, results$id[1:3])
  expect_warning(
    trial <- plgp_record(trial, transform(results[1:3, ], y = c(y[1:2], 720))),
    sprintf('Unit "%d"', results$id[3]),
    class = "plgp_warning_outlier"
  )
  expect_refusal(
    plgp_record(trial, results),
    "720, not 72.*amend = TRUE",
    "state"
  )
  trial <- plgp_record(trial, results, amend = TRUE)

  log <- plgp_log(trial)
  expect_equal(log$value[log$id %in% results$id[3]], c(NA, 720, 72))
  expect_equal(sum(log$event == "record"), 20)
  expect_identical(picks(trial), allocated)
  fresh <- plgp_fit(y ~ x1 + x2 + x3, results, population = pool)
  expect_equal(confint(plgp_fit(trial)), confint(fresh), tolerance = exact)
})

test_that("an outcome is retracted only by amending", {
  trial <- make_trial(6)
  blank <- setNames(NA, picks(trial)$id[2])
  expect_refusal(plgp_record(trial, blank), "amend")
  expect_equal(plgp_pending(plgp_record(trial, blank, amend = TRUE))$step, 2)
})

test_that("results that contradict the trial are refused", {
  trial <- plgp_design(y ~ ., make_pool(), n = 4, seed = 1)
  unit <- transform(plgp_pending(trial)[1, ], y = 1)
  other <- setdiff(levels(unit$arm), unit$arm)
  expect_refusal(
    plgp_record(trial, transform(unit, arm = other)),
    "was assigned to"
  )
  expect_refusal(
    plgp_record(trial, rbind(unit, transform(unit, y = 2))),
    "given twice"
  )
  expect_refusal(plgp_record(trial, transform(unit, y = Inf)), "finite")
  expect_refusal(plgp_record(trial, transform(unit, y = "1,5")), "1,5")
  expect_refusal(
    plgp_record(trial, setNames(1, plgp_gain(trial)$id[1])),
    "no arm"
  )
  expect_equal(
    as.data.frame(plgp_record(trial, transform(unit, y = " 1.5")))$y[1],
    1.5
  )
})

test_that("a used-up pool says so, and can be refilled", {
  pool <- make_pool(15)
  trial <- plgp_design(y ~ ., pool[1:10, ], n = 10, seed = 1)
  expect_refusal(plgp_next(trial), "pool is used up", "state")
  expect_equal(nrow(plgp_gain(trial)), 0)
  expect_setequal(picks(plgp_next(plgp_add(trial, pool[11:15, ]), 5))$id, 1:15)
  expect_refusal(plgp_next(plgp_design(y ~ x1)), "no pool")
})

test_that("invitations come before arms, and the dropped stay out", {
  trial <- plgp_design(y ~ ., make_pool(20), seed = 1)
  trial <- plgp_next(trial, 6, among = 1:10, assign = FALSE)
  invited <- plgp_pending(trial)
  expect_true(all(
    invited$id <= 10 & is.na(invited$arm) & invited$status == "invited"
  ))
  expect_true(all(is.na(plgp_log(trial)$arm)))

  trial <- plgp_drop(trial, invited$id[1], reason = "too far")
  expect_refusal(plgp_assign(trial, invited$id), "dropped")
  trial <- plgp_assign(trial, invited$id[2:5])
  expect_refusal(plgp_assign(trial, invited$id[2]), "never drawn twice")
  expect_refusal(plgp_next(trial, 5, among = 1:10), "4 free candidates")
  units <- as.data.frame(plgp_next(trial, 14))
  expect_setequal(units$id, 1:20)
  expect_equal(units$status[1:6], c("declined", rep("pending", 4), "invited"))
})

test_that("a lost unit stays in the counts, and may still get an outcome", {
  trial <- plgp_design(y ~ ., make_pool(), n = 12, seed = 1)
  lost <- picks(trial)$id[1]
  trial <- record_all(plgp_drop(trial, lost, "lost"))
  flow <- summary(trial)$flow
  expect_equal(
    flow$total[flow$stage %in% c("assigned", "lost, no outcome")],
    c(12, 1)
  )
  expect_equal(nobs(plgp_fit(plgp_record(trial, setNames(1, lost)))), 12)
})

test_that("an arm that lost everyone is filled first", {
  trial <- plgp_design(y ~ ., make_pool(), n = 8, seed = 1)
  units <- picks(trial)
  trial <- plgp_drop(trial, units$id[units$arm == "control"], "lost")
  expect_true(all(is.na(plgp_gain(trial)$gain)))
  expect_equal(as.character(picks(plgp_next(trial))$arm[9]), "control")
})

test_that("the population changes only as asked", {
  pool <- make_pool(70)
  trial <- make_trial(20, pool[1:50, ])
  units <- as.data.frame(trial)
  expect_population <- function(trial, rows) {
    fresh <- plgp_fit(y ~ x1 + x2 + x3, units, population = pool[rows, ])
    expect_equal(confint(plgp_fit(trial)), confint(fresh), tolerance = exact)
  }
  out <- setdiff(1:50, units$id)[1:9]
  expect_population(plgp_add(trial, pool[51:70, ]), 1:50)
  expect_population(plgp_add(trial, pool[51:70, ], population = TRUE), 1:70)
  expect_population(plgp_drop(trial, out, "declined"), 1:50)
  expect_population(plgp_drop(trial, out, "ineligible"), setdiff(1:50, out))
  expect_equal(
    confint(plgp_fit(plgp_design(y ~ x1 + x2 + x3, data = units))),
    confint(plgp_fit(y ~ x1 + x2 + x3, units)),
    tolerance = exact
  )
  expect_equal(
    confint(plgp_fit(trial, population = pool[41:70, ])),
    confint(plgp_fit(y ~ x1 + x2 + x3, units, population = pool[41:70, ])),
    tolerance = exact
  )
  expect_population(
    plgp_design(y ~ ., pool[1:50, ], population = pool[51:70, ], data = units),
    51:70
  )
})

test_that("units already observed count, and are not picked again", {
  pool <- make_pool(30)
  data <- data.frame(id = 1:10, treat = c(rep(1, 9), 0), y = c(NA, 2:10))
  trial <- plgp_design(
    y ~ .,
    pool,
    6,
    rule = plgp_rule(coin = 1),
    data = data,
    arm_column = "treat",
    seed = 1
  )
  units <- as.data.frame(trial)
  expect_true(all(units$id[11:16] > 10 & units$arm[11:16] == "control"))
  expect_equal(plgp_pending(trial)$step, c(1, 11:16))
})

test_that("too few or flat outcomes are refused, and the trial goes on", {
  trial <- plgp_design(
    y ~ .,
    make_pool(),
    24,
    rule = plgp_rule(learn = TRUE),
    seed = 1
  )
  units <- picks(trial)
  treated <- units$id[units$arm == "treatment"]
  cases <- list(
    list(trial, "at least 2 outcomes"),
    list(plgp_record(trial, setNames(1, units$id[1])), "at least 2 outcomes"),
    list(
      plgp_record(trial, setNames(seq_along(treated), treated)),
      '"control" has 0'
    ),
    list(plgp_record(trial, setNames(rep(0.1, 24), units$id)), "does not vary")
  )
  for (case in cases) {
    expect_refusal(plgp_fit(case[[1]]), case[[2]], "fit")
    expect_null(summary(case[[1]])$precision)
    expect_equal(nrow(picks(plgp_next(case[[1]]))), 25)
  }
})

test_that("errors name the call, the argument and what was given", {
  trial <- plgp_record(
    plgp_design(cd420 ~ 1, data.frame(id = 10056), n = 1, seed = 1),
    c(`10056` = 477)
  )
  expect_snapshot(error = TRUE, {
    plgp_record(trial, c(`10056` = 4770))
    plgp_next(trial, n = 2.5)
    plgp_rule(coin = 85)
    plgp_design(y ~ x1, make_pool(), arms = "only")
    summary(trial, blinded = TRUE)
  })
})

test_that("units added to a trial of arrivals join them in its population", {
  pool <- make_pool(110)
  trial <- plgp_assign(plgp_design(y ~ x1 + x2, seed = 1), pool[1:10, ])
  trial <- plgp_add(trial, pool[71:110, ], population = TRUE)
  together <- plgp_assign(trial, pool[11:70, ])
  singly <- Reduce(plgp_assign, split(pool[11:70, ], 11:70), trial)
  expect_identical(picks(singly), picks(together))

  trial <- record_all(plgp_next(together, 5))
  fresh <- plgp_fit(y ~ x1 + x2, as.data.frame(trial), population = pool)
  expect_equal(confint(plgp_fit(trial)), confint(fresh), tolerance = exact)
})

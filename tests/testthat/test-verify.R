edit_log <- function(trial, field, event, value) {
  trial$log[[field]][event] <- value
  trial
}

expect_finding <- function(trial, event, pattern) {
  audit <- plgp_verify(trial)
  expect_false(audit$ok)
  expect_equal(audit$event, event)
  expect_match(audit$problem, pattern)
  expect_output(print(audit), paste("fails at event", event))
}

for (name in names(saved_fixtures())) {
  test_that(paste("the audit passes, and finds one edit:", name), {
    trial <- readRDS(saved_fixtures()[[name]])$trial
    expect_true(plgp_verify(trial)$ok)
    events <- plgp_log(trial)
    at <- which(events$event == "assign")[12]
    unit <- sprintf('unit "%d"', events$id[at])
    other <- if (as.integer(events$arm[at]) == 1) 2L else 1L
    expect_finding(edit_log(trial, "arm", at, other), at, paste(unit, ".* arm"))
    expect_finding(
      edit_log(trial, "probability", at, 0.3),
      at,
      "probability 0.3"
    )

    row <- match(events$id[at], trial$ids)
    trial$units$site[row] <- setdiff(c("York", "Hull"), trial$units$site[row])[
      1
    ]
    if (name %in% c("walk-ins", "population", "late-pool")) {
      expect_finding(trial, at, unit)
    } else {
      expect_finding(trial, 1, "baseline values of site")
    }
  })
}

test_that("the audit replays the choice of units, within their reach", {
  trial <- plgp_next(make_trial(10), 4, among = 31:60)
  trial <- plgp_next(trial, 3, assign = FALSE)
  expect_true(plgp_verify(trial)$ok)
  last <- nrow(plgp_log(trial))
  spare <- plgp_gain(trial)$id[1]
  expect_finding(edit_log(trial, "unit", last, spare), last, "does not pick")
})

test_that("the audit replays what the rule learned", {
  trial <- plgp_next(make_trial(24, rule = plgp_rule(learn = TRUE)), 3)
  expect_true(plgp_verify(trial)$ok)
  events <- plgp_log(trial)$event
  changed <- edit_log(trial, "value", match("record", events), 5)
  expect_finding(changed, match("learn", events), "learning")
})

test_that("the test is exact only if the replay gives the logged arms", {
  trial <- plgp_assign(plgp_design(y ~ x1 + x2, seed = 1), make_pool(30))
  trial <- record_all(trial)
  expect_true(plgp_test(trial, 19)$exact)
  trial$protocol$model$priors["noise", "allocation"] <- 2
  expect_false(plgp_test(trial, 19)$exact)
  expect_match(plgp_test(trial, 19)$method, "plgp_verify")
})

test_that("after a mend, earlier arms stand, and the audit and test say so", {
  pool <- make_pool(50)
  trial <- plgp_assign(plgp_design(y ~ x1, seed = 1), pool[1:20, ])
  # As if a faulty rule had drawn this arm.
  trial <- edit_log(trial, "arm", 9, 3L - trial$log$arm[9])
  expect_false(plgp_verify(trial)$ok)
  before <- picks(trial)
  local_internal(
    "rule_mends",
    c(
      rule_mends,
      list(
        list(reason = "for blocks", affects = function(protocol) FALSE),
        list(reason = "the coin", affects = is.list, change = identity)
      )
    )
  )
  trial <- record_all(plgp_assign(trial, pool[21:50, ]))
  expect_equal(picks(trial)[1:20, ], before)
  expect_equal(with(plgp_log(trial), reason[event == "mend"]), "the coin")
  expect_output(
    print(plgp_verify(trial)),
    "passes.* 30 arms.*mended at event 22"
  )
  expect_match(plgp_test(trial, 19)$method, "^Exact.*held fixed")
  expect_false("mend" %in% plgp_log(make_trial(4))$event)
})

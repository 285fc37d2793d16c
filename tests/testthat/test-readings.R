pool <- make_pool(60, 1)
sheet <- withr::with_seed(
  1,
  transform(pool, y = exp(x1 / 4 + runif(60)), before = runif(60))
)
sheet$z <- log(sheet$y)

enrol <- function(formula, n = 20, ...) {
  plgp_design(formula, pool, n, seed = 1, ...)
}
record_pending <- function(trial, columns = names(sheet)) {
  plgp_record(trial, sheet[sheet$id %in% plgp_pending(trial)$id, columns])
}
values <- function(trial) trial_at(trial)$y

test_that("all of a trial sees a call's value, as if it had been recorded", {
  run <- function(formula) {
    trial <- enrol(
      formula,
      rule = plgp_rule(learn = TRUE),
      stopping = plgp_stopping(0.1, looks = 2, max_n = 60)
    )
    record_pending(plgp_next(record_pending(trial), 10))
  }
  called <- run(log(y) ~ x1)
  plain <- run(z ~ x1)
  expect_gt(count_events(called, "learn"), 0)
  expect_equal(picks(called), picks(plain))
  expect_equal(confint(plgp_fit(called)), confint(plgp_fit(plain)))
  expect_equal(plgp_test(called, 19)$p.value, plgp_test(plain, 19)$p.value)
  expect_equal(
    design_pilot(called, sheet)$score,
    design_pilot(plain, sheet)$score
  )
  looked <- lapply(list(called, plain), function(x) {
    suppressMessages(plgp_look(x))
  })
  expect_equal(
    trial_looks(looked[[1]])[[1]]$statistic,
    trial_looks(looked[[2]])[[1]]$statistic
  )
  expect_true(plgp_verify(looked[[1]])$ok)
})

test_that("the columns are shown and amended as they came", {
  trial <- record_pending(enrol(log(y) ~ x1, secondary = ~ y + I(y > 1.5)))
  shown <- as.data.frame(trial)
  expect_equal(shown$y, sheet$y[shown$id])
  expect_identical(plgp_record(trial, shown), trial)
  expect_equal(
    coef(plgp_fit(trial, outcome = "I(y > 1.5)")),
    coef(plgp_fit(I(y > 1.5) ~ x1, shown, population = pool))
  )
  two <- setNames(2, shown$id[1])
  expect_refusal(plgp_record(trial, two), "already has .log\\(y\\).*y = 2")
  amended <- plgp_record(trial, two, amend = TRUE)
  expect_equal(as.data.frame(amended)$y[1], 2)
  expect_equal(values(amended)[1], log(2))
  expect_equal(tail(plgp_log(amended)$detail, 1), "y = 2")
  retracted <- plgp_record(trial, two * NA, amend = TRUE)
  expect_equal(plgp_pending(retracted)$id, shown$id[1])
  expect_refusal(plgp_record(trial, two * 0, amend = TRUE), "must be finite")
  broken <- trial
  broken$log$entered[[length(broken$log$entered)]] <- "2"
  expect_error(plgp_pending(broken), class = "plgp_error")
})

test_that("a change that the call hides is still an amendment", {
  trial <- enrol(I(best %in% c("CR", "PR")) ~ x1, 4)
  first <- data.frame(id = picks(trial)$id, best = c("PR", "SD", NA, ""))
  trial <- plgp_record(trial, first)
  expect_equal(values(trial), c(1, 0, NA, NA))
  later <- transform(first, best = c("CR", "SD", "PD", "CR"))
  expect_refusal(plgp_record(trial, later), "best = PR.*best = CR")
  trial <- plgp_record(trial, later, amend = TRUE)
  expect_equal(as.character(as.data.frame(trial)$best), later$best)
  expect_equal(values(trial), c(1, 0, 0, 1))
})

test_that("a call's columns may come on different sheets", {
  trial <- record_pending(enrol(I(y - before) ~ .), c("id", "before"))
  expect_equal(nrow(plgp_pending(trial)), 20)
  trial <- record_pending(trial, c("id", "y"))
  ids <- picks(trial)$id
  expect_equal(values(trial), with(sheet, y - before)[ids])
  trial <- plgp_correct(trial, data.frame(id = ids[1], before = 0), "a slip")
  expect_equal(values(trial)[1], sheet$y[ids[1]])
})

test_that("a baseline in the call is the trial's own, as corrected", {
  trial <- record_pending(enrol(I(y - x1) ~ x1), c("id", "y"))
  ids <- picks(trial)$id
  expect_equal(values(trial), with(sheet, y - x1)[ids])
  trial <- plgp_correct(trial, data.frame(id = ids[2], x1 = 0), "a slip")
  expect_equal(values(trial)[2], sheet$y[ids[2]])
  expect_true(plgp_verify(trial)$ok)
  expect_refusal(enrol(log(x1) ~ x1), "not a covariate")
})

test_that("a call keeps its functions, and sees dates as dates", {
  halve <- function(y) y / 2
  trial <- enrol(halve(y) ~ x1)
  halve <- NULL
  expect_equal(values(record_pending(trial)), sheet$y[picks(trial)$id] / 2)

  trial <- enrol(Surv(end - begin, status == "dead") ~ x1, 2)
  begin <- as.Date("2026-01-01")
  dated <- data.frame(
    id = picks(trial)$id,
    begin,
    end = begin + c(10, 30),
    status = c("dead", "well")
  )
  trial <- plgp_record(trial, dated)
  expect_equal(
    trial_at(trial)[c("y", "status")],
    list(y = c(10, 30), status = 1:0)
  )
  expect_equal(as.data.frame(trial)$end, dated$end)
  expect_identical(plgp_record(trial, as.data.frame(trial)), trial)
})

test_that("a call that could never be recorded is refused at the start", {
  formulas <- c(scale(y) ~ 1, rank(y) ~ 1, I(y > median(y)) ~ 1, ordered(y) ~ 1)
  for (formula in formulas) {
    expect_refusal(enrol(formula), "depends on the other units")
  }
  expect_refusal(enrol(lgo(y) ~ 1), "lgo")
  expect_refusal(enrol(cbind(y, z) ~ 1), "must hold numbers")
  expect_refusal(enrol(1 ~ x1), "must read a column")
  expect_refusal(enrol(y ~ 1, secondary = ~ k + offset(t)), "Only the primary")
})

test_that("members' outcomes go through the call too", {
  fit <- function(formula, columns) {
    trial <- enrol(formula, 12)
    members <- transform(sheet, id = picks(trial)$id)[c("id", columns)]
    confint(plgp_fit(trial, members = members))
  }
  expect_equal(fit(log(y) ~ x1, "y"), fit(z ~ x1, "z"))
})

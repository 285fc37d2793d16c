recorded_id <- function(ids, outcomes) {
  trial <- plgp_design(y ~ 1, data.frame(id = ids), n = length(ids), seed = 1)
  units <- as.data.frame(plgp_record(trial, outcomes))
  units$id[!is.na(units$y)]
}

test_that("ids match exactly, across types", {
  result <- function(id) data.frame(id = id, y = 1)
  expect_equal(recorded_id(c("007", "7"), result("007")), "007")
  expect_equal(recorded_id(c("007", "7"), result(7)), "7")
  expect_equal(recorded_id(factor(c(30, 10, 2)), result(2)), "2")
  expect_equal(recorded_id(c(30, 10, 2), result(factor(30))), 30)
  expect_equal(recorded_id(c(1e5, 2), setNames(1, 1e5)), 1e5)
  expect_equal(recorded_id(c("100000", "2"), result(1e5)), "100000")
  long <- c(1234567890123456, 1234567890123457)
  expect_identical(recorded_id(long, result("1234567890123457")), long[2])
  expect_identical(recorded_id(long, result(long[1])), long[1])
})

test_that("ids that cannot be matched exactly are refused by name", {
  expect_refusal(
    recorded_id(c("007", "008"), data.frame(id = 7, y = 1)),
    '"7"',
    "id"
  )
  expect_refusal(recorded_id(7:8, c(`007` = 1)), "007", "id")
  expect_refusal(
    recorded_id(c(1234567890123460, 1), c(`1.23456789012346e+15` = 1)),
    "e\\+15"
  )
  expect_refusal(
    recorded_id(c(2^53 + 2, 1), NULL),
    "9007199254740994.*too long"
  )
  expect_refusal(recorded_id(c("a", "TOTAL"), NULL), "TOTAL.*not a unit")
  expect_refusal(recorded_id(c(4, 4), NULL), 'repeats the id "4"')
  expect_refusal(recorded_id(1:2, c(`3` = 1)), 'does not know: "3"')
  expect_refusal(
    plgp_design(y ~ x, data.frame(id = c(1, NA), x = 1:2)),
    "no id in row 2"
  )
})

test_that("rows are numbered when there is no id, and arrivals follow on", {
  pool <- make_pool(12)[-1]
  trial <- plgp_assign(
    plgp_design(y ~ ., pool[1:10, ], seed = 1),
    pool[11:12, ]
  )
  expect_equal(plgp_pending(trial)$id, 11:12)
})

test_that("a known id with other covariates is refused", {
  pool <- make_pool()
  trial <- plgp_design(y ~ ., pool, seed = 1)
  expect_equal(plgp_pending(plgp_assign(trial, pool[5:4, ]))$id, 5:4)
  expect_refusal(
    plgp_assign(trial, transform(pool[5, ], x2 = 9)),
    'Unit "5" has x2'
  )
  expect_refusal(plgp_add(trial, pool[5, ]), 'already has the unit "5"')
})

test_that("a known id, respelt, is never a new person", {
  cases <- list(
    c("0420", "420"),
    c("ab-12", "AB-12"),
    c("S01", "S1"),
    c("3.10", "3.1")
  )
  for (case in cases) {
    trial <- plgp_design(
      y ~ x,
      data.frame(id = c(case[1], "other"), x = 1:2),
      seed = 1
    )
    again <- type.convert(data.frame(id = case[2], x = 1), as.is = TRUE)
    expect_refusal(plgp_assign(trial, again), "zeros, type or case", "id")
    expect_refusal(plgp_add(trial, again), case[1], "id")
    both <- data.frame(id = case, x = 1)
    expect_refusal(plgp_assign(plgp_design(y ~ x), both), "zeros", "id")
  }
  numbers <- plgp_design(y ~ x1, make_pool(9), seed = 1)
  expect_refusal(plgp_assign(numbers, data.frame(id = "05", x1 = 0)), "zeros")
})

test_that("an unknown id never matches a population's row", {
  trial <- plgp_design(
    y ~ x1,
    make_pool(9),
    population = make_pool(5),
    seed = 1
  )
  expect_refusal(plgp_drop(trial, "nobody"), "does not know")
  expect_refusal(plgp_next(trial, among = "x"), "does not know")
  expect_equal(
    plgp_pending(plgp_assign(trial, data.frame(id = "w", x1 = 0)))$id,
    "w"
  )
})

test_that("ids pick alike as numbers and as text", {
  pool <- make_pool()
  text <- picks(plgp_design(
    y ~ .,
    transform(pool, id = paste(id)),
    20,
    seed = 1
  ))
  expect_equal(transform(text, id = as.integer(id)), picks(make_trial(20)))
})

test_that("with numbered ids, the pool's own row is not an arrival", {
  pool <- make_pool()[-1]
  trial <- plgp_design(y ~ ., pool, seed = 1)
  nameless <- data.frame(as.list(signif(pool[33, ], 15)))
  expect_refusal(plgp_assign(trial, nameless), "same as unit 33")
  done <- transform(pool[5:8, ], arm = 0:1, y = 1:4)
  expect_refusal(plgp_design(y ~ ., pool, data = done), "same as unit 5")
  coarse <- data.frame(sex = rep(c("F", "M"), 20))
  trial <- plgp_design(y ~ sex, coarse, seed = 1)
  expect_refusal(plgp_assign(trial, coarse[12, , drop = FALSE]), "unit 12")
  expect_equal(plgp_pending(plgp_assign(trial, data.frame(sex = "F")))$id, 41)
})

test_that("a repeated id is not several people", {
  long <- transform(make_data(), USUBJID = rep(sprintf("P%02d", 1:20), 2))
  expect_refusal(plgp_fit(y ~ x1, long), 'USUBJID repeats "P01"', "id")
  expect_refusal(plgp_design(y ~ x1, long), "several rows", "id")
  expect_refusal(plgp_assign(plgp_design(y ~ x1), long), "several rows", "id")
  within_site <- transform(long, SUBJID = rep(1:20, each = 2), USUBJID = 1:40)
  expect_equal(nobs(plgp_fit(y ~ x1, within_site)), 40)
})

test_that("a `.` takes in no column of ids, whether numbers or text", {
  with_column <- function(..., formula = y ~ ., n = 30) {
    plgp_design(formula, data.frame(make_pool(n), ...), seed = 1)
  }
  spaced <- 7 * (1:30)
  expect_refusal(with_column(patient = spaced), "patient looks like an id")
  expect_refusal(with_column(school_id = spaced), "school_id looks like an id")
  expect_refusal(with_column(row = 30:1), "row looks like an id")
  expect_refusal(with_column(code = paste0("P", spaced)), "code looks like an")
  kept <- list(
    with_column(income = spaced),
    with_column(school_id = 1:3),
    with_column(row = 10:1, n = 10),
    with_column(row = 30:1, formula = y ~ x1 + x2 + x3 + row)
  )
  for (trial in kept) {
    expect_length(covariate_columns(trial), 4)
  }
})

data <- make_data(60)
treated <- as.integer(data$arm) - 1
reference <- unname(coef(plgp_fit(y ~ x1, data)))
design_effect <- function(arm, ...) {
  coef(plgp_fit(plgp_design(
    y ~ x1,
    data = with_columns(data, arm = arm),
    seed = 1,
    ...
  )))
}

test_that("arms and control match by label", {
  arms <- c("Sham", "Laser")
  expected <- design_effect(treated, arms = arms)
  codings <- list(
    labelled(1 - treated, c(Laser = 0, Sham = 1)),
    labelled(7 - 4 * treated, c(LASER = 3, sham = 7)),
    labelled(c("S", "L")[treated + 1], c(Laser = "L", Sham = "S"))
  )
  for (arm in codings) {
    expect_equal(design_effect(arm, arms = arms), expected)
    fit <- plgp_fit(y ~ x1, with_columns(data, arm = arm), control = "Sham")
    expect_equal(unname(coef(fit)), reference)
    expect_match(names(coef(fit)), "laser - sham", ignore.case = TRUE)
  }
  by_code <- plgp_fit(
    y ~ x1,
    with_columns(data, arm = codings[[2]]),
    control = 7
  )
  expect_equal(unname(coef(by_code)), reference)
  agreeing <- labelled(treated, c(Placebo = 0, Drug = 1))
  expect_equal(unname(design_effect(agreeing)), unname(expected))
})

test_that("labels that contradict their codes are refused", {
  flipped <- labelled(1 - treated, c(Drug = 0, Placebo = 1))
  expect_refusal(design_effect(flipped), "disagree.*1 is labelled .Placebo")
  expect_refusal(
    plgp_fit(y ~ x1, with_columns(data, arm = flipped)),
    "disagree"
  )
  half <- labelled(treated, c(treatment = 0, other = 1))
  expect_refusal(design_effect(half), "disagree")
  doses <- labelled(treated, c(`1` = 0, `0` = 1))
  expect_refusal(
    plgp_fit(y ~ x1, with_columns(data, arm = doses), control = 0),
    "disagree"
  )
})

test_that("a fully labelled column is a category, in every batch", {
  pool <- make_pool(40, 1)
  wards <- c(East = 2, North = 5, West = 9)
  code <- rep_len(unname(wards), 40)
  named <- transform(pool, ward = names(wards)[match(code, wards)])
  coded <- with_columns(pool, ward = labelled(code, wards))
  start <- function(pool) plgp_design(y ~ ., pool, n = 10, seed = 1)
  expected <- as.data.frame(plgp_assign(
    start(named),
    list2DF(list(id = 41, x1 = 0, ward = "West"))
  ))
  recoded <- labelled(1, c(West = 1, East = 2))
  for (ward in list(labelled(9, wards), 9, "West", recoded)) {
    arrival <- list2DF(list(id = 41, x1 = 0, ward = ward))
    expect_equal(as.data.frame(plgp_assign(start(coded), arrival)), expected)
  }
  expect_refusal(
    plgp_assign(start(named), data.frame(id = 41, x1 = 0, ward = 9)),
    "codes"
  )
})

test_that("declared missing values and ranges are missing", {
  gaps <- c(2, 9, 30)
  clean <- data
  clean$y[gaps] <- clean$x1[gaps + 1] <- NA
  declared <- with_columns(
    data,
    y = labelled(replace(data$y, gaps, 77), c(Skipped = 77), na_values = 77),
    x1 = labelled(replace(data$x1, gaps + 1, -(7:9)), na_range = c(-9, -7))
  )
  expect_equal(
    confint(plgp_fit(y ~ x1, declared)),
    confint(plgp_fit(y ~ x1, clean))
  )
  expect_equal(
    confint(plgp_fit(I(y + 0) ~ I(x1 * 1), declared)),
    confint(plgp_fit(y ~ x1, clean))
  )
  trial <- plgp_assign(
    plgp_design(y ~ x1, declared["x1"], seed = 1),
    data.frame(id = 61, x1 = -8)
  )
  expect_equal(plgp_pending(trial)$x1, NA_real_)
})

test_that("a label on one value of a measurement is pointed out", {
  noted <- labelled(replace(data$x1, 4, 3), c(`Not weighed` = 3))
  expect_warning(
    plgp_fit(y ~ x1, with_columns(data, x1 = noted)),
    "3 = Not weighed",
    class = "plgp_warning_label"
  )
})

test_that("a call on labelled codes needs neither vctrs nor haven", {
  skip_if_not_installed("vctrs")
  codes <- labelled(rep(1:3, 20) + 0, c(Low = 1, Mid = 2, High = 3))
  pool <- with_columns(data["x1"], x1 = codes)
  trial <- plgp_design(y ~ I(4 - x1), pool, seed = 1)
  trial <- plgp_assign(trial, data.frame(id = 61, x1 = 3))
  expect_equal(trial$units[["I(4 - x1)"]], c(rep(3:1, 20), 1))
})

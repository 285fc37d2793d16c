data <- transform(make_data(60), y = y > 1)
expected <- confint(plgp_fit(y ~ x1, data))
as_words <- function(...) c(...)[data$y + 1]
fit_with <- function(y, ...) {
  confint(plgp_fit(y ~ x1, with_columns(data, y = y), ...))
}

test_that("two values are an event, if it is plain which", {
  plain <- list(
    as_words("no ", "YES"),
    as_words("false", "true"),
    factor(as_words("N", "Y"), c("Y", "N")),
    labelled(as_words(2, 1), c(Yes = 1, No = 2)),
    as_words("2_no", "1_yes"),
    as_words("0", "1")
  )
  for (y in plain) {
    expect_equal(fit_with(y), expected)
  }
  expect_equal(c(fit_with(plain[[1]], event = "no")), -rev(expected))
})

test_that("otherwise `event` says which", {
  status <- as_words("well", "relapsed")
  expect_refusal(fit_with(status), "which value of y is the event.*relapsed")
  expect_equal(fit_with(status, event = "relapsed"), expected)
  expect_equal(fit_with(as_words(2, 1), event = 1), expected)
  expect_equal(
    fit_with(labelled(as_words(2, 1), c(Ill = 1, Well = 2)), event = "Ill"),
    expected
  )
  expect_refusal(fit_with(status, event = "dead"), "one of the outcome's two")
  expect_refusal(fit_with(data$x2, event = 1), "one of the outcome's two")
  expect_refusal(fit_with(replace(status, 1, "moved")), "has 3.*moved")
})

test_that("a trial records them, one at a time or together", {
  trial <- plgp_design(
    y ~ x1,
    data = transform(data, y = NA),
    arms = c("a", "b"),
    seed = 1
  )
  numeric <- confint(plgp_fit(plgp_record(trial, setNames(data$y, 1:60))))
  for (words in list(c("No", "Yes"), c("well", "ill"))) {
    y <- setNames(as_words(words), 1:60)
    done <- Reduce(plgp_record, list(y[1], y[2], y), trial)
    expect_equal(confint(plgp_fit(done, event = words[2])), numeric)
    expect_equal(as.character(as.data.frame(done)$y), unname(y))
    expect_identical(plgp_record(done, as.data.frame(done)), done)
    expect_refusal(plgp_record(done, c(`1` = 2), amend = TRUE), '"2"')
    expect_refusal(
      plgp_record(done, c(`1` = setdiff(words, y[1]))),
      "already has"
    )
  }
  told <- plgp_design(
    y ~ x1,
    data = with_columns(data, y = y),
    event = "ill",
    arms = c("a", "b"),
    seed = 1
  )
  expect_output(print(plgp_fit(told)), "effect on y = ill")
})

test_that("a refusal's advice fits its cause", {
  trial <- make_trial(6)
  advice <- function(y) {
    error <- expect_error(
      plgp_record(trial, setNames(y, picks(trial)$id[1]), TRUE),
      class = "plgp_error"
    )
    conditionMessage(error)
  }
  expect_match(advice("2,5"), "dec")
  expect_match(advice("not done"), "na.strings")
  expect_match(advice("3\u00b2"), "plain number")
  expect_no_match(advice("Yes"), "date|decimal")
})

test_that("a blank on a sheet never retracts an outcome", {
  trial <- make_trial(8)
  sheet <- as.data.frame(trial)
  y <- sheet$y
  sheet$y <- c(NA, 0.5, rep(NA, 6))
  expect_message(
    amended <- plgp_record(trial, sheet, amend = TRUE),
    "7 outcomes are blank"
  )
  expect_equal(as.data.frame(amended)$y, replace(y, 2, 0.5))
  sheet$y <- ""
  expect_identical(plgp_record(trial, sheet), trial)
  expect_identical(suppressMessages(plgp_record(trial, sheet, TRUE)), trial)
})

test_that("two different values are never merged", {
  pairs <- list(c("N", "F"), c("No", "F"), c("T", "Y"))
  for (words in pairs) {
    expect_equal(fit_with(as_words(words), event = words[2]), expected)
    expect_refusal(fit_with(as_words(words)), "which value")
  }
  one_by_one <- function(y, ...) {
    trial <- plgp_design(y ~ x1, data["x1"], length(y), seed = 1, ...)
    entries <- Map(setNames, y, picks(trial)$id)
    as.character(as.data.frame(Reduce(plgp_record, entries, trial))$y)
  }
  for (y in list(list("F", "N"), list("N", "F"))) {
    expect_equal(one_by_one(y, event = "F"), unlist(y))
    expect_refusal(one_by_one(y), paste0('not "', y[[2]]))
  }
  expect_equal(one_by_one(list(FALSE, "N"), event = "F"), c("F", "N"))
  expect_equal(one_by_one(list("N", "yes", FALSE)), c("N", "Y", "N"))
  expect_refusal(one_by_one(list("Y", "Yes"), event = "Y"), "one value")
  codes <- labelled(as_words(2, 1), c(No = 1, Yes = 2))
  expect_equal(fit_with(codes, event = 1), expected)
})

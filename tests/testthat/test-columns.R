complete <- function(pool, formula = y ~ ., n = 20) {
  trial <- plgp_design(formula, pool, n = n, seed = 1)
  trial <- record_all(trial, function(units) {
    as.integer(units$arm) + withr::with_seed(1, rnorm(nrow(units), sd = 0.2))
  })
  list(picks = picks(trial), interval = confint(plgp_fit(trial)))
}

test_that("every kind of pool completes a trial", {
  x <- make_pool(50)[-1]
  letter <- rep_len(c("a", "b", "c"), 50)
  labelled <- function(x, ...) structure(x, label = "A label", ...)
  pools <- list(
    x,
    x[1],
    unname(as.matrix(x)),
    data.frame(a = factor(letter), b = ordered(x$x1 > 0)),
    data.frame(flag = x$x1 > 0, text = letter),
    data.frame(
      day = as.Date("2026-01-01") + round(30 * x$x1),
      time = as.POSIXct("2026-01-01", "UTC") + 1e5 * x$x2
    ),
    new_table(list(
      a = labelled(x$x1, class = "labelled"),
      b = labelled(
        c(1, 2)[1 + (x$x2 > 0)],
        labels = c(no = 1, yes = 2),
        class = "haven_labelled"
      )
    )),
    setNames(x, c("body weight", "{odd}", "status"))
  )
  for (pool in pools) {
    expect_lt(max(abs(complete(pool)$interval - 1)), 0.5)
  }
  expect_lt(max(abs(complete(x[0], y ~ 1)$interval - 1)), 0.5)
  expect_named(plgp_pending(plgp_design(y ~ ., pools[[3]]))[-(1:7)], names(x))
  skip_if_not_installed("tibble")
  expect_identical(complete(tibble::as_tibble(x)), complete(x))
})

test_that("calls in the formula act as precomputed columns, for arrivals too", {
  pool <- transform(make_pool(), x1 = exp(x1), x2 = ifelse(x2 > 0, x2, NA))
  ready <- transform(pool, a = log(x1), b = !is.na(x2))
  expect_equal(
    complete(pool, y ~ log(x1) + !is.na(x2)),
    complete(ready, y ~ a + b)
  )

  arrive <- function(formula, pool) {
    picks(plgp_assign(
      plgp_design(formula, pool[1:40, ], n = 9, seed = 1),
      pool[41:60, ]
    ))
  }
  expect_equal(arrive(y ~ scale(x3) + log(x1), pool), arrive(y ~ x3 + a, ready))
  expect_refusal(
    arrive(y ~ I(x3 - mean(x3)), pool),
    "depends on the other rows"
  )
  expect_refusal(
    suppressWarnings(complete(pool, y ~ log(x3))),
    "log\\(x3\\).*row 1"
  )
})

test_that("a variable is never borrowed from the workspace", {
  age <- 1:60
  expect_refusal(
    plgp_design(y ~ x1 + age, make_pool()),
    "no column age",
    "data"
  )
  expect_refusal(
    plgp_design(y ~ . - agee, make_pool()),
    "no column agee",
    "data"
  )
  expect_refusal(plgp_fit(age ~ x1, make_data()), "no column age", "data")
})

test_that("the pool's outcome and unused columns are not kept", {
  pool <- transform(make_pool(), y = 123456.789, name = "Private")
  trial <- (function() {
    unrelated <- numeric(1e6)
    plgp_design(y ~ . - name, pool, n = 5, seed = 1)
  })()
  saved <- rawToChar(serialize(trial, NULL, ascii = TRUE))
  expect_false(grepl("123456.78|Private", saved))
  expect_lt(nchar(saved), 2e4)
})

test_that("new rows are matched by name, with the stored coding", {
  local_quiet()
  pool <- transform(make_pool(), site = rep_len(c("a", "b", "c"), 60))
  trial <- make_trial(20, pool[1:40, ])
  new <- pool[c(42, 45), ]
  shuffled <- transform(new[5:1], site = factor(site))
  expect_equal(
    picks(plgp_assign(trial, shuffled)),
    picks(plgp_assign(trial, new))
  )
  expect_refusal(plgp_assign(trial, new[-3]), "no column x2")
  fit <- plgp_fit(trial)
  expect_equal(
    predict(fit, shuffled)[-1],
    predict(fit, pool)[c(42, 45), -1],
    ignore_attr = TRUE
  )

  stranger <- transform(new, site = "elsewhere")
  expect_equal(
    tail(as.character(plgp_pending(plgp_assign(trial, stranger))$site), 1),
    "elsewhere"
  )
  expect_true(all(
    predict(fit, stranger, "outcome")$std.error >
      predict(fit, new, "outcome")$std.error
  ))
  expect_refusal(
    plgp_assign(trial, transform(new, x1 = "tall")),
    "x1 must hold numbers.*tall"
  )
  expect_refusal(
    plgp_assign(trial, transform(new, site = "A")),
    "differ only in case"
  )
})

test_that("padding, blanks and empty rows give the clean result", {
  clean <- transform(make_pool(), smoker = rep_len(c("No", "Yes", NA), 60))
  typed <- transform(
    clean,
    smoker = rep_len(c("No ", " Yes", "  ", "No", "Yes\u00a0", ""), 60)
  )
  typed <- rbind(typed[1:9, ], list(NA, NA, NA, NA, ""), typed[10:60, ], NA)
  expect_equal(complete(typed), complete(clean))
  expect_equal(
    complete(transform(typed, smoker = factor(smoker))),
    complete(clean)
  )
})

test_that("doubtful text is refused with its column, values and cause", {
  with_column <- function(...) {
    plgp_design(y ~ ., data.frame(make_pool(300), ...))
  }
  expect_refusal(with_column(bmi = c("1,5", 2:300)), "bmi.*mostly numbers.*1,5")
  expect_refusal(
    with_column(bmi = c(".", rep_len(1:3, 299))),
    'bmi.*mostly numbers.*"\\."'
  )
  expect_refusal(
    with_column(bmi = factor(c(".", 2:300))),
    "bmi.*mostly numbers"
  )
  expect_refusal(with_column(sex = c("male", "Male", "f")), "sex.*case.*Male")
  expect_refusal(
    with_column(note = paste("seen", 1:300)),
    "note.*free text.*300 different"
  )
  expect_refusal(with_column(pidnum = 7 * (1:300)), "pidnum looks like an id")
  expect_refusal(
    with_column(town = factor(rep_len(1:250, 300))),
    "town has 250 levels"
  )
  pool <- transform(make_pool(), children = c("0", "1", "2", "3+"))
  expect_equal(nrow(complete(pool, y ~ factor(children))$picks), 20)
})

test_that("units with missing covariates stay in, and the summary says so", {
  pool <- make_pool(20)
  pool$x2[1:5] <- NA
  trial <- make_trial(20, pool)
  expect_equal(summary(trial)$missing, data.frame(covariate = "x2", units = 5))
  expect_output(print(summary(plgp_fit(trial))), "where missing: x2")
})

test_that("degenerate pools still give picks and a sound answer", {
  local_quiet()
  patterns <- data.frame(a = rep(0:1, 100), b = rep(0:1, each = 100))
  x <- make_pool(50)$x1
  wide <- data.frame(f = factor(c(1:40, 1:10)), constant = 7, x, again = x)
  for (result in list(complete(patterns, n = 200), complete(wide, n = 50))) {
    expect_true(result$interval[1] < 1 && result$interval[2] > 1)
    expect_lt(diff(c(result$interval)), 0.5)
  }
  expect_refusal(
    plgp_design(y ~ ., data.frame(a = c(1, Inf))),
    "a must be finite.*row 2"
  )
})

test_that("users' braces stay text", {
  pool <- data.frame(id = c("{stop()}", "b"), x = 1:2)
  trial <- plgp_design(y ~ x, pool, n = 2, seed = 1)
  expect_refusal(plgp_assign(trial, "{stop()}"), "\\{stop\\(\\)\\}")
  expect_refusal(plgp_design(y ~ `{1 + }`, pool), "\\{1 \\+ \\}")
})

test_that("calls see factors as given, and never compare text as numbers", {
  pool <- make_pool()
  pool$stage <- ordered(c("low", "mid", "high"), c("low", "mid", "high"))
  pool$late <- pool$stage != "low"
  expect_equal(complete(pool, y ~ I(stage >= "mid")), complete(pool, y ~ late))
  pool$age <- c(".", 2:60)
  expect_refusal(complete(pool, y ~ I(age > 50)), "age is text")
})

test_that("a column that was blank at first takes the type that comes", {
  trial <- plgp_design(y ~ bmi + site, seed = 1)
  trial <- plgp_assign(trial, data.frame(id = 1, bmi = "", site = NA))
  trial <- plgp_assign(trial, data.frame(id = 2, bmi = 21.5, site = "a"))
  expect_equal(
    plgp_pending(trial)[c("bmi", "site")],
    data.frame(bmi = c(NA, 21.5), site = factor(c(NA, "a")))
  )
})

test_that("text is read alike however it is encoded, and dates as dates", {
  clean <- make_pool()
  clean$town <- c("Cr\u00e9teil", "NY")
  clean$seen <- as.Date("2026-01-01") + 1:60
  typed <- transform(clean, seen = format(seen))
  typed$town[1:2] <- c("Cre\u0301teil", "\uff2e\uff39")
  expect_equal(complete(typed), complete(clean))
  typed$seen <- format(clean$seen, "%d/%m/%Y")
  expect_refusal(complete(typed), "seen must hold Date.*02/01/2026")
  typed$seen <- paste(1:30, rep(c("Jan", "Mar"), each = 30), 2026)
  expect_refusal(complete(typed), "seen.*a date.*2026-12-31")
  clean$town[2] <- "NY."
  expect_refusal(complete(clean), "town.*final point")
})

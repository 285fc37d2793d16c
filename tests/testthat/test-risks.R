fit_counts <- function(events, sizes) {
  y <- sequence(sizes) <= rep(events, sizes)
  plgp_fit(y ~ 1, data.frame(arm = rep(0:1, sizes), y))
}

test_that("the restricted risks maximise the likelihood", {
  for (case in list(c(0.3, 0.1, 0.4), c(0, 0.2, -0.05), c(1, 0, 0.5))) {
    size <- c(14, 31.5)
    likelihood <- function(p) {
      p <- c(p + case[3], p)
      sum(size * (case[1:2] * log(p) + (1 - case[1:2]) * log(1 - p)))
    }
    ends <- c(max(0, -case[3]), min(1, 1 - case[3]))
    best <- optimize(likelihood, ends, maximum = TRUE, tol = 1e-10)$maximum
    expect_equal(
      restricted_risks(case[1:2], size, case[3]),
      best + c(case[3], 0),
      tolerance = 1e-6
    )
  }
})

test_that("with many events it is the usual test of two proportions", {
  table <- tidy(fit_counts(c(90, 120), c(300, 300)))
  usual <- prop.test(c(120, 90), c(300, 300), correct = FALSE)
  expect_equal(table$statistic^2, usual$statistic[[1]], tolerance = 0.01)
  expect_equal(
    c(table$conf.low, table$conf.high),
    c(usual$conf.int),
    tolerance = 0.01
  )
})

test_that("few events or none give a sound interval", {
  expect_gt(tidy(fit_counts(c(5, 0), c(45, 15)))$p.value, 0.1)
  for (events in list(c(0, 0), c(0, 7), c(7, 7), c(1, 7))) {
    fit <- fit_counts(events, c(7, 7))
    table <- tidy(fit)
    expect_equal(table$estimate, diff(events) / 7)
    expect_true(all(abs(confint(fit)) <= 1))
    expect_gt(diff(c(confint(fit))), 0.4)
    expect_gt(table$std.error, 0.1)
    expect_no_match(capture.output(summary(fit)), "noise is|SDs from")
  }
})

test_that("the p-value and the interval agree", {
  fit <- fit_counts(c(2, 9), c(30, 25))
  level <- 1 - tidy(fit)$p.value
  expect_equal(confint(fit, level = level)[1], 0, tolerance = 1e-6)
  expect_equal(plgp_probability(fit, confint(fit)[2])[[1]], 0.025)
})

test_that("the test holds its size at a rare risk and an uneven ratio", {
  tables <- expand.grid(0:3, 0:9)
  p <- apply(tables, 1, function(events) {
    tidy(fit_counts(events, c(5, 45)))$p.value
  })
  chance <- dbinom(tables[[1]], 5, 0.05) * dbinom(tables[[2]], 45, 0.05)
  expect_lt(1 - sum(chance[p > 0.05]), 0.065)
})

test_that("predicted risks are in range, and the plot is of calibration", {
  data <- transform(make_data(80), y = y > 1.5)
  fit <- plgp_fit(y ~ x1, data)
  risks <- predict(fit, data.frame(x1 = -4:4), "outcome")
  expect_equal(range(risks[c("estimate", "conf.low", "conf.high")]), 0:1)
  expect_true(all(abs(predict(fit)$conf.high) <= 1))
  expect_equal(
    mean(ggplot2::layer_data(plot(fit, "residuals"), 2)$y),
    mean(data$y)
  )
})

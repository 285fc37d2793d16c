test_that("a prior shows in every output that it moves", {
  data <- make_data(60)
  fit <- plgp_fit(y ~ x1, data, model = plgp_model(prior = c(1.5, 0.5)))
  outputs <- list(
    fit,
    summary(fit),
    tidy(fit),
    plgp_contrasts(fit),
    plgp_means(fit),
    predict(fit, data[1:2, ]),
    predict(fit, data[1:2, ], type = "outcome"),
    augment(fit),
    plot(fit)$labels$caption
  )
  for (output in outputs) {
    expect_match(
      flat_text(output),
      "prior on the effect, with mean 1.5 and SD 0.5"
    )
  }
  expect_no_match(flat_text(fit), "conflicts")
  expect_no_match(flat_text(plgp_fit(y ~ x1, data)), "prior")
  expect_equal(
    summary(fit)$plain$estimate,
    unname(coef(plgp_fit(y ~ x1, data)))
  )
  paper <- plgp_fit(y ~ x1, data, model = plgp_paper_model())
  expect_match(flat_text(paper), "mean 0 and SD 1")
})

test_that("a prior far from the data is flagged", {
  fit <- plgp_fit(y ~ x1, make_data(60), model = plgp_model(prior = c(-3, 0.5)))
  flat <- summary(fit)$plain
  gap <- (flat$estimate + 3) / sqrt(flat$std.error^2 + 0.25)
  expect_match(
    toString(summary(fit)$verdict),
    sprintf("conflicts.*%.1f SDs", gap)
  )
})

test_that("a row's interval and p-value agree", {
  data <- make_data(60)
  for (sd in c(0.02, 0.05, 1)) {
    fit <- plgp_fit(y ~ x1, data, model = plgp_model(prior = c(0, sd)))
    p <- tidy(fit)$p.value
    expect_equal(p < 0.05, confint(fit)[1] > 0)
    expect_equal(p / 2, 1 - unname(plgp_probability(fit)))
  }
})

test_that("a vague prior leaves a score interval as it is", {
  data <- data.frame(arm = 0:1, y = rep(c(1, 0, 0), c(1, 29, 30)))
  vague <- plgp_fit(y ~ 1, data, model = plgp_model(prior = c(0, 1e4)))
  expect_equal(confint(vague), confint(plgp_fit(y ~ 1, data)), tolerance = 1e-6)
})

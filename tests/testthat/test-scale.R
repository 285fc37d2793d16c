# An outcome that grows with a unit's size, declared or learned.

local_quiet()
shops <- make_shops()
data <- with_lift(shops)
by_size <- plgp_model(scale = "size")
fits <- list(
  declared = plgp_fit(y ~ size + x1, data, model = by_size),
  learned = plgp_fit(y ~ size + x1, data)
)

test_that("a declared scale matches dense kriging of the outcome per size", {
  units <- with_lift(make_shops(40, skew = 0.5))
  model <- plgp_model(fixed_kernel(), scale = "size")
  fit <- plgp_fit(y ~ size + x1, units, model = model, population = units)
  x <- as.matrix(rbind(units, units)[c("size", "x1")])
  scaler <- fit$frame$scaler
  size <- units$size / exp(mean(log(units$size)))
  scale <- size^scaler$power
  weight <- size^(2 * (scaler$power - scaler$noise_power))
  krige <- function(relative) {
    dense_effect(fit, x, units$arm, units$y / scale, scale / 40, relative)
  }
  dense <- krige(mean(weight) / weight)
  expect_equal(unname(coef(fit)), dense$mean, tolerance = exact)
  expect_equal(model_vcov(fit), dense$variance, tolerance = exact)
  expect_equal(c(logLik(fit)), dense$log_marginal, tolerance = exact)
  noise <- mean(learned_values(fit, "^noise")) * mean(weight) / weight
  expect_equal(glance(fit)$sigma, sqrt(mean(noise * scale^2)))
  # Control: the ratio estimator's noise is told apart.
  expect_gt(abs(krige(mean(size) / size)$mean - dense$mean), 0.1)
})

test_that("with no signal, a scale gives weighted least squares on its power", {
  model <- plgp_model(blind_kernel(), scale = "size")
  fit <- plgp_fit(y ~ 1, data, model = model)
  scaler <- fit$frame$scaler
  scale <- data$size^scaler$power
  weight <- data$size^(-2 * scaler$noise_power)
  line <- lm(y ~ 0 + factor(arm):scale, data, weights = weight)
  expected <- unname(coef(line)) * mean(scale)
  expect_equal(plgp_means(fit)$estimate, expected, tolerance = exact)
  # Control: the ratio of the totals is told apart.
  own <- mean(data$size) *
    c(rowsum(data$y, data$arm) / rowsum(data$size, data$arm))
  expect_gt(max(abs(own - expected)), 1)
})

test_that("a learned scale finds the column and its powers", {
  scaler <- fits$learned$frame$scaler
  expect_identical(scaler$column, "size")
  expect_equal(scaler$noise_power, 1, tolerance = 0.15)

  rooted <- transform(data, y = y / sqrt(size))
  scaler <- plgp_fit(y ~ size + x1, rooted)$frame$scaler
  poisson <- glm(y ~ arm + log(size), quasipoisson, rooted)
  expect_equal(scaler$power, coef(poisson)[[3]], tolerance = 1e-6)
  expect_equal(scaler$noise_power, 0.5, tolerance = 0.3)
})

test_that("no scale is learned from ordinary outcomes", {
  scaler_for <- function(y) {
    data$y <- y
    plgp_fit(y ~ size + x1, data)$frame$scaler
  }
  for (seed in 1:3) {
    noise <- with_seed(seed, rnorm(80))
    expect_null(scaler_for(20 + data$x1 + noise))
    expect_null(scaler_for(20 + data$size / 100 + noise))
  }
  expect_null(scaler_for(as.numeric(data$x1 + noise > 0)))
  expect_null(scaler_for(data$y - 100))
})

for (kind in names(fits)) {
  fit <- fits[[kind]]
  mean_sales <- 3 * data$size * (1 + 0.1 * is_treated(data))

  test_that(paste("units' figures are in the outcome's units:", kind), {
    expect_equal(unname(fitted(fit)), mean_sales, tolerance = 0.06)
    expect_equal(unname(fitted(fit) + residuals(fit)), data$y)
    expect_equal(
      unname(data$y - residuals(fit, "loo")),
      mean_sales,
      tolerance = 0.08
    )
    expect_equal(sd(residuals(fit, "standardised")), 1, tolerance = 0.2)
    outcomes <- predict(fit, type = "outcome")
    expect_equal(outcomes$estimate, unname(fitted(fit)), tolerance = 1e-6)

    table <- augment(fit)
    expect_equal(table$.fitted + table$.resid, data$y)
    expect_equal(table$.effect, predict(fit)$estimate)
    expect_equal(mean(table$.effect), coef(fit)[[1]], tolerance = 1e-6)
  })

  test_that(paste("new units' figures grow with their size:", kind), {
    new <- data.frame(size = c(20, 200), x1 = 0, arm = "a")
    outcome <- predict(fit, new, "outcome", "prediction")
    expect_equal(outcome$estimate / new$size, c(3, 3), tolerance = 0.06)
    expect_gt(outcome$std.error[2], 3 * outcome$std.error[1])
    treated <- predict(fit, transform(new, arm = "b"), "outcome")
    effect <- predict(fit, new)
    expect_equal(effect$estimate, treated$estimate - outcome$estimate)
    expect_gt(effect$std.error[2], 3 * effect$std.error[1])
  })

  test_that(paste("subgroups are in the outcome's units:", kind), {
    table <- plgp_subgroups(fit, ~ I(size > 50))
    truth <- tapply(0.1 * data$sales, data$size > 50, mean)
    expect_lt(max(abs(table$estimate - truth) / table$std.error), 2.5)
    expect_lt(max(table$std.error / truth), 0.6)
  })

  test_that(paste("the size's own units do not matter:", kind), {
    thousands <- transform(data, size = size / 1000)
    model <- if (kind == "declared") by_size else plgp_model()
    refit <- plgp_fit(y ~ size + x1, thousands, model = model)
    expect_equal(confint(refit), confint(fit), tolerance = 1e-5)
    expect_equal(glance(refit), glance(fit), tolerance = 1e-5)
  })
}

test_that("a trial with a scale saves, loads, verifies and goes on", {
  trial <- plgp_design(y ~ x1, shops, n = 20, model = by_size, seed = 1)
  trial <- record_pending(trial, shops, lifted_sales)
  file <- withr::local_tempfile(fileext = ".rds")
  saveRDS(trial, file)
  loaded <- readRDS(file)
  expect_true(plgp_verify(loaded)$ok)
  expect_identical(confint(plgp_fit(loaded)), confint(plgp_fit(trial)))
  expect_identical(picks(plgp_next(loaded, 6)), picks(plgp_next(trial, 6)))
  # Control: the picks do rest on the scale.
  plain <- plgp_design(y ~ x1 + size, shops, n = 20, seed = 1)
  expect_false(identical(picks(plain)$id, picks(trial)$id))
})

test_that("a scale that cannot be used is refused by name", {
  for (bad in list(1, c("a", "b"), NA_character_, TRUE)) {
    expect_refusal(plgp_model(scale = bad), "`scale`")
  }
  expect_refusal(plgp_model(scale = "size", noise_sd = 1), "noise_sd.*`scale`")
  fit_to <- function(data, ...) plgp_fit(y ~ x1, data, model = by_size, ...)
  design_on <- function(pool) plgp_design(y ~ x1, pool, 4, model = by_size)
  for (bad in list(0, -1, NA, Inf, "large")) {
    expect_refusal(fit_to(within(data, size[3] <- bad)), "size")
    expect_refusal(design_on(within(shops, size[3] <- bad)), "size")
    new <- data.frame(size = bad, x1 = 0)
    expect_refusal(predict(fits$declared, new), "size")
    expect_refusal(fit_to(data, population = rbind(new, data[2:3])), "size")
  }
  expect_refusal(fit_to(data[-2]), "size")
  expect_refusal(design_on(shops[-2]), "size")
  expect_refusal(fit_to(data, population = data["x1"]), "size")
  expect_refusal(fit_to(transform(data, y = id %% 3 == 0)), "`scale`")
  expect_refusal(fit_to(data, measure = "win_probability"), "`scale`")
  expect_refusal(plgp_fit(make_trial(8), model = by_size), "`scale` names size")
})

test_that("a design says when its units differ enough to pick by size", {
  withr::local_options(rlib_message_verbosity = "default")
  design <- function(pool, ...) plgp_design(y ~ size + x1, pool, ...)
  kish <- function(pool) mean(pool$size^2) / mean(pool$size)^2
  expect_gt(kish(shops), 2)
  expect_message(design(shops), "differ widely in size")
  expect_no_message(design(shops, model = by_size))
  expect_no_message(design(transform(shops, size = size - 20)))
  milder <- make_shops(skew = 0.7)
  expect_lt(kish(milder), 2)
  expect_no_message(design(milder))
})

test_that("a scale cannot go with a constant effect", {
  expect_refusal(
    plgp_model(scale = "size", effect = "constant"),
    "effect grows with size",
    "argument"
  )
})

test_that("a fit and its methods say when the outcomes gave a scale", {
  shops <- make_shops()
  run <- function(outcome, ...) {
    trial <- with_giants(plgp_design(y ~ size, shops, 50, ..., seed = 1))
    record_pending(trial, shops, outcome)
  }
  texts <- function(trial) {
    fit <- plgp_fit(trial)
    c(flat_text(fit), flat_text(summary(fit)), flat_text(plgp_methods(trial)))
  }
  learned <- run(lifted_sales)
  power <- plgp_fit(learned)$frame$scaler$power
  said <- sprintf("taken from the outcomes: size, to the power %.2f", power)
  expect_match(texts(learned), said)
  declared <- run(lifted_sales, model = plgp_model(scale = "size"))
  expect_no_match(texts(declared), "taken from the outcomes")
  expect_no_match(texts(run(\(units) 9 + units$x1)), "taken from the outcomes")
})

test_that("the advice to name a scale has a class of its own", {
  withr::local_options(rlib_message_verbosity = "default")
  expect_message(
    with_giants(plgp_design(y ~ size, make_shops(), seed = 1)),
    class = "plgp_message_size"
  )
})

test_that("under a declared scale, outliers are judged per unit of it", {
  shops <- make_shops(40, skew = 0.3)
  shops[1:2, c("size", "sales")] <- 200 * shops[1:2, c("size", "sales")]
  shops <- with_lift(shops)
  model <- plgp_model(scale = "size")
  fit <- \(data, ...) plgp_fit(y ~ x1, data, model = model, ...)
  design <- \(data) {
    plgp_design(y ~ x1, data = data, arms = c("a", "b"), model = model)
  }
  expect_no_warning(fit(shops, population = shops))
  expect_no_warning(plgp_fit(design(shops)))
  expect_no_match(flat_text(fit(shops)), "far from the others")
  # These slips are small beside the giants' outcomes.
  shops$y[5:6] <- 10 * shops$y[5:6]
  expect_warning(slipped <- fit(shops), "5, 6.*y / size")
  expect_match(flat_text(slipped), "rows 5, 6 are far from the others")
  expect_warning(design(shops), "y / size")
})

test_that("a scale that cannot be used is named", {
  shops <- transform(with_lift(make_shops(40)), site = id %% 10)
  model <- plgp_model(scale = "size")
  expect_refusal(
    plgp_fit(y ~ (1 | site), shops, model = model),
    "size varies within site"
  )
  shops$size[3] <- 0
  expect_refusal(
    plgp_fit(y ~ 1, shops[c("size", "arm", "y")], model = model),
    "row 3 has"
  )
})

test_that("fits with and without a scale can be compared", {
  shops <- with_lift(make_shops())
  fit <- \(...) with_giants(plgp_fit(y ~ x1, ...))
  scaled <- fit(shops, model = plgp_model(scale = "size"))
  expect_equal(plgp_compare(plain = fit(shops), scaled)$model[1], "scaled")
  shops$y[1] <- shops$y[1] + 1e-6
  expect_refusal(plgp_compare(fit(shops), scaled), "same outcomes")
})

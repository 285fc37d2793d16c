# Small seeded versions of bench/lopsided.R.

noisy <- function(effect) {
  function(units) {
    units$x2 +
      (units$arm == "treatment") * effect[units$id] +
      rnorm(nrow(units))
  }
}

covers <- function(fit, truth) {
  confint(fit)[1] < truth && truth < confint(fit)[2]
}

test_that("where part of the pool is out of reach, the interval says so", {
  withr::local_seed(1)
  pool <- transform(make_pool(240), ward = c("A", "B", "C", "D"))
  reaches <- list(
    `ward = C, D: 50%` = pool$ward %in% c("A", "B"),
    `x3 below` = pool$x3 > -0.2,
    `no unit near it` = pool$x1^2 + pool$x3^2 > 0.9
  )
  for (part in names(reaches)) {
    effect <- 1.5 * !reaches[[part]]
    trial <- plgp_next(
      plgp_design(y ~ ., pool),
      48,
      among = which(reaches[[part]])
    )
    fit <- plgp_fit(record_all(trial, noisy(effect)))
    expect_true(covers(fit, mean(effect)))
    expect_match(
      paste(summary(fit)$verdict, collapse = " "),
      paste("lopsided.*", part)
    )
    # Control: over those within reach, it is as narrow as ever.
    near <- plgp_fit(
      record_all(trial, noisy(effect)),
      population = pool[reaches[[part]], ]
    )
    expect_lt(vcov(near), vcov(fit) / 2)
  }
})

test_that("a floor is the dense model with its features in each arm", {
  data <- make_data(40, 2)
  population <- transform(make_pool(30, 2, seed = 4), x1 = x1 + 2.5)[-1]
  fit <- plgp_fit(
    y ~ .,
    data,
    model = plgp_model(fixed_kernel()),
    population = population
  )
  x <- standardise(covariate_matrix(rbind(data[1:2], population)))
  gates <- vapply(fit$overlap$blocks, `[[`, 0, "gate")
  expect_equal(
    c(gates, fit$overlap$together$gate),
    c(1, 0, 1),
    ignore_attr = TRUE
  )
  whitened <- function(x) {
    x %*% solve(crossprod(x) / 70 + diag(0.01, ncol(x)), t(x))
  }
  floor <- sigma(lm(y ~ arm, data))^2 *
    (whitened(x[, 1, drop = FALSE]) + whitened(x)) *
    0.36
  covariance <- joint_covariance(
    c(fixed_terms(x), list(floor)),
    c(learned_values(fit, "^shared"), 0),
    rbind(matrix(learned_values(fit, "^variance in"), 2), 1)
  )
  dense <- dense_kriging(
    covariance,
    learned_values(fit, "^noise"),
    1:40 + 70 * (data$arm == "b"),
    data$y,
    kronecker(rbind(-1, 1), (1:70 > 40) / 30)
  )
  expect_equal(unname(coef(fit)), dense$mean, tolerance = exact)
  expect_equal(model_vcov(fit), dense$variance, tolerance = exact)
})

test_that("a designed trial seldom has a floor", {
  floored <- vapply(
    1:20,
    function(seed) {
      !is.null(plgp_fit(make_trial(30, make_pool(150, 4, seed)))$gp$floors)
    },
    NA
  )
  expect_lte(sum(floored), 2)
})

test_that("costs and strata are adjusted for, named or not", {
  pool <- transform(make_pool(150), price = exp(x3), site = c("a", "b", "c"))
  rule <- plgp_rule(cost = "price", strata = "site")
  trial <- record_all(plgp_design(y ~ x1, pool, 45, rule = rule, seed = 1))
  named <- plgp_fit(
    y ~ x1 + site + price,
    as.data.frame(trial),
    population = pool
  )
  fit <- plgp_fit(trial)
  # Chances were in inverse proportion to the root of the price, up to one.
  chances <- function(factor) pmin(1, factor / sqrt(pool$price))
  factor <- uniroot(function(x) sum(chances(x)) - 45, 0:1, tol = 1e-12)$root
  weight <- 1 / chances(factor)[as.data.frame(trial)$id]
  expect_equal(
    confint(fit),
    confint(with_unit_weights(named, weight, settle_model(plgp_model()))),
    tolerance = exact
  )
  expect_equal(summary(fit)$coverage$covariate, c("price", "price"))
  # A table without them takes those of the units most like its own.
  units <- as.data.frame(trial)
  expect_equal(predict(fit, units["x1"]), predict(fit, units))
  expect_equal(
    coef(plgp_fit(trial, population = pool["x1"])),
    coef(fit),
    tolerance = 0.02
  )
})

test_that("walk-ins stand for the population that they came from", {
  withr::local_seed(2)
  units <- make_pool(80)
  trial <- plgp_assign(plgp_design(y ~ x1 + x2), units)
  trial <- record_all(trial, noisy(5 * units$x1))
  fit <- plgp_fit(trial)
  own <- plgp_fit(trial, population = units)
  expect_equal(coef(fit), coef(own))
  expect_equal(
    c(vcov(fit) - vcov(own)),
    var(predict(fit)$estimate) / 80,
    tolerance = exact
  )
  expect_gt(vcov(fit), 3 * vcov(own))
  expect_match(
    summary(fit)$estimand,
    "population that the 80 units assigned came from"
  )
  expect_match(summary(own)$estimand, "80 units of the given population")
})

test_that("measured confounders are adjusted for", {
  withr::local_seed(3)
  covered <- replicate(test_size(30, 500), {
    x <- matrix(rnorm(80 * 12), 80)
    score <- rowSums(x) / sqrt(12)
    arm <- rbinom(80, 1, plogis(2 * score))
    covers(plgp_fit(y ~ ., data.frame(x, arm, y = score + rnorm(80))), 0)
  })
  expect_gt(mean(covered), 0.95 - 2.5 * sqrt(0.0475 / length(covered)))
})

test_that("a p-value never comes from a prior", {
  data <- make_data(24)
  flat <- list(plgp_model(), plgp_paper_model(s0 = 0))
  informed <- list(
    plgp_model(prior = c(-3, 0.1)),
    plgp_paper_model(mu0 = -3, s0 = 100)
  )
  for (i in 1:2) {
    tables <- lapply(c(flat[i], informed[i]), function(model) {
      tidy(plgp_fit(y ~ x1, data, model = model))
    })
    expect_equal(tables[[2]]$p.value, tables[[1]]$p.value, tolerance = 1e-6)
    expect_lt(tables[[2]]$estimate, 0)
  }
})

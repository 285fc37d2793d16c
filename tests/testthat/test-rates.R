# New sites have short exposures, and only there does the treatment work.
sites <- with_seed(1, {
  site <- rep(c("new", "old"), each = 200)
  t <- ifelse(site == "new", 0.5, 3)
  rate <- ifelse(site == "new", c(3, 1.5), 1)
  data.frame(site, arm = 0:1, t, y = rpois(400, t * rate))
})
totals <- function(x) unname(tapply(x, sites[c("site", "arm")], sum))
formula <- y ~ site + offset(log(t))

test_that("a rate is a population's total count over its total exposure", {
  for (new in c(1, 0.8, 0.1)) {
    share <- c(new, 1 - new)
    population <- data.frame(site = rep(c("new", "old"), round(100 * share)))
    fit <- plgp_fit(formula, sites, population = population)
    rates <- drop(share %*% totals(sites$y) / share %*% totals(sites$t))
    expect_equal(plgp_means(fit)$estimate, rates, tolerance = 0.02)
    poisson <- sqrt(sum(
      share^2 %*% totals(sites$y) / (share %*% totals(sites$y))^2
    ))
    expect_equal(sqrt(vcov(fit)[1]) / poisson, 1, tolerance = 0.12)
  }
})

test_that("units' and subgroups' rates are their own", {
  fit <- plgp_fit(formula, sites, measure = "difference")
  rates <- totals(sites$y) / totals(sites$t)
  new <- data.frame(site = c("new", "old"))
  expect_equal(
    predict(fit, new, "outcome")$estimate,
    c(t(rates)),
    tolerance = 0.03
  )
  effects <- rates[, 2] - rates[, 1]
  expect_equal(predict(fit, new)$estimate, effects, tolerance = 0.1)
  expect_equal(plgp_subgroups(fit, ~site)$estimate, effects)
})

test_that("a difference is finite when an arm has no events", {
  units <- data.frame(arm = 0:1, t = rep(1, 200), d = 0)
  units[seq(1, 39, 2), c("t", "d")] <- list(1:20 / 21, 1)
  control <- units[units$arm == 0, ]
  fit <- plgp_fit(Surv(t, d) ~ 1, units, measure = "rmst", horizon = 1)
  expect_equal(unname(coef(fit)), 1 - mean(control$t))
  expect_equal(sqrt(vcov(fit)[1]), sd(control$t) / 10)
  fit <- plgp_fit(d ~ offset(log(t)), units, measure = "difference")
  expect_equal(unname(coef(fit)), -20 / sum(control$t))
  limits <- plgp_means(fit)[2, c("conf.low", "conf.high")]
  expect_equal(unname(unlist(limits)), c(poisson.test(0, 100)$conf.int))
  units$d <- 0
  expect_refusal(
    plgp_fit(d ~ offset(log(t)), units, measure = "difference"),
    "no events"
  )
})

test_that("tied times have the standard error of a Cox fit", {
  time <- with_seed(1, rexp(300, c(1.5, 1)))
  units <- data.frame(arm = 0:1, t = ceiling(3 * pmin(time, 1)), d = time < 1)
  cox <- survival::coxph(survival::Surv(t, d) ~ arm, units, robust = TRUE)
  fit <- plgp_fit(Surv(t, d) ~ 1, units)
  expect_equal(unname(coef(fit)), unname(coef(cox)), tolerance = 1e-6)
  expect_equal(vcov(fit)[1], cox$var[1] * 150 / 149, tolerance = 1e-3)
})

bare <- plgp_design(y ~ 1, seed = 1, rule = plgp_rule(coin = 1))

needed <- function(design = bare, ...) {
  plgp_plan(design, ..., power = 0.8)$needed$n[1]
}

test_that("with no covariates the sizes are the textbook's", {
  for (effect in c(1.2, 0.5, 0.06)) {
    textbook <- 2 * power.t.test(delta = effect, power = 0.8)$n
    expect_lt(
      abs(needed(sd = 1, effect = effect) - textbook),
      1.5 + textbook / 500
    )
  }
  expect_equal(
    needed(risks = c(0.3, 0.15)),
    2 * power.prop.test(p1 = 0.3, p2 = 0.15, power = 0.8)$n,
    tolerance = 0.02
  )
  expect_equal(
    needed(risks = 0.3, effect = -0.15),
    needed(risks = c(0.3, 0.15))
  )
  expect_equal(
    needed(sd = 1, effect = 0, margin = 0.3, better = "higher"),
    needed(sd = 1, effect = 0.3),
    tolerance = 0.01
  )
  drift <- (qnorm(0.975) + qnorm(0.8))^2
  expect_equal(
    needed(risks = c(0.2, 0.2), margin = 0.05, better = "lower"),
    4 * drift * 0.16 / 0.05^2,
    tolerance = 0.02
  )
  expect_equal(
    needed(sd = 1, effect = 0.1, dropout = 0.2),
    4 * drift / 0.01 / 0.8,
    tolerance = 0.05
  )
  inflated <- sqrt((1 + 19 * 0.1) / 20)
  expect_equal(
    needed(sd = 1, effect = 0.3, icc = 0.1, cluster_size = 20),
    needed(sd = inflated, effect = 0.3)
  )
  expect_gt(
    needed(sd = 1, effect = 0.3, icc = 0.1, cluster_size = c(2, 38)),
    1.3 * needed(sd = inflated, effect = 0.3)
  )
  times <- plgp_design(Surv(t, s) ~ 1, seed = 1)
  events <- 1 - exp(-2 * c(0.2, 0.16))
  expect_equal(
    needed(times, rates = c(0.2, 0.16), follow_up = 2),
    2 * drift * sum(1 / events) / log(0.8)^2,
    tolerance = 0.02
  )
  expect_equal(
    needed(times, risks = events),
    needed(times, rates = 0.2, effect = log(0.8), follow_up = 2),
    tolerance = 0.002
  )
  counts <- plgp_design(y ~ offset(log(t)), seed = 1)
  expect_equal(
    needed(counts, rates = c(1, 0.8), follow_up = 2),
    2 * drift * (1 / 2 + 1 / 1.6) / log(0.8)^2,
    tolerance = 0.02
  )
  ranks <- plgp_design(y ~ 1, measure = "win_probability", seed = 1)
  expect_equal(
    needed(ranks, effect = 0.57),
    drift / 3 / 0.07^2,
    tolerance = 0.03
  )
})

test_that("the size found is the least with that power", {
  design <- plgp_design(y ~ ., make_pool(300), seed = 1, arms = letters[1:3])
  plan <- plgp_plan(design, 1:200, sd = 1, r2 = 0.4, effect = 0.6, power = 0.9)
  own <- subset(as.data.frame(plan), allocation == "design")
  expect_equal(plan$needed$n[1], max(own$n[!(own$power >= 0.9) %in% TRUE]) + 1)
  expect_lt(plan$needed$n[1], plan$needed$n[2])
  lines <- ggplot2::ggplot_build(plot(plan))$data
  expect_true(0.9 %in% unlist(lapply(lines, `[[`, "yintercept")))
  expect_output(
    print(plgp_plan(design, sd = 1, effect = 0.1, power = 0.9)),
    "pool is too small"
  )
})

curved <- function(signal) {
  pilot <- make_pool(160, 2)
  pilot$y <- signal * cos(2 * pilot$x1) + with_seed(5, rnorm(160))
  pilot
}

test_that("a pilot earns credit for curves, and none for noise", {
  design <- plgp_design(y ~ x1 + x2, seed = 1)
  from <- function(pilot) needed(design, pilot = pilot, effect = 0.5, reps = 2)
  floor <- needed(sd = 1, effect = 0.5)
  noise <- curved(0)
  expect_gt(from(noise), needed(sd = sd(noise$y), effect = 0.5))
  expect_equal(from(curved(3)), 1.15 * floor, tolerance = 0.15)
  expect_gt(needed(design, sd = sd(curved(3)$y), effect = 0.5), 4 * floor)
  armed <- transform(noise, arm = 0:1, y = y + 10 * 0:1)
  expect_equal(from(armed), from(noise), tolerance = 0.05)
  expect_refusal(from(noise[1:10, ]), "at least 20")
})

test_that("a stopping plan's looks are planned in units", {
  design <- plgp_design(y ~ 1, seed = 1, stopping = plgp_stopping(0.3))
  plan <- plgp_plan(design, sd = 1)
  expect_equal(
    plan$looks$n,
    1.104 * 4 * (2.8016 / 0.3)^2 * 1:3 / 3,
    tolerance = 0.03
  )
  expect_equal(plan$needed$n[1], plan$looks$n[3])
  expect_equal(
    sum(plan$looks$fraction * plan$looks$chance) * 1.104,
    0.875,
    tolerance = 0.002
  )
})

test_that("assumptions that do not fit are refused", {
  expect_refusal(needed(sd = 1), "needs an `effect`")
  expect_refusal(
    needed(sd = 1, risks = 0.2, effect = 0.1),
    "`sd` cannot be given"
  )
  expect_refusal(needed(risks = c(0.2, 0.3), effect = 0.1), "not both")
  expect_refusal(needed(risks = c(20, 30)), "between 0 and 1")
  expect_refusal(needed(risks = 0.2, effect = -0.3), "out of reach")
  expect_refusal(needed(sd = 1, effect = 1, icc = 0.1), "both")
  expect_refusal(needed(plgp_design(Surv(t, s) ~ 1), rates = 1:2), "follow_up")
})

test_that("a pilot's scenario has its outcomes, and the effect asked for", {
  pilot <- with_seed(
    2,
    transform(
      make_pool(3000, 1),
      y = rnorm(3000),
      event = runif(3000) < 0.3,
      time = rexp(3000),
      status = 1,
      count = rpois(3000, 3),
      years = 2,
      grade = ordered(sample(4, 3000, TRUE))
    )
  )
  draw <- function(formula, effect, rows = 1:3000, needed = 0) {
    with_seed(
      1,
      scenario_pilot(formula, pilot[rows, ], effect)$draw(needed)
    )$outcomes
  }
  expect_equal(sort(draw(y ~ x1, 2)[, 2]), sort(pilot$y) + 2)
  expect_equal(
    diff(colMeans(draw(event ~ x1, -0.1)))[[1]],
    -0.1,
    tolerance = 0.1
  )
  counts <- colSums(draw(count ~ x1 + offset(log(years)), log(1.5)))
  expect_equal(counts[[2]] / counts[[1]], 1.5, tolerance = 0.03)
  grades <- sapply(draw(grade ~ x1, 0.6), as.integer)
  expect_equal(
    wilcox.test(grades[, 2], grades[, 1])$statistic[[1]] / 9e6,
    0.6,
    tolerance = 0.02
  )
  times <- draw(Surv(time, status) ~ x1, log(0.6))
  cox <- survival::coxph(c(times[[1]], times[[2]]) ~ rep(0:1, each = 3000))
  expect_equal(exp(coef(cox))[[1]], 0.6, tolerance = 0.04)
  expect_true(all(
    round(draw(y ~ x1, 0, 1:50, 200)[, 1], 8) %in% round(pilot$y[1:50], 8)
  ))
  small <- scenario_pilot(
    Surv(time, status) ~ x1,
    pilot[1:40, ],
    -1,
    arrivals = TRUE
  )
  simulated <- plgp_simulate(small, list(a = list()), 60, 3, 1)
  expect_equal(summary(simulated)$failures, 0)
  expect_output(print(simulated), "width +power")
})

test_that("balance has one SD, over the units and the population together", {
  columns <- data.frame(
    x = c(1, 2, 4, NA, 16, 32, 64, 128),
    site = factor(c("a", "b", "b", "b", "a", "a", "a", "a")),
    constant = 3
  )
  arm <- factor(c(1, 1, 2, 2, 2))
  balance <- covariate_balance(columns, 1:5, arm, population = 5:7)
  sds <- c(sd(c(1, 2, 4, 16, 32, 64)), sd(c(0, 1, 1, 1, 0, 0, 0)), 1)
  means <- cbind(c(1.5, 1 / 2, 3), c(10, 2 / 3, 3))
  expect_equal(balance$covariate, c("x", "site: b", "constant"))
  expect_equal(balance$means, means)
  expect_equal(balance$from_population, (means - c(112 / 3, 0, 3)) / sds)
  expect_equal(balance$between_arms, c(8.5, 1 / 6, 0) / sds)
  expect_equal(covariate_balance(columns, 1:5, arm)$population[1], 23 / 4)
})

test_that("a trial's table and its plot show the same balance", {
  pool <- data.frame(x = c(scale(ihdp$bw)), age = ihdp$momage)
  trial <- plgp_design(y ~ x + age, pool, n = 30, seed = 1)
  table <- summary(trial)$balance
  gaps <- abs(table[[3]] - table[[2]]) / c(1, sd(pool$age))
  expect_equal(table$std.diff, gaps)
  expect_identical(table$population[1], 0)
  points <- plot(trial, "balance")$data
  expect_equal(as.vector(abs(tapply(points$x, points$label, diff))), rev(gaps))
})

test_that("the population is weighted as the units should mirror it", {
  pool <- data.frame(x = seq(0, 1, length.out = 200))
  pool$w <- 1 + 4 * pool$x
  start <- function(..., n = 30) plgp_design(y ~ x, pool, n = n, seed = 1, ...)
  expect_mirrors <- function(trial, weight) {
    shown <- summary(trial)
    mean <- sum(weight * pool$x) / sum(weight)
    expect_equal(shown$balance$population[1], mean)
    expect_output(print(shown), "population weighted for w:")
    plot <- plot(trial, "balance")
    gaps <- (unlist(shown$balance[1, 2:3]) - mean) / sd(pool$x)
    expect_equal(plot$data$x[plot$data$label == "x"], unname(gaps))
    expect_match(plot$labels$x, "weighted for w")
  }
  expect_mirrors(start(weights = "w"), pool$w)
  expect_mirrors(start(model = plgp_model(scale = "w")), pool$w)
  expect_mirrors(start(rule = plgp_rule(cost = "w")), 1 / sqrt(pool$w))
  walk_ins <- plgp_design(y ~ x, population = pool, weights = "w", seed = 1)
  walk_ins <- plgp_assign(walk_ins, data.frame(id = 1001:1020, x = 1:20 / 20))
  expect_equal(
    summary(walk_ins)$balance$population[1],
    weighted.mean(pool$x, pool$w)
  )
  expect_output(print(start(weights = "w")), "Population weights: w.")

  # Random picks, and picks of everyone, mirror the pool as it is.
  random <- summary(start(weights = "w", rule = plgp_random_rule()))
  expect_equal(random$balance$population[1], 0.5)
  expect_null(random$weighted_for)
  expect_equal(
    summary(start(weights = "w", n = 200))$balance$population[1],
    0.5
  )
})

# Field experiments, against what a textbook gets from the same units or money.

local_quiet()

# Schools whose price rises with their pupils.
schools <- with_seed(1, {
  pupils <- pmin(round(15 + rlnorm(200, 3.3, 1)), 200)
  x1 <- rnorm(200)
  score <- 17 * x1 + rnorm(200, sd = 7)
  data.frame(id = 1:200, x1, pupils, price = 500 + 20 * pupils, score)
})
school_score <- function(units) units$score + 5 * is_treated(units)
budget <- 30 * mean(schools$price)

# The mean width over a few trials on the budget, each analysed by `fit(trial)`.
budget_width <- function(fit, cost, ...) {
  widths <- vapply(
    1:5,
    function(seed) {
      rule <- plgp_rule(cost = cost)
      trial <- plgp_design(y ~ x1, schools, rule = rule, ..., seed = seed)
      trial <- if (is.null(cost)) {
        order <- as.data.frame(plgp_next(trial, 40))$id
        plgp_next(trial, sum(cumsum(schools$price[order]) <= budget))
      } else {
        plgp_next(trial, budget = budget)
      }
      interval_width(fit(trial))
    },
    0
  )
  mean(widths)
}

test_that("knowing the costs does not widen the interval, as the plan says", {
  fit <- \(trial) plgp_fit(record_pending(trial, schools, school_score))
  width <- budget_width(fit, "price")
  expect_lt(width, 1.05 * budget_width(fit, NULL))

  rule <- plgp_rule(cost = "price")
  trial <- plgp_design(y ~ x1, schools, rule = rule, seed = 1)
  bought <- plgp_next(trial, budget = budget)
  n <- nrow(plgp_pending(bought))
  plan <- plgp_plan(trial, sizes = n, sd = sqrt(338), r2 = 289 / 338)
  expect_equal(as.data.frame(plan)$width[1], width, tolerance = 0.15)
})

test_that("clusters bought on a budget do as well as with costs ignored", {
  fit <- function(trial) {
    units <- pending_units(trial, schools)
    pupils <- units[rep(seq_len(nrow(units)), units$pupils), ]
    y <- school_score(pupils) + with_seed(1, rnorm(nrow(pupils), sd = 25))
    plgp_fit(trial, members = data.frame(id = pupils$id, y))
  }
  expect_lt(
    budget_width(fit, "price", size = "pupils"),
    1.05 * budget_width(fit, NULL, size = "pupils")
  )
})

test_that("a few cities of very different sizes cover, and giants are kept", {
  cities <- make_shops(40, skew = 1.6)
  truth <- 0.1 * mean(cities$sales)
  fits <- lapply(1:12, function(seed) {
    trial <- plgp_design(y ~ size, cities, 20, seed = seed)
    plgp_fit(record_pending(trial, cities, lifted_sales))
  })
  expect_gte(sum(vapply(fits, covers, NA, truth)), 11)

  fit <- plgp_fit(y ~ size, with_lift(cities))
  largest <- cities[which.max(cities$size), ]
  effect <- predict(fit, largest)
  expect_equal(effect$estimate, 0.1 * largest$sales, tolerance = 0.5)
  expect_lt(effect$std.error, 0.1 * largest$sales)
})

test_that("picking by size is as good as sampling by size", {
  counties <- make_shops(300, skew = 1.4)
  truth <- 0.1 * mean(counties$sales)
  fit_under <- function(model, seed) {
    trial <- plgp_design(y ~ size, counties, 40, model = model, seed = seed)
    plgp_fit(record_pending(trial, counties, lifted_sales))
  }
  fits <- lapply(1:4, fit_under, model = plgp_model(scale = "size"))
  # Hansen and Hurwitz's estimator, with 20 draws in each arm.
  per_size <- counties$sales / counties$size
  spread <- cov.wt(cbind(per_size), counties$size)$cov[1] * (1 + 1.1^2)
  textbook <- 2 * qt(0.975, 38) * mean(counties$size) * sqrt(spread / 20)
  expect_lt(mean(vapply(fits, interval_width, 0)), 1.1 * textbook)
  expect_gte(sum(vapply(fits, covers, NA, truth)), 3)
})

test_that("a subgroup of ten clusters has a t test's degrees of freedom", {
  pupils <- data.frame(school = rep(1:40, each = 10))
  pupils <- transform(pupils, arm = school %% 2, few = school <= 10)
  pupils$y <- with_seed(1, rnorm(40)[pupils$school] + rnorm(400))
  fit <- plgp_fit(y ~ few, pupils, cluster = "school")
  table <- plgp_subgroups(fit, ~few)[2, ]
  means <- aggregate(y ~ school + arm, pupils[pupils$few, ], mean)
  textbook <- t.test(y ~ arm, means)
  expect_equal(table$std.error, textbook$stderr, tolerance = 0.05)
  # The normal quantile is 15% below the t test's.
  width <- table$conf.high - table$conf.low
  expect_equal(width, diff(textbook$conf.int), tolerance = 0.06)
})

test_that("arms that mirror another population are not called lopsided", {
  units <- function(counts, seed) {
    cbind(make_pool(sum(counts), 1, seed), type = rep(letters[1:3], counts))
  }
  pool <- units(c(280, 50, 70), 1)
  population <- units(c(50, 25, 25), 2)[-1]
  outcome <- \(units) outcome_of(units) + (units$type == "a")
  trial <- plgp_design(y ~ ., pool, 80, population = population, seed = 1)
  fit <- plgp_fit(record_pending(trial, pool, outcome))
  expect_no_match(flat_text(fit), "lopsided")
  refit <- function(data) {
    data$y <- outcome(data)
    plgp_fit(y ~ x1 + type, data, population = population)
  }
  same <- refit(pending_units(trial, pool))
  expect_equal(confint(fit), confint(same), tolerance = 0.01)
  # Control: units that are nearly all of one type are.
  alike <- transform(pool[c(1:76, 301:302, 399:400), ], arm = 0:1)
  expect_match(flat_text(suppressWarnings(refit(alike))), "lopsided")
})

# Most users spend nothing, and a few spend a great deal.
make_revenue <- function(n, arms, seed) {
  withr::local_seed(seed)
  keen <- rnorm(n)
  wealth <- rlnorm(n, 3, 1.5)
  spend <- \() (runif(n) < plogis(2 * keen - 2.8)) * wealth * rlnorm(n, 0, 0.4)
  visits <- rpois(n, exp(0.5 + 0.6 * keen))
  data.frame(arm = gl(arms, 1, n), before = spend(), visits, y = spend())
}

test_that("revenue is estimated as well as by CUPED, or with no adjustment", {
  for (arms in 2:3) {
    data <- make_revenue(2000 * arms, arms, seed = arms)
    fit <- with_giants(plgp_fit(y ~ before + visits, data))
    error <- function(y) {
      variance <- tapply(y, data$arm, \(y) var(y) / length(y))
      sqrt(variance[-1] + variance[1])
    }
    textbook <- pmin(error(residuals(lm(y ~ before, data))), error(data$y))
    expect_lt(max(sqrt(diag(vcov(fit))) / textbook), 1.05)
  }
})

test_that("a stratified survey's weights give its population's effect", {
  survey <- data.frame(type = c("a", "b"), x1 = make_pool(100)$x1, pw = c(5, 2))
  data <- transform(make_data(80), type = rep(c("a", "b"), each = 2))
  data$y <- data$y + 3 * is_treated(data) * (data$type == "a")
  effect <- function(...) {
    coef(plgp_fit(y ~ type + x1, data, population = survey, ...))[[1]]
  }
  expect_equal(effect(weights = "pw"), 2 + 3 * 5 / 7, tolerance = 0.05)
  expect_equal(effect(), 2 + 3 / 2, tolerance = 0.05)
})

test_that("the interval fits noise that varies with a covariate and the arm", {
  withr::local_seed(1)
  data <- data.frame(x1 = runif(100, -1, 1), x2 = runif(100, -1, 1), arm = 0:1)
  sd <- exp(1.2 * data$x2) * (1 + data$arm)
  runs <- replicate(test_size(20, 400), {
    data$y <- 2 * data$x1 + rnorm(100, sd = sd)
    fit <- plgp_fit(y ~ x1 + x2, data, population = data)
    weights <- fit$means$influence$weights %*% c(-1, 1)
    # Given the weights, the error's SD is known, which spares many trials.
    2 * pnorm(interval_width(fit) / 2 / sqrt(sum((weights * sd)^2))) - 1
  })
  expect_gt(mean(runs), 0.93)
  expect_lt(mean(runs), 0.97)
})

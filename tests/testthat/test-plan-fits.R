# A plan's variances come from the real fit, on made-up outcomes.

pool <- make_pool(150)

planned <- function(design, n = 40, ..., reps = 2) {
  table <- plgp_plan(design, n, sd = 1, ..., reps = reps)$table
  table[table$allocation == "design", ]
}

# Passes every fit's means through `change()`, until the calling test ends.
local_means <- function(change, frame = parent.frame()) {
  real <- cell_means
  local_internal("cell_means", function(...) change(real(...), ...), frame)
}

mean_width <- function(trials, fit) {
  mean(vapply(
    seq_len(trials),
    function(i) {
      diff(confint(with_seed(i, fit(i)))[1, ])
    },
    0
  ))
}

test_that("a plan follows whatever variance the fit reports", {
  design <- plgp_design(y ~ ., pool, seed = 1)
  before <- planned(design, r2 = 0.5, effect = 0.7)
  local_means(function(means, ...) {
    means$vcov <- 4 * means$vcov
    means$influence$noise <- 4 * means$influence$noise
    means
  })
  after <- planned(design, r2 = 0.5, effect = 0.7)
  expect_equal(after$std.error, 2 * before$std.error)
  expect_equal(after$width, 2 * before$width, tolerance = 0.02)
  # The estimate is no less precise, so only the test's bar has risen.
  expect_gt(before$power, 0.75)
  expect_lt(after$power, 0.3)
})

test_that("a plan has the fit's degrees of freedom, and its weights' errors", {
  design <- plgp_design(y ~ ., pool, seed = 1)
  before <- planned(design, effect = 1.2)
  local({
    local_means(function(means, ...) {
      means$influence$weights <- 3 * means$influence$weights
      means
    })
    after <- planned(design, effect = 1.2)
    expect_equal(after$std.error, before$std.error)
    expect_lt(after$power, before$power - 0.15)
  })
  real <- new_estimate
  local_internal("new_estimate", function(...) {
    estimate <- real(...)
    estimate$effects[[1]]$df <- 3
    estimate
  })
  expect_equal(planned(design)$width, 2 * qt(0.975, 3) * before$std.error)
})

test_that("subgroups' planned errors follow the fit's too", {
  pool$site <- rep(c("a", "b"), 75)
  rule <- plgp_rule(target = ~site)
  design <- plgp_design(y ~ x1, pool, rule = rule, seed = 1)
  errors <- function() plgp_plan(design, 60, sd = 1, reps = 2)$subgroups
  before <- errors()
  expect_equal(before$std.error[1:2], rep(2 / sqrt(30), 2), tolerance = 0.1)
  local_means(function(means, ..., group = NULL) {
    means$vcov <- means$vcov * if (is.null(group)) 1 else 9
    means
  })
  expect_equal(errors()$std.error, 3 * before$std.error)
})

test_that("a plan foresees the width of a trial on a budget", {
  pool$price <- exp(with_seed(2, rnorm(150)))
  rule <- plgp_rule(cost = "price")
  design <- function(seed) {
    plgp_design(y ~ x1 + x2, pool, rule = rule, seed = seed)
  }
  width <- mean_width(20, function(seed) {
    plgp_fit(record_all(plgp_next(design(seed), 40), function(units) {
      0.5 * (units$x1 + units$x2) + rnorm(40, sd = sqrt(0.5))
    }))
  })
  plan <- planned(design(1), r2 = 0.5, reps = NULL)
  expect_equal(plan$width / width, 1, tolerance = 0.12)
})

test_that("a plan foresees the width with clusters of unequal sizes", {
  pool$pupils <- rep(c(3, 6, 40), 50)
  pool$id <- 1:150
  for (size in list("pupils", NULL)) {
    design <- function(seed) {
      plgp_design(y ~ x1, pool, size = size, seed = seed)
    }
    width <- mean_width(20, function(seed) {
      trial <- plgp_next(design(seed), 50)
      id <- rep(picks(trial)$id, pool$pupils[picks(trial)$id])
      mean <- sqrt(0.1) * (pool$x1 + rnorm(150))
      y <- mean[id] + rnorm(length(id), sd = sqrt(0.8))
      plgp_fit(trial, members = data.frame(id, y))
    })
    plan <- planned(
      design(1),
      50,
      r2 = 0.5,
      icc = 0.2,
      cluster_size = if (is.null(size)) c(3, 6, 40),
      reps = NULL
    )
    expect_equal(plan$width / width, 1, tolerance = 0.12)
  }
})

test_that("a plan is seeded by its design, and smooth in the size", {
  design <- plgp_design(y ~ ., pool, seed = 1)
  plan <- with_seed(1, planned(design, 20:140, r2 = 0.6))
  expect_identical(with_seed(2, planned(design, 20:140, r2 = 0.6)), plan)
  steps <- diff(log(plan$width))
  expect_true(all(steps < 0 & steps > -0.06))
})

test_that("a plan reads no real outcome when it is given assumptions", {
  trial <- plgp_next(plgp_design(y ~ ., pool, seed = 1), 30)
  expect_equal(planned(record_all(trial), 60), planned(trial, 60))
})

test_that("standard residuals are those of refitting without each unit", {
  x <- cbind(pool$x1[1:9])
  vcov <- tcrossprod(x) + diag(1:9 / 5)
  arm <- rep(1:2, length.out = 9)
  y <- pool$x2[1:9]
  vague <- vcov + 1e6 * outer(arm, arm, `==`)
  refitted <- vapply(
    1:9,
    function(i) {
      slopes <- solve(vague[-i, -i], vague[-i, i])
      (y[i] - sum(slopes * y[-i])) /
        sqrt(vague[i, i] - sum(slopes * vague[-i, i]))
    },
    0
  )
  expect_equal(standard_residuals(y, vcov, arm), refitted, tolerance = 1e-4)
})

# The chance of first crossing above at each look, by Simpson's rule on one fine
# grid of the score, which is a Brownian motion.
dense_crossing <- function(upper, clock, points = 1201) {
  step <- sqrt(diff(c(0, clock)))
  grid <- 0
  mass <- 1
  above <- numeric()
  for (k in seq_along(clock)) {
    top <- upper[k] * sqrt(clock[k])
    above[k] <- sum(mass * pnorm(grid - top, sd = step[k]))
    new <- seq(-7 * sqrt(clock[k]), top, length.out = points)
    simpson <- c(1, rep_len(c(4, 2), points - 2), 1) * diff(new[1:2]) / 3
    mass <- simpson * drop(dnorm(outer(new, grid, `-`), sd = step[k]) %*% mass)
    grid <- new
  }
  above
}

test_that("crossing chances are right however close the looks are", {
  for (gap in c(0.3, 0.02, 0.002)) {
    clock <- c(0.2, 0.2 + gap, 0.2 + 2 * gap, 1)
    upper <- c(2.8, 2.8, 2.75, 2.9)
    chances <- crossing_chances(rep(-Inf, 4), upper, clock)
    expect_equal(chances$above, dense_crossing(upper, clock), tolerance = 1e-4)
    ended <- crossing_chances(c(-1, 0, 1, 2.9), upper, clock)
    expect_equal(sum(unlist(ended)), 1, tolerance = 1e-8)
  }
})

test_that("looks that come close together spend alpha and no more", {
  local_quiet()
  pool <- data.frame(id = 1:700)
  noise <- with_seed(3, rnorm(700))
  record <- function(trial, n) {
    ids <- head(plgp_pending(trial)$id, n)
    plgp_record(trial, setNames(noise[ids], ids))
  }
  stopping <- plgp_stopping(0.22, futility = FALSE, spending = "pocock")
  trial <- plgp_design(y ~ 1, pool, 700, seed = 1, stopping = stopping)
  expect_no_warning({
    trial <- plgp_look(record(trial, 200))
    for (k in 1:4) {
      trial <- plgp_look(record(trial, 12))
    }
    trial <- plgp_look(record(trial, 452), final = TRUE)
  })
  looks <- plgp_looks(trial)
  clock <- sapply(trial_looks(trial), `[[`, "clock")
  spent <- 0.025 * log1p((exp(1) - 1) * c(looks$fraction[1:5], 1))
  expect_equal(
    cumsum(dense_crossing(looks$efficacy, clock)),
    spent,
    tolerance = 1e-4
  )
})

test_that("a plan's futility bounds and cost are the published ones", {
  planned <- settle_stopping(plgp_stopping(1), 2)$planned
  expect_equal(planned$futility, c(-0.236, 1.170, 1.993), tolerance = 1e-3)
  # As the rpact package gives them.
  pocock <- plgp_stopping(1, 0.9, 0.025, 5, "pocock", futility = FALSE)
  expect_equal(
    settle_stopping(pocock, 2)$planned$cost[["most"]],
    1.192,
    tolerance = 1e-3
  )
})

# Simulated trials, and the limits that their results must keep to. These use
# exported functions only, so that they judge any method of inference alike.

# The chance that an exact method breaks any one limit, on a new seed.
false_alarm <- 0.001

# An honest interval or plan may claim this many times the real variance.
honest_excess <- 1.2

# Skips the calling test unless it is asked for, and gives it two cores.
local_calibration <- function(frame = parent.frame()) {
  skip_if_not(
    Sys.getenv("PLGP_CALIBRATION") == "true",
    "PLGP_CALIBRATION is not true"
  )
  withr::local_options(
    plgp.threads = 1,
    rlib_message_verbosity = "quiet",
    .local_envir = frame
  )
  forks <- parallelly::supportsMulticore()
  backend <- if (forks) future::multicore else future::multisession
  workers <- min(2, parallelly::availableCores())
  previous <- future::plan(backend, workers = workers)
  withr::defer(future::plan(previous), frame)
}

normal_covariates <- function(n, d) {
  x <- matrix(rnorm(n * d), n, d)
  colnames(x) <- paste0("x", seq_len(d))
  as.data.frame(x)
}

# A scenario of `n` units whose outcome has unit variance, of which `d`
# covariates explain `r2` in a line. `effect` has a value per treated arm.
linear_scenario <- function(n, effect, arrivals, d = 2, r2 = 0.5) {
  draw <- function() {
    pool <- normal_covariates(n, d)
    y <- sqrt(r2 / d) * rowSums(pool) + rnorm(n, sd = sqrt(1 - r2))
    list(pool = pool, outcomes = outer(y, c(0, effect), `+`), effect = effect)
  }
  scenario_custom(draw, arrivals)
}

# A row per trial and comparison. Under a stopping plan, `n` is only a cap.
simulate_trials <- function(scenario, n, reps, seed, stopping = NULL) {
  strategies <- list(default = list(stopping = stopping))
  as.data.frame(plgp_simulate(scenario, strategies, n, reps, seed))
}

# The same table, from a function that runs one live trial and gives its row.
repeat_trial <- function(run, reps, seed) {
  rows <- future.apply::future_lapply(
    seq_len(reps),
    function(i) cbind(replicate = i, run()),
    future.seed = seed
  )
  do.call(rbind, rows)
}

# Each error as a normal score, which is 1.96 where the truth is at a 95% limit.
# An interval need not be symmetric, so the side that faces the truth is used.
# Several `comparisons` share the 5% equally.
error_scores <- function(trials, comparisons) {
  error <- trials$estimate - trials$effect
  limit <- ifelse(error > 0, trials$conf.low, trials$conf.high)
  qnorm(1 - 0.025 / comparisons) * error / abs(limit - trials$estimate)
}

# The figure is printed even if it passes, so that a log shows how near it came.
expect_within <- function(value, limits, label) {
  text <- sprintf(
    "%s: %.4f (limits %.4f to %.4f)",
    label,
    value,
    limits[1],
    limits[2]
  )
  cat(text, "\n", sep = "")
  expect(isTRUE(value >= limits[1] && value <= limits[2]), text)
}

# For the share of trials with an `event` whose chance is in the range `chance`.
expect_rate <- function(event, chance, label) {
  reps <- length(event)
  limits <- qbinom(c(false_alarm, 1 - false_alarm), reps, chance) / reps
  expect_within(mean(event), limits, label)
}

# The mean squared score is the real variance over the one claimed, and has a
# scaled chi-squared distribution. It shows a wrong variance in about a quarter
# of the trials that coverage takes; coverage still guards the tails.
expect_calibrated <- function(trials, label) {
  reps <- max(trials$replicate)
  comparisons <- nrow(trials) / reps
  # Comparisons that share a control have squared scores correlated by 1 / 4.
  df <- reps * comparisons / (1 + (comparisons - 1) / 4)
  limits <- qchisq(c(false_alarm, 1 - false_alarm), df) / df
  expect_within(
    mean(error_scores(trials, comparisons)^2),
    limits / c(honest_excess, 1),
    paste0(label, ", mean squared score")
  )
  covered <- trials$conf.low <= trials$effect &
    trials$effect <= trials$conf.high
  expect_rate(
    tapply(covered, trials$replicate, all),
    c(0.95, 1),
    paste0(label, ", coverage")
  )
}

# For monitored trials with no effect, at the default one-sided level.
expect_size <- function(trials, label) {
  expect_rate(
    tapply(trials$found, trials$replicate, any),
    c(0, 0.025),
    paste0(label, ", false positives")
  )
  expect_calibrated(trials, label)
}

# Power is at least as `planned`, and at most what it would be if the plan had
# assumed `honest_excess` times the real variance.
expect_power <- function(trials, planned, label) {
  critical <- qnorm(0.975)
  most <- pnorm((qnorm(planned) + critical) * sqrt(honest_excess) - critical)
  expect_rate(
    trials$found,
    c(planned, most),
    sprintf("%s, power planned as %.3f", label, planned)
  )
}

# Estimated means, and tests and intervals for their differences.

# The means of each arm, or of each arm within each group. Their degrees of
# freedom are `df`, or else follow from the `influence` of each unit. An effect
# is a difference of two of them on the scale of the `link`, lies within
# `range`, and is `null` when the arms are alike. `risks` is from `as_risks()`,
# and `pairwise` from `measured_means()`.
new_means <- function(
  estimate,
  vcov,
  influence = NULL,
  df = Inf,
  range = c(-Inf, Inf)
) {
  list(
    estimate = estimate,
    vcov = vcov,
    influence = influence,
    df = df,
    link = "identity",
    range = range,
    null = 0,
    risks = NULL,
    pairwise = NULL
  )
}

on_measure_scale <- function(means, measure) {
  means$link <- measure$link
  if (measure$share) {
    means[c("range", "null")] <- list(0:1, 0.5)
  }
  if (measure$risks) {
    return(as_risks(means))
  }
  if (measure$link == "log" && any(means$estimate <= 0)) {
    refuse(
      "fit",
      "An arm's adjusted mean is not above zero, so there is no ratio."
    )
  }
  means
}

# The means that hold the effect between a pair of them.
means_for <- function(means, pair) {
  if (is.null(means$pairwise)) {
    return(means)
  }
  arms <- means$influence$mean_arm[pair]
  pairs <- arm_pairs(max(means$influence$mean_arm))
  means$pairwise[[which(pairs[, 1] == arms[1] & pairs[, 2] == arms[2])]]
}

# The effect's derivative in each of the pair.
pair_slopes <- function(means, pair) {
  links[[means$link]]$slope(means$estimate[pair]) * c(1, -1)
}

pair_estimate <- function(means, pair) {
  means <- means_for(means, pair)
  scaled <- links[[means$link]]$fun(means$estimate[pair])
  min(max(scaled[1] - scaled[2], means$range[1]), means$range[2])
}

# The variance of sum(slopes * the means at `cells`).
combined_variance <- function(vcov, cells, slopes) {
  max(0, sum(vcov[cells, cells] * tcrossprod(slopes)))
}

pair_variance <- function(means, pair) {
  means <- means_for(means, pair)
  combined_variance(means$vcov, pair, pair_slopes(means, pair))
}

# Where only differences are known, control's mean is put at zero.
means_from_effects <- function(estimate, vcov, ...) {
  new_means(c(0, estimate), rbind(0, cbind(0, vcov)), ...)
}

# The effect for each row of `pairs`, and their covariance.
effects_of <- function(means, pairs = control_pairs(length(means$estimate))) {
  slopes <- matrix(0, length(means$estimate), nrow(pairs))
  for (i in seq_len(nrow(pairs))) {
    slopes[pairs[i, ], i] <- pair_slopes(means, pairs[i, ])
  }
  vcov <- crossprod(slopes, means$vcov %*% slopes)
  if (!is.null(means$pairwise)) {
    # Pairs that share an arm are as correlated as their working outcomes are.
    ratio <- apply(pairs, 1, pair_variance, means = means) /
      pmax(diag(vcov), 1e-300)
    vcov <- vcov * tcrossprod(sqrt(ratio))
  }
  list(estimate = apply(pairs, 1, pair_estimate, means = means), vcov = vcov)
}

# A row for each pair of arms: the later, then the earlier. Those with control
# come first.
arm_pairs <- function(n_arms) {
  cbind(
    sequence((n_arms - 1):1, 2:n_arms),
    rep(seq_len(n_arms - 1), (n_arms - 1):1)
  )
}

control_pairs <- function(n_arms) cbind(2:n_arms, 1L)

# Satterthwaite's, with only the noise taken as estimated. They are fewer where
# a few units carry the weight.
combined_df <- function(means, cells, slopes) {
  influence <- means$influence
  if (is.null(influence)) {
    return(means$df)
  }
  weights <- drop(influence$weights[, cells, drop = FALSE] %*% slopes)
  share <- weights^2 * influence$variance
  estimated <- combined_variance(influence$noise, cells, slopes) /
    combined_variance(means$vcov, cells, slopes)
  df <- sum(share)^2 / sum(share^2) / min(1, estimated)^2
  min(df, length(share) - length(means$estimate), na.rm = TRUE)
}

pair_df <- function(means, pair) {
  means <- means_for(means, pair)
  combined_df(means, pair, pair_slopes(means, pair))
}

least_df <- function(means) {
  min(apply(arm_pairs(length(means$estimate)), 1, pair_df, means = means))
}

# The effect's `estimate` and `std.error`; a `statistic(value)` for testing that
# it is that value, with its `df`; the `limits(quantile)` within which that
# stays below a quantile; the effect's `range`; and how many `comparisons` share
# the error rate.
pair_test <- function(means, pair) {
  c(
    fixed_size_test(means, pair),
    list(
      estimate = pair_estimate(means, pair),
      std.error = sqrt(pair_variance(means, pair)),
      range = means$range,
      comparisons = 1
    )
  )
}

pair_tests <- function(means, pairs) {
  apply(pairs, 1, pair_test, means = means, simplify = FALSE)
}

fixed_size_test <- function(means, pair) {
  means <- means_for(means, pair)
  if (!is.null(means$risks)) {
    return(risk_test(means, pair))
  }
  if (means$null != 0) {
    return(share_test(means, pair))
  }
  std_error <- sqrt(pair_variance(means, pair))
  wald_test(
    pair_estimate(means, pair),
    std_error,
    pair_df(means, pair),
    means$range
  )
}

wald_test <- function(estimate, std_error, df, range = c(-Inf, Inf)) {
  list(
    statistic = function(value) (estimate - value) / std_error,
    df = df,
    limits = function(quantile) {
      pmin(pmax(estimate + c(-1, 1) * quantile * std_error, range[1]), range[2])
    }
  )
}

test_limits <- function(test, level) {
  miss <- (1 - level) / (test$comparisons %||% 1)
  test$limits(half_width(1, test$df, 1 - miss))
}

# Two-sided, or else for the effect being beyond `value` in a `direction`.
p_value <- function(test, value, direction = NULL) {
  statistic <- test$statistic(value)
  p <- if (is.null(direction)) {
    2 * stats::pt(-abs(statistic), test$df)
  } else {
    stats::pt(-direction * statistic, test$df)
  }
  min(1, p * test$comparisons)
}

# Columns with a value for each test.
interval_table <- function(tests, level) {
  limits <- vapply(tests, test_limits, numeric(2), level)
  list(
    estimate = vapply(tests, `[[`, 0, "estimate"),
    std.error = vapply(tests, `[[`, 0, "std.error"),
    conf.low = limits[1, ],
    conf.high = limits[2, ]
  )
}

# For each row of `pairs`, the `statistic` against a value, and its `df`.
test_fields <- c("statistic", "p.value")

half_width <- function(std_error, df, level = 0.95) {
  stats::qt((1 + level) / 2, df) * std_error
}

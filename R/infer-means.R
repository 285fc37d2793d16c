# Estimated means, and tests and intervals for their differences.

# The means of each arm, or of each arm within each group. Their degrees of
# freedom are `df`, or else follow from the `influence` of each unit. No
# difference is beyond `bound`. `risks` is from `as_risks()`.
new_means <- function(estimate, vcov, influence = NULL, df = Inf, bound = Inf) {
  list(
    estimate = estimate,
    vcov = vcov,
    influence = influence,
    df = df,
    bound = bound,
    risks = NULL
  )
}

# Where only differences are known, control's mean is put at zero.
means_from_effects <- function(estimate, vcov, ...) {
  new_means(c(0, estimate), rbind(0, cbind(0, vcov)), ...)
}

effects_of <- function(means) {
  contrast <- against_control(length(means$estimate))
  list(
    estimate = drop(crossprod(contrast, means$estimate)),
    vcov = crossprod(contrast, means$vcov %*% contrast)
  )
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

pair_variance <- function(vcov, pair) {
  max(0, sum(vcov[pair, pair] * c(1, -1, -1, 1)))
}

# Satterthwaite's, with only the noise taken as estimated. They are fewer where
# a few units carry the weight.
pair_df <- function(means, pair) {
  influence <- means$influence
  if (is.null(influence)) {
    return(means$df)
  }
  weights <- influence$weights[, pair[1]] - influence$weights[, pair[2]]
  share <- weights^2 * influence$variance
  estimated <- pair_variance(influence$noise, pair) /
    pair_variance(means$vcov, pair)
  df <- sum(share)^2 / sum(share^2) / min(1, estimated)^2
  min(df, length(share) - length(means$estimate), na.rm = TRUE)
}

least_df <- function(means) {
  min(apply(arm_pairs(length(means$estimate)), 1, pair_df, means = means))
}

# A `statistic(value)` for testing that the first mean less the second is that
# value, with its `df`; and the `limits(quantile)` within which it stays below
# a quantile.
pair_test <- function(means, pair) {
  if (!is.null(means$risks)) {
    return(risk_test(means, pair))
  }
  estimate <- means$estimate[pair[1]] - means$estimate[pair[2]]
  std_error <- sqrt(pair_variance(means$vcov, pair))
  list(
    statistic = function(value) (estimate - value) / std_error,
    df = pair_df(means, pair),
    limits = function(quantile) {
      pmax(
        pmin(estimate + c(-1, 1) * quantile * std_error, means$bound),
        -means$bound
      )
    }
  )
}

# Columns with a value for each row of `pairs`.
pair_intervals <- function(means, pairs, level) {
  values <- apply(pairs, 1, function(pair) {
    test <- pair_test(means, pair)
    c(
      sqrt(pair_variance(means$vcov, pair)),
      test$limits(half_width(1, test$df, level))
    )
  })
  list(
    estimate = means$estimate[pairs[, 1]] - means$estimate[pairs[, 2]],
    std.error = values[1, ],
    conf.low = values[2, ],
    conf.high = values[3, ]
  )
}

# For each row of `pairs`, the `statistic` against a value, and its `df`.
pair_statistics <- function(means, pairs, value = 0) {
  values <- apply(pairs, 1, function(pair) {
    test <- pair_test(means, pair)
    c(test$statistic(value), test$df)
  })
  list(statistic = values[1, ], df = values[2, ])
}

half_width <- function(std_error, df, level = 0.95) {
  stats::qt((1 + level) / 2, df) * std_error
}

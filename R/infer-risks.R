# Means of a 0/1 outcome. With few events their variance is better judged from
# the risks under test than from those observed, so these are score tests.

# The means within 0 and 1. An arm with no events, or nothing else, is given the
# variance of half an event. `risks` keeps the variance as it was estimated.
as_risks <- function(means) {
  size <- pmax(nominal_sizes(means$influence, diag(length(means$estimate))), 1)
  # A ratio needs risks off 0 and 1, where adjustment may have put them.
  margin <- if (means$link == "identity") 0 else 0.25 / size
  top <- 1 - margin * (means$link == "logit")
  means$estimate <- pmin(pmax(means$estimate, margin), top)
  means$risks <- list(vcov = means$vcov)
  if (means$link == "identity") {
    means$range <- c(-1, 1)
  }
  diag(means$vcov) <- pmax(diag(means$vcov), 0.5 * (1 - 0.5 / size) / size^2)
  means
}

# What each mean's arm is worth in independent units, under the weights of the
# means' sum by its column of `slopes`.
nominal_sizes <- function(influence, slopes, arms = influence$mean_arm) {
  squares <- (influence$weights %*% slopes)^2 / influence$size
  1 / colSums(outer(influence$arm, arms, `==`) * c(squares))
}

# The sizes of binomial samples that would be as precise as one mean, or the
# difference of two.
effective_sizes <- function(means, cells) {
  influence <- means$influence
  arms <- influence$mean_arm[cells]
  signs <- c(1, -1)[seq_along(cells)]
  size <- nominal_sizes(
    influence,
    replace(0 * means$estimate, cells, signs),
    arms
  )
  count <- c(rowsum(influence$size, influence$arm))[arms]
  risk <- means$estimate[cells]
  binomial <- sum(risk * (1 - risk) / size * count / (count - 1))
  # One event's worth in each arm, so that a few events earn no credit.
  one_event <- sum(1 / size^2)
  variance <- combined_variance(means$risks$vcov, cells, signs)
  size * (binomial + one_event) / (variance + one_event)
}

# Between clusters the variance is estimated from few of them.
risk_df <- function(means, cells) {
  influence <- means$influence
  if (any(influence$size > 1)) {
    return(combined_df(means, cells, c(1, -1)[seq_along(cells)]))
  }
  length(influence$arm) - length(means$estimate)
}

# The likeliest two risks that differ by `difference`: the root of a cubic that
# Farrington and Manning give.
restricted_risks <- function(risk, size, difference) {
  ratio <- size[2] / size[1]
  a3 <- 1 + ratio
  a2 <- -(a3 + risk[1] + ratio * risk[2] + difference * (ratio + 2))
  a1 <- difference^2 +
    difference * (2 * risk[1] + a3) +
    risk[1] +
    ratio * risk[2]
  a0 <- -risk[1] * difference * (1 + difference)
  v <- (a2 / (3 * a3))^3 - a2 * a1 / (6 * a3^2) + a0 / (2 * a3)
  u <- sqrt(max((a2 / (3 * a3))^2 - a1 / (3 * a3), 1e-100))
  angle <- (pi + acos(min(max(v / u^3, -1), 1))) / 3
  first <- 2 * u * cos(angle) - a2 / (3 * a3)
  pmin.int(pmax.int(c(first, first - difference), 0), 1)
}

# For each link: the likeliest `risks` given the effect, and the `slope` of the
# score in each.
risk_nulls <- list(
  identity = function(risk, size, effect) {
    list(risks = restricted_risks(risk, size, effect), slope = c(1, -1))
  },
  log = function(risk, size, effect) {
    ratio <- exp(effect)
    events <- risk * size
    b <- ratio * (size[1] + events[2]) + size[2] + events[1]
    root <- sqrt(max(b^2 - 4 * sum(size) * ratio * sum(events), 0))
    second <- 2 * sum(events) / (b + root)
    list(risks = pmin.int(c(ratio * second, second), 1), slope = c(1, -ratio))
  },
  logit = function(risk, size, effect) {
    excess <- expm1(effect)
    events <- sum(risk * size)
    b <- sum(size) + (size[1] - events) * excess
    second <- 2 *
      events /
      (b + sqrt(max(b^2 + 4 * size[2] * excess * events, 0)))
    risks <- c((excess + 1) * second / (1 + excess * second), second)
    list(risks = risks, slope = c(1, -1) / (risks * (1 - risks)))
  }
)

# The score of sum(slope * risk) when the truth is `null`, less its skewness
# where that would flatter it.
risk_score <- function(risk, null, size, slope) {
  gap <- sum(slope * (risk - null))
  spread <- null * (1 - null)
  variance <- max(sum(slope^2 * spread / size), 1e-100)
  third <- sum(slope^3 * spread * (1 - 2 * null) / size^2)
  z <- abs(gap) / sqrt(variance)
  skew <- max(0, sign(gap) * third / (6 * variance^1.5))
  # Solves q + skew (q^2 - 1) = z.
  q <- if (z <= 1) z else 2 * (z + skew) / (1 + sqrt(1 + 4 * skew * (z + skew)))
  sign(gap) * min(q, 1e3)
}

# As `pair_test()`.
risk_test <- function(means, pair) {
  risk <- means$estimate[pair]
  size <- effective_sizes(means, pair)
  # A ratio past a million is as good as infinite.
  ends <- pmin(pmax(means$range, -14), 14)
  statistic <- function(value) {
    if (abs(value) > ends[2]) {
      return(-sign(value) * Inf)
    }
    null <- risk_nulls[[means$link]](risk, size, value)
    risk_score(risk, null$risks, size, null$slope)
  }
  list(
    statistic = statistic,
    df = risk_df(means, pair),
    limits = function(quantile) {
      limits <- invert_test(
        statistic,
        quantile,
        pair_estimate(means, pair),
        ends
      )
      ifelse(limits == ends, means$range, limits)
    }
  )
}

# Wilson's test of one proportion, from a sample of some `size`.
wilson_test <- function(share, size, df) {
  statistic <- function(value) {
    (share - value) / sqrt(max(value * (1 - value), 1e-100) / size)
  }
  limits <- function(quantile) invert_test(statistic, quantile, share, 0:1)
  list(statistic = statistic, df = df, limits = limits)
}

# For an effect that is itself a probability. Near 0 or 1 its variance says
# little, and it is worth about as many units as the smaller arm has.
share_test <- function(means, pair) {
  share <- pair_estimate(means, pair)
  influence <- means$influence
  least <- min(nominal_sizes(influence, diag(length(means$estimate)))[pair])
  size <- (share * (1 - share) + 0.02 / least) /
    (pair_variance(means, pair) + 0.02 / least^2)
  wilson_test(share, size, pair_df(means, pair))
}

# Where the statistic reaches the quantile on each side of the estimate, or else
# the `ends`.
invert_test <- function(statistic, quantile, estimate, ends) {
  excess <- function(value) abs(statistic(value)) - quantile
  vapply(
    ends,
    function(end) {
      if (end == estimate || excess(end) <= 0) {
        return(end)
      }
      stats::uniroot(excess, sort(c(estimate, end)), tol = 1e-11)$root
    },
    0
  )
}

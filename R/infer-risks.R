# Means of a 0/1 outcome. With few events their variance is better judged from
# the risks under test than from those observed, so these are score tests.

# The means within 0 and 1. An arm with no events, or nothing else, is given the
# variance of half an event. `risks` keeps the variance as it was estimated.
as_risks <- function(means) {
  influence <- means$influence
  means$estimate <- pmin(pmax(means$estimate, 0), 1)
  means$risks <- list(vcov = means$vcov)
  means$bound <- 1
  own <- outer(influence$arm, influence$mean_arm, `==`)
  size <- pmax(1 / colSums(own * influence$weights^2), 1)
  least <- 0.5 * (1 - 0.5 / size) / size^2
  diag(means$vcov) <- pmax(diag(means$vcov), least)
  means
}

# The sizes of two binomial samples that would be as precise as a pair of means.
effective_sizes <- function(means, pair) {
  influence <- means$influence
  arms <- influence$mean_arm[pair]
  squares <- (influence$weights[, pair[1]] - influence$weights[, pair[2]])^2
  size <- 1 / vapply(arms, function(arm) sum(squares[influence$arm == arm]), 0)
  count <- tabulate(influence$arm)[arms]
  risk <- means$estimate[pair]
  binomial <- sum(risk * (1 - risk) / size * count / (count - 1))
  # One event's worth in each arm, so that a few events earn no credit.
  one_event <- sum(1 / size^2)
  size *
    (binomial + one_event) /
    (pair_variance(means$risks$vcov, pair) + one_event)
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
  statistic <- function(value) {
    if (abs(value) > 1) {
      return(-sign(value) * Inf)
    }
    risk_score(risk, restricted_risks(risk, size, value), size, c(1, -1))
  }
  list(
    statistic = statistic,
    df = length(means$influence$arm) - length(means$estimate),
    limits = function(quantile) {
      invert_test(statistic, quantile, risk[1] - risk[2], c(-1, 1))
    }
  )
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

# The test that suits each effect. With few events a variance is better judged
# from the risks under test than from those observed, so risks get score tests.

effect_tests <- function(estimate) lapply(estimate$effects, effect_test)

effect_test <- function(effect) {
  binomial <- effect$binomial
  std_error <- sqrt(effect$variance)
  if (is.null(binomial)) {
    return(wald_test(effect$value, std_error, effect$df, effect$range))
  }
  statistic <- if (length(binomial$risk) == 1) {
    function(value) wilson_score(binomial, value)
  } else {
    function(value) two_risk_score(binomial, value)
  }
  # The variance may be zero, and the search needs a first step.
  step <- max(std_error, 1 / sum(binomial$size))
  limits <- inverted(statistic, effect$value, step, effect$range)
  new_test(
    effect$value,
    std_error,
    binomial$df,
    effect$range,
    statistic,
    limits
  )
}

# Wilson's (1927), for one proportion.
wilson_score <- function(sample, value) {
  (sample$risk - value) / sqrt(max(value * (1 - value), 1e-100) / sample$size)
}

# A ratio past a million is as good as infinite.
largest_log_ratio <- 14

# Farrington and Manning's (1990), for the effect between two.
two_risk_score <- function(samples, value) {
  value <- clamp(value, c(-1, 1) * largest_log_ratio)
  null <- risk_nulls[[samples$link]](samples$risk, samples$size, value)
  risk_score(samples$risk, null$risks, samples$size, null$slope)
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

# Estimates and intervals that allow for interim looks, by the stagewise
# ordering (Tsiatis, Rosner and Mehta, 1984): a trial that crosses its efficacy
# bound is the more extreme, the sooner it does. Futility bounds do not bind, so
# they play no part. The data as they now stand take the place of the look at
# which the trial stopped, so units that were still in follow-up count.

# For each comparison with control, the `look_path()` from the `past` looks that
# the trial went on after, with the `aim`. `last` is the trial's last look.
look_paths <- function(means, unit, aim, level, past, last) {
  evidence <- look_evidence(means, aim, unit)
  cut_short <- !last$final && look_decision(last) == "efficacy"
  lapply(seq_along(evidence$estimate), function(i) {
    # A comparison that another's success cut short was held to its interim
    # bound, and so is its claim: Jennison and Turnbull's repeated limit.
    undecided <- cut_short && last$decision[i] != "efficacy"
    strictness <- last$efficacy[i] / stats::qnorm(1 - level)
    c(
      look_path(past, evidence, i),
      aim,
      list(strictness = if (undecided) strictness else 1)
    )
  })
}

# Chances below this are lost in the integration's error.
least_chance <- 1e-12

# From the `test` that ignores the looks, the one that allows for them.
after_looks <- function(test, path) {
  earlier <- seq_along(path$efficacy)
  if (length(earlier) == 0 && path$strictness == 1) {
    return(test)
  }
  plain <- test
  test$df <- Inf
  test$statistic <- function(value) {
    last <- path$direction * as_normal(plain$statistic(value), plain$df)
    drift <- path$direction * (value - path$null) * sqrt(path$information)
    z <- stagewise_score(path$efficacy - drift[earlier], last, path$clock)
    path$direction * if (z > 0) z / path$strictness else z
  }
  statistic <- test$statistic
  step <- 1 / sqrt(max(path$information))
  reaching <- function(z, from) {
    falling_root(function(value) statistic(value) - z, from, step, plain$range)
  }
  estimate <- test$estimate <- reaching(0, plain$estimate)
  test$limits <- function(quantile) {
    c(
      reaching(quantile, estimate - quantile * step),
      reaching(-quantile, estimate + quantile * step)
    )
  }
  test
}

# The normal score of the chance that a trial crosses one of the earlier
# `bounds`, or else ends above `last`.
stagewise_score <- function(bounds, last, clock) {
  lower <- c(rep(-Inf, length(bounds)), last)
  chances <- crossing_chances(lower, c(bounds, last), clock)
  above <- sum(chances$above)
  # The smaller tail is summed on its own, as one less the other would be rough.
  if (above < 0.5) {
    -stats::qnorm(max(above, least_chance))
  } else {
    stats::qnorm(max(sum(chances$below), least_chance))
  }
}

# Estimates and intervals that allow for interim looks, by the stagewise
# ordering (Tsiatis, Rosner and Mehta, 1984): a trial that crosses its efficacy
# bound is the more extreme, the sooner it does. Futility bounds do not bind, so
# they play no part. The data as they now stand take the place of the look at
# which the trial stopped, so units that were still in follow-up count.

# For each comparison with control: its `look_stages()` from the looks that the
# trial went on after to this `estimate`, the aim, and its `strictness`.
trial_stages <- function(estimate, unit, monitoring) {
  evidence <- look_evidence(estimate, monitoring$aim, unit)
  last <- monitoring$last
  # A comparison that was cut short was held to its interim bound, and so is its
  # claim: Jennison and Turnbull's repeated confidence limit.
  fixed_bound <- stats::qnorm(1 - monitoring$stopping$level)
  strictness <- ifelse(cut_short(last), last$efficacy / fixed_bound, 1)
  lapply(seq_along(evidence$estimate), function(i) {
    c(
      look_stages(monitoring$past, evidence, i),
      monitoring$aim,
      list(strictness = strictness[i])
    )
  })
}

# Whether another's success ended each comparison at an interim look.
cut_short <- function(look) {
  !look$final & look_decision(look) == "efficacy" & look$decision != "efficacy"
}

# Chances below this are lost in the integration's error.
least_chance <- 1e-12

# From the `test` that ignores the looks, the one that allows for them.
after_looks <- function(test, stages) {
  earlier <- seq_along(stages$efficacy)
  if (length(earlier) == 0 && stages$strictness == 1) {
    return(test)
  }
  direction <- stages$direction
  # A look knew no more than the data do now, whatever has been amended since.
  information <- pmin(stages$information, utils::tail(stages$information, 1))
  statistic <- function(value) {
    last <- direction * normal_score(test, value)
    drift <- direction * (value - stages$null) * sqrt(information)
    z <- stagewise_score(stages$efficacy - drift[earlier], last, stages$clock)
    direction * if (z > 0) z / stages$strictness else z
  }
  median <- falling_root(statistic, test$estimate, test$std_error, test$range)
  new_test(median, test$std_error, Inf, test$range, statistic)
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

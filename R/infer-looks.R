# From a fit's means to an interim look. Live and simulated trials both come
# through here.

look_constants <- list(
  # A look is due within this much of its share of the goal. The last has more
  # room, as the information is judged with caution and checked only now and
  # then.
  slack = 0.02,
  last_slack = 0.05,
  # With fewer outcomes per arm, the information is too rough to call a look.
  fewest_per_arm = 10,
  # A look is not due until the information has grown by this factor.
  least_growth = 1.1,
  # The most that `monitored_means()` takes back of the model's credit.
  most_doubt = 0.06
)

# The means with the variance that a monitored trial uses. Such a trial tends to
# stop when its variance happens to look small, by about 2 / df; a risk's does
# not vary so. And a model takes some noise for signal that the design has
# balanced, which a test must not count on.
monitored_means <- function(means) {
  influence <- means$influence
  if (is.null(influence)) {
    return(means)
  }
  if (!is.null(means$pairwise)) {
    means$pairwise <- lapply(means$pairwise, monitored_means)
    return(means)
  }
  effects <- against_control(length(means$estimate))
  raw <- sum((influence$weights %*% effects * influence$residuals)^2)
  doubt <- raw / sum(effects * means$vcov %*% effects) - 1
  factor <- 1 + min(max(doubt, 0), look_constants$most_doubt)
  if (is.null(means$risks) || any(influence$size > 1)) {
    factor <- factor * (1 + 2 / least_df(means))
  }
  means$vcov <- factor * means$vcov
  if (!is.null(means$risks)) {
    means$risks$vcov <- factor * means$risks$vcov
  }
  means$influence$noise <- factor * influence$noise
  means$influence$errors <- sqrt(factor) * influence$errors
  means
}

# A 95% interval's information. It is one over the variance, less what few
# degrees of freedom cost.
interval_information <- function(intervals) {
  (2 * stats::qnorm(0.975) / (intervals$conf.high - intervals$conf.low))^2
}

# The information that a look will find in an estimate of this variance. A
# risk's variance is `known` from the risk.
expected_information <- function(variance, df, known = FALSE) {
  (stats::qnorm(0.975) / half_width(sqrt(variance), df))^2 /
    (1 + 2 * (!known) / df)
}

# A t statistic as the normal one with the same p-value.
as_normal <- function(statistic, df) {
  tail <- stats::pt(-abs(statistic), df, log.p = TRUE)
  -sign(statistic) * stats::qnorm(tail, log.p = TRUE)
}

# What the data say of each comparison with control: its `estimate`, `variance`
# and `information`, and its `statistic` towards the `aim`. `influence` has a
# row per `unit`, with that unit's part in each estimate's error.
look_evidence <- function(means, aim, unit) {
  means <- monitored_means(means)
  pairs <- control_pairs(length(means$estimate))
  tests <- pair_tests(means, pairs)
  intervals <- interval_table(tests, 0.95)
  statistic <- function(test) as_normal(test$statistic(aim$null), test$df)
  list(
    estimate = intervals$estimate,
    variance = intervals$std.error^2,
    information = interval_information(intervals),
    statistic = aim$direction * vapply(tests, statistic, 0),
    unit = unit,
    influence = matrix(
      apply(pairs, 1, pair_influence, means = means, n = length(unit)),
      length(unit),
      nrow(pairs)
    )
  )
}

# Zero where the interval does not rest on residuals.
pair_influence <- function(means, pair, n) {
  means <- means_for(means, pair)
  influence <- means$influence
  if (is.null(influence)) {
    return(numeric(n))
  }
  drop(influence$weights[, pair] %*% pair_slopes(means, pair)) *
    influence$errors
}

# The correlation of each estimate between two looks. Adjusted estimates need
# not have independent increments, so the noise's part is a sum over units. The
# rest of the variance is taken to have them.
look_correlation <- function(earlier, later) {
  rows <- match(earlier$unit, later$unit, 0)
  noise <- colSums(
    earlier$influence[rows > 0, , drop = FALSE] *
      later$influence[rows, , drop = FALSE]
  )
  rest <- lapply(list(earlier, later), function(look) {
    pmax(look$variance - colSums(look$influence^2), 0)
  })
  correlation <- (noise + do.call(pmin, rest)) /
    sqrt(earlier$variance * later$variance)
  pmin(pmax(correlation, 0.1, na.rm = TRUE), highest_correlation)
}

last_look <- function(looks) if (length(looks) > 0) looks[[length(looks)]]

# The new evidence's place in time, as `crossing_chances()` takes it.
next_clock <- function(looks, evidence) {
  last <- last_look(looks)
  if (is.null(last)) {
    return(rep(1, length(evidence$estimate)))
  }
  last$clock / look_correlation(last, evidence)^2
}

# Comparison `i`'s bounds and statistics at the `looks`, and its `information`
# and `clock` at those and then at the new `evidence`.
look_path <- function(looks, evidence, i) {
  at_looks <- function(name) vapply(looks, function(look) look[[name]][i], 0)
  list(
    efficacy = at_looks("efficacy"),
    futility = at_looks("futility"),
    information = c(at_looks("information"), evidence$information[i]),
    clock = c(at_looks("clock"), next_clock(looks, evidence)[i])
  )
}

# Whether a look with this share of the goal has, in effect, reached it.
is_complete <- function(fraction, outcomes, n_arms) {
  fraction + look_constants$last_slack >= 1 &&
    outcomes >= look_constants$fewest_per_arm * n_arms
}

# When the next look is due, given the `fraction` of the goal from
# `blind_fraction()`: the fraction at the `next_look`, and the `outcomes` that
# may take; and whether it is `due`, and expected to be `final`. `full` says
# that the trial has all the units and outcomes that it may.
look_progress <- function(stopping, looks, fraction, outcomes, n_arms, full) {
  planned <- stopping$fractions
  # Version 0.2.0 logged no blind fraction, so its looks count as planned.
  before <- last_look(looks)$blind_fraction %||%
    c(0, planned)[min(length(looks) + 1, length(planned))]
  # A look stands for the planned one that is nearest to it.
  halfway <- planned - diff(c(0, planned)) / 2
  next_look <- min(planned[halfway > before], 1)
  slack <- look_constants[[if (next_look == 1) "last_slack" else "slack"]]
  earliest <- max(next_look - slack, look_constants$least_growth * before)
  fewest <- look_constants$fewest_per_arm * n_arms
  next_look <- max(next_look, earliest)
  list(
    fraction = fraction,
    next_look = next_look,
    outcomes = max(
      fewest,
      outcomes + 1,
      if (fraction > 0) ceiling(outcomes * next_look / fraction) else Inf
    ),
    due = full || (fraction >= earliest && outcomes >= fewest),
    final = full || is_complete(fraction, outcomes, n_arms)
  )
}

# The `evidence`, with each comparison's bounds and decision.
new_look <- function(stopping, aim, looks, evidence, final) {
  fraction <- min(evidence$information) / aim$goal
  bounds <- vapply(
    seq_along(evidence$estimate),
    function(i) {
      path <- look_path(looks, evidence, i)
      next_bounds(stopping, aim, path, fraction, final)
    },
    numeric(2)
  )
  decision <- rep("continue", ncol(bounds))
  decision[evidence$statistic < bounds[2, ]] <- "futility"
  decision[final] <- "not shown"
  decision[evidence$statistic >= bounds[1, ]] <- "efficacy"
  evidence$clock <- next_clock(looks, evidence)
  evidence[c("fraction", "final", "efficacy", "futility", "decision")] <- list(
    fraction,
    final,
    bounds[1, ],
    bounds[2, ],
    decision
  )
  evidence
}

look_decisions <- c("continue", "efficacy", "futility", "not shown")

# The whole trial's decision. It is futile only if every comparison is.
look_decision <- function(look) {
  c(
    intersect(c("efficacy", "not shown", "continue"), look$decision),
    "futility"
  )[1]
}

# Whether the looks allow no more. Futility is only advice.
has_ended <- function(looks) {
  length(looks) > 0 &&
    look_decision(last_look(looks)) %in% c("efficacy", "not shown")
}

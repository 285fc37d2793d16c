# Outcomes' distributions, for plans and scenarios under any measure.
# A `family` is a function
# of an arm's shift from control, on its own scale, that gives that arm's whole
# distribution as weighted rows. The measure's own working outcome on those rows
# then gives the effect and its variance.

number_family <- function(shift) {
  list(
    y = stats::qnorm(stats::ppoints(400)) + shift,
    weight = rep(1 / 400, 400)
  )
}

# Levels with these `shares` in control, and proportional odds.
level_family <- function(shares) {
  cuts <- stats::qlogis(pmin(cumsum(shares), 1))[-length(shares)]
  function(shift) {
    weight <- diff(c(0, stats::plogis(cuts - shift), 1))
    list(y = seq_along(shares) - 1, weight = pmax(weight, 1e-12))
  }
}

# Negative binomial, where control's counts have more than a Poisson's `sd`.
count_family <- function(rate, follow_up, sd) {
  exposure <- mean(follow_up)
  usual <- rate * exposure
  size <- usual^2 / max((sd %||% 0)^2 - usual, 1e-8 * usual^2)
  function(shift) {
    mean <- usual * exp(shift)
    variance <- mean + mean^2 / size
    # Only its mean and variance matter, so two points will do.
    list(
      y = mean + c(-1, 1) * sqrt(variance),
      exposure = rep(exposure, 2),
      weight = c(0.5, 0.5)
    )
  }
}

# A constant hazard, with follow-up spread evenly over its range.
survival_family <- function(rate, follow_up) {
  ends <- seq(0, max(follow_up), length.out = 201)
  middle <- ends[-1] - ends[2] / 2
  spread <- max(diff(range(follow_up)), 1e-9 * max(follow_up))
  followed <- pmin((max(follow_up) - ends) / spread, 1)
  function(shift) {
    alive <- exp(-rate * exp(shift) * ends)
    events <- -diff(alive) * followed[-201]
    censored <- -diff(followed) * alive[-1]
    list(
      y = c(middle, ends[-1]),
      status = rep(1:0, each = 200),
      weight = pmax(c(events, censored), 1e-12)
    )
  }
}

# The `effect` of a shift; and, for control and then the shifted arm, the `mean`
# of the working outcome and its `sd` on the effect's scale, and the chance
# that a unit is `eventless`.
compare_shifted <- function(family, shift, measure) {
  arms <- list(family(0), family(shift))
  data <- stack_lists(arms)
  data$arm <- rep(1:2, c(length(arms[[1]]$y), length(arms[[2]]$y)))
  # A Cox fit takes its weights for counts of units.
  data$weight <- 1000 * data$weight
  values <- if (measure$pairwise) {
    pair_outcome(measure, data)
  } else {
    working_outcome(measure, data)
  }
  centre <- arm_mean(values, data)
  first <- match(1:2, data$arm)
  sd <- sqrt(arm_mean((values - centre)^2, data))[first]
  link <- links[[measure$link]]
  mean <- centre[first]
  events <- arm_mean(data$status %||% data$y, data)[first]
  list(
    effect = diff(link$fun(mean)),
    mean = mean,
    sd = sd * link$slope(mean),
    # A ratio cannot be estimated from an arm with no event.
    eventless = if (measure$logged) {
      if (is.null(data$exposure)) 1 - events else exp(-events)
    }
  )
}

# No shift goes further than this: an odds or hazard ratio of about 150.
furthest_shift <- 5

shift_for <- function(family, effect, measure) {
  excess <- function(shift) {
    compare_shifted(family, shift, measure)$effect - effect
  }
  ends <- c(-1, 1) * furthest_shift
  at_ends <- c(excess(ends[1]), excess(ends[2]))
  if (!isTRUE(prod(at_ends) < 0)) {
    refuse(
      "argument",
      "An {.arg effect} of {effect} is out of reach from control's outcomes.",
      i = "It is on the scale of {.fn coef}, so a ratio goes in as its log."
    )
  }
  falling_root(function(shift) sign(at_ends[1]) * excess(shift), 0, 1, ends)
}

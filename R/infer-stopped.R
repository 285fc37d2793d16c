# Estimates and intervals that allow for interim looks, by the stagewise
# ordering: a trial that crosses its efficacy bound is the more extreme, the
# sooner it does. The data as they now stand take the place of the look at which
# the trial stopped, so units that were still in follow-up count.

# The monitored means, with the `paths` of the looks that the trial went on
# `past`.
after_looks <- function(means, past, aim, unit) {
  if (length(past) == 0) {
    return(monitored_means(means))
  }
  evidence <- look_evidence(means, aim, unit)
  means <- monitored_means(means)
  means$paths <- lapply(seq_along(evidence$estimate), function(i) {
    c(look_path(past, evidence, i), aim)
  })
  means
}

# As `pair_test()`, from the `test` that ignores the looks.
stagewise_test <- function(test, path, range) {
  earlier <- seq_along(path$efficacy)
  root <- sqrt(path$information[earlier])
  # A futility bound that the trial went past did not bind.
  obeyed <- ifelse(path$statistic < path$futility, -Inf, path$futility)
  extremity <- function(value, lower) {
    shift <- path$direction * (value - path$null) * root
    last <- path$direction * as_normal(test$statistic(value), test$df)
    chances <- crossing_chances(
      c(lower - shift, last),
      c(path$efficacy - shift, last),
      path$clock
    )
    # Each tail is summed on its own, as a difference from one would be rough.
    tails <- pmax(vapply(chances, sum, 0), 1e-12)
    path$direction *
      if (tails[["above"]] < 0.5) {
        -stats::qnorm(tails[["above"]])
      } else {
        stats::qnorm(min(tails[["below"]], 0.5))
      }
  }
  # The side that claims an effect ignores futility, as the efficacy bounds do.
  statistic <- function(value) {
    claim <- extremity(value, rep(-Inf, length(earlier)))
    if (path$direction * claim > 0) {
      return(claim)
    }
    path$direction * min(path$direction * extremity(value, obeyed), 0)
  }
  step <- 1 / sqrt(max(path$information))
  search <- function(fun, from) falling_root(fun, from, step, range)
  estimate <- search(function(value) extremity(value, obeyed), test$estimate)
  list(
    estimate = estimate,
    statistic = statistic,
    df = Inf,
    limits = function(quantile) {
      vapply(
        c(1, -1) * quantile,
        function(z) {
          search(function(value) statistic(value) - z, estimate - z * step)
        },
        0
      )
    }
  )
}

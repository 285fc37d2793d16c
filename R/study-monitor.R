# A simulated trial under a stopping plan. It checks the information now and
# then, as someone who prints a live trial would, and looks when one is due.

# The result of a trial of at most `size` units. `stopping(n_arms)` gives the
# settled plan, and `trial_of(n)` the trial with at least `n` units.
monitor_trial <- function(estimator, trial_of, stopping, size, delay) {
  n_arms <- length(trial_of(0)$protocol$arms)
  stopping <- stopping(n_arms)
  most <- min(size, stopping$max_n)
  looks <- list()
  n <- min(most, look_constants$fewest_per_arm * n_arms)
  repeat {
    enrolled <- min(most, n + delay)
    trial <- trial_of(enrolled)
    fraction <- simulated_fraction(estimator, trial, n, enrolled, stopping)
    progress <- function() {
      look_progress(stopping, looks, fraction, n, n_arms, n == most)
    }
    now <- if (progress()$due) {
      simulated_evidence(estimator, trial, n, enrolled, stopping, n == most)
    }
    if (!is.null(now)) {
      reached <- min(now$evidence$information) / now$aim$goal
      final <- n == most || is_complete(reached, n, n_arms)
      now$evidence$blind_fraction <- fraction
      look <- new_look(stopping, now$aim, looks, now$evidence, final)
      if (look_decision(look) != "continue") {
        break
      }
      looks <- c(looks, list(look))
    }
    n <- min(most, next_check(n, progress()$outcomes))
  }
  effects <- if (enrolled == n) now$effects
  effects <- effects %||% trial_effects(estimator, trial, enrolled)
  unit <- effects$cases$unit
  effects$allowances <- new_allowances(
    look_paths(effects$means, unit, now$aim, stopping$level, looks, look),
    effects$allowances$prior,
    n_arms - 1
  )
  effects$intervals <- NULL
  result <- new_result(size, reported_intervals(effects))
  result$found <- look$decision == "efficacy"
  result$enrolled <- as.integer(enrolled)
  result$scores <- score_targets(effects, trial$world)
  result
}

# The share of the goal that a printout would show. A user's function has no
# blind form, so its own information stands in.
simulated_fraction <- function(estimator, trial, n, assigned, stopping) {
  if (is.function(estimator)) {
    now <- simulated_evidence(estimator, trial, n, assigned, stopping, TRUE)
    return(min(now$evidence$information) / now$aim$goal)
  }
  sample <- simulated_sample(estimator, trial, n, assigned)
  blind_fraction(sample, estimator, trial$protocol, stopping)
}

# As `trial_evidence()`, with the `effects` if there are any. NULL if the
# outcomes cannot support a look, unless one `must` be taken.
simulated_evidence <- function(estimator, trial, n, assigned, stopping, must) {
  protocol <- trial$protocol
  data <- simulated_outcome(trial, n)
  measure <- new_measure(protocol$measure, protocol$horizon, data)
  aim <- stopping_aim(stopping, measure)
  cases <- new_cases(trial$state$unit[1:n], trial$state$arm[1:n], data, NULL)
  if (
    !is.function(estimator) && is_sparse(measure, cases$data, protocol$arms)
  ) {
    evidence <- sparse_evidence(cases, measure, aim, length(protocol$arms))
    return(list(aim = aim, evidence = evidence))
  }
  analyse <- function() trial_effects(estimator, trial, n, assigned)
  effects <- if (must) analyse() else unless_unfit(analyse())
  if (!is.null(effects)) {
    evidence <- look_evidence(effects$means, aim, effects$cases$unit)
    list(aim = aim, evidence = evidence, effects = effects)
  }
}

# Information grows faster than the units while the model learns, so a distant
# look is approached in steps.
next_check <- function(n, expected) {
  gap <- expected - n
  step <- if (gap > n / 4) min(0.7 * gap, n) else max(gap, 0.03 * n)
  n + ceiling(step)
}

# A function that settles the plan for a number of arms, once: only a scenario's
# draw tells how many it has.
stopping_by_arms <- function(stopping) {
  settled <- list(NULL, settle_stopping(stopping, 2))
  function(n_arms) {
    if (length(settled) < n_arms || is.null(settled[[n_arms]])) {
      settled[[n_arms]] <<- settle_stopping(stopping, n_arms)
    }
    settled[[n_arms]]
  }
}

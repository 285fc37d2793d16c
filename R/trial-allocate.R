# Running the rule in a live trial, and logging what it does.

# Under `learn = TRUE`, learns again if it is time to.
relearn <- function(design) {
  if (!design$protocol$rule$learn) {
    return(design)
  }
  state <- trial_state(design)
  values <- learn_if_due(design$protocol, state)
  if (is.null(values)) {
    return(design)
  }
  outcomes <- sum(!is.na(state$y))
  log_events(design, "learn", learned = values, learned_from = outcomes)
}

pick_next <- function(design, n, among, assign) {
  check_has_pool(design)
  design <- relearn(design)
  history <- trial_at(design)
  check_recruiting(design, history, n)
  state <- trial_state(design, history)
  free <- free_rows(design, history, state)
  check_pool_left(length(free), n)
  if (!is.null(among)) {
    free <- free[free %in% among]
    if (length(free) < n) {
      refuse(
        "state",
        "{.arg among} has {length(free)} free candidate{?s}, and {.arg n} is
         {n}."
      )
    }
  }
  state <- pick_units(design, history, state, free, n, assign)
  log_picks(design, state, length(state$unit) - n + seq_len(n), among, assign)
}

# The design after at most `n` picks that cost at most `budget` together.
pick_within <- function(design, budget, n, among, assign) {
  check_has_pool(design)
  protocol <- design$protocol
  if (is.null(protocol$rule$cost)) {
    refuse(
      "argument",
      "A {.arg budget} needs costs, and this trial's rule has none.",
      i = "They are set when the trial is made: {.code plgp_rule(cost = )}."
    )
  }
  design <- relearn(design)
  history <- trial_at(design)
  state <- trial_state(design, history)
  free <- free_rows(design, history, state)
  check_pool_left(length(free), 1)
  free <- if (is.null(among)) free else free[free %in% among]
  most <- min(n, length(free))
  tried <- min(
    most,
    ceiling(budget / stats::median(unit_costs(protocol, design$units, free))) +
      1
  )
  count <- 0
  # Fewer picks are the start of more, so trying more changes none.
  while (most > 0) {
    picked <- pick_units(design, history, state, free, tried, assign)
    count <- count_affordable(protocol, picked, tried, budget, assign)
    if (count < tried || tried == most) {
      break
    }
    tried <- min(most, 2 * tried)
  }
  if (count == 0) {
    mention(
      "budget",
      "The budget does not cover a next pick, so none was made."
    )
    return(design)
  }
  check_recruiting(design, history, count)
  log_picks(
    design,
    picked,
    length(picked$unit) - tried + seq_len(count),
    among,
    assign
  )
}

draw_arms <- function(design, history, rows) {
  if (design$protocol$rule$learn) {
    design <- relearn(design)
    history <- trial_at(design)
  }
  steps <- length(history$unit) + seq_along(rows)
  u <- arm_uniforms(design$protocol, "assign", steps)
  state <- trial_state(design, history)
  state <- allocate_units(design$protocol, state, rows, u)
  log_assignments(design, state, steps, picked = FALSE)
}

log_picks <- function(design, state, steps, among, assign) {
  if (assign) {
    log_assignments(design, state, steps, picked = TRUE, among = among)
  } else {
    log_events(
      design,
      "invite",
      state$unit[steps],
      picked = TRUE,
      among = among
    )
  }
}

log_assignments <- function(design, state, steps, ...) {
  log_events(
    design,
    "assign",
    state$unit[steps],
    arm = state$arm[steps],
    probability = state$probability[steps],
    gain = state$gain[steps],
    ...
  )
}

check_has_pool <- function(design) {
  if (!has_pool(design)) {
    refuse(
      "state",
      "This trial has no pool of candidates.",
      i = "Give arrivals their arms with {.fn plgp_assign}."
    )
  }
}

check_pool_left <- function(left, n) {
  if (left < n) {
    refuse(
      "state",
      if (left == 0) {
        "The pool is used up."
      } else {
        "The pool would be used up: it has {left} unit{?s} left, not {n}."
      },
      i = "{.fn plgp_add} adds candidates to a trial."
    )
  }
}

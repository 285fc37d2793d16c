# What units cost, and picking until a budget is spent.

# The cost of some `rows` of `columns` in their arms; with no `arm`, in the
# dearest. NULL if the rule has no costs.
unit_costs <- function(protocol, columns, rows, arm = NULL) {
  cost <- protocol$rule$cost
  if (is.null(cost)) {
    return(NULL)
  }
  by_arm <- in_arm_order(cost$arm, protocol$arms, "cost") * max(cost$arm %||% 1)
  by_unit <- if (is.null(cost$unit)) {
    rep(1, length(rows))
  } else {
    columns[[cost$unit]][rows]
  }
  by_unit * if (is.null(arm)) max(by_arm) else by_arm[arm]
}

# On the units that have an arm, lost or not.
money_spent <- function(design, history = trial_at(design)) {
  costs <- unit_costs(design$protocol, design$units, history$unit, history$arm)
  if (!is.null(costs)) sum(costs)
}

# How many of the state's last `n` picks the budget covers. Each must be
# affordable in its dearest arm, or its arm would decide whether it took part.
count_affordable <- function(protocol, state, n, budget, assign) {
  steps <- length(state$unit) - n + seq_len(n)
  rows <- state$unit[steps]
  dearest <- unit_costs(protocol, state$columns, rows)
  paid <- if (assign) {
    unit_costs(protocol, state$columns, rows, state$arm[steps])
  } else {
    dearest
  }
  sum(cumprod(cumsum(paid) - paid + dearest <= budget * (1 + 1e-12)))
}

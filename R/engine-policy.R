# From a rule to the numbers that src/core/policy.h reads.

# How many units a stratum's arm may stray from its share.
ratio_tolerance <- 2

in_arm_order <- function(x, arms, arg) {
  if (is.null(x)) {
    return(rep(1, length(arms)))
  }
  if (
    length(x) != length(arms) ||
      (!is.null(names(x)) && !setequal(names(x), arms))
  ) {
    refuse(
      "argument",
      "{.arg {arg}} needs one value for each arm: {.val {arms}}."
    )
  }
  unname(if (is.null(names(x))) x else x[arms]) / max(x)
}

# Twice the smallest number of units that the shares divide evenly.
block_size <- function(share) {
  for (size in length(share):50) {
    if (all(abs(size * share - round(size * share)) < 1e-6)) break
  }
  2L * size
}

# `columns` holds the rule's columns for every unit. `available`, if given, is
# unit by arm.
new_policy <- function(rule, arms, columns, available = NULL) {
  share <- in_arm_order(rule$ratio, arms, "ratio")
  share <- share / sum(share)
  block <- block_size(share)
  start <- rule$start %||% min(block, 4L * length(arms))
  # At its share an arm's gain is proportional to 1 / share - 1. Pricing it so
  # makes the arms compete evenly there.
  price <- (1 / share - 1) * in_arm_order(rule$cost$arm, arms, "cost")
  weight <- matrix(min(price) / price, 1)
  if (!is.null(rule$cost$unit)) {
    weight <- (1 / columns[[rule$cost$unit]]) %*% weight
  }
  if (!is.null(available)) {
    weight <- available *
      weight[rep_len(seq_len(nrow(weight)), nrow(available)), ]
  }
  constrained <- rule$type == "gain" && holds_ratio(rule)
  list(
    uses_gain = rule$type %in% c("gain", "paper"),
    coin = rule$coin,
    start = start,
    block = switch(
      rule$type,
      gain = start,
      random = block * holds_ratio(rule),
      0
    ),
    tolerance = if (constrained) ratio_tolerance else Inf,
    tie = 1e-8,
    share = share,
    stratum = stratum_numbers(.subset(columns, rule$strata)),
    weight = weight
  )
}

# A missing value is a stratum of its own.
stratum_numbers <- function(columns) {
  stratum <- integer()
  for (column in columns) {
    key <- match(column, unique(column))
    if (length(stratum) > 0) {
      key <- key + (stratum - 1) * length(key)
    }
    stratum <- match(key, unique(key))
  }
  stratum
}

# The policy for some units alone, with the count of assignments by arm and
# stratum (and by replicate, where `arm` has several columns).
policy_for <- function(policy, rows, unit, arm) {
  n_arms <- length(policy$share)
  strata <- 1L
  cell <- arm
  if (length(policy$stratum) > 0) {
    seen <- unique(policy$stratum[c(rows, unit)])
    strata <- length(seen)
    cell <- arm + n_arms * (match(policy$stratum[unit], seen) - 1L)
    policy$stratum <- match(policy$stratum[rows], seen)
  }
  if (nrow(policy$weight) > 1) {
    policy$weight <- policy$weight[rows, , drop = FALSE]
  }
  cell <- cell + n_arms * strata * (col(arm) - 1L)
  count <- tabulate(cell, n_arms * strata * ncol(arm))
  policy$count <- matrix(as.numeric(count), n_arms)
  policy
}

# Censored times as numbers. Censoring must be independent within an arm.

# Numbers whose mean in each arm is a weighted sum of its Kaplan-Meier curve:
# that sum, plus each unit's influence on it. `weights_of(times)` has a column
# for each sum, with a row for the curve before the first time and after each.
pseudo_values <- function(data, weights_of) {
  values <- NULL
  for (arm in unique(data$arm)) {
    rows <- which(data$arm == arm)
    own <- take_outcome(data, rows)
    sets <- risk_sets(own)
    hazard <- sets$events / sets$at_risk
    parts <- c(1, cumprod(1 - hazard)) * weights_of(sets$times)
    # A hazard scales the part of the sum from its time on.
    later <- cumulate(parts[-1, , drop = FALSE], reverse = TRUE)
    left <- sets$at_risk - sets$events
    slope <- later * ifelse(left > 1e-9 * sets$at_risk, 1 / left, 0)
    at <- sets$place
    influence <- cumulate(slope * hazard)[at, , drop = FALSE] -
      own$status * slope[at, , drop = FALSE]
    values <- values %||% matrix(0, length(data$y), ncol(parts))
    values[rows, ] <- rep(colSums(parts), each = length(rows)) +
      sum(own$weight) * influence
  }
  values
}

# Running sums down each column, or up it.
cumulate <- function(x, reverse = FALSE) {
  rows <- if (reverse) rev(seq_len(nrow(x))) else seq_len(nrow(x))
  x[rows, ] <- apply(x[rows, , drop = FALSE], 2, cumsum)
  x
}

survival_at <- function(data, horizons) {
  pseudo_values(data, function(times) {
    outer(c(0, seq_along(times)), findInterval(horizons, times), `==`)
  })
}

# How far each arm's curve is known: to its last time, or for ever if it has
# fallen to zero.
follow_up_ends <- function(data) {
  vapply(
    split(seq_along(data$y), data$arm),
    function(rows) {
      last <- rows[data$y[rows] == max(data$y[rows])]
      if (all(data$status[last] == 1)) Inf else data$y[last[1]]
    },
    0
  )
}

beyond_follow_up <- function(measure, data, arms) {
  ends <- follow_up_ends(data)
  if (measure$horizon > min(ends)) {
    paste0(
      "The horizon, ",
      format(measure$horizon),
      ', is past the follow-up of the arm "',
      arms[which.min(ends)],
      '", which ends at ',
      format(min(ends)),
      "."
    )
  } else if (measure$horizon > max(data$y)) {
    paste0(
      "The horizon is past all follow-up, which ends at ",
      format(max(data$y)),
      "."
    )
  }
}

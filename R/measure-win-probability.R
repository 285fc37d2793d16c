# The probability that a unit of one arm ranks above a unit of another, with
# ties counting half.

# nolint start: object_name_linter, object_length_linter.
#' @export
measure_traits.win_probability_measure <- function(measure, data) {
  list(
    title = "probability of ranking higher on",
    types = c("number", "ordinal", "binary"),
    pairwise = TRUE,
    share = TRUE,
    sign = ">"
  )
}

#' @export
working_outcome.win_probability_measure <- function(measure, data) {
  share_below(data$y, data$y, data$weight)
}

#' @export
pair_outcome.win_probability_measure <- function(measure, data) {
  first <- data$arm == 1
  share <- numeric(length(first))
  for (own in list(first, !first)) {
    share[own] <- share_below(data$y[own], data$y[!own], data$weight[!own])
  }
  # The first arm's shares average one less the effect, and the second's it.
  share - first * arm_mean(share, data)
}
# nolint end

# For each of `y`, the weighted share of `others` below it.
share_below <- function(y, others, weight) {
  sorted <- order(others)
  total <- c(0, cumsum(weight[sorted])) / sum(weight)
  up_to <- function(...) total[findInterval(y, others[sorted], ...) + 1]
  (up_to() + up_to(left.open = TRUE)) / 2
}

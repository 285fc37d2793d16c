# Censored times, as risk sets.

# At each distinct time, in order: the total `size` of the units `at_risk`, and
# the weight of the `events`. `place` is each unit's time among them.
risk_sets <- function(data, size = data$weight) {
  times <- sort(unique(data$y))
  place <- match(data$y, times)
  sums <- rowsum(cbind(size, data$weight * data$status), place)
  list(
    times = times,
    place = place,
    at_risk = rev(cumsum(rev(unname(sums[, 1])))),
    events = unname(sums[, 2])
  )
}

# Score tests of ratios.

# Each row's `score` for the `treated` arm's coefficient at `effect`, and the
# `information`, in a model of that `family` with no other term.
glm_scores <- function(data, treated, effect, family) {
  # A fit with no events at all warns that it drifts towards a rate of zero.
  fit <- suppressWarnings(stats::glm.fit(
    cbind(rep(1, length(treated))),
    data$y,
    data$weight,
    offset = effect * treated + log(data$exposure %||% 1),
    family = family
  ))
  variance <- data$weight * family$variance(fit$fitted.values)
  centred <- treated - stats::weighted.mean(treated, variance)
  list(
    score = centred * (data$y - fit$fitted.values),
    information = sum(variance * centred^2) * (stats::var(data$y) > 0)
  )
}

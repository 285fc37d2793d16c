# The evidence at a look when some arm has no events, so that a ratio has no
# estimate. Its score test still stands, as the log-rank test does.

# As `look_evidence()`, with no covariates. The estimate is Peto's: one scoring
# step from the value under test.
sparse_evidence <- function(cases, measure, aim, n_arms) {
  scores <- lapply(2:n_arms, function(arm) {
    rows <- which(cases$data$arm %in% c(1, arm))
    data <- take_outcome(cases$data, rows)
    data$weight <- data$weight / mean(data$weight)
    own <- measure$null_scores(data, data$arm == arm, aim$null)
    score <- replace(numeric(length(cases$case)), rows, data$weight * own$score)
    # With no events in either arm there is nothing to go by.
    c(rowsum(score, cases$case)) *
      (own$information > 1e-8) /
      max(own$information, 1e-8)
  })
  influence <- do.call(cbind, scores)
  variance <- colSums(influence^2)
  variance[variance == 0] <- Inf
  list(
    estimate = aim$null + colSums(influence),
    variance = variance,
    information = 1 / variance,
    statistic = aim$direction * colSums(influence) / sqrt(variance),
    unit = cases$unit,
    influence = influence
  )
}

is_sparse <- function(measure, data, arms) {
  !is.null(measure$null_scores) &&
    !is.null(measure$problem(measure, data, arms))
}

# The evidence at a look when some arm has no events, so that a ratio has no
# estimate. Its score test still stands, as the log-rank test does.

# As `look_evidence()`, with no covariates. The estimate is Peto's: one scoring
# step from the value under test.
sparse_evidence <- function(frame, measure, aim) {
  scores <- lapply(seq_along(frame$arms)[-1], function(arm) {
    rows <- which(frame$outcome$arm %in% c(1, arm))
    data <- take_outcome(frame$outcome, rows)
    data$weight <- data$weight / mean(data$weight)
    own <- measure$null_scores(data, data$arm == arm, aim$null)
    score <- replace(
      numeric(length(frame$place)),
      rows,
      data$weight * own$score
    )
    # With no events in either arm there is nothing to go by.
    c(rowsum(score, frame$place)) *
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
    unit = frame$unit,
    influence = influence
  )
}

is_sparse <- function(measure, frame) {
  !is.null(measure$null_scores) &&
    !is.null(measure$problem(measure, frame$outcome, frame$arms))
}

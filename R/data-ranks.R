# A number with far-out values enters the kernel twice. Its ranks serve the
# terms that a few giants or stray codes would otherwise dominate. Its raw
# values have a linear term of their own, through which a real giant acts.

# Tukey's "far out": this many interquartile ranges beyond a quartile.
far_out <- 3

# Ranks are interpolated between this many values at most.
rank_knots <- 129

has_far_values <- function(x) {
  quartiles <- stats::quantile(x, c(0.25, 0.75), na.rm = TRUE, names = FALSE)
  reach <- far_out * diff(quartiles)
  min(x, na.rm = TRUE) < quartiles[1] - reach ||
    max(x, na.rm = TRUE) > quartiles[2] + reach
}

as_ranks <- function(x, moments) {
  knots <- moments$knots
  stats::approx(
    knots$value,
    knots$rank,
    as.numeric(x),
    rule = 2,
    ties = "ordered"
  )$y
}

# Standard scores, with the mean for what is missing.
raw_scores <- function(x, moments) {
  scores <- (as.numeric(x) - moments$raw$centre) / moments$raw$spread
  replace(scores, is.na(scores), 0)
}

# Sizes are positive, and matter where a few are far above the rest.
can_be_scale <- function(x) {
  is.numeric(x) && !anyNA(x) && min(x) > 0 && has_far_values(x)
}

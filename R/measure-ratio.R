# The ratio of means, risks or rates.

# nolint start: object_name_linter, object_length_linter.
#' @export
measure_traits.ratio_measure <- function(measure, data) {
  noun <- switch(data$type, binary = "risk", rate = "rate", "mean")
  list(
    title = paste("ratio of the", noun, "of"),
    types = c("number", "binary", "rate"),
    link = "log",
    logged = TRUE,
    risks = data$type == "binary",
    sign = "/",
    null_scores = if (all(data$y >= 0)) {
      function(...) glm_scores(..., family = stats::quasipoisson())
    },
    problem = function(measure, data, arms) {
      if (any(data$y < 0)) {
        return(paste(
          "A ratio of means needs",
          data$name,
          "never to be negative."
        ))
      }
      what <- if (data$type == "number") "outcome above zero" else "events"
      arm_without(data$y > 0, data, arms, what)
    }
  )
}

#' @export
working_outcome.ratio_measure <- function(measure, data) mean_outcome(data)
# nolint end

# The difference in means, risks or rates.

# nolint start: object_name_linter, object_length_linter.
#' @export
measure_traits.difference_measure <- function(measure, data) {
  rate <- data$type == "rate"
  list(
    title = if (rate) "difference in the rate of" else "average effect on",
    types = c("number", "binary", "rate"),
    risks = data$type == "binary",
    problem = if (rate) {
      function(measure, data, arms) none_found(data$y > 0, "events")
    },
    one_event = if (rate) {
      function(measure, data) {
        eventless <- c(rowsum(data$y, data$arm)) == 0
        ifelse(eventless, 1 / c(rowsum(data$exposure, data$arm)), 0)
      }
    }
  )
}

#' @export
working_outcome.difference_measure <- function(measure, data) mean_outcome(data)
# nolint end

# Numbers whose mean in an arm is its mean outcome or, given exposures, its
# total count over its total exposure.
mean_outcome <- function(data) {
  if (is.null(data$exposure)) {
    return(data$y)
  }
  exposure <- arm_mean(data$exposure, data)
  rate <- arm_mean(data$y, data) / exposure
  rate + (data$y - rate * data$exposure) / exposure
}

# The weighted mean of `x` in each unit's arm.
arm_mean <- function(x, data) {
  sums <- rowsum(cbind(data$weight * x, data$weight), data$arm)
  unname(sums[, 1] / sums[, 2])[data$arm]
}

# Names an arm in which nothing is `found`, if there is one.
arm_without <- function(found, data, arms, what) {
  empty <- arms[tabulate(data$arm[found], length(arms)) == 0][1]
  if (!is.na(empty)) {
    paste0(
      'The arm "',
      empty,
      '" has no ',
      what,
      ", so this ratio has no finite estimate or interval. A difference has."
    )
  }
}

none_found <- function(found, what) {
  if (!any(found)) {
    paste0(
      "There are no ",
      what,
      ", so nothing says how precise an estimate is."
    )
  }
}

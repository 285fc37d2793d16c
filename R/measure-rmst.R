# The difference in mean time without the event, up to a horizon.

# nolint start: object_name_linter, object_length_linter.
#' @export
measure_traits.rmst_measure <- function(measure, data) {
  list(
    title = paste0(
      "difference in mean event-free time up to ",
      format(measure$horizon),
      " for"
    ),
    types = "survival",
    needs_horizon = TRUE,
    problem = function(measure, data, arms) {
      early <- data$status == 1 & data$y < measure$horizon
      beyond_follow_up(measure, data, arms) %||%
        none_found(early, "events before the horizon")
    },
    # At worst, an event costs its unit the whole horizon.
    one_event = function(measure, data) {
      early <- data$status == 1 & data$y < measure$horizon
      eventless <- c(rowsum(early + 0, data$arm)) == 0
      ifelse(eventless, -measure$horizon / tabulate(data$arm), 0)
    }
  )
}

#' @export
working_outcome.rmst_measure <- function(measure, data) {
  drop(pseudo_values(data, function(times) {
    cbind(diff(pmin(c(0, times, Inf), measure$horizon)))
  }))
}
# nolint end

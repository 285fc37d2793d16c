# The difference in mean outcomes: in risks, if they are 0 or 1.

# nolint start: object_name_linter, object_length_linter.
#' @export
working_outcome.difference_measure <- function(measure, data) data$y

#' @export
measure_title.difference_measure <- function(measure) "effect"
# nolint end

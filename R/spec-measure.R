# What all measures of effect share. A measure is one file, R/measure-*.R, with
# a method for each generic here. Its class is its name, then "_measure".

# The outcomes as numbers whose means differ between arms by the effect. `data`
# has each analysed unit's `y` and `arm`.
working_outcome <- function(measure, data) UseMethod("working_outcome")

# A phrase that names the effect, to go before "on" and the outcome's name.
measure_title <- function(measure) UseMethod("measure_title")

measure_names <- function() {
  methods <- ls(topenv()$.__S3MethodsTable__., pattern = "^working_outcome[.]")
  sub("^working_outcome[.](.*)_measure$", "\\1", methods)
}

new_measure <- function(name = NULL) {
  name <- if (is.null(name)) {
    "difference"
  } else {
    check_choice(name, measure_names(), "measure")
  }
  structure(list(name = name), class = paste0(name, "_measure"))
}

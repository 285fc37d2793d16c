# Checks of single arguments.

require_that <- function(ok, x, arg, expected) {
  if (!isTRUE(ok)) {
    refuse("argument", "{.arg {arg}} must be {expected}, not {describe(x)}.")
  }
  invisible(x)
}

is_numbers <- function(x) {
  is.numeric(x) && is.null(dim(x)) && length(x) > 0 && all(is.finite(x))
}

is_number <- function(x) is_numbers(x) && length(x) == 1

is_names <- function(x) {
  is.character(x) &&
    !anyNA(x) &&
    all(nzchar(x) & validEnc(x)) &&
    !anyDuplicated(x)
}

# The square of a number up to this, or down to its reciprocal, fits in a
# double.
largest_number <- 1e100

check_number <- function(
  x,
  arg = deparse(substitute(x)),
  min = -largest_number,
  max = largest_number
) {
  require_that(
    is_number(x) && x >= min && x <= max,
    x,
    arg,
    paste("a number from", min, "to", max)
  )
  as.numeric(x)
}

check_positive <- function(x, arg = deparse(substitute(x))) {
  require_that(is_number(x) && x > 0, x, arg, "a positive number")
  check_number(x, arg, 1 / largest_number)
}

check_count <- function(
  x,
  arg = deparse(substitute(x)),
  min = 0,
  max = .Machine$integer.max
) {
  require_that(
    is_number(x) && x == round(x) && x >= min && x <= max,
    x,
    arg,
    paste("a whole number from", min, "to", id_text(max))
  )
  as.integer(x)
}

check_level <- function(x, arg = deparse(substitute(x))) {
  require_that(
    is_number(x) && x > 0 && x < 1,
    x,
    arg,
    "a number between 0 and 1"
  )
}

check_flag <- function(x, arg = deparse(substitute(x))) {
  require_that(rlang::is_bool(x), x, arg, "TRUE or FALSE")
}

check_string <- function(x, arg = deparse(substitute(x))) {
  require_that(is_names(x) && length(x) == 1, x, arg, "a single string")
}

check_function <- function(x, arg = deparse(substitute(x))) {
  require_that(is.function(x), x, arg, "a function")
}

check_class <- function(x, class, arg = deparse(substitute(x))) {
  # Most classes are named for their constructor.
  maker <- switch(
    class,
    plgp_kernel = "kernel_rbf",
    plgp_scenario = "scenario_custom",
    class
  )
  require_that(
    is.list(x) && inherits(x, class),
    x,
    arg,
    paste0("made by a function such as `", maker, "()`")
  )
}

# An argument that only some types of plot use.
check_unused <- function(given, arg, type) {
  if (given) {
    refuse("argument", "{.arg {arg}} is not used by the {.val {type}} plot.")
  }
}

print_text <- function(prefix, x, ...) {
  checked(rlang::check_dots_empty())
  writeLines(strwrap(paste0(prefix, format(x)), exdent = 2))
  invisible(x)
}

refuse_given <- function(arguments, what) {
  if (length(arguments) > 0) {
    refuse("argument", "{.arg {arguments}} cannot be given with {what}.")
  }
}

# NULL while the outcomes cannot support a fit.
unless_unfit <- function(code) {
  tryCatch(code, plgp_error_fit = function(error) NULL)
}

check_column_names <- function(x, arg) {
  if (rlang::is_formula(x, lhs = FALSE)) {
    x <- all.vars(x)
  }
  if (!is.null(x)) {
    require_that(is_names(x) && length(x) > 0, x, arg, "column names")
  }
  x
}

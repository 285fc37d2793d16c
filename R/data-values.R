# The values in a column, without what its importer wraps around them.

# A copy of the column's values, keeping only their value labels. It must be a
# copy, since data.table changes vectors in place. `prototype` is the column as
# it first came, with no rows.
plain_values <- function(x, prototype = NULL) {
  if (is.null(attributes(x)) && is.null(attributes(prototype))) {
    return(rlang::duplicate(x))
  }
  if (is.factor(x)) {
    return(factor(as.character(x), unique(levels(x)), ordered = is.ordered(x)))
  }
  if (is_dated(x)) {
    return(plain_dates(x))
  }
  if (inherits(x, "integer64")) {
    x <- as.numeric(integer64_text(x))
  }
  if (inherits(x, "difftime")) {
    units <- attr(prototype %||% x, "units") %||% "days"
    x <- as.numeric(
      .difftime(as.numeric(unclass(x)), attr(x, "units")),
      units = units
    )
  }
  rlang::duplicate(bare_codes(x, prototype))
}

integer64_text <- function(x) {
  rlang::check_installed("bit64", "to read 64-bit integers.")
  loadNamespace("bit64")
  as.character(x)
}

all_missing <- function(x) length(x) == 0 || (is.na(x[1]) && all(is.na(x)))

check_finite <- function(x, name) {
  value <- unclass(x)
  largest <- max(value, -min(value, 0, na.rm = TRUE), na.rm = TRUE)
  if (largest > largest_number) {
    row <- which(abs(value) > largest_number)[1] # nolint: object_usage_linter.
    refuse(
      "data",
      "{.field {name}} must be finite and at most {largest_number} in size, but
       row {row} is {value[row]}."
    )
  }
  x
}

describe_kind <- function(x) {
  if (is_dated(x)) {
    "dates"
  } else if (is.logical(x)) {
    "logicals"
  } else {
    "numbers"
  }
}

# `allowed`: the levels of a category, or the range of a number or a date.

# As a protocol stores it: levels as text, and ranges as two numbers or dates.
check_allowed <- function(allowed, columns, strata) {
  if (length(allowed) == 0 && (is.null(allowed) || is.list(allowed))) {
    return(list())
  }
  require_that(
    is.list(allowed) && is_names(names(allowed)),
    allowed,
    "allowed",
    "a list named by column"
  )
  unknown <- setdiff(names(allowed), columns)
  if (length(unknown) > 0) {
    refuse(
      "argument",
      "{.arg allowed} names {.field {unknown}}, which the trial does not use.",
      i = "It uses {.field {columns}}."
    )
  }
  Map(allowed_values, allowed, names(allowed), names(allowed) %in% strata)
}

allowed_values <- function(x, name, is_stratum) {
  arg <- paste0("allowed$", name)
  expected <- "a category's levels, or the lowest and highest values"
  require_that(is_plain_vector(x) && length(x) > 0, x, arg, expected)
  x <- plain_values(as_column(x, name, "allowed"))
  require_that(!any(is_blank(x)), x, arg, expected)
  if (any(is_text(x), is.logical(x), is_stratum, length(x) > 2)) {
    return(unique(level_text(x, arg)))
  }
  require_that(length(x) == 2 && x[1] <= x[2], x, arg, expected)
  x
}

# `describe_rows(rows)` names units for a message.
check_range <- function(x, name, range, describe_rows) {
  if (is.null(range) || is.character(range) || all_missing(x)) {
    return()
  }
  if (is.factor(x) || is_dated(x) != is_dated(range)) {
    refuse(
      "data",
      "{.arg allowed} gives {.field {name}} a range of {describe_kind(range)},
       but it has values such as {.val {first_few(x[!is.na(x)])}}."
    )
  }
  ends <- if (is_dated(x)) dates_like(range, x) else range
  outside <- which(x < ends[1] | x > ends[2])
  if (length(outside) > 0) {
    refuse(
      "data",
      "{.field {name}} must be from {format(range[1])} to {format(range[2])}, as
       {.arg allowed} says, but is {.val {first_few(x[outside])}} for
       {describe_rows(outside)}.",
      i = "Write what is missing as `NA`."
    )
  }
}

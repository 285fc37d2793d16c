# Clean columns: numbers, dates, logicals or factors. A column's first values
# fix its type, and later ones are cast to it.

# `x` is from `plain_values()`, and `like` is the column so far, if there is
# one. Otherwise `as` says how to read it:
# * "as given": text is a category, and other types stay.
# * "category": numbers are a category too.
# * "covariate": as given, but text may spell dates, and is refused if it looks
#   like numbers or ids.
clean_column <- function(x, name, like = NULL, as = "covariate") {
  if (!all_missing(like)) {
    return(cast_column(x, name, like))
  }
  if (is_fully_labelled(x) || (as == "category" && !is.logical(x))) {
    return(as_category(x, name))
  }
  if (!is_text(x)) {
    return(check_finite(without_labels(x, name), name))
  }
  if (as == "covariate") text_covariate(x, name) else as_category(x, name)
}

text_covariate <- function(x, name) {
  category <- as_category(x, name)
  if (is.character(x) && looks_dated(levels(category))) {
    return(parse_dates(x, name))
  }
  check_not_numbers(category, name, is.factor(x))
  check_not_id(category, name, is.factor(x))
  category
}

cast_column <- function(x, name, like) {
  if (is.factor(like)) {
    return(as_category(x, name, levels(like)))
  }
  if (is_text(x)) {
    x <- if (is_dated(like)) {
      parse_dates(x, name, attr(like, "tzone")[1] %||% "UTC")
    } else {
      parse_numbers(x, name, is.logical(like))
    }
  }
  if (all_missing(x)) {
    return(rep(NA, length(x)))
  }
  check_same_kind(x, name, like)
  x <- if (is_dated(x)) dates_like(x, like) else without_labels(x, name)
  check_finite(x, name)
}

# Logicals and numbers mix only where the numbers are 0 and 1.
check_same_kind <- function(x, name, like) {
  mixed <- is.logical(x) != is.logical(like)
  if (
    is_dated(x) != is_dated(like) ||
      (mixed && !all(c(x, like) %in% c(0, 1, NA)))
  ) {
    refuse(
      "data",
      "Column {.field {name}} has held {describe_kind(like)}, and now holds
       {describe_kind(x)}, such as {.val {first_few(x[!is.na(x)])}}."
    )
  }
}

# `new` has been cast to the type of `old`, unless that had only blanks.
bind_column <- function(old, new) {
  if (length(old) == 0) {
    return(new)
  }
  if (all_missing(old)) {
    old <- vctrs::vec_init(new, length(old))
  } else if (inherits(old, "IDate")) {
    # Version 0.1.0 saved data.table's dates as they came.
    old <- plain_dates(old)
  }
  vctrs::vec_c(old, new)
}

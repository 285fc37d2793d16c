# Users' columns, as typed, to clean ones: numbers, dates, logicals or factors.

is_plain_vector <- function(x) is.atomic(x) && !is.null(x) && is.null(dim(x))

# A fresh vector of the column's values, without what importers wrap around
# them but for labels. It must be a copy: data.table changes vectors in place.
# `prototype` is the column as it first came, with no rows.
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

# `x` is from `plain_values()`, and `like` is the column as the trial already
# has it, if it does. Otherwise the `reading` says what to make of it: a
# "category", the type "as given", or the likeliest by a "guess".
clean_column <- function(x, name, like = NULL, reading = "guess") {
  if (!all_missing(like)) {
    return(clean_like(x, name, like))
  }
  if (is_fully_labelled(x) || (reading == "category" && !is.logical(x))) {
    return(as_category(x, name))
  }
  if (!is_text(x)) {
    return(check_finite(without_labels(x, name), name))
  }
  if (reading == "guess") guess_text(x, name) else as_category(x, name)
}

guess_text <- function(x, name) {
  category <- as_category(x, name)
  if (is.character(x) && looks_dated(levels(category))) {
    return(parse_dates(x, name))
  }
  check_not_numbers(category, name, is.factor(x))
  check_not_free_text(category, name, is.factor(x))
  category
}

clean_like <- function(x, name, like) {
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
  flags <- is.logical(x) || is.logical(like)
  if (
    is_dated(x) != is_dated(like) ||
      (flags && !all(c(x, like) %in% c(0, 1, NA)))
  ) {
    refuse(
      "data",
      "Column {.field {name}} has held {describe_kind(like)}, and now holds
       {describe_kind(x)}, such as {.val {first_few(x[!is.na(x)])}}."
    )
  }
  check_finite(
    if (is_dated(x)) dates_like(x, like) else without_labels(x, name),
    name
  )
}

# The earlier values of a column, read again in the light of new ones, `x`. A
# reader guesses a type from the rows it sees, and a first row may mislead it.
reread_column <- function(like, x, name) {
  if (any(all_missing(like), all_missing(x), is_dated(like))) {
    like
  } else if (is.factor(like)) {
    as_measurement(like, x)
  } else if (is_text(x)) {
    as_worded(like, clean_text(x), name)
  } else {
    like
  }
}

# Logicals, or one whole number, as a category if the new `text` is words.
as_worded <- function(like, text, name) {
  words <- grepl("^[[:alpha:]]", text) &
    !is_placeholder(text) &
    is.na(as.logical(text))
  if (!any(words)) {
    return(like)
  }
  if (is.logical(like)) {
    return(as_category(ifelse(like, "T", "F"), name))
  }
  seen <- unique(like[!is.na(like)])
  if (length(seen) == 1 && seen %% 1 == 0) as_category(like, name) else like
}

# A category whose only value was a label's or a note's, as numbers if the new
# values are.
as_measurement <- function(like, x) {
  if (nlevels(like) > 1 || !is.numeric(x) || is_fully_labelled(x)) {
    return(like)
  }
  code <- labels_of(x)[levels(like)]
  if (isTRUE(!is.na(code))) {
    return(unname(code)[like])
  }
  note <- is_placeholder(levels(like)) || grepl("^[<>]", levels(like))
  if (note) rep(NA_real_, length(like)) else like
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

# Text for a column that holds numbers or, with `flags`, logicals.
parse_numbers <- function(x, name, flags = FALSE) {
  text <- clean_text(x, name)
  value <- if (flags) {
    as.logical(sub("^0$", "F", sub("^1$", "T", text)))
  } else {
    as_number(text)
  }
  wrong <- !is.na(text) & text != "NA" & is.na(value)
  if (any(wrong)) {
    refuse(
      "data",
      "Column {.field {name}} must hold {describe_kind(value)}, not text such as
       {.val {first_few(text[wrong])}}.",
      i = number_advice(text[wrong])
    )
  }
  value
}

number_advice <- function(text) {
  if (any(grepl("[0-9][,' ][0-9]", text))) {
    "Write decimals with a point and no thousands mark; {.fn read.csv} has
     {.arg dec}."
  } else if (any(is_placeholder(text))) {
    "Write what is missing as `NA` or a blank; {.fn read.csv} has
     {.arg na.strings}."
  } else if (any(grepl("[0-9]", text))) {
    "Write each as a plain number, with no unit, power or other sign."
  } else {
    "Check that this is the right column."
  }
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

# `new` has been cleaned like `old`, so its levels extend the old ones.
bind_column <- function(old, new) {
  if (length(old) == 0) {
    return(new)
  }
  if (all_missing(old)) {
    return(new[c(rep(NA_integer_, length(old)), seq_along(new))])
  }
  if (is.factor(new)) {
    codes <- c(as.integer(old), as.integer(new))
    return(structure(codes, levels = levels(new), class = "factor"))
  }
  both <- c(unclass(old), unclass(new))
  if (inherits(old, "Date")) {
    .Date(as.numeric(both))
  } else {
    with_attributes(both, old)
  }
}

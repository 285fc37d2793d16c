# Users' columns, as typed, to clean ones: numbers, dates, logicals or factors.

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

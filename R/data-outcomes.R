# Outcomes as users record them: numbers, ordered levels, or two values of
# which one is the event. The first values fix the levels, if there are any, and
# every batch is cast to those.

# Returns `y`, as numbers, and the `levels` that 0, 1, ... stand for if the
# outcome is text. `levels` are those known so far, and are all that there can
# be if `closed`. `earlier` are the values recorded before.
clean_outcome <- function(
  x,
  name,
  levels = NULL,
  event = NULL,
  earlier = NULL,
  closed = FALSE
) {
  earlier <- earlier[!is.na(earlier)]
  x <- outcome_values(x, name, c(levels, event))
  if (length(earlier) == 0) {
    levels <- levels %||% ordinal_levels(x, name)
    x <- with_event_letter(x, event)
  }
  if (all(is_blank(x))) {
    return(list(y = rep(NA_real_, length(x)), levels = levels))
  }
  if (length(levels) == 0 && is_text(x)) {
    levels <- binary_levels(x, name, event, earlier)
  }
  cast_outcome(x, name, levels, closed)
}

# Labelled codes are numbers. But two labels are the values themselves if they
# are no and yes, or if `known`, the levels and the event, names one by label.
outcome_values <- function(x, name, known) {
  x <- plain_values(x)
  if (is_dated(x)) {
    refuse(
      "data",
      "The outcome {.field {name}} must be a number, not a date.",
      i = "Subtract a starting date from it."
    )
  }
  if (length(labels_of(x)) == 2 && is_fully_labelled(x)) {
    labels <- clean_text(names(labels_of(x)))
    by_code <- is.numeric(known) && known %in% labels_of(x)
    if (!by_code && (!anyNA(as_yes_no(labels)) || any(labels %in% known))) {
      return(by_label(x))
    }
  }
  without_labels(x, name)
}

# A reader takes a column that has only the letter "F" for logicals.
with_event_letter <- function(x, event) {
  if (is.logical(x) && any(event %in% c("F", "T"))) ifelse(x, "T", "F") else x
}

ordinal_levels <- function(x, name) {
  if (is.ordered(x) && nlevels(x) > 2) setdiff(clean_text(levels(x), name), NA)
}

# The one or two levels of an outcome's first text, or NULL if it is to be read
# as numbers.
binary_levels <- function(x, name, event, earlier) {
  seen <- sort(unique(clean_text(x, name)), method = "radix")
  answers <- answer_levels(seen, event)
  if (!is.null(answers) && all(earlier %in% 0:1)) {
    return(answers)
  }
  numerals <- grepl("^[^[:alpha:]]*[0-9]", without_code(seen)) &
    !is.character(event)
  if (length(earlier) > 0 || any(numerals) || all(is_placeholder(seen))) {
    return(NULL)
  }
  # A factor's levels say what the second value will be.
  declared <- if (nlevels(x) == 2) setdiff(clean_text(levels(x)), NA)
  levels <- union(declared, seen)
  check_no_twins(levels, 0, name)
  check_two_values(levels, name)
}

# As `yes_no_levels()`, counting the `event` among the words. An event "F" that
# has come alone may be short for anything, so "T" need not follow.
answer_levels <- function(seen, event) {
  if (!is.character(event)) {
    return(yes_no_levels(seen))
  }
  words <- union(seen, event)
  lone_letter <- nchar(event) == 1 && length(unique(as_yes_no(words))) == 1
  if (!lone_letter) yes_no_levels(words)
}

cast_outcome <- function(x, name, levels, closed) {
  if (length(levels) == 0) {
    y <- as.numeric(if (is_text(x)) parse_numbers(x, name) else x)
    y <- replace(check_finite(y, name), is.nan(y), NA)
    return(list(y = y, levels = NULL))
  }
  if (is_yes_no(levels)) {
    y <- yes_no_values(clean_text(x, name), name, levels)
    return(list(y = y, levels = levels))
  }
  ordinal <- length(levels) > 2
  x <- as_category(x, name, levels, closed || ordinal)
  if (!ordinal) {
    check_two_values(levels(x), name)
  }
  list(y = as.integer(x) - 1, levels = levels(x))
}

check_two_values <- function(levels, name) {
  if (length(levels) > 2) {
    refuse(
      "data",
      "The outcome {.field {name}} must be a number or have two values, but has
       {length(levels)}: {.val {first_few(levels)}}.",
      i = "Set any that mean missing to `NA`, and merge the rest into two or
       make them an ordered factor."
    )
  }
  # Such as "Y" and "Yes".
  one_answer <- length(levels) == 2 && length(unique(as_yes_no(levels))) == 1
  if (one_answer && !is.null(yes_no_levels(levels))) {
    refuse(
      "data",
      "The outcome {.field {name}} has {.val {levels}}, which seem to be one
       value. Spell them alike."
    )
  }
  levels
}

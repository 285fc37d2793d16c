# Outcomes as users record them: numbers, ordered levels, or two values of
# which one is the event.

yes_no <- c("No", "Yes")

# As in "1_yes" or "2 - Dead".
without_code <- function(text) {
  sub("^[0-9] ?[-_.:=)] ?([[:alpha:]])", "\\1", text)
}

# 0 or 1 for a word whose meaning is plain, and otherwise NA.
as_yes_no <- function(text) {
  words <- c(no = 0, n = 0, false = 0, f = 0, yes = 1, y = 1, true = 1, t = 1)
  unname(words[tolower(without_code(text))])
}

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
  x <- outcome_values(plain_values(x), name, c(levels, event))
  if (is_dated(x)) {
    refuse(
      "data",
      "The outcome {.field {name}} must be a number, not a date.",
      i = "Subtract a starting date from it."
    )
  }
  if (
    is.ordered(x) && nlevels(x) > 2 && is.null(levels) && all(is.na(earlier))
  ) {
    levels <- unique(clean_text(levels(x), name))
    levels <- levels[!is.na(levels)]
  }
  if (length(levels) > 2) {
    ranked <- as_category(x, name, levels, closed = TRUE)
    return(list(y = as.integer(ranked) - 1, levels = levels))
  }
  unordered_outcome(x, name, levels, event, earlier, closed)
}

unordered_outcome <- function(x, name, levels, event, earlier, closed) {
  if (all(is_blank(x))) {
    return(list(y = rep(NA_real_, length(x)), levels = levels))
  }
  if (is_text(x)) {
    x <- outcome_text(x, name, levels, event, earlier[!is.na(earlier)])
  }
  if (is.factor(x) || length(levels) > 0) {
    return(two_values(x, name, levels, closed))
  }
  y <- check_finite(as.numeric(x), name)
  list(y = replace(y, is.nan(y), NA), levels = NULL)
}

# Labelled codes are numbers, unless their two labels say which is the event.
outcome_values <- function(x, name, known) {
  labels <- clean_text(names(labels_of(x)))
  telling <- !anyNA(as_yes_no(labels)) || any(labels %in% known)
  if (length(labels) == 2 && telling && is_fully_labelled(x)) {
    return(by_label(x))
  }
  without_labels(x, name)
}

# Text as the numbers that it spells, or else as a factor.
outcome_text <- function(x, name, levels, event, earlier) {
  text <- clean_text(x, name)
  seen <- unique(text[!is.na(text)])
  if (length(levels) > 0) {
    return(factor(text))
  }
  plain <- !anyNA(as_yes_no(seen))
  if (plain && all(earlier %in% 0:1)) {
    return(factor(yes_no[as_yes_no(text) + 1], yes_no))
  }
  numerals <- grepl("^[^[:alpha:]]*[0-9]", without_code(seen)) &
    !is.character(event)
  if (length(earlier) > 0 || any(numerals) || all(is_placeholder(seen))) {
    return(parse_numbers(text, name))
  }
  # A factor's levels say what the second value will be.
  declared <- if (nlevels(x) == 2) setdiff(clean_text(levels(x)), NA)
  factor(text, union(declared, sort(seen, method = "radix")))
}

two_values <- function(x, name, levels, closed) {
  if (
    identical(levels, yes_no) || identical(levels(x), yes_no) && is.null(levels)
  ) {
    text <- clean_text(x)
    y <- ifelse(text %in% c("0", "1"), as_number(text), as_yes_no(text))
    wrong <- is.na(y) & !is.na(text)
    if (any(wrong)) {
      refuse(
        "data",
        "The outcome {.field {name}} is Yes or No, not
         {.val {first_few(text[wrong])}}."
      )
    }
    return(list(y = as.numeric(y), levels = yes_no))
  }
  x <- as_category(x, name, levels %||% levels(x), closed)
  check_no_twins(levels(x), length(levels), name)
  if (nlevels(x) > 2) {
    refuse(
      "data",
      "The outcome {.field {name}} must be a number or have two values, but has
       {nlevels(x)}: {.val {first_few(levels(x))}}.",
      i = "Set any that mean missing to `NA`, and merge the rest into two or
       make them an ordered factor."
    )
  }
  list(y = as.integer(x) - 1, levels = levels(x))
}

check_event <- function(event) {
  require_that(
    is.null(event) ||
      (is_plain_vector(event) && length(event) == 1 && !is_blank(event)),
    event,
    "event",
    "one of the outcome's two values"
  )
  if (is_text(event)) clean_text(event) else as.vector(event)
}

# The `y` to analyse, with 1 for the event, and a `name` that says what it is.
code_event <- function(y, levels, event, name) {
  if (is.null(event)) {
    if (length(levels) > 0 && !identical(levels, yes_no)) {
      refuse(
        "fit",
        "Say which value of {.field {name}} is the event, with {.arg event}.",
        i = "Its values are {.val {levels}}."
      )
    }
    return(list(y = y, name = name))
  }
  code <- event_code(y, levels, event, name)
  y[!is.na(y)] <- y[!is.na(y)] %in% code
  list(y = y, name = paste(name, "=", event))
}

# NA if the event has not been seen yet.
event_code <- function(y, levels, event, name) {
  codes <- if (is.null(levels)) sort(unique(y)) else seq_along(levels) - 1
  values <- levels %||% id_text(codes)
  plain <- identical(levels, yes_no) || (is.null(levels) && all(codes %in% 0:1))
  code <- codes[find_arms(event, values, "event")]
  if (plain && is.na(code)) {
    code <- if (is.character(event)) as_yes_no(event) else match(event, 0:1) - 1
  }
  if (length(codes) > 2 || (is.na(code) && length(codes) == 2)) {
    refuse(
      "argument",
      "{.arg event} must be one of the outcome's two values, but it is
       {.val {event}} and {.field {name}} has {.val {first_few(values)}}."
    )
  }
  code
}

# Outcomes as users record them: numbers, ordered levels, or two values of
# which one is the event.

# The same for an outcome's first words, which its `event` may show to be
# names: a lone "F" that is the event need not have "T" to follow.
plain_levels <- function(seen, event) {
  if (!is.character(event)) {
    return(yes_no_levels(seen))
  }
  words <- union(seen, event)
  lone <- nchar(event) == 1 && length(unique(as_yes_no(words))) == 1
  if (!lone) yes_no_levels(words)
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
  earlier <- earlier[!is.na(earlier)]
  # A reader takes a column of "F" for logicals.
  if (is.logical(x) && any(event %in% c("F", "T")) && length(earlier) == 0) {
    x <- ifelse(x, "T", "F")
  }
  if (is_text(x)) {
    x <- outcome_text(x, name, levels, event, earlier)
  }
  if (is.factor(x) || length(levels) > 0) {
    return(two_values(x, name, levels, closed))
  }
  y <- check_finite(as.numeric(x), name)
  list(y = replace(y, is.nan(y), NA), levels = NULL)
}

# Labelled codes are numbers, unless their two labels say which is the event,
# and the `known` event is not given as one of the codes.
outcome_values <- function(x, name, known) {
  labels <- clean_text(names(labels_of(x)))
  telling <- !anyNA(as_yes_no(labels)) || any(labels %in% known)
  coded <- is.numeric(known) && known %in% labels_of(x)
  if (length(labels) == 2 && telling && !coded && is_fully_labelled(x)) {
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
  plain <- plain_levels(seen, event)
  if (!is.null(plain) && all(earlier %in% 0:1)) {
    return(factor(plain[as_yes_no(text) + 1], plain))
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
  if (is_yes_no(levels %||% levels(x))) {
    return(yes_no_values(clean_text(x), name, levels %||% levels(x)))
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
  if (nlevels(x) == 2 && is_one_answer(levels(x))) {
    refuse(
      "data",
      "The outcome {.field {name}} has {.val {levels(x)}}, which seem to be one
       value. Spell them alike."
    )
  }
  list(y = as.integer(x) - 1, levels = levels(x))
}

# As "Y" and "Yes" are.
is_one_answer <- function(words) {
  !is.null(yes_no_levels(words)) && length(unique(as_yes_no(words))) == 1
}

yes_no_values <- function(text, name, levels) {
  y <- ifelse(text %in% c("0", "1"), as_number(text), as_yes_no(text))
  wrong <- is.na(y) & !is.na(text)
  letter <- toupper(without_code(text))
  letter[!letter %in% unlist(letter_pairs)] <- NA
  pair <- levels
  if (identical(levels, yes_no)) {
    pair <- Find(function(pair) any(letter %in% pair), letter_pairs)
  }
  wrong <- wrong | !letter %in% c(pair, NA)
  if (any(wrong)) {
    refuse(
      "data",
      "The outcome {.field {name}} is {levels[2]} or {levels[1]}, not
       {.val {first_few(text[wrong])}}."
    )
  }
  list(y = as.numeric(y), levels = levels)
}

# Which of an outcome's two values is the event.

yes_no <- c("No", "Yes")

# A letter means no or yes only within its own pair: "F" beside "N" may be fatal
# beside non-fatal.
letter_pairs <- list(c("N", "Y"), c("F", "T"))

# Whether these are levels whose second is plainly the event.
is_yes_no <- function(levels) {
  any(vapply(c(list(yes_no), letter_pairs), identical, NA, levels))
}

# As in "1_yes" or "2 - Dead".
without_code <- function(text) {
  sub("^[0-9] ?[-_.:=)] ?([[:alpha:]])", "\\1", text)
}

# 0 or 1 for a word whose meaning is plain, and otherwise NA.
as_yes_no <- function(text) {
  words <- c(no = 0, n = 0, false = 0, f = 0, yes = 1, y = 1, true = 1, t = 1)
  unname(words[tolower(without_code(text))])
}

# The two levels that some different `words` spell, or NULL if they are not all
# no or yes, or if reading them so might merge two values.
yes_no_levels <- function(words) {
  meaning <- as_yes_no(words)
  bare <- toupper(without_code(words))
  pair <- Find(function(pair) all(substr(bare, 1, 1) %in% pair), letter_pairs)
  coded <- words != without_code(words)
  codes <- unique(cbind(substr(words, 1, 1), meaning)[coded, , drop = FALSE])
  lettered <- any(bare %in% unlist(letter_pairs))
  if (anyNA(meaning) || anyDuplicated(codes[, 2]) > 0) {
    NULL
  } else if (lettered) {
    pair
  } else {
    yes_no
  }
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
    if (length(levels) > 0 && !is_yes_no(levels)) {
      ask_for_event(name, levels)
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
  plain <- is_yes_no(levels) || (is.null(levels) && all(codes %in% 0:1))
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

ask_for_event <- function(name, values, advice = NULL) {
  refuse(
    "fit",
    "Say which value of {.field {name}} is the event, with {.arg event}.",
    i = "Its values are {.val {values}}.",
    i = advice
  )
}

check_no_event <- function(event) {
  require_that(
    is.null(event),
    event,
    "event",
    "NULL unless the outcome has two values"
  )
}

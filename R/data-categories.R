# Text as categories, unless it is unlikely to be meant as one.

most_levels <- 200

# A factor whose levels extend the `known` ones. A value that a file or its
# reader has respelt joins its level. If the levels are `closed`, so does one in
# another case, and any other is refused.
as_category <- function(x, name, known = character(), closed = FALSE) {
  # Labels name the levels, unless the trial has known them by their codes.
  coded <- length(known) > 0 &&
    !any(clean_text(names(labels_of(x))) %in% known) &&
    any(x %in% known)
  if (is_fully_labelled(x) && !coded) {
    x <- by_label(x)
  }
  values <- if (is.factor(x)) levels(droplevels(x)) else unique(x[!is.na(x)])
  text <- level_text(values, name)
  level <- known[find_levels(values, text, known, closed, name)]
  new <- is.na(level) & !is.na(text)
  level[new] <- new_level_names(values[new], text[new], known, closed, name)
  if (!is.factor(x)) {
    new <- which(new)[order(
      if (is.character(x)) text[new] else values[new],
      method = "radix"
    )]
  }
  levels <- union(known, level[new])
  check_no_twins(levels, length(known), name)
  structure(
    match(level, levels)[match(x, values)],
    levels = levels,
    class = "factor"
  )
}

# Each value's place in `known`, or NA.
find_levels <- function(values, text, known, closed, name) {
  at <- if (is_text(values)) {
    match(text, known)
  } else {
    rep(NA_integer_, length(text))
  }
  open <- which(is.na(at) & !is.na(text))
  if (length(open) == 0 || length(known) == 0) {
    return(at)
  }
  key_of <- if (is.numeric(values)) {
    as_number
  } else if (closed) {
    loose_key
  } else {
    spelling_key
  }
  keys <- key_of(known)
  wanted <- key_of(text[open])
  shared <- keys %in% keys[duplicated(keys)] & keys %in% wanted
  if (any(shared)) {
    refuse(
      "data",
      "Column {.field {name}} has {.val {first_few(text[open][wanted %in%
       keys[shared]])}}, which could be any of {.val {known[shared]}}.",
      i = "Read the column as text: {.fn read.csv} has {.arg colClasses}."
    )
  }
  replace(at, open, match(wanted, keys))
}

# A number or a logical is a new level only among levels of its own kind.
new_level_names <- function(values, text, known, closed, name) {
  if (min(length(values), length(known)) == 0) {
    return(text)
  }
  if (closed) {
    refuse(
      "data",
      "{.field {name}} has {.val {first_few(text)}}, but is allowed
       only {.val {known}}."
    )
  }
  if (is.logical(values) && all(grepl("^[[:alpha:]]$", known))) {
    return(substr(text, 1, 1))
  }
  alike <- if (is.numeric(values)) as_number(known) else as.logical(known)
  if (all(!is.character(values), !is_dated(values), is.na(alike))) {
    refuse(
      "data",
      "Column {.field {name}} has the levels {.val {first_few(known)}}, and now
       holds {describe_kind(values)}: {.val {first_few(text)}}.",
      i = "If they are codes, replace or label them with the levels' names. If
       they are new levels, give them as text."
    )
  }
  text
}

# The first `settled` levels have passed before.
check_no_twins <- function(levels, settled, name) {
  if (length(levels) == settled) {
    return()
  }
  key <- loose_key(levels)
  twin <- which(duplicated(key) & seq_along(key) > settled)[1]
  if (!is.na(twin)) {
    refuse(
      "data",
      "Column {.field {name}} has values that differ only in case, zeros,
       encoding or a final point: {.val {first_few(levels[key ==
       key[twin]])}}.",
      i = "Spell them alike if they are the same, or rename them if not."
    )
  }
}

find_arms <- function(x, arms, name) {
  values <- unique(x)
  text <- level_text(values, name)
  find_levels(values, text, arms, TRUE, name)[match(x, values)]
}

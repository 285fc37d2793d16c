# Categories, and matching values to their known levels.

# A factor whose levels extend the `known` ones. If those are `closed`, a value
# that is none of them is refused.
as_category <- function(x, name, known = character(), closed = FALSE) {
  if (is_fully_labelled(x) && !is_known_by_code(x, known)) {
    x <- by_label(x)
  }
  values <- if (is.factor(x)) levels(droplevels(x)) else unique(x[!is.na(x)])
  text <- level_text(values, name)
  level <- known[find_levels(values, text, known, closed, name)]
  new <- which(is.na(level) & !is.na(text))
  levels <- known
  if (length(new) > 0) {
    level[new] <- new_level_names(values[new], text[new], known, closed, name)
    if (!is.factor(x)) {
      # A radix sort is the same in every locale.
      by <- if (is.character(x)) text else values
      new <- new[order(by[new], method = "radix")]
    }
    levels <- union(known, level[new])
    check_no_twins(levels, length(known), name)
  }
  codes <- match(level, levels)[match(x, values)]
  structure(codes, levels = levels, class = "factor")
}

# A column that first came without its labels has its codes as levels.
is_known_by_code <- function(x, known) {
  any(x %in% known) && !any(clean_text(names(labels_of(x))) %in% known)
}

# Each value's place among some fixed `levels`, such as the arms, or NA.
match_levels <- function(x, levels, name) {
  values <- unique(x)
  text <- level_text(values, name)
  find_levels(values, text, levels, closed = TRUE, name)[match(x, values)]
}

# The place in `known` of each of some distinct `values`, or NA. One that a file
# has respelt is found too, and so is one in another case if the levels are
# `closed`. `text` spells the values.
find_levels <- function(values, text, known, closed, name) {
  # The number 1.1 is not matched as text, since it may have been "1.10".
  at <- match(text, if (is_text(values)) known)
  unmatched <- which(is.na(at) & !is.na(text))
  if (length(unmatched) == 0 || length(known) == 0) {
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
  wanted <- key_of(text[unmatched])
  shared <- keys %in% keys[duplicated(keys)] & keys %in% wanted
  if (any(shared)) {
    refuse(
      "data",
      "Column {.field {name}} has {.val {first_few(text[unmatched][wanted %in%
       keys[shared]])}}, which could be any of {.val {known[shared]}}.",
      i = "Read the column as text: {.fn read.csv} has {.arg colClasses}."
    )
  }
  replace(at, unmatched, match(wanted, keys))
}

# The levels for `values` that are none of the `known` ones.
new_level_names <- function(values, text, known, closed, name) {
  if (length(known) == 0) {
    return(text)
  }
  if (closed) {
    refuse(
      "data",
      "{.field {name}} has {.val {first_few(text)}}, but is allowed
       only {.val {known}}."
    )
  }
  # Among single letters, FALSE is a reader's version of "F".
  if (is.logical(values) && all(grepl("^[[:alpha:]]$", known))) {
    return(substr(text, 1, 1))
  }
  # A number among words may be the code for one of them.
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

# Refuses levels that may be one value, spelt twice. The first `checked` of them
# have been accepted before.
check_no_twins <- function(levels, checked, name) {
  key <- loose_key(levels)
  twin <- which(duplicated(key) & seq_along(key) > checked)[1]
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

# Text as categories, unless it is unlikely to be meant as one.

most_levels <- 200

as_category <- function(x, name, known = character()) {
  text <- clean_text(if (is.numeric(x)) id_text(x) else x)
  seen <- if (is.factor(x)) {
    intersect(clean_text(levels(x)), text)
  } else {
    sort(unique(text), method = "radix")
  }
  levels <- union(known, seen[!is.na(seen)])
  folded <- tolower(sub("(.)[.]$", "\\1", levels))
  twins <- levels[folded %in% folded[duplicated(folded)][1]]
  if (length(twins) > 0) {
    refuse(
      "data",
      "Column {.field {name}} has values that differ only in case or a final
       point: {.val {first_few(twins)}}.",
      i = "Spell them alike if they are the same, or rename them if not."
    )
  }
  structure(match(text, levels), levels = levels, class = "factor")
}

# A few repeated whole numbers may be codes, as may a factor's levels.
looks_coded <- function(x, was_factor) {
  levels <- levels(x)
  if (was_factor) {
    stray <- grepl("^[^[:alnum:]]+$|[0-9],[0-9]", levels)
    length(not_numbers(levels)) == 0 || (length(levels) <= 10 && !any(stray))
  } else {
    length(levels) <= min(10, sum(!is.na(x)) / 2) &&
      all(grepl("^[0-9]+$", levels))
  }
}

looks_dated <- function(text) {
  2 * sum(grepl("^[0-9]{1,4}([-/.])[0-9]{1,2}\\1[0-9]{1,4}$", text)) >
    length(text)
}

not_numbers <- function(text) text[is.na(suppressWarnings(as.numeric(text)))]

check_not_numbers <- function(x, name, was_factor) {
  odd <- not_numbers(levels(x))
  typed <- grepl("^[-+<>$]? ?[0-9][0-9.,' ]*%?$", odd)
  if (2 * sum(!typed) < nlevels(x) && !looks_coded(x, was_factor)) {
    refuse(
      "data",
      "Column {.field {name}} is text, but its values are mostly numbers.",
      x = if (length(odd) > 0) "These are not: {.val {first_few(odd)}}.",
      i = "If it is a measurement, make it numeric; {.fn read.csv} has
       {.arg na.strings} and {.arg dec} for that.",
      i = "If it is a category, wrap it in {.fn factor} in the formula."
    )
  }
}

check_not_free_text <- function(x, name, was_factor) {
  levels <- levels(x)
  n <- sum(!is.na(x))
  distinct <- n >= 10 && length(levels) > 0.9 * n
  if (distinct || (!was_factor && length(levels) > most_levels / 2)) {
    refuse(
      "data",
      "Column {.field {name}} has {length(levels)} different values in {n} rows,
       such as {.val {first_few(levels)}}: it looks like an id, a date or free
       text.",
      i = "Leave it out of the formula, or convert it. If it is a category, wrap
       it in {.fn factor} in the formula."
    )
  }
}

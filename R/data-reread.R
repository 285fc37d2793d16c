# A reader types a column by the rows that it sees, so a first walk-in can
# mislead it: a sex of "F" comes as FALSE. The next values then put it right.

# The `old` values of a column, in the type that the new ones, `x`, call for.
reread_column <- function(old, x, name) {
  if (all_missing(old) || is_dated(old) || all_missing(x)) {
    old
  } else if (is.factor(old)) {
    reread_as_numbers(old, x)
  } else if (is_text(x)) {
    reread_as_category(old, x, name)
  } else {
    old
  }
}

# Logicals, or a single whole number, become a category when words follow.
reread_as_category <- function(old, x, name) {
  text <- clean_text(x)
  words <- grepl("^[[:alpha:]]", text) & is.na(as.logical(text))
  if (!any(words & !is_placeholder(text))) {
    return(old)
  }
  if (is.logical(old)) {
    return(as_category(ifelse(old, "T", "F"), name))
  }
  seen <- unique(old[!is.na(old)])
  if (length(seen) == 1 && seen %% 1 == 0) as_category(old, name) else old
}

# A category with a single level becomes a measurement when numbers follow. A
# label goes back to its code. A remark such as "unknown" or "<5" has no number,
# and is missing. Any other level stands, and so the numbers will be refused.
reread_as_numbers <- function(old, x) {
  if (nlevels(old) > 1 || !is.numeric(x) || is_fully_labelled(x)) {
    return(old)
  }
  level <- levels(old)
  code <- as.vector(labels_of(x)[level]) %||% NA_real_
  remark <- is_placeholder(level) || grepl("^[<>]", level)
  if (!is.na(code) || remark) code[old] else old
}

# The columns that have turned from numbers to a category, or back.
reread_names <- function(before, columns) {
  is_category <- function(table) vapply(table, inherits, NA, "factor")
  names(before)[is_category(before) != is_category(columns[names(before)])]
}

note_reread <- function(old, column, name) {
  rows <- which(!is.na(old))
  lost <- anyNA(column[rows])
  signal <- if (lost) caution else mention
  signal(
    "type",
    "{.field {name}} is now read as
     {if (is.factor(old)) 'a number' else 'a category'}, so that its earlier
     {.val {first_few(old[rows])}} becomes {.val {first_few(column[rows])}}.",
    i = if (lost) "If it has a number, enter that with {.fn plgp_correct}."
  )
}

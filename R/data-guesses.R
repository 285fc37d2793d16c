# Guesses that a column is not what its type says.

check_not_numbers <- function(x, name, was_factor) {
  odd <- not_numbers(levels(x))
  mistyped <- grepl("^[-+$]? ?[0-9][0-9.,' ]*%?$|^[.]$", odd)
  # Bands such as "<65" are numbers only in the company of real ones.
  bounds <- grepl("^[<>]", odd) & length(odd) < nlevels(x)
  if (
    2 * sum(!mistyped & !bounds) < nlevels(x) && !looks_coded(x, was_factor)
  ) {
    refuse(
      "data",
      "Column {.field {name}} is text, but its values are mostly numbers.",
      x = if (length(odd) > 0) "These are not: {.val {first_few(odd)}}.",
      i = paste(
        "If it is a measurement, make it numeric.",
        if (length(odd) > 0) number_advice(odd)
      ),
      i = "If it is a category, wrap it in {.fn factor} in the formula."
    )
  }
}

# Whole numbers may be codes if they are few and repeated, or have leading
# zeros. So may a factor's levels.
looks_coded <- function(x, was_factor) {
  levels <- levels(x)
  if (was_factor) {
    stray <- grepl("^[^[:alnum:]]+$|[0-9],[0-9]", levels)
    length(not_numbers(levels)) == 0 || (length(levels) <= 10 && !any(stray))
  } else {
    few <- length(levels) <= min(10, sum(!is.na(x)) / 2)
    (few || any(grepl("^0[0-9]", levels))) && all(grepl("^[0-9]+$", levels))
  }
}

not_numbers <- function(text) text[is.na(as_number(text))]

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

# A numeric id swept in by `.` would be adjusted for in silence.
looks_like_id <- function(x, name) {
  if (inherits(x, "integer64")) {
    x <- plain_values(x)
  }
  first <- if (is.numeric(x)) .subset(x, 1:20) else NA
  if (anyNA(first) || any(first != floor(first))) {
    return(FALSE)
  }
  x <- as.vector(unclass(x))
  x <- x[!is.na(x)]
  named_so <- grepl("^id|id$|num$|number$|[._]no$|^x$|^[.]{3}", tolower(name))
  !anyDuplicated(x) && (named_so || diff(range(x)) == length(x) - 1)
}

check_not_id <- function(x, name) {
  if (looks_like_id(x, name)) {
    refuse(
      "data",
      "Column {.field {name}} looks like an id: its values, such as
       {first_few(plain_values(x))}, are all different whole numbers.",
      i = "Give it as {.arg id}, or leave it out of the formula's {.code .}. To
       use it as a covariate, name it in the formula."
    )
  }
}

# What exports call the column that tells people apart.
person_id_pattern <- paste0(
  "^(id|pid|pidnum|ptid|u?subjid|subject|patient|participant|",
  "(record|subj|subject|pat|patient|participant|person)",
  "[._ ]?(id|no|num|number))$"
)

is_person_id <- function(names) {
  grepl(
    person_id_pattern,
    names,
    ignore.case = TRUE,
    perl = TRUE,
    useBytes = TRUE
  )
}

# Unit ids: numbers or text, matched exactly or not at all.

# Numbers in full, never as "1e+05".
id_text <- function(x) {
  if (!is.numeric(x)) {
    return(as.character(x))
  }
  whole <- (x == round(x) & abs(x) < 1e21) %in% TRUE
  text <- sprintf(c("%.15g", "%.0f")[whole + 1], as.numeric(x))
  replace(text, is.na(x), NA)
}

clean_ids <- function(x, arg) {
  require_that(
    is_plain_vector(x) && (is.numeric(x) || is_text(x) || all(is.na(x))),
    x,
    arg,
    "ids: numbers or text"
  )
  x <- if (is_text(x) || inherits(x, "integer64")) {
    clean_text(x)
  } else {
    as.vector(x)
  }
  if (anyNA(x)) {
    refuse("id", "{.arg {arg}} has no id in row {which(is.na(x))[1]}.")
  }
  if (is.double(x) && any(abs(x) >= 2^53)) {
    refuse(
      "id",
      "Id {.val {first_few(x[abs(x) >= 2^53][1])}} in {.arg {arg}} is too long
       for a number, and may have lost digits.",
      i = "Read ids as text: {.fn read.csv} has {.arg colClasses}."
    )
  }
  x
}

check_unique_ids <- function(ids, arg) {
  repeated <- if (anyDuplicated(ids)) first_few(ids[duplicated(ids)])
  if (length(repeated) > 0) {
    refuse("id", "{.arg {arg}} repeats the id{?s} {.val {repeated}}.")
  }
  ids
}

# Positions in `known`, or NA. A number and a text are the same id only if the
# number is written that way: "007" is not 7.
find_ids <- function(ids, known) {
  if (is.factor(ids)) {
    ids <- as.character(ids)
  }
  if (is.numeric(ids) == is.numeric(known)) {
    return(match(ids, known))
  }
  if (is.numeric(ids)) {
    found <- match(id_text(ids), known)
    retry <- is.na(found) & abs(ids) < 1e15
    return(replace(found, retry, match(as.character(ids[retry]), known)))
  }
  number <- suppressWarnings(as.numeric(ids))
  # R itself names a vector "1e+05", which is exact below 15 digits.
  exact <- ids == id_text(number) |
    (ids == as.character(number) & abs(number) < 1e15)
  match(replace(number, !exact %in% TRUE, NA), known)
}

match_ids <- function(ids, known, arg) {
  ids <- clean_ids(ids, arg)
  rows <- find_ids(ids, known)
  unknown <- first_few(ids[is.na(rows)])
  if (length(unknown) > 0) {
    refuse(
      "id",
      "{.arg {arg}} has {cli::qty(unknown)}{?an id/ids} that the trial does not
       know: {.val {unknown}}.",
      i = if (length(known) > 0) "Its ids look like {.val {first_few(known)}}."
    )
  }
  rows
}

# The same in every locale.
id_order <- function(ids) order(ids, method = "radix")

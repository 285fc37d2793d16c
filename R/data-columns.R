# Users' columns, as typed, to clean ones: numbers, dates, logicals or factors.

is_plain_vector <- function(x) is.atomic(x) && !is.null(x) && is.null(dim(x))

is_text <- function(x) is.character(x) || is.factor(x)

is_blank <- function(x) if (is_text(x)) is.na(clean_text(x)) else is.na(x)

# Without padding, and with blanks missing. Bytes that are not valid text are
# shown as such.
clean_text <- function(x) {
  x <- as.character(x)
  values <- unique(x)
  clean <- iconv(enc2utf8(values), "UTF-8", "UTF-8", sub = "byte")
  # Accents and full-width letters have several encodings.
  wide <- Encoding(clean) == "UTF-8"
  if (any(wide)) {
    clean[wide] <- utf8::utf8_normalize(clean[wide], map_compat = TRUE)
  }
  clean <- gsub("^[\\h\\v]+|[\\h\\v]+$", "", clean, perl = TRUE)
  clean[!nzchar(clean)] <- NA
  clean[match(x, values)]
}

get_column <- function(table, name, arg) {
  at <- which(attr(table, "names") == name)
  if (length(at) > 1) {
    refuse(
      "data",
      "{.arg {arg}} has {length(at)} columns named {.field {name}}."
    )
  }
  if (length(at) == 0) {
    refuse(
      "data",
      "{.arg {arg}} has no column {.field {name}}.",
      i = if (length(table) > 0) {
        "Its columns begin {.field {first_few(names(table))}}."
      },
      i = if (length(table) == 1) "If it is from a file, check the separator."
    )
  }
  column <- .subset2(table, at)
  plain <- is.null(attributes(column)) && is.numeric(column)
  if (plain) column else unwrap_column(column, name, arg)
}

# Removes what importers wrap around a column's values.
unwrap_column <- function(x, name, arg) {
  if (inherits(x, "POSIXlt")) {
    x <- as.POSIXct(x)
  }
  if (identical(dim(x)[-1], 1L)) {
    x <- x[, 1]
  }
  types <- c("logical", "integer", "double", "character")
  if (!typeof(x) %in% types || !is.null(dim(x))) {
    refuse(
      "data",
      "Column {.field {name}} of {.arg {arg}} must hold numbers, text, logicals
       or dates, not {describe(x)}."
    )
  }
  if (inherits(x, "integer64")) {
    return(as.character(x))
  }
  if (inherits(x, "difftime")) {
    return(as.numeric(x, units = "days"))
  }
  if (inherits(x, c("factor", "Date", "POSIXct"))) {
    return(unname(x))
  }
  # Statistical packages mark codes for missing values in attributes.
  missing <- is.na(x)
  replace(as.vector(unclass(x)), missing, NA)
}

# `like` is the column as the trial already has it, if it does. `declared`
# means that the user has said it is a category.
clean_column <- function(x, name, like = NULL, declared = FALSE) {
  if (!all_missing(like)) {
    return(clean_like(x, name, like))
  }
  if (!is_text(x)) {
    return(check_finite(x, name))
  }
  category <- as_category(x, name)
  if (!declared) {
    if (is.character(x) && looks_dated(levels(category))) {
      return(parse_like(x, .Date(0), name))
    }
    check_not_numbers(category, name, is.factor(x))
    check_not_free_text(category, name, is.factor(x))
  }
  category
}

clean_like <- function(x, name, like) {
  if (is.factor(like)) {
    return(as_category(x, name, levels(like)))
  }
  if (is_text(x)) {
    x <- parse_like(x, like, name)
  }
  if (!all_missing(x) && !identical(oldClass(x), oldClass(like))) {
    refuse(
      "data",
      "Column {.field {name}} was {.cls {class(like)[1]}}, and is now
       {.cls {class(x)[1]}}."
    )
  }
  check_finite(x, name)
}

all_missing <- function(x) length(x) == 0 || (is.na(x[1]) && all(is.na(x)))

check_finite <- function(x, name) {
  value <- unclass(x)
  largest <- max(value, -min(value, 0, na.rm = TRUE), na.rm = TRUE)
  if (largest > largest_number) {
    row <- which(abs(value) > largest_number)[1] # nolint: object_usage_linter.
    refuse(
      "data",
      "{.field {name}} must be finite and at most {largest_number} in size, but
       row {row} is {value[row]}."
    )
  }
  x
}

# Text for a column that holds numbers, logicals or dates.
parse_like <- function(x, like, name) {
  text <- clean_text(x)
  value <- suppressWarnings(switch(
    class(like)[1],
    logical = as.logical(text),
    # Any other order of day and month would be a guess.
    Date = as.Date(
      ifelse(grepl("^[0-9]{4}-[0-9-]+$", text), text, NA),
      "%Y-%m-%d"
    ),
    POSIXct = rep(NA, length(text)),
    as.numeric(text)
  ))
  wrong <- !is.na(text) & is.na(value)
  if (any(wrong)) {
    refuse(
      "data",
      "Column {.field {name}} must hold {describe_kind(like)}, not text such as
       {.val {first_few(text[wrong])}}.",
      i = "Write decimals with a point, dates as 2026-12-31, and what is missing
       as `NA` or a blank."
    )
  }
  value
}

describe_kind <- function(x) {
  if (is.numeric(x)) "numbers" else paste(class(x)[1], "values")
}

# Outcomes as numbers; a logical is 0 or 1.
clean_outcome <- function(x, name) {
  if (is_text(x)) {
    x <- parse_like(x, 0, name)
  }
  if (is.object(x)) {
    refuse(
      "data",
      "The outcome {.field {name}} must be a number, not {.cls {class(x)[1]}}."
    )
  }
  x <- check_finite(as.numeric(x), name)
  replace(x, is.nan(x), NA)
}

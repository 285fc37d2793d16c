# Users' columns, as typed, to clean ones: numbers, dates, logicals or factors.

is_plain_vector <- function(x) is.atomic(x) && !is.null(x) && is.null(dim(x))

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

# `new` has been cleaned like `old`, so its levels extend the old ones.
bind_column <- function(old, new) {
  if (all_missing(old)) {
    return(new[c(rep(NA_integer_, length(old)), seq_along(new))])
  }
  if (is.factor(new)) {
    codes <- c(as.integer(old), as.integer(new))
    return(structure(codes, levels = levels(new), class = "factor"))
  }
  c(old, if (all_missing(new)) old[rep(NA_integer_, length(new))] else new)
}

bind_tables <- function(old, new) {
  if (is.null(old) || is.null(new)) {
    return(old %||% new)
  }
  new_table(Map(bind_column, old, new[names(old)]), nrow(old) + nrow(new))
}

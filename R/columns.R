# Users' columns, as typed, to clean ones: numbers, dates, logicals or factors.

most_levels <- 200

# A named list of equally long columns as a data frame, without the checks and
# copies of `data.frame()`.
new_table <- function(columns, n = length(columns[[1]])) {
  attributes(columns) <- list(
    names = names(columns) %||% character(), class = "data.frame",
    row.names = .set_row_names(n)
  )
  columns
}

take_rows <- function(table, rows) {
  if (is.logical(rows)) rows <- which(rows)
  new_table(lapply(table, function(column) {
    if (is.null(dim(column))) column[rows] else column[rows, , drop = FALSE]
  }), length(rows))
}

# A data frame or matrix as a plain data frame, without its wholly empty rows.
# The attribute `rows` has the numbers of the rest.
as_table <- function(x, arg) {
  require_that(
    is.data.frame(x) || (is.matrix(x) && is.atomic(x)), x, arg,
    "a data frame or a matrix"
  )
  n <- nrow(x)
  check_limit(n, "units")
  if (is.matrix(x)) {
    labels <- colnames(x) %||% character(ncol(x))
    unnamed <- is.na(labels) | !nzchar(labels)
    labels[unnamed] <- paste0("x", which(unnamed))
    x <- lapply(seq_len(ncol(x)), function(j) c(x[, j], use.names = FALSE))
    names(x) <- labels
  }
  table <- new_table(unclass(x), n)
  empty <- if (length(table) > 0) seq_len(n)
  for (column in table) {
    if (length(empty) == 0) break
    empty <- if (is_plain_vector(column)) empty[is_blank(column[empty])]
  }
  rows <- seq_len(n)
  if (length(empty) > 0) {
    rows <- rows[-empty]
    table <- take_rows(table, rows)
  }
  attr(table, "rows") <- rows
  table
}

is_plain_vector <- function(x) is.atomic(x) && !is.null(x) && is.null(dim(x))

is_text <- function(x) is.character(x) || is.factor(x)

is_blank <- function(x) if (is_text(x)) is.na(clean_text(x)) else is.na(x)

# Without padding, and with blanks missing. Bytes that are not valid text are
# shown as such.
clean_text <- function(x) {
  x <- as.character(x)
  values <- unique(x)
  clean <- iconv(enc2utf8(values), "UTF-8", "UTF-8", sub = "byte")
  clean <- gsub("^[\\h\\v]+|[\\h\\v]+$", "", clean, perl = TRUE)
  clean[!nzchar(clean)] <- NA
  clean[match(x, values)]
}

get_column <- function(table, name, arg) {
  at <- which(attr(table, "names") == name)
  if (length(at) > 1) {
    refuse("data", "{.arg {arg}} has {length(at)} columns named {.field {name}}.")
  }
  if (length(at) == 0) {
    refuse("data", c(
      "{.arg {arg}} has no column {.field {name}}.",
      i = if (length(table) > 0) "Its columns begin {.field {few(names(table))}}."
    ))
  }
  column <- .subset2(table, at)
  plain <- is.null(attributes(column)) && is.numeric(column)
  if (plain) column else unwrap_column(column, name, arg)
}

# Removes what importers wrap around a column's values.
unwrap_column <- function(x, name, arg) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (is.matrix(x) && ncol(x) == 1) x <- x[, 1]
  if (!is_plain_vector(x) || is.complex(x) || is.raw(x)) {
    refuse("data", "Column {.field {name}} of {.arg {arg}} must hold numbers,
      text, logicals or dates, not {describe(x)}.")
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

looks_numeric <- function(text) {
  !is.na(suppressWarnings(as.numeric(text))) |
    grepl("^[-+<>$]? ?[0-9][0-9.,' ]*%?$", text)
}

# `like` is the column as the trial already has it, if it does. `declared`
# means that the user has said it is a category.
clean_column <- function(x, name, like = NULL, declared = FALSE) {
  if (is.null(like) && is.numeric(x)) {
    return(check_finite(x, name))
  }
  if (all_missing(like)) like <- NULL
  if (is.factor(like)) {
    return(as_category(x, name, levels(like)))
  }
  if (is_text(x) && !is.null(like)) x <- parse_like(x, like, name)
  if (is_text(x)) {
    category <- as_category(x, name)
    if (!declared) check_category(category, name, is.factor(x))
    return(category)
  }
  if (!is.null(like) && !all_missing(x) &&
    !identical(oldClass(x), oldClass(like))) {
    refuse("data", "Column {.field {name}} was {.cls {class(like)[1]}}, and is
      now {.cls {class(x)[1]}}.")
  }
  check_finite(x, name)
}

all_missing <- function(x) length(x) == 0 || (is.na(x[1]) && all(is.na(x)))

check_finite <- function(x, name) {
  value <- unclass(x)
  if (is.double(value) &&
    max(value, -min(value, 0, na.rm = TRUE), na.rm = TRUE) > largest_number) {
    row <- which(abs(value) > largest_number)[1]
    refuse("data", "{.field {name}} must be finite and at most
      {largest_number} in size, but row {row} is {value[row]}.")
  }
  x
}

# Text for a column that holds numbers, logicals or dates.
parse_like <- function(x, like, name) {
  text <- clean_text(x)
  value <- suppressWarnings(
    if (is.logical(like)) as.logical(text) else as.numeric(text)
  )
  wrong <- !is.na(text) & (is.na(value) | is.object(like))
  if (any(wrong)) {
    kind <- if (is.numeric(like)) "numbers" else paste(class(like)[1], "values")
    refuse("data", c(
      "Column {.field {name}} must hold {kind}, not text such as
       {.val {few(text[wrong])}}.",
      i = "Use a point for decimals, and `NA` or a blank for what is missing."
    ))
  }
  value
}

as_category <- function(x, name, known = character()) {
  text <- clean_text(if (is.numeric(x)) id_text(x) else x)
  seen <- if (is.factor(x)) {
    intersect(clean_text(levels(x)), text)
  } else {
    sort(unique(text), method = "radix")
  }
  levels <- union(known, seen[!is.na(seen)])
  folded <- tolower(levels)
  twins <- levels[folded %in% folded[duplicated(folded)][1]]
  if (length(twins) > 0) {
    refuse("data", c(
      "Column {.field {name}} has values that differ only in case:
       {.val {few(twins)}}.",
      i = "Spell them alike if they are the same, or rename them if not."
    ))
  }
  structure(match(text, levels), levels = levels, class = "factor")
}

# Refuses text that is unlikely to be meant as a category.
check_category <- function(x, name, was_factor) {
  levels <- levels(x)
  count <- tabulate(x, length(levels))
  n <- sum(count)
  numeric <- looks_numeric(levels)
  codes <- length(levels) <= 10 && if (was_factor) {
    !any(grepl("^[^[:alnum:]]+$|[0-9],[0-9]", levels))
  } else {
    all(grepl("^[0-9]+$", levels)) && n >= 2 * length(levels)
  }
  odd <- levels[is.na(suppressWarnings(as.numeric(levels)))]
  if (sum(numeric) > sum(!numeric) && !codes &&
    (!was_factor || length(odd) > 0)) {
    refuse("data", c(
      "Column {.field {name}} is text, but its values are mostly numbers.",
      x = if (length(odd) > 0) "These are not: {.val {few(odd)}}.",
      i = "If it is a measurement, make it numeric; {.fn read.csv} has
       {.arg na.strings} and {.arg dec} for that.",
      i = "If it is a category, wrap it in {.fn factor} in the formula."
    ))
  }
  distinct <- n >= 10 && length(levels) > 0.9 * n
  if (distinct || (!was_factor && length(levels) > most_levels / 2)) {
    refuse("data", c(
      "Column {.field {name}} has {length(levels)} different values in {n} rows,
       such as {.val {few(levels)}}: it looks like an id, a date or free text.",
      i = "Leave it out of the formula, or convert it. If it is a category, wrap
       it in {.fn factor} in the formula."
    ))
  }
}

# `new` has been cleaned like `old`, so its levels extend the old ones.
bind_column <- function(old, new) {
  if (all_missing(old) && !is.factor(old)) {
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

# Outcomes as numbers; a logical is 0 or 1.
clean_outcome <- function(x, name) {
  if (is_text(x)) x <- parse_like(x, 0, name)
  if (is.object(x)) {
    refuse("data", "The outcome {.field {name}} must be a number, not
      {.cls {class(x)[1]}}.")
  }
  x <- check_finite(as.numeric(x), name)
  replace(x, is.nan(x), NA)
}

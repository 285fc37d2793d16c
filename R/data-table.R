# Users' tables, and finding a column in one.

# A data frame or matrix as a plain data frame, without its wholly empty rows.
# The attribute `rows` has the numbers of the rest.
as_table <- function(x, arg) {
  require_that(
    is.data.frame(x) || (is.matrix(x) && is.atomic(x)),
    x,
    arg,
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
    if (length(empty) == 0) {
      break
    }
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

is_blank <- function(x) if (is_text(x)) is.na(clean_text(x)) else is.na(x)

check_rows <- function(table, arg) {
  if (nrow(table) == 0) refuse("data", "{.arg {arg}} has no rows.")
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

# Users' tables, and finding a column in one.

# A data frame or matrix as a plain data frame, without its wholly empty rows.
# Of the rows that are left, the attribute `rows` has the original numbers, and
# `origin` the row names.
as_table <- function(x, arg) {
  require_that(
    is.data.frame(x) || (is.matrix(x) && is.atomic(x)),
    x,
    arg,
    "a data frame or a matrix"
  )
  n <- nrow(x)
  check_limit(n, "units")
  origin <- if (is.matrix(x)) rownames(x) else attr(x, "row.names")
  if (is.matrix(x)) {
    names <- colnames(x) %||% character(ncol(x))
    unnamed <- is.na(names) | !nzchar(names)
    names[unnamed] <- paste0("x", which(unnamed))
    x <- stats::setNames(matrix_columns(x), names)
  }
  table <- new_table(unclass(x), n)
  empty <- empty_rows(table)
  rows <- seq_len(n)
  if (length(empty) > 0) {
    rows <- rows[-empty]
    table <- slice_table(table, rows)
  }
  attr(table, "rows") <- rows
  attr(table, "origin") <- if (length(empty) > 0) origin[rows] else origin
  table
}

matrix_columns <- function(x) {
  lapply(seq_len(ncol(x)), function(j) c(x[, j], use.names = FALSE))
}

# Each column is read only in the rows that are still blank.
empty_rows <- function(table) {
  rows <- if (length(table) > 0) seq_len(nrow(table))
  for (column in table) {
    if (length(rows) == 0 || !is_plain_vector(column)) {
      return(integer())
    }
    rows <- rows[is_blank(slice_column(column, rows))]
  }
  rows
}

# Rows of a user's table.
slice_table <- function(table, rows) {
  new_table(lapply(table, slice_column, rows), length(rows))
}

# `[` would drop labels and the like from a column whose package is not loaded.
slice_column <- function(x, rows) {
  if (is_plain_vector(x)) {
    return(with_attributes(.subset(x, rows), x))
  }
  if (is.null(dim(x))) x[rows] else x[rows, , drop = FALSE]
}

with_attributes <- function(values, like) {
  kept <- attributes(like)
  attributes(values) <- kept[!names(kept) %in% c("names", "tsp")]
  values
}

check_rows <- function(table, arg) {
  if (nrow(table) == 0) refuse("data", "{.arg {arg}} has no rows.")
}

# The column as the user has it.
get_column <- function(table, name, arg) {
  at <- which(attr(table, "names") == name)
  if (length(at) > 1) {
    refuse(
      "data",
      "{.arg {arg}} has {length(at)} columns named {.field {name}}."
    )
  }
  if (length(at) == 0) {
    refuse_missing_column(table, name, arg)
  }
  as_column(.subset2(table, at), name, arg)
}

as_column <- function(x, name, arg) {
  if (is.null(attributes(x)) && is.numeric(x)) {
    return(x)
  }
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
  x
}

# A title above a file's header takes fewer rows than this.
title_rows <- 10

# A name is suggested if it is within one edit in this many letters.
letters_per_typo <- 4

refuse_missing_column <- function(table, name, arg) {
  columns <- clean_text(names(table))
  letters_of <- function(x) gsub("[^[:alnum:]]", "", tolower(clean_text(x)))
  # `read.csv()` turns a byte-order mark into a prefix on the first name.
  bare <- letters_of(sub("^(X.U.FEFF.|\u00ef[.]{2}|X[.]+)", "", columns))
  distance <- c(utils::adist(letters_of(name), bare))
  header <- min(
    Inf,
    unlist(lapply(Filter(is_text, table), function(x) {
      attr(table, "rows")[which(clean_text(x[1:title_rows]) == name)]
    }))
  )
  refuse(
    "data",
    "{.arg {arg}} has no column {.field {name}}.",
    i = if (is.finite(header)) {
      "That name is in row {header}, so the file may have a title above its
       header. {.fn read.csv} has {.arg skip}."
    } else if (
      any(distance <= nchar(name) %/% letters_per_typo, na.rm = TRUE)
    ) {
      "Did you mean {.field {columns[which.min(distance)]}}?"
    } else if (length(table) > 0) {
      "Its columns begin {.field {first_few(columns)}}."
    },
    i = if (length(table) == 1) "If it is from a file, check the separator."
  )
}

is_plain_vector <- function(x) is.atomic(x) && !is.null(x) && is.null(dim(x))

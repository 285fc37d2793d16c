# Plain data frames, built and cut without the cost of their methods.

# A named list of equally long columns as a data frame, without the checks and
# copies of `data.frame()`.
new_table <- function(columns, n = length(columns[[1]])) {
  attributes(columns) <- list(
    names = names(columns) %||% character(),
    class = "data.frame",
    row.names = .set_row_names(n)
  )
  columns
}

take_rows <- function(table, rows) {
  if (is.logical(rows)) {
    rows <- which(rows)
  }
  new_table(
    lapply(table, function(column) {
      if (is.null(dim(column))) column[rows] else column[rows, , drop = FALSE]
    }),
    length(rows)
  )
}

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

take_columns <- function(table, names) {
  new_table(.subset(table, names), nrow(table) %||% 0)
}

# Numbers each combination of the columns' values. A missing value is one of
# them.
group_numbers <- function(columns) {
  group <- integer()
  for (column in columns) {
    key <- match(column, unique(column))
    if (length(group) > 0) {
      key <- key + (group - 1) * length(key)
    }
    group <- match(key, unique(key))
  }
  group
}

avoid_names <- function(names, taken) {
  make.unique(c(taken, names))[length(taken) + seq_along(names)]
}

without <- function(rows, others) {
  if (length(others) == 0) rows else rows[!rows %in% others]
}

chunks <- function(n, size) {
  lapply(seq_len(ceiling(n / size)) - 1, function(i) {
    (i * size + 1):min(n, (i + 1) * size)
  })
}

arm_factor <- function(arm, arms) {
  structure(as.integer(arm), levels = arms, class = "factor")
}

# Tests of the type, size and range of what a file holds.

# Whether `x` has only row numbers up to `n`, or NAs.
are_indices <- function(x, n) {
  is.integer(x) && all(x >= 1 & x <= n, na.rm = TRUE)
}

# Whether `x` is `n` numbers from `min` to `max`.
are_numbers <- function(x, n, min = 0, max = largest_number) {
  is.numeric(x) && length(x) == n && !anyNA(x) && all(x >= min, x <= max)
}

are_doubles <- function(x, ...) is.double(x) && are_numbers(x, ...)

# Whether `saved` has every field of `made`, with the same type, size, names and
# missing values. It may have more fields, which a later version added.
same_shape <- function(saved, made) {
  if (identical(saved, made)) {
    return(TRUE)
  }
  if (is.list(made)) {
    return(same_fields(saved, made))
  }
  typeof(saved) == typeof(made) &&
    identical(attributes(saved), attributes(made)) &&
    identical(is.na(saved), is.na(made))
}

same_fields <- function(saved, made) {
  if (!is.list(saved) || !identical(class(saved), class(made))) {
    return(FALSE)
  }
  fields <- if (is.null(names(made))) saved else saved[names(made)]
  length(fields) == length(made) && all(mapply(same_shape, fields, made))
}

# Whether the numbers in `x` are within `ranges`: a least and a greatest value,
# or a list of those by field. A field that `x` lacks has none to check.
in_ranges <- function(x, ranges) {
  if (is.list(ranges)) {
    return(is.null(x) || all(mapply(in_ranges, x[names(ranges)], ranges)))
  }
  x <- unlist(x, use.names = FALSE)
  all(x >= ranges[1], x <= ranges[2])
}

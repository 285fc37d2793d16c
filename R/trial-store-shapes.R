# Tests of the type, size and range of what a file holds.

in_range <- function(x, n) is.integer(x) && all(x >= 1 & x <= n, na.rm = TRUE)

# Whether `x` is `n` numbers from `min` to `max`.
are_numbers <- function(x, n, min = 0, max = largest_number) {
  is.numeric(x) && length(x) == n && !anyNA(x) && all(x >= min, x <= max)
}

are_doubles <- function(x, ...) is.double(x) && are_numbers(x, ...)

are_flags <- function(x) all(vapply(x, rlang::is_bool, NA))

smallest_number <- 1e-250

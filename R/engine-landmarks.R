# Large trials. Past a set size, the surfaces are interpolated from some
# landmarks, which makes the work linear in the units; see src/core/features.h.

is_large <- function(model, n) n > model$large$exact_up_to

# The rows' plain columns, which are enough to tell units apart.
encode_plain <- function(encoder, rows) {
  encoder$plan$curved <- integer()
  encode(encoder, rows)
}

# A number for each row of plain columns, the same only for rows that are alike.
# Sorting by it makes a sample that the rows' own order does not affect.
row_keys <- function(x) drop(x %*% sin(seq_len(ncol(x))^2 + 1))

evenly_spaced <- function(rows, count) {
  if (length(rows) <= count) {
    return(rows)
  }
  rows[ceiling((seq_len(count) - 0.5) * length(rows) / count)]
}

# About `count` different rows of the encoder, spread over `rows`. Each column's
# extreme is among them too, so that no rare level is missed.
choose_landmarks <- function(encoder, rows, count) {
  x <- encode_plain(encoder, rows)
  key <- row_keys(x)
  sorted <- order(key)
  sorted <- sorted[c(TRUE, diff(key[sorted]) > 1e-12)]
  extremes <- vapply(
    seq_len(ncol(x)),
    function(j) sorted[which.max(x[sorted, j])],
    0L
  )
  rows[unique(c(evenly_spaced(sorted, count), extremes))]
}

# The encoded landmarks for a fit to `unit`, and the `key` of each column; or
# NULL if it is small. A population that is not those units has a share of them.
fit_landmarks <- function(model, n_arms, encoder, unit, population) {
  if (!is_large(model, length(unit))) {
    return(NULL)
  }
  count <- min(model$large$landmarks, 4 * model$large$landmarks %/% n_arms)
  others <- without(population, unit)
  rows <- c(
    choose_landmarks(encoder, unit, count),
    if (length(others) > 0) {
      choose_landmarks(encoder, thin_rows(others, 1e5), count %/% 8)
    }
  )
  new_landmarks(encoder, rows)
}

new_landmarks <- function(encoder, rows) {
  list(x = encode(encoder, rows), key = encoder$features$key, rows = rows)
}

# The landmarks under an encoder that has gained columns. Its first row is a
# fitted unit, and all of those have the same value in a new column.
widen_landmarks <- function(landmarks, encoder) {
  if (is.null(landmarks)) {
    return(NULL)
  }
  widened <- new_landmarks(encoder, rep(1L, nrow(landmarks$x)))
  at <- match(landmarks$key, widened$key, 0)
  widened$x[, at] <- landmarks$x[, at > 0]
  widened
}

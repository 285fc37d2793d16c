# Large trials. Past a set size, the surfaces are interpolated from some
# landmarks, which makes the work linear in the units; see src/core/features.h.

is_large <- function(model, n) n > model$large$exact_up_to

# The rows' encoding without its curves, which is enough to tell units apart.
encode_plain <- function(encoder, rows) {
  encoder$plan$curved <- integer()
  encode(encoder, rows, with_raw = FALSE)
}

# A hash of each row: its product with some unrelated irrational numbers. Rows
# sorted by it are in an order that does not depend on the order they came in.
row_keys <- function(x) drop(x %*% sin(seq_len(ncol(x))^2 + 1))

# Keys this close differ only by rounding.
key_tolerance <- 1e-12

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
  sorted <- sorted[c(TRUE, diff(key[sorted]) > key_tolerance)]
  extremes <- vapply(
    seq_len(ncol(x)),
    function(j) sorted[which.max(x[sorted, j])],
    0L
  )
  rows[unique(c(evenly_spaced(sorted, count), extremes))]
}

# Each arm has a coefficient per landmark. Past this many arms there are fewer
# landmarks, so that the work stops growing.
arms_at_full_size <- 4

# Population units outside the trial get one landmark for every `ratio` of the
# trial's, from a `sample` that is quick to encode.
outside_landmarks <- c(ratio = 8, sample = 1e5)

# The landmarks for a fit to `unit`, or NULL if it is small enough to be exact.
fit_landmarks <- function(model, n_arms, encoder, unit, population) {
  if (!is_large(model, length(unit))) {
    return(NULL)
  }
  most <- model$large$landmarks
  count <- min(most, arms_at_full_size * (most %/% n_arms))
  rows <- choose_landmarks(encoder, unit, count)
  others <- without(population, unit)
  if (length(others) > 0) {
    others <- thin_rows(others, outside_landmarks[["sample"]])
    count <- count %/% outside_landmarks[["ratio"]]
    rows <- c(rows, choose_landmarks(encoder, others, count))
  }
  new_landmarks(encoder, rows)
}

new_landmarks <- function(encoder, rows) {
  list(x = encode(encoder, rows), key = encoder$features$key, rows = rows)
}

# The landmarks under an encoder that has gained columns, as for a new level. In
# such a column all fitted units are alike, so the encoder's first row, which is
# one of them, supplies the value.
widen_landmarks <- function(landmarks, encoder) {
  if (is.null(landmarks)) {
    return(NULL)
  }
  widened <- new_landmarks(encoder, rep(1L, nrow(landmarks$x)))
  at <- match(landmarks$key, widened$key, 0)
  widened$x[, at] <- landmarks$x[, at > 0]
  widened
}

# Seeded randomness that leaves the user's stream as it was.

# Not withr's, which leaves the generator's kind changed in a process that has
# drawn nothing yet, and costs as much as a small design.
with_seed <- function(seed, code, sample_kind = "Rejection") {
  force(seed)
  global <- globalenv()
  saved <- global$.Random.seed
  if (is.null(saved)) {
    kinds <- RNGkind()
    on.exit({
      suppressWarnings(RNGkind(kinds[1], kinds[2], kinds[3]))
      rm(".Random.seed", envir = global)
    })
  } else {
    # The state holds the kinds too.
    on.exit(global$.Random.seed <- saved)
  }
  set.seed(seed, "Mersenne-Twister", "Inversion", sample_kind)
  code
}

# Without a seed, one draw from the user's stream makes `set.seed()` work.
check_seed <- function(seed) {
  if (is.null(seed)) {
    return(sample.int(.Machine$integer.max, 1))
  }
  check_count(seed, min = -.Machine$integer.max)
}

# One seed gives a separate stream for each purpose. Saved trials depend on
# these positions: add purposes at the end.
purposes <- c(
  "assign",
  "invite",
  "shortlist",
  "custom",
  "test",
  "plan",
  "estimator"
)

stream_seed <- function(seed, purpose, index = 0) {
  offset <- match(purpose, purposes) * 179424673 + index * 15485863
  as.integer((seed + offset) %% .Machine$integer.max)
}

# A row for each of `steps`: one uniform for the unit, one for the arm. A step's
# draws never change, so asking again cannot re-roll an arm.
step_uniforms <- function(seed, purpose, steps) {
  draws <- with_seed(stream_seed(seed, purpose), stats::runif(2 * max(steps)))
  cbind(draws[2 * steps - 1], draws[2 * steps])
}

# Replicate i gets the same seed however many there are.
replicate_seeds <- function(seed, reps) {
  with_seed(seed, sample.int(.Machine$integer.max, reps, useHash = TRUE))
}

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

# One seed gives a separate stream for each purpose.
stream_seed <- function(protocol, purpose, index = 0) {
  offset <- protocol$streams[[purpose]] + index * protocol$stream_step
  as.integer((protocol$seed + offset) %% .Machine$integer.max)
}

# The two uniforms of each of `steps`: one for the `unit`, and one for the `arm`
# in a one-column matrix. A step's draws never change, so asking again cannot
# re-roll an arm.
step_uniforms <- function(protocol, purpose, steps) {
  seed <- stream_seed(protocol, purpose)
  draws <- with_seed(seed, stats::runif(2 * max(steps)))
  list(unit = draws[2 * steps - 1], arm = matrix(draws[2 * steps]))
}

# The same for units that are given, not picked.
arm_uniforms <- function(protocol, purpose, steps) {
  step_uniforms(protocol, purpose, steps)["arm"]
}

take_steps <- function(u, steps) {
  list(unit = u$unit[steps], arm = u$arm[steps, , drop = FALSE])
}

# Replicate i gets the same seed however many there are.
replicate_seeds <- function(seed, reps) {
  with_seed(seed, sample.int(.Machine$integer.max, reps, useHash = TRUE))
}

# A fixed sample of `rows`, or all of them if they are no more.
thin_rows <- function(rows, size) {
  if (length(rows) <= size) {
    rows
  } else {
    rows[with_seed(1, sample.int(length(rows), size))]
  }
}

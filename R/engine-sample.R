# The seeded samples that a rule works with in place of a large pool or
# population.

# The first `count` of `rows` in a seeded random order of all units, or all of
# them if they are no more.
sample_rows <- function(protocol, state, rows, count) {
  if (length(rows) <= count) {
    return(rows)
  }
  ranked <- state$ranked
  position <- integer(length(ranked))
  position[ranked] <- with_seed(
    stream_seed(protocol, "shortlist"),
    sample.int(length(ranked))
  )
  position <- position[rows]
  rows[position <= sort(position, partial = count)[count]]
}

power_of_two_above <- function(n) 2^(floor(log2(max(n, 0.5))) + 1)

# The rows that stand for the population. A large one is sampled, and the sample
# stays at least twice the size of the trial.
population_sample <- function(protocol, state, most = Inf) {
  size <- max(protocol$rule$round_size, power_of_two_above(length(state$unit)))
  sample_rows(protocol, state, state$population, min(2 * size, most))
}

# Enough units to stand for a rare subgroup. Saved trials' picks depend on it.
rare_subgroup_sample <- 20

# The sample `rows`, with some units from each subgroup that it missed.
with_every_subgroup <- function(protocol, state, rows) {
  everyone <- state$population
  if (length(rows) >= length(everyone)) {
    return(rows)
  }
  for (x in lapply(subgroup_values(protocol, state), unclass)) {
    missed <- everyone[!x[everyone] %in% x[rows]]
    for (group in split(missed, group_numbers(list(x[missed])))) {
      rows <- c(rows, sample_rows(protocol, state, group, rare_subgroup_sample))
    }
  }
  rows
}

# The rows over which a rule's `target` is taken. With no population, the
# `reference` rows stand for one.
target_rows <- function(protocol, state, reference) {
  most <- protocol$rule$aims$units
  if (is.null(state$population)) {
    thin_rows(reference, most)
  } else if (is_conditional(protocol$rule$target)) {
    population_sample(protocol, state, most)
  } else {
    with_every_subgroup(protocol, state, population_sample(protocol, state))
  }
}

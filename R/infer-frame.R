# The frame: all that an analysis knows of its units. Trials, formulas and
# simulations differ only in how they make one.
#
#   frame -> posterior -> means -> estimate -> test -> table

as_frame <- function(x, ...) UseMethod("as_frame")

# `columns` has a row for every unit that matters, and `covariates$labels` names
# those to adjust for. `unit` are the rows with an `outcome`, and `arm` numbers
# their `arms`. If the units are clusters, the outcome has a row for each of
# their `members`. `weight`, if given, is each row's in the population's mean,
# and `unit_weight` each row's when the units stand for the population.
# `source` is for printing, and no estimate reads it.
new_frame <- function(
  arms,
  columns,
  covariates,
  unit,
  arm,
  outcome,
  population,
  members = NULL,
  weight = NULL,
  unit_weight = weight,
  source = list()
) {
  # For each row of the outcome, its unit's place in `unit`.
  place <- members$cluster %||% seq_along(unit)
  size <- tabulate(place, length(unit))
  outcome$arm <- arm[place]
  outcome$weight <- ((unit_weight[unit] %||% 1) / size)[place]
  c(mget(names(formals())), list(place = place, size = size))
}

# Whose average effect is wanted: some `rows` of a frame, or if they are
# `sampled`, the population that they came from. `reach` is the rows that a rule
# could pick from, if that was not the population. The units are `spread_out` if
# a rule picked them for conditional effects.
new_population <- function(
  rows,
  sampled = FALSE,
  reach = NULL,
  spread_out = FALSE
) {
  list(rows = rows, sampled = sampled, reach = reach, spread_out = spread_out)
}

# The frame with some of `new_frame()`'s arguments replaced.
reframe <- function(frame, ...) {
  changes <- list(...)
  frame[names(changes)] <- changes
  do.call(new_frame, frame[names(formals(new_frame))])
}

# The frame as one group, with no trace of who had which arm.
without_arms <- function(frame) {
  reframe(frame, arms = "all", arm = rep(1L, length(frame$unit)))
}

covariate_table <- function(frame) {
  take_columns(frame$columns, frame$covariates$labels)
}

# Each row's noise variance, relative to the others', or NULL if they are alike.
# Noise in inverse proportion to a unit's weight makes its weight in the
# estimate right even with no covariate.
relative_noise <- function(frame) {
  if (!is.null(frame$unit_weight)) {
    weight <- frame$unit_weight[frame$unit]
    replace(rep(1, nrow(frame$columns)), frame$unit, mean(weight) / weight)
  }
}

# Each unit's events, if the outcome has events.
event_counts <- function(data) {
  switch(data$type, binary = , rate = data$y, survival = data$status)
}

# The units that a model is fitted to, and their outcomes as numbers.

# `unit`, `population` and `reach` are rows of an encoder. The population is
# `sampled` if it stands for the one that it came from. `reach` is what the rule
# could pick from, if that was not the population. `data` is the outcome, for
# each unit or, if they are clusters, for each of their `members`. `weight`, if
# given, is each row's in the population's average. The units are `spread` if a
# rule picked them for conditional effects.
new_cases <- function(
  unit,
  arm,
  data,
  population,
  sampled = FALSE,
  reach = NULL,
  members = NULL,
  weight = NULL,
  spread = FALSE
) {
  case <- members$case %||% seq_along(unit)
  size <- tabulate(case, length(unit))
  data$arm <- arm[case]
  data$weight <- ((weight[unit] %||% 1) / size)[case]
  list(
    unit = unit,
    arm = arm,
    data = data,
    case = case,
    size = size,
    population = population,
    sampled = sampled,
    reach = reach,
    members = members,
    weight = weight,
    spread = spread
  )
}

# A value for each unit, from one for each row of the outcome's `data`.
case_values <- function(values, cases) {
  if (is.null(cases$members)) {
    return(values)
  }
  c(rowsum(values, cases$case)) /
    cases$size -
    member_scores(cases$members, values)
}

# `compute(data)` within each `level` of the units, since an effect in a
# subgroup compares its own units. It is zero where the level is NA.
within_levels <- function(data, level, compute) {
  if (is.null(level)) {
    return(compute(data))
  }
  values <- numeric(length(level))
  for (rows in split(seq_along(level), level)) {
    values[rows] <- compute(take_outcome(data, rows))
  }
  values
}

# `level`, if given, has a value for each row of the encoder.
working_values <- function(measure, cases, level = NULL) {
  level <- level[cases$unit][cases$case]
  values <- within_levels(cases$data, level, function(data) {
    working_outcome(measure, data)
  })
  case_values(values, cases)
}

# The working values for a pair of arms, the later first. The units' `weight`s
# make the sample stand for the population. `base` are the working values.
pair_values <- function(measure, cases, pair, weight, base, level = NULL) {
  data <- cases$data
  data$weight <- (weight / cases$size)[cases$case]
  data$arm <- match(data$arm, rev(pair))
  level <- (level[cases$unit] %||% rep(1L, length(base)))[cases$case]
  values <- within_levels(
    data,
    replace(level, is.na(data$arm), NA),
    function(data) {
      data$weight <- data$weight / stats::ave(data$weight, data$arm)
      pair_outcome(measure, data)
    }
  )
  values <- case_values(values, cases)
  # Other arms still show how the outcome varies with the covariates.
  inside <- cases$arm %in% pair
  centred <- (base - stats::ave(base, cases$arm))[inside]
  slope <- sum(centred * values[inside]) / max(sum(centred^2), 1e-300)
  ifelse(inside, values, slope * base)
}

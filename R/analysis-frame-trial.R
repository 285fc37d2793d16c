# What a fit analyses, from a design or from a formula and its data.

# `cases` is from `new_cases()`, and gives rows of `columns`. `whom` describes
# the population. `ids` are for the units with an outcome, and `missing` counts
# those assigned, or their members, with none. `awaited` are the clusters
# that have such a member.
new_sample <- function(
  arms,
  covariates,
  columns,
  cases,
  ids,
  missing,
  whom,
  arm_column,
  awaited = NULL
) {
  mget(names(formals()))
}

# `label` names the outcome. `given` is a user's table to take as the
# population, and `members` one of the units' members.
design_sample <- function(
  design,
  label = design$protocol$outcome,
  event = design$protocol$event,
  given = NULL,
  members = NULL
) {
  protocol <- design$protocol
  history <- trial_at(design)
  observed <- if (is.null(members)) {
    recorded_outcome(design, history, label, event)
  } else {
    read_members(design, history, members, label, event)
  }
  unit <- observed$unit
  arm <- history$arm[match(unit, history$unit)]
  read <- with_rule_covariates(design)
  population <- population_rows(design, history)
  whom <- describe_population(design, history, population)
  if (!is.null(given)) {
    read <- add_rows(read$covariates, read$columns, given, "population")
    check_rows(read$table, "population")
    population <- read$rows
    whom <- "of the given population"
  }
  if (!is.null(members)) {
    read$covariates$of_members <- protocol$member_covariates$variables
  }
  rows <- population %||% without(history$unit, history$ineligible)
  cases <- new_cases(
    unit,
    arm,
    observed$data,
    rows,
    sampled = is.null(population),
    reach = rows_within_reach(design) %||%
      if (has_role(design, "population")) role_rows(design, "pool"),
    members = observed$members,
    weight = cluster_weights(protocol, read$columns, observed$counts),
    spread = is_conditional(protocol$rule$target) &&
      length(picked_rows(design)) > 0
  )
  ids <- stats::setNames(list(design$ids[unit]), protocol$id)
  new_sample(
    protocol$arms,
    read$covariates,
    read$columns,
    cases,
    ids,
    observed$missing,
    whom,
    "arm",
    observed$awaited
  )
}

# Each row's weight in an average over members, if the units are clusters: the
# pool's size for it, or else the `counts` of its members. One with neither is
# taken to be of average size.
cluster_weights <- function(protocol, columns, counts) {
  if (protocol$average == "clusters") {
    return(NULL)
  }
  weight <- if (is.null(protocol$size)) {
    counts
  } else {
    columns[[protocol$size$column]]
  }
  if (!is.null(weight)) {
    weight <- weight[seq_len(nrow(columns))]
    unknown <- is.na(weight) | weight == 0
    replace(weight, unknown, mean(weight[!unknown]))
  }
}

describe_population <- function(design, history, population) {
  if (is.null(population)) {
    all_eligible <- !any(history$unit %in% history$ineligible)
    if (all_eligible) "assigned" else "assigned and eligible"
  } else if (has_role(design, "population")) {
    "of the given population"
  } else if (has_role(design, "pool")) {
    "of the pool"
  } else {
    "assigned or added"
  }
}

# Names what in a sample is likely a mistake. A covariate in `refusable` is
# refused if it gives the outcome or the arm away.
screen_sample <- function(sample, refusable) {
  columns <- take_columns(sample$columns, sample$covariates$labels)
  flag_constant(sample$covariates, columns)
  cases <- sample$cases
  if (is.null(cases$members)) {
    analysed <- take_rows(columns, cases$unit)
    flag_giveaways(
      analysed,
      cases$data$y,
      cases$arm,
      cases$data$name,
      refusable
    )
  }
}

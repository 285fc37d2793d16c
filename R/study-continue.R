# What an imagined continuation of a trial gives: its variances and its cost.

# Past this size a plan extrapolates: variances then fall as one over the size.
longest_continuation <- 500

# The imagined trial number `index` under a `rule`, at each size up to `size`:
# * `outcomes`: how many each arm has.
# * `variance`: each effect's posterior variance under the `truth`, which is as
#   `linear_truth()` gives it. The outcomes' values make no difference to it.
# * `untrained`: the same under the hyperparameters' prior centre, as a multiple
#   of the noise variance.
# It also has the clusters' `sizes`, if any, and the `subgroups`' variances at
# the full size.
continue_trial <- function(design, rule, index, size, truth, dropout) {
  trial <- imagine_trial(design, rule, index, size)
  protocol <- trial$protocol
  state <- trial$state
  n_arms <- length(protocol$arms)
  first <- seq_len(size)
  stays <- with_seed(protocol$seed, stats::runif(size)) >= dropout
  live <- state$live[first] & (!is.na(state$y[first]) | stays)
  unit <- state$unit[first][live]
  arm <- state$arm[first]
  moments <- protocol$moments %||%
    column_moments(take_rows(state$covariates, state$unit), truth$model)
  encoder <- new_encoder(state$covariates, truth$model, moments)
  cases <- list(
    unit = unit,
    arm = arm[live],
    population = state$population %||% unit
  )
  # A rule with a target picks units that are unlike the population, and the
  # fit's interval will be wider for it.
  floors <- if (
    !is.null(protocol$rule$target) &&
      protocol$rule$adaptive &&
      all(tabulate(cases$arm, n_arms) > 1)
  ) {
    open_floors(find_overlap(
      encoder,
      unit,
      cases$arm,
      new_population(cases$population)
    ))
  }
  variance_under <- function(values, floors = NULL) {
    if (is.null(state$population)) {
      values <- arrival_values(values)
    }
    posterior <- target_posterior(
      new_gp(truth$model, encoder$features, values, floors),
      encoder,
      unit,
      arm[live],
      numeric(length(unit)),
      average_target(protocol, state, values, !is.null(floors)),
      by_size = TRUE
    )
    posterior$variance[, cumsum(live) + 1, drop = FALSE]
  }
  values <- truth$values(encoder$features)
  run <- list(
    variance = variance_under(values, floors),
    outcomes = t(apply(outer(arm, seq_len(n_arms), `==`) * live, 2, cumsum)),
    sizes = state$size[state$unit[first]]
  )
  gp <- new_gp(truth$model, encoder$features, values)
  run$subgroups <- subgroup_variances(design, state, gp, encoder, cases)
  dim(run$outcomes) <- c(n_arms, size)
  if (!is.null(truth$r2)) {
    centre <- new_hyperprior(truth$model, n_arms, encoder$features, 1)$centre
    run$untrained <- variance_under(centre) / centre$noise[1]
  }
  run
}

# A plan averages over at most this many of the population, to stay quick.
subgroup_population <- 2000

# For each of the subgroups that the trial aims at, and each effect: the
# `variable`, its `level` and the effect's `variance`. That is NA if an arm has
# no unit there. Made-up normal covariates have no subgroups.
subgroup_variances <- function(design, state, gp, encoder, cases) {
  labels <- subgroup_labels(design$protocol$rule)
  if (length(labels) == 0 || arrival_source(design) == "normal") {
    return(NULL)
  }
  n_arms <- length(design$protocol$arms)
  rows <- thin_rows(cases$population, subgroup_population)
  stack_lists(lapply(labels, function(label) {
    group <- as_subgroups(
      state$covariates[[label]],
      label,
      c(cases$unit, cases$population)
    )
    count <- table(group[cases$unit], factor(cases$arm, seq_len(n_arms)))
    usable <- which(
      apply(count, 1, min) > 0 & tabulate(group[rows], nlevels(group)) > 0
    )
    level <- match(as.integer(group), usable)
    variance <- matrix(NA_real_, n_arms - 1, nlevels(group))
    if (length(usable) > 0) {
      inside <- rows[!is.na(level[rows])]
      kept <- !is.na(level[cases$unit])
      target <- new_target(
        inside,
        group_weights(length(inside), NULL, level[inside]),
        against_control(n_arms)
      )
      posterior <- target_posterior(
        gp,
        encoder,
        cases$unit[kept],
        cases$arm[kept],
        numeric(sum(kept)),
        target,
        level = level
      )
      variance[, usable] <- posterior$variance[diagonal_rows(
        length(usable) * (n_arms - 1)
      )]
    }
    list(
      variable = rep(label, length(variance)),
      level = rep(levels(group), each = n_arms - 1),
      variance = c(variance)
    )
  }))
}

# Costs are averaged over a few imagined trials. These need no posterior, so
# they can be longer than those for variances.
cost_trials <- c(count = 5, longest = 4 * longest_continuation)

# A function from sizes to the mean total cost by then under a `rule`, or NULL
# if the plan cannot know it. Past `size`, the cost per unit stays as it is.
planned_cost <- function(design, size, rule) {
  protocol <- design$protocol
  cost <- protocol$rule$cost
  unknown <- !is.null(cost$unit) && !has_costs(arrival_source(design))
  if (is.null(cost) || unknown) {
    return(NULL)
  }
  size <- min(size, cost_trials[["longest"]])
  size <- max(size, length(trial_at(design)$unit))
  spent <- lapply(seq_len(cost_trials[["count"]]), function(index) {
    state <- imagine_trial(design, rule, index, size)$state
    cumsum(unit_costs(protocol, state$columns, state$unit, state$arm))
  })
  spent <- rowMeans(do.call(cbind, spent))
  function(n) spent[pmin(n, size)] * pmax(n / size, 1)
}

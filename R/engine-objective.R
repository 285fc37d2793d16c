# What a rule aims at, as a problem for the core.

member_weights <- function(protocol, state, rows) {
  if (protocol$average == "members") state$size[rows]
}

average_target <- function(protocol, state, values, floored = FALSE) {
  rows <- if (any(values$own > 0) || floored) population_sample(protocol, state)
  weight <- member_weights(protocol, state, rows)
  average_effects_target(rows, length(protocol$arms), weight)
}

allocation_values <- function(protocol, state, features) {
  model <- protocol$model
  values <- state$values %||%
    new_hyperprior(model, length(protocol$arms), features)$centre
  learned <- !is.null(state$values)
  if (is_conditional(protocol$rule$target) && !learned) {
    values$own <- values$own * model$kernel$for_conditional
  }
  if (!is.null(state$population) || !is.null(protocol$rule$target)) {
    return(values)
  }
  arrival_values(values, if (learned) 1 else model$kernel$for_arrivals)
}

allocation_problem <- function(
  protocol,
  state,
  encoder,
  candidates,
  reference = state$ranked
) {
  rule <- protocol$rule
  values <- allocation_values(protocol, state, encoder$features)
  gp <- new_gp(protocol$model, encoder$features, values)
  if (is.null(rule$target)) {
    target <- average_target(protocol, state, values)
  } else {
    rows <- target_rows(protocol, state, reference)
    if (is_conditional(rule$target)) {
      groups <- effect_directions(protocol, state, gp, encoder, rows)
    } else {
      gp$subgroups <- subgroup_term(protocol, state, rows)
      groups <- subgroup_weights(
        gp$subgroups,
        rows,
        member_weights(protocol, state, rows)
      )
    }
    target <- new_target(rows, groups, against_control(length(protocol$arms)))
  }
  if (is_large(protocol$model, length(state$unit) + 1)) {
    rows <- if (is.null(state$population)) {
      reference
    } else {
      population_sample(protocol, state)
    }
    gp$landmarks <- new_landmarks(
      encoder,
      choose_landmarks(encoder, rows, protocol$model$large$landmarks)
    )
  }
  problem <- encoded_problem(
    gp,
    encoder,
    state$unit[state$live],
    state$arm[state$live, , drop = FALSE],
    target,
    candidates
  )
  problem$model$total_variance <- !is.null(rule$target)
  problem
}

# `plgp_subgroups()` gives each arm its own mean in each level, and so must the
# rule. These are the `columns`, their `levels` among `rows`, and the prior SD.
subgroup_term <- function(protocol, state, rows) {
  columns <- lapply(subgroup_values(protocol, state), unclass)
  list(
    columns = columns,
    levels = lapply(columns, function(x) sort(unique(x[rows]), na.last = TRUE)),
    sd = sqrt(protocol$rule$aims$subgroup_variance)
  )
}

subgroup_weights <- function(subgroups, rows, weight) {
  proportions(level_indicators(subgroups, rows) * (weight %||% 1), 2)
}

# Weights over `rows` for targets whose variances add up to the mean variance of
# the rows' own effects. Those are an orthonormal basis. For many rows it is cut
# to what the prior covariances with a sample of them span, which holds the
# directions in which the effect varies most.
effect_directions <- function(protocol, state, gp, encoder, rows) {
  count <- protocol$rule$aims$directions
  root <- sqrt(proportions(
    member_weights(protocol, state, rows) %||% rep(1, length(rows))
  ))
  if (length(rows) <= count) {
    return(diag(root, length(rows)))
  }
  sampled <- if (is.null(state$population)) {
    thin_rows(rows, count - 1)
  } else {
    sample_rows(protocol, state, rows, count - 1)
  }
  problem <- new_problem(gp, encode(encoder, rows))
  landmarks <- problem$x[match(sampled, rows), , drop = FALSE]
  cpp_directions(problem, landmarks, root)
}

# Scoring subgroup and conditional effects in a simulation.

# Whether to score `conditional` effects, and which `subgroups`: those of the
# user's `score`, and of the strategies' rules.
read_score <- function(score, strategies) {
  asked <- lapply(
    if (is.list(score)) score else list(score),
    check_target,
    "score"
  )
  targets <- c(
    asked,
    lapply(unname(strategies), function(strategy) strategy$rule$target)
  )
  subgroups <- do.call(c, Filter(is.list, targets))
  list(
    conditional = any(vapply(targets, is_conditional, NA)),
    subgroups = subgroups[!duplicated(names(subgroups))],
    required = !is.null(score)
  )
}

score_names <- function(score) {
  kinds <- c("conditional", "subgroup")[c(
    score$conditional,
    length(score$subgroups) > 0
  )]
  sprintf("%s_%s", rep(kinds, each = 2), c("mse", "coverage"))
}

# A term of a formula, from a scenario's pool.
term_column <- function(expression, label, columns) {
  columns[[label]] %||%
    clean_column(
      outcome_column_of(expression, label, columns, "pool", globalenv()),
      label
    )
}

# Each unit's `effects`, by arm but control; whether to score those as
# `conditional`; and a factor for each of the `subgroups`. NULL if there is
# nothing to score, or the scenario does not know.
world_truth <- function(world, rows, columns, score) {
  effects <- world[["conditional"]]
  if (
    length(score_names(score)) == 0 || (is.null(effects) && !score$required)
  ) {
    return(NULL)
  }
  require_that(
    is.numeric(effects) &&
      all(is.finite(effects)) &&
      NROW(effects) == NROW(world$pool) &&
      NCOL(effects) == length(world$effect),
    effects,
    "conditional",
    "each unit's true effect, for the scenario to be scored"
  )
  subgroups <- Map(
    function(expression, label) {
      as_subgroups(
        term_column(expression, label, columns),
        label,
        seq_along(rows)
      )
    },
    score$subgroups,
    names(score$subgroups)
  )
  list(
    effects = as.matrix(effects)[rows, , drop = FALSE],
    conditional = score$conditional,
    subgroups = subgroups
  )
}

# The columns of `score_names()` that an analysis from `simulated_answer()` can
# give.
score_targets <- function(fit, world) {
  truth <- world$truth
  if (is.null(truth) || fit$measure$pairwise || fit$measure$logged) {
    return(NULL)
  }
  c(
    if (truth$conditional) {
      score_intervals("conditional", pool_effects(fit, truth), t(truth$effects))
    },
    if (length(truth$subgroups) > 0 && identical(fit$model$effect, "varying")) {
      tables <- lapply(truth$subgroups, subgroup_table, "", fit, 0.95)
      means <- lapply(truth$subgroups, function(group) {
        t(rowsum(truth$effects, group) / tabulate(group))
      })
      score_intervals("subgroup", stack_lists(tables), do.call(cbind, means))
    }
  )
}

# With effects running within units.
pool_effects <- function(fit, truth) {
  rows <- seq_len(nrow(truth$effects))
  if (inherits(fit, "plgp_fit")) {
    columns <- take_rows(fit$frame$columns, c(fit$frame$unit, rows))
    test <- unit_effect_test(fit, unit_moments(fit, columns))
    return(interval_table(list(test)))
  }
  if (!is.null(fit$conditional)) {
    lapply(stats::setNames(nm = interval_fields), function(name) {
      values <- as.list(fit$conditional)[[name]]
      require_that(
        is.numeric(values) && length(values) == length(truth$effects),
        values,
        paste0("conditional$", name),
        "a number for each unit of the pool"
      )
      c(t(values))
    })
  }
}

# `truth` has a row per effect.
score_intervals <- function(kind, intervals, truth) {
  if (is.null(intervals)) {
    return(NULL)
  }
  scores <- list(
    rowMeans((truth - intervals$estimate)^2, na.rm = TRUE),
    rowMeans(
      truth >= intervals$conf.low & truth <= intervals$conf.high,
      na.rm = TRUE
    )
  )
  stats::setNames(scores, paste0(kind, c("_mse", "_coverage")))
}

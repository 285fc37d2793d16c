# A path is how a trial's variances fall as it grows. It has:
# * `reported` and `real`: the variance that the fit will report, and the one
#   that its estimate will have, with a row per effect and a column per size.
# * `outcomes`: their number at each size, and each arm's `share` of them.
# * `limit`: what size times variance tends to, if that is known.
# * `sizes`: the clusters', if the design has them.
# * `subgroups`: each one's variance, as a `ratio` to the average effect's.

# What the plan takes to be true of the covariates: the `model`, its
# hyperparameters `values(features)`, and a `text` that says so. With `r2` the
# outcome has unit variance, and the fit has the model to learn.
linear_truth <- function(design, r2, sd) {
  model <- analysis_model(design$protocol)
  n_arms <- length(design$protocol$arms)
  list(
    model = model,
    values = function(features) {
      values_for_r2(new_hyperprior(model, n_arms, features, sd), r2)
    },
    r2 = r2,
    text = sprintf(
      "The %s term in the covariates explains %g%% of the variance, and the
       effect is constant.",
      term_labels(model$kernel)[1],
      signif(100 * r2, 3)
    )
  )
}

# A total variance of one, with `r2` in the kernel's first term. In the default
# kernel that is the linear one, which is where users' values of r2 come from.
values_for_r2 <- function(hyperprior, r2) {
  values <- hyperprior$centre
  values$shared[] <- values$own[] <- 0
  values$shared[1] <- r2
  # Where the model fixes the noise, the larger of that and the real one holds.
  values$noise <- pmax(1 - r2, values$noise * !hyperprior$free$noise)
  values
}

# As `linear_truth()`, with a `scale` for standard errors and, if the outcomes
# set that, the fit's `variance` at its `outcomes`.
fitted_truth <- function(fit) {
  learned <- count_learned(fit) > 0
  list(
    model = fit$model,
    values = function(features) fit$gp$values,
    scale = fit$scaling$scale,
    anchor = if (is_robust(fit$model)) {
      list(variance = diag(flat_estimate(fit)$vcov), outcomes = length(fit$y))
    },
    text = if (learned) {
      paste0("The fit to the ", length(fit$y), " outcomes so far holds.")
    } else {
      "The model's fixed hyperparameters are right."
    }
  )
}

continuation_settings <- list(
  # How many imagined trials a plan averages, unless it is told.
  reps = 10,
  # From this size, the variances of those under an adaptive rule agree so well
  # that one will do.
  one_from = 400,
  # From this size, there are enough once the mean log variance has this
  # standard error: half a percent of the effect's own standard error.
  fewer_from = 200,
  log_error = 0.01
)

# Whether chance has next to no say in the variance at this size.
needs_one_trial <- function(design, rule, size, dropout) {
  balances <- rule$adaptive && is.null(rule$target)
  long <- balances && size >= continuation_settings$one_from
  dropout == 0 && (long || size <= length(trial_at(design)$unit))
}

# Whether the `runs` so far agree well enough, judged at half their size.
runs_agree <- function(runs, size) {
  halfway <- vapply(runs, function(run) run$variance[1, ceiling(size / 2)], 0)
  error <- stats::sd(log(halfway)) / sqrt(length(runs))
  size >= continuation_settings$fewer_from &&
    isTRUE(error < continuation_settings$log_error)
}

# `reps` results of `continue_trial()`. NULL is as many as it takes.
continuations <- function(design, rule, size, truth, dropout, reps) {
  if (is.null(reps) && needs_one_trial(design, rule, size, dropout)) {
    reps <- 1
  }
  runs <- list()
  for (index in seq_len(reps %||% continuation_settings$reps)) {
    runs[[index]] <- continue_trial(design, rule, index, size, truth, dropout)
    if (is.null(reps) && runs_agree(runs, size)) {
      break
    }
  }
  runs
}

# Added to the arms' counts, so that no share is zero in a very short trial.
least_count <- 1e-9

# The path up to `size` under a settled `rule`, averaged over continuations.
continued_path <- function(
  design,
  size,
  truth,
  dropout,
  reps,
  rule = design$protocol$rule
) {
  diagonal <- diagonal_rows(length(design$protocol$arms) - 1)
  runs <- continuations(design, rule, size, truth, dropout, reps)
  mean_of <- function(part) {
    values <- vapply(runs, `[[`, runs[[1]][[part]], part)
    mean <- rowMeans(matrix(values, ncol = length(runs)), na.rm = TRUE)
    matrix(replace(mean, is.nan(mean), NA), ncol = size)
  }
  known <- mean_of("variance")[diagonal, , drop = FALSE]
  by_arm <- mean_of("outcomes")
  path <- list(
    reported = known,
    real = known,
    outcomes = colSums(by_arm),
    share = proportions(by_arm[, size] + least_count),
    sizes = runs[[1]]$sizes
  )
  path$subgroups <- subgroup_ratios(runs, known[, size])
  if (is.null(truth$r2)) {
    return(anchored(path, truth))
  }
  # Each effect's variance with nothing but unit noise.
  bare <- 1 /
    by_arm[-1, , drop = FALSE] +
    rep(1 / by_arm[1, ], each = length(diagonal))
  imbalance <- mean_of("untrained")[diagonal, , drop = FALSE] / bare - 1
  cost <- learning_cost(
    design,
    rule,
    pmax(imbalance, 0),
    rep(path$outcomes, each = length(diagonal)),
    truth$r2
  )
  path$reported <- known * cost$reported
  path$real <- known * cost$real
  path$limit <- pmin(size * bare[, size] * (1 - truth$r2), size * known[, size])
  if (!is.null(truth$model$noise_sd)) {
    path[c("reported", "limit")] <- list(pmax(path$reported, known), NULL)
  }
  path
}

# The subgroups' variances, averaged over `runs`, as ratios to the `average`
# effect's. A run may lack a subgroup.
subgroup_ratios <- function(runs, average) {
  subgroups <- runs[[1]]$subgroups
  if (is.null(subgroups)) {
    return(NULL)
  }
  keys <- function(x) make.unique(paste(x$variable, x$level))
  each <- lapply(runs, function(run) {
    run$subgroups$variance[match(keys(subgroups), keys(run$subgroups))]
  })
  subgroups$ratio <- rowMeans(do.call(cbind, each), na.rm = TRUE) / average
  subgroups
}

# The path in the outcome's units. A robust fit's variance differs from its
# model's posterior variance, so the path is scaled to pass through the fit's.
anchored <- function(path, truth) {
  factor <- truth$scale^2
  anchor <- truth$anchor
  if (!is.null(anchor)) {
    at <- which.min(abs(path$outcomes - anchor$outcomes))
    factor <- anchor$variance *
      anchor$outcomes /
      (path$real[, at] * path$outcomes[at])
  }
  path$reported <- path$real <- path$real * factor
  path
}

# What having to learn the hyperparameters does to the variance that is
# `reported`, and to the `real` one. `imbalance` is the share that an untrained
# model adds to the noise. The constants are a regression on simulated fits, for
# 24 to 100 units and 1 to 25 covariates; docs/stopping.md checks them on
# others.
learning_cost <- function(design, rule, imbalance, n, r2) {
  d <- length(design$protocol$covariates$expressions)
  balances <- rule$adaptive
  unbalanced <- if (balances) {
    0.9 * imbalance * r2
  } else {
    2.5 * sqrt(imbalance / n) * (1 + 1.3 * r2)
  }
  unlearned <- 0.5 * r2 * pmin(d / n, 1)^1.5 + 0.35 * min(d, 1) / n
  overfitted <- 0.11 * (balances && has_pool(design)) * d / (d + 10)
  list(
    reported = 1 + unbalanced + unlearned - overfitted,
    real = 1 + 0.25 * imbalance
  )
}

# The path at any sizes `n`. Past its end, size times variance approaches its
# limit, with a gap that falls as one over the size.
path_at <- function(path, n) {
  size <- length(path$outcomes)
  at <- pmin(n, size)
  beyond <- rep(at / n, each = nrow(path$real))
  extend <- function(variance) {
    limit <- (path$limit %||% (size * variance[, size])) / size
    known <- variance[, at, drop = FALSE]
    (limit + (known - limit) * beyond) * beyond
  }
  list(
    reported = extend(path$reported),
    real = extend(path$real),
    outcomes = path$outcomes[at] * n / at
  )
}

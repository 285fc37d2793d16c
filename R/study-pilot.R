# A user's own earlier data, as the basis of a plan.

# The `columns` of the covariates, and the `outcome`, for the rows that have it.
# `score` is the outcome as a number, and the `arm` column, if there is one, has
# been taken out of that and of a numeric outcome.
read_pilot <- function(
  table,
  parts,
  label,
  covariates,
  arm_column,
  event,
  env
) {
  outcome <- read_outcome(parts, label, table, "pilot", env, event)
  known <- which(!is.na(outcome$y))
  if (length(known) < 20 || length(unique(outcome$y[known])) < 2) {
    refuse("data", "A pilot needs at least 20 outcomes, and not all the same.")
  }
  read <- read_screened(covariates, table, "pilot", outcome)
  outcome <- take_outcome(outcome, known)
  arm <- rep(1L, length(known))
  if (arm_column %in% names(table)) {
    given <- plain_values(get_column(table, arm_column, "pilot"))
    arm <- group_numbers(list(clean_column(given, arm_column)[known]))
  }
  score <- blind_score(outcome)
  score <- score - stats::ave(score, arm)
  if (outcome$type == "number") {
    outcome$y <- score + mean(outcome$y)
  }
  columns <- take_rows(
    take_columns(read$columns, read$covariates$labels),
    known
  )
  flag_giveaways(columns, outcome$y, arm, label, covariates$swept)
  list(columns = columns, outcome = outcome, score = score / stats::sd(score))
}

design_pilot <- function(design, table) {
  protocol <- design$protocol
  read_pilot(
    as_table(table, "pilot"),
    outcome_expressions(protocol, protocol$outcome),
    protocol$outcome,
    protocol$covariates,
    protocol$arm_column,
    protocol$event,
    outcome_environment(protocol, protocol$outcome)
  )
}

# The path of `path_at()`, from running the trial on samples of the pilot's own
# units. None comes twice, so a fit gets credit only for what it can learn from
# that many.
pilot_path <- function(design, pilot, dropout, reps, rule) {
  protocol <- design$protocol
  count <- length(pilot$score)
  n_arms <- length(protocol$arms)
  top <- min(count, 2000)
  least <- min(10 * n_arms, top)
  steps <- ceiling(log2(top / least))
  sizes <- unique(round(least * (top / least)^(0:steps / max(steps, 1))))
  repeats <- pmax(ceiling(300 * (reps %||% 10) / sizes), 2)
  pool <- if (has_pool(design)) {
    length(candidate_rows(design, trial_at(design)))
  } else {
    0
  }
  strategy <- list(
    model = protocol$analysis,
    rule = rule_for_pilot(rule, pilot)
  )
  report <- progress_reporter("Running the trial on the pilot", repeats[1])
  results <- lapply(seq_len(repeats[1]), function(i) {
    report(i)
    seed <- stream_seed(protocol, "plan", i)
    own <- sizes[repeats >= i]
    rows <- with_seed(
      seed,
      sample.int(count, min(count, max(own, min(pool, 1000))))
    )
    world <- list(
      columns = take_rows(pilot$columns, rows),
      parts = list(y = matrix(pilot$score[rows], length(rows), n_arms)),
      arms = protocol$arms,
      arrivals = pool == 0
    )
    trial <- grow_trial(start_trial(world, strategy, seed), max(own))
    # A prior is in the outcome's own units, and the plan adds it later.
    model <- settle_model(unitless(protocol$analysis))
    lapply(own, function(n) {
      fit <- unless_unfit(simulated_answer(model, trial, n))
      if (!is.null(fit)) {
        estimate <- flat_estimate(fit)
        error <- effect_field(estimate$effects, "value")
        c(
          size = n,
          variance = mean(diag(estimate$vcov)),
          error = mean(error^2),
          df = mean(effect_field(estimate$effects, "df"))
        )
      }
    })
  })
  results <- do.call(rbind, unlist(results, recursive = FALSE))
  if (is.null(results)) {
    refuse("data", "The pilot is too small to give every arm two outcomes.")
  }
  smooth_path(results, pilot, rule$policy$share, dropout)
}

# The pilot need not have the rule's costs or strata.
rule_for_pilot <- function(rule, pilot) {
  rule$strata <- if (all(rule$strata %in% names(pilot$columns))) rule$strata
  rule$cost$unit <- NULL
  rule
}

# `results` has a row per fit: its `size`, `variance`, squared `error` and `df`.
smooth_path <- function(results, pilot, share, dropout) {
  results <- as.data.frame(results)
  size <- sort(unique(results$size))
  by_size <- function(x, f = mean) c(tapply(x, results$size, f))
  level <- log(size * by_size(results$variance))
  n <- seq_len(ceiling(max(size) / (1 - dropout)))
  outcomes <- n * (1 - dropout)
  curve <- if (length(size) > 1) {
    stats::splinefun(log(size), level, "monoH.FC")
  } else {
    function(at) level + 0 * at
  }
  # The pilot's own variance is uncertain. A standard error more keeps the
  # power from falling far short.
  margin <- 1 + sqrt(2 / length(pilot$score))
  inside <- pmin(pmax(outcomes, min(size)), max(size))
  variance <- margin * exp(curve(log(inside))) / outcomes
  bare <- 1 / share[1] + 1 / share[-1]
  reported <- outer(bare / mean(bare), variance)
  df <- by_size(results$df)
  error <- sqrt(results$variance)
  spread <- by_size(error, stats::var) / by_size(error)^2 - 1 / (2 * df)
  list(
    reported = reported,
    real = reported * real_over_reported(results),
    df = between_sizes(size, df / (size - length(share)), outcomes),
    spread = between_sizes(size, pmax(spread, 0, na.rm = TRUE), outcomes),
    outcomes = outcomes,
    share = share
  )
}

# The fits' squared errors over their variances. That is noisy, so it is drawn
# towards one by as much as its own variance explains (empirical Bayes).
real_over_reported <- function(results) {
  ratio <- results$error / stats::ave(results$variance, results$size)
  gap <- mean(ratio) - 1
  chance <- stats::var(ratio) / length(ratio)
  1 + gap * max(1 - chance / gap^2, 0, na.rm = TRUE)
}

# From a learned model to the arms' means and their covariance.

# The model's own posterior. Its prior on the effects can be divided out again.
infer_exact <- function(learned, encoder, cases, measure) {
  gp <- learned$gp
  q <- length(gp$values$noise) - 1
  target <- average_effects_target(
    cases$population,
    q + 1,
    cases$weight[cases$population]
  )
  posterior <- target_posterior(
    gp,
    encoder,
    cases$unit,
    cases$arm,
    learned$y,
    target,
    influence = TRUE
  )
  estimate <- drop(posterior$mean)
  variance <- matrix(posterior$variance, q, q)
  informed <- means_from_effects(estimate, variance)
  result <- list(
    gp = gp,
    posterior = posterior,
    plug_in = variance,
    log_marginal = posterior$log_marginal,
    means = informed
  )
  precision <- gp$model$coefficient_precision
  if (precision == 0) {
    return(result)
  }
  kept <- diag(q) - precision * variance
  undone <- if (min(eigen(kept, TRUE, TRUE)$values) > 1e-10) {
    solve(kept)
  } else {
    NA * kept
  }
  from_prior <- precision * gp$model$coefficient_mean * rowSums(variance)
  result$informed <- informed
  result$means <- means_from_effects(
    drop(undone %*% (estimate - from_prior)),
    undone %*% variance
  )
  result
}

infer_checked <- function(learned, encoder, cases, measure) {
  gp <- learned$gp
  # A constant effect is the same in any population, so only the arms matter.
  varying <- gp$model$effect == "varying"
  compared <- if (varying) {
    cases
  } else {
    replace(cases, c("population", "reach"), list(cases$unit, NULL))
  }
  overlap <- find_overlap(encoder, compared)
  gp["floors"] <- list(open_floors(overlap))
  n_arms <- length(gp$values$noise)
  scaling <- learned$scaling
  y <- learned$y * scaling$scale + scaling$centre
  result <- measured_means(
    gp,
    encoder,
    cases,
    measure,
    y,
    scaling,
    overlap$gaps
  )
  effects <- against_control(n_arms)
  # Floors are no part of the model that is compared with others.
  unfloored <- if (is.null(gp$floors)) {
    result$posterior
  } else {
    target_posterior(
      learned$gp,
      encoder,
      cases$unit,
      cases$arm,
      learned$y,
      NULL
    )
  }
  list(
    gp = gp,
    overlap = overlap,
    posterior = result$posterior,
    plug_in = crossprod(
      effects,
      matrix(result$posterior$variance, n_arms) %*% effects
    ),
    log_marginal = unfloored$log_marginal,
    means = result$means
  )
}

# The arms' `means` of the working outcome `y`, within each `level` of the
# encoder's rows if that is given, and their `posterior`. A pairwise measure
# has means of its own for each pair of arms, under the same learned model.
measured_means <- function(
  gp,
  encoder,
  cases,
  measure,
  y,
  scaling,
  gaps,
  level = NULL
) {
  n_arms <- length(gp$values$noise)
  inside <- function(rows) {
    if (is.null(level)) rows else rows[!is.na(level[rows])]
  }
  rows <- inside(cases$population)
  target <- arm_means_target(rows, n_arms, cases$weight[rows], level[rows])
  kept <- cases$unit %in% inside(cases$unit)
  analysed <- c(
    lapply(cases[c("unit", "arm", "size")], `[`, kept),
    cases["sampled"]
  )
  means_of <- function(y, scaling) {
    checked_means(
      gp,
      encoder,
      c(analysed, list(y = y[kept])),
      scaling,
      target,
      gaps,
      level
    )
  }
  result <- means_of(y, scaling)
  if (cases$data$type == "rate") {
    cell <- cases$arm + n_arms * ((level[cases$unit] %||% 1) - 1)
    y <- rate_values(cases, cell, result$means$influence$weights)
    result$means <- means_of(y, scaling)$means
    result$means$estimate <- pmax(result$means$estimate, 0)
  }
  result$means <- on_measure_scale(result$means, measure)
  if (!measure$pairwise) {
    return(result)
  }
  weight <- rep(1, length(y))
  weight[kept] <- own_weights(result$means$influence)
  result$means$pairwise <- apply(
    arm_pairs(n_arms),
    1,
    simplify = FALSE,
    function(pair) {
      values <- pair_values(measure, cases, pair, weight, y, level)
      scaling <- outcome_scaling(gp$model, values[kept], analysed$arm)
      scaling$scale <- max(scaling$scale, 1e-8)
      on_measure_scale(means_of(values, scaling)$means, measure)
    }
  )
  result
}

# Each unit's weight in its own arm's mean, kept above zero.
own_weights <- function(influence) {
  own <- outer(influence$arm, influence$mean_arm, `==`)
  weight <- rowSums(influence$weights * own)
  pmax(weight, 0.01 * stats::ave(abs(weight), influence$arm))
}

# A squared leave-one-out residual overstates a unit's noise, by the error in
# its prediction. Part of that excess is kept, since the hyperparameters were
# learned with the unit in: the more, the more of them there are for each unit.
excess_kept <- function(gp, n) {
  if (identical(gp$features$covariates, "(none)")) {
    return(0)
  }
  min(1, 0.4 + (length(gp$values$relevance) / n)^2 / 2)
}

# For the same reason, the learned model understates what imbalance costs. That
# fades with many units, unless floors show that it is extrapolating.
imbalance_factor <- function(gp, n) {
  1 + 0.5 * if (is.null(gp$floors)) min(1, 300 / n) else 1
}

# The `means` of a target, and its `posterior`. A mean is sum(weights * y), and
# its error has three parts: the outcomes' noise, judged from the residuals;
# what the weights leave unbalanced, judged by the model; and, if the population
# is sampled, that sampling.
checked_means <- function(
  gp,
  encoder,
  cases,
  scaling,
  target,
  gaps,
  level = NULL
) {
  y <- (cases$y - scaling$centre) / scaling$scale
  posterior <- target_posterior(
    gp,
    encoder,
    cases$unit,
    cases$arm,
    y,
    target,
    influence = TRUE,
    level = level
  )
  weights <- posterior$weights
  model_noise <- gp$values$noise[cases$arm] * (encoder$noise[cases$unit] %||% 1)
  noise_share <- model_noise * posterior$precision
  unit_noise <- posterior$residual^2 *
    (noise_share + excess_kept(gp, length(y)) * (1 - noise_share))
  if (!is.null(gp$model$noise_sd)) {
    # The user's figure stands, unless the residuals show more.
    unit_noise <- unit_noise + max(0, mean(model_noise - unit_noise))
  }
  noise <- crossprod(weights, unit_noise * weights)
  imbalance <- matrix(posterior$variance, ncol(weights)) -
    crossprod(weights, model_noise * weights)
  imbalance <- imbalance_factor(gp, length(y)) * imbalance
  if (!is.null(gaps)) {
    unseen <- overlap_constants$unseen * unseen_shares(gaps, target)^2
    diag(imbalance) <- pmax(
      diag(imbalance),
      rep(unseen, each = nrow(target$arms))
    )
  }
  variance <- noise + imbalance
  if (cases$sampled) {
    alpha <- posterior$residual * posterior$precision
    thinned <- if (length(target$rows) > variance_sample_size) {
      thin_target(target)
    } else {
      target
    }
    fitted <- surface_means(
      gp,
      encoder,
      cases$unit,
      cases$arm,
      alpha,
      thinned$rows
    )
    variance <- variance +
      sampling_variance(fitted, thinned$groups, target$groups)
  }
  # The degrees of freedom go by each arm's own noise, which the model pools.
  standardised <- posterior$residual^2 * posterior$precision
  by_arm <- stats::ave(standardised, cases$arm)
  means <- new_means(
    estimate = drop(posterior$mean) * scaling$scale + scaling$centre,
    vcov = (variance + t(variance)) / 2 * scaling$scale^2,
    influence = list(
      weights = weights,
      arm = cases$arm,
      size = cases$size,
      residuals = posterior$residual * scaling$scale,
      errors = sign(posterior$residual) * sqrt(unit_noise) * scaling$scale,
      variance = by_arm / posterior$precision,
      noise = noise * scaling$scale^2,
      mean_arm = rep_len(seq_len(nrow(target$arms)), ncol(weights))
    )
  )
  list(means = means, posterior = posterior)
}

# `fitted` is unit by arm, for a sample `groups` of the `whole` groups' units.
sampling_variance <- function(fitted, groups, whole) {
  shares <- lapply(seq_len(ncol(groups)), function(group) {
    weight <- groups[, group]
    spread <- fitted - rep(colSums(weight * fitted), each = nrow(fitted))
    thinning <- sum(whole[, group]^2) / sum(weight^2)
    spread * weight * sqrt(thinning / pmax(1 - weight, 1e-12))
  })
  crossprod(do.call(cbind, shares))
}

# Each method has the `fewest` outcomes that it needs in an arm; how to `infer`;
# whether it is `robust`, which means that it judges the noise from residuals
# and adjusts for what the rule selected on; and a `text` for a paper's methods.
interval_methods <- list(
  exact = list(
    fewest = function(model) has_flat_prior(model),
    infer = infer_exact,
    robust = FALSE,
    text = NULL
  ),
  checked = list(
    fewest = function(model) 2,
    infer = infer_checked,
    robust = TRUE,
    text = "Its interval adds the variance of the outcomes, judged from
      leave-one-out residuals, to that of any imbalance against the population,
      and takes missing outcomes to be missing at random."
  )
)

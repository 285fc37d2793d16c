# The means of a working outcome, and the one place where their variance is
# worked out.

# Cells' `value`s and their `vcov`. Where that rests on residuals, `influence`
# is from `sandwich_means()`. `model` has what the model alone says, from
# `model_summary()`.
new_means <- function(value, vcov, influence = NULL, model = NULL) {
  list(value = value, vcov = vcov, influence = influence, model = model)
}

# Where only the effects against control are known, its mean is put at zero.
means_from_effects <- function(value, vcov, ...) {
  new_means(c(0, value), rbind(0, cbind(0, vcov)), ...)
}

# In the outcome's units: each unit's `residual`, its leave-one-out `loo` one
# and the `loo_sd` of that; the posterior `vcov` of the cells; and the
# `log_marginal` likelihood of the standardised outcome.
model_summary <- function(solved, noise, scale, vcov) {
  list(
    residual = scale * solved$residual * noise * solved$precision,
    loo = scale * solved$residual,
    loo_sd = scale / sqrt(solved$precision),
    vcov = vcov * scale^2,
    log_marginal = solved$log_marginal
  )
}

# The model's noise variance for some units, on its own scale.
model_noise <- function(posterior, unit, arm) {
  posterior$gp$values$noise[arm] * (posterior$encoder$noise[unit] %||% 1)
}

# The model's own posterior. Unless `each_arm`, only its effects against control
# are worked out, which takes no sum over the population.
exact_means <- function(posterior, each_arm = FALSE) {
  frame <- posterior$frame
  rows <- frame$population$rows
  aim <- if (each_arm) arm_means_target else average_effects_target
  solved <- target_posterior(
    posterior$gp,
    posterior$encoder,
    frame$unit,
    frame$arm,
    posterior$y,
    aim(rows, length(frame$arms), frame$weight[rows]),
    influence = TRUE
  )
  value <- drop(solved$mean)
  vcov <- matrix(solved$variance, length(value))
  if (!each_arm) {
    value <- c(0, value)
    vcov <- rbind(0, cbind(0, vcov))
  }
  noise <- model_noise(posterior, frame$unit, frame$arm)
  new_means(value, vcov, model = model_summary(solved, noise, 1, vcov))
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

# A cell's mean is sum(weights * y), and its error has three parts: the
# outcomes' noise, judged from the residuals as a sandwich estimator does; what
# the weights leave unbalanced, judged by the model; and, if the population is
# sampled, that sampling. Only the units in some `group` count, if it is given.
sandwich_means <- function(posterior, y, scaling, group = NULL) {
  frame <- posterior$frame
  gp <- posterior$gp
  kept <- in_some_group(frame$unit, group)
  unit <- frame$unit[kept]
  arm <- frame$arm[kept]
  rows <- frame$population$rows[in_some_group(frame$population$rows, group)]
  n_arms <- length(frame$arms)
  target <- arm_means_target(rows, n_arms, frame$weight[rows], group[rows])
  solved <- target_posterior(
    gp,
    posterior$encoder,
    unit,
    arm,
    standardised(y[kept], scaling),
    target,
    influence = TRUE,
    level = group
  )
  weights <- solved$weights
  assumed <- model_noise(posterior, unit, arm)
  seen <- residual_noise(gp, solved, assumed)
  noise <- crossprod(weights, seen * weights)
  model_vcov <- matrix(solved$variance, ncol(weights))
  imbalance <- model_vcov - crossprod(weights, assumed * weights)
  imbalance <- imbalance_factor(gp, length(unit)) * imbalance
  vcov <- noise + with_unseen(imbalance, posterior$overlap$gaps, target)
  if (frame$population$sampled) {
    vcov <- vcov + sampling_variance(posterior, unit, arm, solved, target)
  }
  # The degrees of freedom go by each arm's own noise, which the model pools.
  by_arm <- stats::ave(solved$residual^2 * solved$precision, arm)
  scale <- scaling$scale
  new_means(
    drop(solved$mean) * scale + scaling$centre,
    (vcov + t(vcov)) / 2 * scale^2,
    influence = list(
      # Unit by cell, and each cell's arm.
      weights = weights,
      cell_arm = rep_len(seq_len(n_arms), ncol(weights)),
      # For each unit: its arm, its number of members, its leave-one-out
      # residual, that scaled to its noise, and what that residual's variance is expected to be.
      arm = arm,
      size = frame$size[kept],
      loo = solved$residual * scale,
      errors = sign(solved$residual) * sqrt(seen) * scale,
      expected = by_arm / solved$precision,
      # The part of `vcov` that is estimated from the errors.
      noise = noise * scale^2
    ),
    model = model_summary(solved, assumed, scale, model_vcov)
  )
}

in_some_group <- function(rows, group) {
  if (is.null(group)) rep(TRUE, length(rows)) else !is.na(group[rows])
}

# Each unit's noise variance, as its residual shows it.
residual_noise <- function(gp, solved, assumed) {
  share <- assumed * solved$precision
  seen <- solved$residual^2 *
    (share + excess_kept(gp, length(share)) * (1 - share))
  # A user's `noise_sd` stands, unless the residuals show more.
  if (is.null(gp$model$noise_sd)) seen else seen + max(0, mean(assumed - seen))
}

# The variance of the means of the fitted surfaces, from one sample of the
# population to another.
sampling_variance <- function(posterior, unit, arm, solved, target) {
  large <- length(target$rows) > variance_sample_size
  sample <- if (large) thin_target(target) else target
  fitted <- surface_means(
    posterior$gp,
    posterior$encoder,
    unit,
    arm,
    solved$residual * solved$precision,
    sample$rows
  )
  shares <- lapply(seq_len(ncol(sample$groups)), function(group) {
    weight <- sample$groups[, group]
    deviation <- fitted - rep(colSums(weight * fitted), each = nrow(fitted))
    thinning <- sum(target$groups[, group]^2) / sum(weight^2)
    deviation * weight * sqrt(thinning / pmax(1 - weight, 1e-12))
  })
  crossprod(do.call(cbind, shares))
}

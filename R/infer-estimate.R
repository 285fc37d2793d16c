# From encoded units and their outcomes to effects and their covariance. Fits
# and simulations both come through here.

# A larger population's own double sum is taken over a sample of this size,
# which errs towards a larger variance.
variance_sample_size <- 16384

check_estimable <- function(model, arms, arm) {
  needed <- if (model$paper) has_flat_prior(model) else 2
  count <- tabulate(arm, length(arms))
  short <- which(count < needed)[1]
  if (!is.na(short)) {
    refuse(
      "fit",
      "Estimating the effect takes at least {as.integer(needed)} outcome{?s} in
       each arm, and {.val {arms[short]}} has {count[short]}."
    )
  }
}

# `encoder` is from `new_encoder()`; `unit` and `population` index its rows.
estimate_effects <- function(model, arms, encoder, unit, arm, y, population) {
  n <- length(y)
  check_limit(n, "enrolled")
  check_memory(3 * n^2)
  check_estimable(model, arms, arm)
  fit <- learn_from(model, length(arms), encoder, unit, arm, y)
  if (is.null(fit)) {
    refuse(
      "fit",
      "The outcome does not vary within arms, so nothing says how precise an
       estimate is."
    )
  }
  posterior <- population_posterior(
    fit$table,
    fit$learned$values,
    encoder,
    fit$x,
    arm,
    fit$y,
    population
  )

  q <- length(arms) - 1
  plug_in <- matrix(posterior$variance[, n + 1], q, q)
  residual <- drop(posterior$alpha / posterior$precision)
  interval <- if (model$paper) {
    list(variance = plug_in, df = Inf)
  } else {
    checked_variance(plug_in, posterior$weights, residual, fit$y, arm)
  }
  variance <- interval$variance
  scale <- fit$scaling$scale
  flat <- length(arms) * (!model$paper) + q * (model$paper && model$s0 == 0)
  result <- list(
    estimate = posterior$mean[, n + 1] * scale,
    vcov = variance * scale^2,
    plug_in = plug_in * scale^2,
    inflation = mean(diag(variance) / diag(plug_in)),
    df = interval$df,
    log_marginal = posterior$log_marginal - (n - flat) * log(scale),
    residual = residual * scale,
    residual_sd = scale / sqrt(drop(posterior$precision)),
    shift = numeric(q),
    scaling = fit$scaling,
    table = fit$table,
    learned = fit$learned
  )
  if (is.null(model$prior)) result else apply_prior(result, model$prior)
}

population_posterior <- function(
  table,
  values,
  encoder,
  x,
  arm,
  y,
  population
) {
  enrolled <- seq_along(y)
  problem <- new_problem(table, values, x, enrolled, arm)
  if (!effect_varies(problem)) {
    return(in_core(cpp_posterior(problem, by_size = TRUE, y, TRUE)))
  }
  large <- length(population) > variance_sample_size
  sample <- population
  if (large) {
    sample <- with_seed(1, sample(population, variance_sample_size))
  }
  both <- new_problem(
    table,
    values,
    rbind(x, encoder$encode(sample)),
    enrolled,
    arm
  )
  both <- target_rows(both, length(y) + seq_along(sample))
  posterior <- in_core(cpp_posterior(both, by_size = TRUE, y, !large))
  if (!large) {
    return(posterior)
  }
  report <- progress_reporter(
    "Averaging over the population",
    length(population)
  )
  sums <- 0
  for (rows in chunks(length(population), 2e6 %/% ncol(x))) {
    chunk <- scale_by_relevance(encoder$encode(population[rows]), table, values)
    weights <- matrix(1 / length(population), length(rows))
    sums <- sums + term_sums(problem, chunk, weights)
    report(max(rows))
  }
  problem$target <- target_covariance(
    problem,
    sums,
    against_control(table$n_arms)
  )
  whole <- in_core(cpp_posterior(problem, by_size = TRUE, y, TRUE))
  whole$variance <- posterior$variance
  whole
}

chunks <- function(n, size) {
  lapply(seq_len(ceiling(n / size)) - 1, function(i) {
    (i * size + 1):min(n, (i + 1) * size)
  })
}

# The estimate is sum(weights * y), and the plug-in variance under-covers. So
# take the larger of it and the variance that the leave-one-out residuals imply.
checked_variance <- function(plug_in, weights, residual, y, arm) {
  n <- length(y)
  shares <- weights * residual
  # Hyperparameters learned from all the units flatter those residuals, most
  # where the covariates explain least.
  unexplained <- min(1, sum(residual^2) / within_arms(y, arm), na.rm = TRUE)
  # Satterthwaite's degrees of freedom, fewer where a few units dominate, for
  # the worst pair of arms.
  paired <- tcrossprod(shares, arm_pairs(0:ncol(weights)))
  df <- 3 * colSums(paired^2)^2 / colSums(paired^4)
  list(
    variance = larger_variance(plug_in, crossprod(shares)) *
      (1 + 4 * unexplained / n),
    df = min(n - ncol(weights) - 1, df, na.rm = TRUE)
  )
}

# The larger of two variances in every direction, so that each contrast is
# covered whichever arm is control.
larger_variance <- function(a, b) {
  total <- a + b
  root <- chol(total + diag(1e-12 * diag(total), nrow(a)))
  inverse <- backsolve(root, diag(nrow(a)))
  split <- eigen(crossprod(inverse, b %*% inverse), symmetric = TRUE)
  share <- pmax(split$values, 1 - split$values)
  crossprod(sqrt(share) * crossprod(split$vectors, root))
}

# The user's prior is about the effects, so it multiplies their flat-prior
# posterior.
apply_prior <- function(result, prior) {
  q <- length(result$estimate)
  spread <- diag(prior[2]^2, q)
  gap <- prior[1] - result$estimate
  root <- chol(result$plug_in + spread)
  result$log_marginal <- result$log_marginal -
    q * log(2 * pi) / 2 -
    sum(log(diag(root))) -
    sum(backsolve(root, gap, transpose = TRUE)^2) / 2
  pull <- result$vcov %*% chol2inv(chol(result$vcov + spread))
  result$shift <- drop(pull %*% gap)
  result$estimate <- result$estimate + result$shift
  result$vcov <- (pull + t(pull)) / 2 * prior[2]^2
  result
}

# A row for each pair of arms, which gives their difference from the effects
# against control.
arm_pairs <- function(arms) {
  n_arms <- length(arms)
  pairs <- which(lower.tri(diag(n_arms)), arr.ind = TRUE)
  arm <- diag(n_arms)[, -1, drop = FALSE]
  weights <- arm[pairs[, 1], , drop = FALSE] - arm[pairs[, 2], , drop = FALSE]
  rownames(weights) <- paste(arms[pairs[, 1]], "-", arms[pairs[, 2]])
  weights
}

half_width <- function(std_error, df, level = 0.95) {
  stats::qt((1 + level) / 2, df) * std_error
}

# The rows of a posterior's `variance` that hold its diagonal.
diagonal_rows <- function(q) seq(1, q^2, by = q + 1)

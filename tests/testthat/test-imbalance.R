# What the estimate's weights leave unbalanced, and the variances that judge it.

data <- make_data(30)
population <- make_pool(45)[-1]
model <- plgp_model(fixed_kernel())
fit <- plgp_fit(y ~ ., data, model = model, population = population)
x <- rbind(covariate_matrix(data), covariate_matrix(population))
dense <- dense_effect(fit, x, data$arm, data$y, rep(1 / 45, 45))

# The prior variance of the surfaces' weighted sum, less their target.
dense_imbalance <- function(values) {
  gap <- -dense$target
  gap[dense$seen] <- dense$weights
  terms <- fixed_terms(standardise(x))
  covariance <- joint_covariance(terms, values$shared, values$own)
  drop(t(gap) %*% covariance %*% gap) * fit$scaling$scale^2
}

test_that("at the mode, imbalance is the posterior variance less the noise", {
  at_mode <- cell_means(replace(fit, "expected", list(fit$gp$values)))
  effect <- c(-1, 1)
  imbalance <- drop(
    effect %*% (at_mode$vcov - at_mode$influence$noise) %*% effect
  )
  noise <- sum(dense$weights^2 * dense$noise)
  expect_equal(imbalance, drop(dense$variance) - noise, tolerance = exact)
  expect_equal(imbalance, dense_imbalance(fit$gp$values), tolerance = exact)
})

test_that("the variance is the residuals' noise and the expected imbalance", {
  squares <- residuals(fit, "loo")^2 * dense$noise * dense$precision
  imbalance <- vcov(fit)[1] - sum(dense$weights^2 * squares)
  expect_equal(imbalance, dense_imbalance(fit$expected), tolerance = 1e-6)
  # Control: the mode's is much smaller.
  expect_gt(imbalance, 1.2 * dense_imbalance(fit$gp$values))
})

test_that("any weights, variances, arms and groups give the dense imbalance", {
  withr::local_seed(1)
  data <- make_data(24, arms = 3)
  fit <- plgp_fit(y ~ ., data, model = model)
  arm <- as.integer(data$arm)[1:15]
  target <- arm_means_target(1:24, 3, runif(24), rep(1:2, 12))
  problem <- encoded_problem(fit$gp, fit$encoder, 15:1, arm, target)
  weights <- matrix(rnorm(15 * 6), 15)
  shared <- c(0.7, 1.3)
  own <- matrix(runif(6), 2)

  gap <- -do.call(cbind, lapply(1:2, \(g) diag(3) %x% target$groups[, g]))
  seen <- 15:1 + 24 * (arm - 1)
  gap[seen, ] <- gap[seen, ] + weights
  terms <- fixed_terms(standardise(covariate_matrix(data)))
  expected <- \(own) t(gap) %*% joint_covariance(terms, shared, own) %*% gap
  imbalance <- imbalance_of(problem, weights)(shared, own)
  expect_equal(imbalance, expected(own), tolerance = exact)
  # Control: the arms' variances in another order are told apart.
  expect_gt(max(abs(imbalance - expected(own[, 3:1]))), 0.1)
})

test_that("an expected variance is near its posterior mean by quadrature", {
  data <- make_data(40)
  model <- plgp_model(kernel_matern(2.5, 1.2), "constant", noise_sd = 0.5)
  fit <- plgp_fit(y ~ ., data, model = model)
  x <- standardise(covariate_matrix(data))
  term <- list(dense_matern(2.5, 1.2)(x, x) * fit$scaling$scale^2)
  seen <- 1:40 + 40 * (as.integer(data$arm) - 1)
  logs <- seq(-5, 4, by = 0.2)
  log_likelihood <- vapply(
    exp(logs),
    function(variance) {
      covariance <- joint_covariance(term, variance, matrix(0, 1, 2))
      target <- average_effects(40, 2)
      dense_kriging(
        covariance,
        c(0.25, 0.25),
        seen,
        data$y,
        target
      )$log_marginal
    },
    0
  )
  prior <- analysis_defaults$priors["shared", ]
  density <- exp(log_likelihood) *
    dnorm(logs, log(prior[["centre"]]), prior[["sd"]])
  exact_mean <- weighted.mean(exp(logs), density)
  error <- abs(c(fit$expected$shared, fit$gp$values$shared) / exact_mean - 1)
  expect_lt(error[1], 0.03)
  # Control: the mode falls short.
  expect_gt(error[2], 0.06)
  expect_identical(fit$expected$noise, fit$gp$values$noise)
})

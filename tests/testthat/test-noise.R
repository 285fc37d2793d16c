# Noise that varies with the covariates, and the degrees of freedom.

local_quiet()
noisy_data <- function(n, slope, seed = 1) {
  data <- make_pool(n, 2, seed)[-1]
  data$arm <- gl(2, 1, n, c("a", "b"))
  data$noise <- exp(slope * data$x2) * with_seed(seed + 100, rnorm(n))
  transform(data, y = data$x1 + is_treated(data) + data$noise)
}
bounded <- function(data) {
  x <- standardise(covariate_matrix(data)) * sqrt(2)
  x / sqrt(1 + x^2)
}
slopes_of <- function(data, residual) {
  encoder <- new_encoder(data[c("x1", "x2")], settle_model(plgp_model()))
  unname(noise_slopes(encoder, seq_along(residual), data$arm, residual))
}

# The best linear predictor of random slopes, in its n-by-n form. Their variance
# makes the quadratic form in `gram` equal to its expectation.
dense_slopes <- function(data, residual) {
  size <- abs(residual) / ave(abs(residual), data$arm) - 1
  z <- scale(bounded(data), scale = FALSE)
  gram <- tcrossprod(z)
  form <- drop(size %*% gram %*% size) / var(size)
  ratio <- max(0, form - sum(diag(gram))) / sum(diag(gram %*% gram))
  c(ratio * t(z) %*% solve(diag(nrow(z)) + ratio * gram, size))
}

data <- noisy_data(100, 0.7)
fit <- plgp_fit(y ~ x1 + x2, data, population = data)

test_that("the noise's slopes are a random-effects regression's", {
  slopes <- slopes_of(data, data$noise)
  expect_equal(slopes, dense_slopes(data, data$noise), tolerance = exact)
  expect_gt(slopes[2], 3 * abs(slopes[1]))
  expect_equal(slopes_of(data, data$noise * c(1, 10)), slopes)
  # Control: least squares, which does not shrink, is told apart.
  size <- abs(data$noise) / ave(abs(data$noise), data$arm)
  expect_gt(coef(lm(size ~ bounded(data)))[[3]] - slopes[2], 0.01)
})

test_that("even noise mostly has no slopes, and no noise has none", {
  even <- sapply(1:40, \(seed) slopes_of(data, with_seed(seed, rnorm(100))))
  expect_gt(mean(colSums(even != 0) == 0), 0.5)
  expect_lt(sqrt(mean(even^2)), 0.08)
  expect_equal(slopes_of(data, numeric(100)), c(0, 0))
})

test_that("prediction intervals follow the noise", {
  outcomes <- function(interval) predict(fit, data, "outcome", interval)
  noise <- outcomes("prediction")$std.error^2 -
    outcomes("confidence")$std.error^2
  slopes <- dense_slopes(data, residuals(fit, "standardised"))
  relative <- proportions(exp(2 * c(bounded(data) %*% slopes))) * 100
  by_arm <- learned_values(fit, "^noise")[data$arm]
  expect_equal(noise, by_arm * relative, tolerance = 1e-6)
  expect_gt(max(relative) / min(relative), 10)
})

test_that("noisy units keep their weight in the estimate", {
  model <- plgp_model(blind_kernel())
  fit <- plgp_fit(y ~ x1 + x2, data, model = model)
  expect_equal(coef(fit)[[1]], diff(tapply(data$y, data$arm, mean))[[1]])
})

# The degrees of freedom that a fit's interval implies.
implied_df <- function(fit) {
  quantile <- interval_width(fit) / 2 / sqrt(vcov(fit)[1])
  uniroot(\(df) qt(0.975, df) - quantile, c(1, 1e4), tol = 1e-9)$root
}

test_that("with no covariate the degrees of freedom are Welch's", {
  few <- data.frame(arm = rep(0:1, c(30, 6)))
  few$y <- with_seed(1, rnorm(36, sd = 1 + 3 * few$arm))
  welch <- t.test(y ~ arm, few)$parameter[[1]]
  expect_equal(implied_df(plgp_fit(y ~ 1, few)), welch, tolerance = 0.01)
  expect_lt(welch, 10)
})

test_that("the degrees of freedom fall where a few units carry the variance", {
  model <- plgp_model(blind_kernel())
  fit <- plgp_fit(y ~ x1 + x2, data, model = model, population = data)
  residual <- data$y - ave(data$y, data$arm)
  relative <- exp(2 * c(bounded(data) %*% dense_slopes(data, residual)))
  variance <- relative / ave(relative, data$arm) * ave(residual^2, data$arm)
  satterthwaite <- sum(variance)^2 / sum(variance^2) * 49 / 50
  expect_equal(implied_df(fit), satterthwaite, tolerance = 1e-6)
  # Control: Welch's, which know only the arms, are far more.
  expect_gt(t.test(y ~ arm, data)$parameter, 1.4 * satterthwaite)
})

test_that("a rule that learns picks more of the noisy units", {
  pool <- transform(make_pool(400, 1), loud = id %% 2)
  outcome <- function(units) {
    with_seed(2, rnorm(400))[units$id] * (1 + 7 * units$loud)
  }
  run <- function(learn) {
    rule <- plgp_rule(learn = learn)
    trial <- plgp_design(y ~ ., pool, 40, rule = rule, seed = 1)
    plgp_next(record_pending(trial, pool, outcome), 60)
  }
  loud_share <- \(trial) mean(pool$loud[as.data.frame(trial)$id])
  learned <- run(TRUE)
  expect_gt(loud_share(learned), 0.62)
  expect_equal(loud_share(run(FALSE)), 0.5, tolerance = 0.1)
  expect_true(plgp_verify(learned)$ok)
})

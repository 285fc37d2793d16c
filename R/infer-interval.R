# From a posterior to the variance and degrees of freedom that are reported.

# The estimate is sum(weights * y), and the plug-in variance under-covers. So
# take the larger of it and the variance that the leave-one-out residuals imply.
checked_variance <- function(plug_in, posterior, y, arm) {
  weights <- posterior$weights
  residual <- posterior$residual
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

# Each method has the `fewest` outcomes that it needs in an arm, the `variance`,
# whether it is `studentised`, and a `text` for a paper's methods.
interval_methods <- list(
  exact = list(
    fewest = function(model) has_flat_prior(model),
    variance = function(plug_in, ...) list(variance = plug_in, df = Inf),
    studentised = FALSE,
    text = NULL
  ),
  checked = list(
    fewest = function(model) 2,
    variance = checked_variance,
    studentised = TRUE,
    text = "Its interval uses the larger of the posterior variance and a
      leave-one-out variance, and takes missing outcomes to be missing at
      random."
  )
)

half_width <- function(std_error, df, level = 0.95) {
  stats::qt((1 + level) / 2, df) * std_error
}

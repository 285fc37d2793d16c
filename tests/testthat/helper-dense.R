# The mathematics again, densely and in plain R, sharing no code with the
# package.

squared_distance <- function(a, b) {
  outer(seq_len(nrow(a)), seq_len(nrow(b)), function(i, j) {
    rowSums((a[i, , drop = FALSE] - b[j, , drop = FALSE])^2)
  })
}

dense_rbf <- function(omega) {
  function(a, b) exp(-squared_distance(a, b) / (2 * omega))
}

dense_dot <- function(omega) function(a, b) omega + a %*% t(b)

# The general form, with a Bessel function.
dense_matern <- function(nu, lengthscale) {
  function(a, b) {
    s <- pmax(sqrt(2 * nu * squared_distance(a, b)) / lengthscale, 1e-12)
    2^(1 - nu) / gamma(nu) * s^nu * besselK(s, nu)
  }
}

# The paper's eqs. 3 and 4, with the errata mended.
paper_posterior <- function(x, t, y, kernel, mu0, s0, s_eps) {
  inverse <- solve(diag(length(t)) / s_eps + kernel(x, x))
  precision <- s0 + drop(t %*% inverse %*% t)
  list(
    mean = (s0 * mu0 + drop(t %*% inverse %*% y)) / precision,
    precision = precision
  )
}

# The joint covariance of g over every unit in every arm, arm after arm, from
# the terms' matrices and their variances.
joint_covariance <- function(terms, shared, own) {
  Reduce(
    `+`,
    lapply(seq_along(terms), function(j) {
      kronecker(shared[j] + diag(own[j, ], ncol(own)), terms[[j]])
    })
  )
}

# Universal kriging of linear functionals of the mean outcomes. `target` has a
# column of weights on the unit-arm cells for each functional; `seen` are the
# observed cells. Each arm's mean has a flat prior.
dense_kriging <- function(covariance, noise, seen, y, target) {
  arms <- length(noise)
  n <- nrow(covariance) / arms
  basis <- kronecker(diag(arms), rep(1, n))
  a <- covariance[seen, seen] + diag(rep(noise, each = n)[seen])
  h <- basis[seen, ]
  system <- rbind(cbind(a, h), cbind(t(h), matrix(0, arms, arms)))
  right <- rbind(covariance[seen, ] %*% target, t(basis) %*% target)
  solution <- solve(system, right)
  weights <- solution[seq_along(seen), , drop = FALSE]
  p <- solve(system)[seq_along(seen), seq_along(seen)]
  list(
    mean = drop(crossprod(weights, y)),
    weights = weights,
    precision = diag(p),
    variance = t(target) %*% covariance %*% target - crossprod(solution, right),
    log_marginal = -drop(
      y %*%
        p %*%
        y +
        determinant(a)$modulus +
        determinant(t(h) %*% solve(a, h))$modulus +
        (length(y) - arms) * log(2 * pi)
    )[1] /
      2
  )
}

# Each arm's mean over the units, less control's.
average_effects <- function(n, arms) {
  kronecker(rbind(-1, diag(arms - 1)), rep(1 / n, n))
}

standardise <- function(x, reference = x) {
  centre <- colMeans(reference)
  spread <- sqrt(colMeans(sweep(reference, 2, centre)^2))
  scale(x, centre, spread) / sqrt(ncol(x))
}

# A kernel whose parameters are all given, so that only variances are learned.
fixed_kernel <- function() kernel_dot(0.5) + kernel_matern(2.5, 1.2)

fixed_terms <- function(x) {
  list(dense_dot(0.5)(x, x), dense_matern(2.5, 1.2)(x, x))
}

# A fit's learned values, from its public summary.
learned_values <- function(fit, pattern) {
  table <- summary(fit)$hyperparameters
  table$value[grepl(pattern, table$parameter)]
}

# The covariance of a fit's effects by its model alone.
model_vcov <- function(fit) {
  effects <- rbind(-1, diag(length(coef(fit))))
  t(effects) %*% fit$means$model$vcov %*% effects
}

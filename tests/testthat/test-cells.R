# The core's general form: noise and a basis row for each unit in each arm, and
# any number of targets.

n <- 40
arms <- 3
x <- standardise(covariate_matrix(make_pool(n)))
shared <- c(0.4, 0.7)
own <- matrix(1:6 / 10, 2)
values <- list(
  noise = rep(1, arms),
  shared = shared,
  own = own,
  lengthscale = c(0.5, 1.2)
)
features <- list(names = colnames(x), covariate = 1:3)
gp <- new_gp(settle_model(plgp_model(fixed_kernel())), features, values)

# Each arm has a flat mean in each half of the units.
half <- cbind(seq_len(n) %% 2, 1 - seq_len(n) %% 2)
basis <- kronecker(diag(arms), half)
noise <- withr::with_seed(1, runif(n * arms, 0.1, 2))
# Ten groups by three arm means is more than any count of arms could give.
groups <- proportions(withr::with_seed(2, matrix(rexp(n * 10), n)), 2)
weights <- do.call(
  cbind,
  lapply(1:10, function(g) kronecker(diag(arms), groups[, g]))
)
covariance <- joint_covariance(fixed_terms(x), shared, own)

unit <- 17:n
arm <- rep_len(1:3, length(unit))
y <- sin(unit)

general_problem <- function(unit, arm) {
  problem <- new_problem(gp, x, unit, arm)
  problem[c("noise", "basis")] <- list(noise, basis)
  problem$model$prior_mean <- problem$model$prior_precision <- numeric(6)
  with_target(problem, new_target(seq_len(n), groups, diag(arms)))
}

krige_cells <- function(seen, cell_noise = noise) {
  h <- basis[seen, ]
  system <- rbind(
    cbind(covariance[seen, seen] + diag(cell_noise[seen]), h),
    cbind(t(h), matrix(0, 6, 6))
  )
  right <- rbind(covariance[seen, ] %*% weights, crossprod(basis, weights))
  solution <- solve(system, right)
  list(
    weights = solution[seq_along(seen), ],
    variance = t(weights) %*%
      covariance %*%
      weights -
      crossprod(solution, right)
  )
}

seen <- unit + n * (arm - 1)
dense <- krige_cells(seen)

test_that("the posterior of many targets matches dense kriging", {
  posterior <- cpp_posterior(general_problem(unit, arm), y, TRUE)
  expect_equal(posterior$weights, dense$weights, tolerance = exact)
  expect_equal(posterior$mean, crossprod(dense$weights, y), tolerance = exact)
  expect_equal(c(posterior$variance), c(dense$variance), tolerance = exact)
  # Control: noise that is alike for all units is told apart.
  alike <- krige_cells(seen, rep(mean(noise), n * arms))
  expect_gt(max(abs(alike$weights - dense$weights)), 0.01)
})

test_that("so do the gains", {
  entropy <- function(cells) {
    c(determinant(krige_cells(cells)$variance)$modulus) / 2
  }
  candidates <- outer(1:16, n * (seq_len(arms) - 1), `+`)
  gains <- entropy(seen) -
    apply(candidates, 1:2, function(cell) entropy(c(seen, cell)))
  expect_equal(
    cpp_gains(general_problem(unit, arm), 16),
    gains,
    tolerance = 1e-6
  )
})

test_that("the posterior is improper until every basis column has a unit", {
  posterior <- cpp_prefixes(general_problem(unit, arm), y)
  expect_equal(which(!is.na(posterior$mean[1, ]))[1] - 1, 6)
})

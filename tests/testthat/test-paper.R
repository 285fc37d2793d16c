paper_kernels <- list(
  rbf = list(kernel_rbf(1.5), dense_rbf(1.5)),
  dot = list(kernel_dot(0.7), dense_dot(0.7))
)

for (name in names(paper_kernels)) {
  kernel <- paper_kernels[[name]]
  model <- plgp_paper_model(kernel[[1]], mu0 = 0.4, s0 = 2.5, s_eps = 0.3)
  pool <- make_pool(30)
  x <- covariate_matrix(pool)
  trial <- make_trial(20, pool, model = model, rule = plgp_paper_rule(3))
  units <- as.data.frame(trial)
  treated <- as.integer(units$arm) - 1
  precision <- function(rows, t, s_eps = 0.3) {
    paper_posterior(
      x[rows, , drop = FALSE],
      t,
      t,
      kernel[[2]],
      0,
      2.5,
      s_eps
    )$precision
  }

  test_that(paste("every pick maximises eq. 10:", name), {
    for (step in 4:20) {
      before <- seq_len(step - 1)
      options <- expand.grid(id = setdiff(pool$id, units$id[before]), t = 0:1)
      after <- mapply(
        function(id, t) {
          precision(c(units$id[before], id), c(treated[before], t))
        },
        options$id,
        options$t
      )
      chosen <- options$id == units$id[step] & options$t == treated[step]
      expect_equal(after[chosen], max(after), tolerance = exact)
      expect_equal(
        units$gain[step],
        log(after[chosen] / precision(units$id[before], treated[before])) / 2,
        tolerance = 1e-7
      )
    }
    expect_equal(units$probability, rep(c(0.5, 1), c(3, 17)))
  })

  test_that(paste("the posterior is eqs. 3 and 4:", name), {
    dense <- paper_posterior(
      x[units$id, ],
      treated,
      units$y,
      kernel[[2]],
      0.4,
      2.5,
      0.3
    )
    fit <- plgp_fit(trial)
    expect_equal(unname(coef(fit)), dense$mean, tolerance = exact)
    expect_equal(1 / c(vcov(fit)), dense$precision, tolerance = exact)
    expect_equal(
      c(confint(fit)),
      qnorm(c(0.025, 0.975), dense$mean, dense$precision^-0.5)
    )
    # Control: eq. 10 as printed, with s0 for s_eps, is told apart.
    expect_gt(abs(precision(units$id, treated, 2.5) - dense$precision), 0.1)

    a <- kernel[[2]](x[units$id, ], x[units$id, ]) +
      diag(20) / 0.3 +
      tcrossprod(treated) / 2.5
    r <- units$y - 0.4 * treated
    expect_equal(
      c(logLik(fit)),
      -c(r %*% solve(a, r) + determinant(2 * pi * a)$modulus) / 2
    )
  })
}

test_that("every kernel, sum and product follows its formula", {
  data <- make_data()
  x <- covariate_matrix(data)
  cases <- list(
    list(kernel_matern(0.5, 2), dense_matern(0.5, 2)),
    list(kernel_matern(1.5, 0.7), dense_matern(1.5, 0.7)),
    list(kernel_matern(2.5, 1.3), dense_matern(2.5, 1.3)),
    list(kernel_custom(dense_rbf(2)), dense_rbf(2)),
    list(
      (kernel_dot(1) + kernel_rbf(3)) * (kernel_matern(1.5, 2) + kernel_dot(0)),
      function(a, b) {
        (dense_dot(1)(a, b) + dense_rbf(3)(a, b)) *
          (dense_matern(1.5, 2)(a, b) + dense_dot(0)(a, b))
      }
    )
  )
  for (case in cases) {
    fit <- plgp_fit(y ~ ., data, model = plgp_paper_model(case[[1]]))
    dense <- paper_posterior(
      x,
      as.integer(data$arm) - 1,
      data$y,
      case[[2]],
      0,
      1,
      1
    )
    expect_equal(unname(coef(fit)), dense$mean, tolerance = exact)
  }
})

test_that("a custom kernel picks as the built-in one does", {
  run <- function(kernel) {
    picks(make_trial(
      model = plgp_paper_model(kernel),
      rule = plgp_paper_rule()
    ))
  }
  expect_equal(run(kernel_custom(dense_dot(1))), run(kernel_dot(1)))
})

test_that("a flat prior on the effect matches nlme::gls", {
  skip_if_not_installed("nlme")
  data <- make_data(50, 2)
  data$t <- as.integer(data$arm) - 1
  # exp(-(r / range)^2) is eq. 12 with omega = range^2 / 2.
  peer <- nlme::gls(
    y ~ 0 + t,
    data,
    nlme::corGaus(c(2, 0.2), ~ x1 + x2, nugget = TRUE, fixed = TRUE)
  )
  model <- plgp_paper_model(kernel_rbf(2), s0 = 0, s_eps = 4)
  fit <- plgp_fit(y ~ x1 + x2, data, model = model)
  expect_equal(unname(coef(fit)), unname(coef(peer)), tolerance = exact)
  expect_equal(
    c(vcov(fit)),
    c(vcov(peer)) / peer$sigma^2 * 1.25,
    tolerance = exact
  )
})

test_that("with no outcomes the posterior is the prior", {
  model <- plgp_paper_model(mu0 = 3, s0 = 4)
  for (pool in list(make_pool(), NULL)) {
    fit <- plgp_fit(plgp_design(y ~ x1, pool, model = model, seed = 1))
    expect_equal(
      c(coef(fit), vcov(fit), nobs(fit)),
      c(3, 0.25, 0),
      ignore_attr = TRUE
    )
  }
})

test_that("a distant origin does not disturb distances", {
  data <- make_data()
  far <- transform(data, x1 = x1 + 1e8)
  expect_equal(
    coef(plgp_fit(y ~ ., far, model = plgp_paper_model())),
    coef(plgp_fit(y ~ ., data, model = plgp_paper_model())),
    tolerance = 1e-6
  )
  expect_refusal(
    plgp_fit(y ~ ., far, model = plgp_paper_model(kernel_dot(1))),
    "Rescale x1",
    "numerical"
  )
})

test_that("gradients match finite differences", {
  kernels <- list(
    NULL,
    kernel_rbf() * kernel_dot() + kernel_matern(0.5),
    kernel_matern(1.5) + kernel_custom(dense_rbf(1))
  )
  data <- make_data(90, arms = 3)
  data$site <- factor(rep_len(1:4, 90))
  models <- c(
    lapply(kernels, plgp_model),
    list(plgp_paper_model(kernel_rbf(), 1, 2))
  )
  for (model in lapply(models, settle_model)) {
    encoder <- new_encoder(data[c("x1", "x2", "site")], model)
    hyperprior <- new_hyperprior(model, 3, encoder$features)
    objective <- learning_objective(
      model,
      encoder$features,
      hyperprior,
      encode(encoder, 1:90),
      as.integer(data$arm),
      data$y
    )
    theta <- log(flatten(hyperprior$centre)[flatten(hyperprior$free)])
    theta <- theta + withr::with_seed(1, rnorm(length(theta), sd = 0.4))
    numeric <- vapply(
      seq_along(theta),
      function(j) {
        step <- replace(0 * theta, j, 1e-5)
        (objective$value(theta + step) - objective$value(theta - step)) / 2e-5
      },
      0
    )
    expect_equal(
      objective$gradient(theta),
      numeric,
      tolerance = 1e-6,
      ignore_attr = TRUE
    )
    expect_gt(min(eigen(objective$hessian(theta))$values), 0)
  }
})

test_that("known parameters are recovered", {
  data <- withr::with_seed(2, {
    x <- make_pool(400, 4)[-1]
    arm <- rep(0:1, 200)
    cbind(x, arm, y = 3 * sin(2 * x$x2) + 2 * arm + rnorm(400, sd = 0.5))
  })
  fit <- plgp_fit(y ~ ., data)
  expect_true(glance(fit)$converged)
  expect_equal(glance(fit)$sigma, 0.5, tolerance = 0.1)
  expect_equal(unname(coef(fit)), 2, tolerance = 0.1)
  expect_equal(names(relevance(fit))[1], "x2")
})

test_that("given parameters stay fixed, and the summary says which", {
  model <- plgp_model(kernel_rbf(2) + kernel_matern(), noise_sd = 0.7)
  table <- summary(plgp_fit(y ~ ., make_data(), model = model))$hyperparameters
  fixed <- table[table$source == "fixed", ]
  expect_equal(fixed$value, c(0.49, 0.49, 2))
  expect_true(
    "lengthscale: matern2.5" %in% table$parameter[table$source == "learned"]
  )
})

test_that("only a learning rule reads outcomes, and on schedule", {
  run <- function(rule, outcome) {
    trial <- plgp_design(y ~ ., make_pool(120), n = 20, rule = rule, seed = 1)
    for (batch in 1:3) {
      trial <- plgp_next(record_all(trial, outcome), 6)
    }
    trial
  }
  other <- function(units) 3 * units$x3^2 + outcome_of(units) / 5
  expect_identical(
    picks(run(plgp_rule(), outcome_of)),
    picks(run(plgp_rule(), other))
  )

  trial <- run(plgp_rule(learn = TRUE), outcome_of)
  expect_false(identical(
    picks(trial),
    picks(run(plgp_rule(learn = TRUE), other))
  ))
  learned_from <- function(trial) with(plgp_log(trial), value[event == "learn"])
  expect_equal(learned_from(trial), c(20, 32))
  trial <- plgp_record(trial, setNames(1, picks(trial)$id[1]), amend = TRUE)
  expect_equal(learned_from(plgp_next(plgp_next(trial))), c(20, 32, 32))
})

test_that("a learning rule still allows for an effect that varies", {
  trial <- make_trial(30, rule = plgp_rule(learn = TRUE))
  values <- trial_at(plgp_next(trial, 1))$values
  expect_true(all(values$own >= 0.3 * pmax(values$noise[1], values$shared)))
})

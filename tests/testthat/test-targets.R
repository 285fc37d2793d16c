local_quiet()
size <- 40
pool <- transform(
  make_pool(size, 2),
  rare = as.numeric(seq_len(size) %% 5 == 0)
)

# The gain of every cell for the total variance of the `target`, by refitting.
dense_total_gains <- function(covariance, seen, target, arms) {
  total <- function(seen) {
    sum(diag(
      dense_kriging(
        covariance,
        rep(0.06, arms),
        seen,
        0 * seen,
        target
      )$variance
    ))
  }
  after <- vapply(
    seq_len(nrow(covariance)),
    function(cell) total(c(seen, cell)),
    0
  )
  matrix(log(total(seen) / after) / 2, size)
}

for (arms in 2:3) {
  for (target in list(~rare, "conditional")) {
    test_that(
      paste("picks match a dense computation:", arms, "arms,", format(target)),
      {
        trial <- plgp_design(
          y ~ x1 + x2 + rare,
          pool,
          2 * arms,
          arms = letters[1:arms],
          seed = 1,
          model = plgp_model(fixed_kernel()),
          rule = plgp_rule(coin = 1, target = target)
        )
        terms <- fixed_terms(standardise(as.matrix(pool[-1])))
        covariance <- joint_covariance(terms, c(0.3, 0.3), matrix(0.1, 2, arms))
        groups <- diag(size)
        if (is.language(target)) {
          levels <- outer(pool$rare, 0:1, `==`)
          covariance <- covariance + kronecker(diag(arms), tcrossprod(levels))
          groups <- proportions(levels, 2)
        }
        cells <- kronecker(rbind(-1, diag(arms - 1)), groups)
        for (step in 1:8) {
          units <- as.data.frame(trial)
          seen <- units$id + size * (as.integer(units$arm) - 1)
          gains <- dense_total_gains(covariance, seen, cells, arms)
          expect_equal(
            plgp_gain(trial)$gain,
            c(t(gains[-units$id, ])),
            tolerance = 1e-7
          )
          gains[units$id, ] <- 0
          trial <- plgp_next(trial)
          pick <- tail(as.data.frame(trial), 1)
          expect_equal(gains[pick$id, as.integer(pick$arm)], max(gains))
        }
        # Control: the average effect's gains are told apart.
        average <- dense_total_gains(
          covariance,
          seen,
          average_effects(size, arms),
          arms
        )
        expect_gt(max(abs(average - gains)[-units$id, ]), 0.005)
      }
    )
  }
}

large <- transform(
  make_pool(300),
  site = rep(c("a", "b", "c"), c(240, 40, 20)),
  price = 1 + 1:300 %% 4
)

aimed <- function(target, n = 40, pool = large, ...) {
  plgp_design(
    y ~ x1 + x2 + x3,
    pool,
    n,
    seed = 1,
    rule = plgp_rule(target = target, ...)
  )
}

test_that("leading directions stand in for a large population", {
  trial <- aimed("conditional", 20)
  whole <- trial
  whole$protocol$rule$aims$directions <- 300
  expect_equal(plgp_gain(trial)$gain, plgp_gain(whole)$gain, tolerance = 0.02)
})

for (target in list(~ site + I(x1 > 1), "conditional")) {
  test_that(paste("a target keeps the invariances:", format(target)), {
    expected <- picks(aimed(target))
    expect_equal(
      picks(plgp_next(aimed(target, 13), 27)),
      expected,
      tolerance = 1e-6
    )
    expect_equal(
      picks(aimed(target, pool = large[300:1, ])),
      expected,
      tolerance = 1e-6
    )
    withr::with_options(
      list(plgp.threads = 1),
      expect_identical(picks(aimed(target)), expected)
    )
    withr::with_options(
      list(plgp.avx2 = FALSE),
      expect_equal(picks(aimed(target)), expected, tolerance = 1e-6)
    )
    walk_ins <- plgp_design(
      y ~ x1 + x2,
      seed = 1,
      rule = plgp_rule(target = target)
    )
    rows <- large[seq(3, 300, 6), ]
    together <- plgp_assign(walk_ins, rows)
    expect_equal(
      picks(assign_each(walk_ins, rows[1, ], rows[2:19, ], rows[20:50, ])),
      picks(together),
      tolerance = 1e-6
    )
    expect_true(plgp_verify(together)$ok)
  })

  test_that(
    paste("a target works with the rule's other settings:", format(target)),
    {
      trial <- aimed(
        target,
        12,
        ratio = 1:2,
        strata = "site",
        cost = "price",
        learn = TRUE
      )
      trial <- plgp_next(trial, 30, assign = FALSE)
      trial <- record_all(plgp_assign(
        trial,
        subset(plgp_pending(trial), is.na(arm))$id
      ))
      trial <- record_all(plgp_next(trial, 10))
      expect_true(plgp_verify(trial)$ok)
      expect_lt(abs(coef(plgp_fit(trial)) - 2), 1)
      expect_true(all(is.finite(predict(plgp_fit(trial), large)$std.error)))
      expect_match(
        plgp_methods(trial),
        "for (conditional effects|the effects by site)"
      )
      expect_s3_class(plgp_plan(trial, 80, reps = 1), "plgp_plan")
    }
  )
}

test_that("small subgroups get their units, in the trial and its plan", {
  expect_gte(min(table(plgp_pending(aimed(~site, 45))[c("site", "arm")])), 5)
  plan <- plgp_plan(aimed(~site, 0), 60, sd = 1)
  errors <- split(plan$subgroups$std.error, plan$subgroups$allocation)
  expect_equal(errors$design, rep(2 / sqrt(20), 3), tolerance = 0.15)
  expect_gt(errors$random[3], 1.5 * errors$design[3])
  expect_gt(plan$table$std.error[1], plan$table$std.error[2])
  expect_refusal(aimed(~x1), "too many for subgroups")
  expect_refusal(aimed("subgroups"), "conditional")
  expect_refusal(
    plgp_design(
      y ~ x1,
      large,
      model = plgp_model(effect = "constant"),
      rule = plgp_rule(target = ~site)
    ),
    "same for every unit"
  )
})

test_that("a simulation scores the effects that the live calls give", {
  effects <- 1 + large$x2 + (large$site == "c")
  y <- with_seed(3, large$x1 + rnorm(300, sd = 0.3))
  draw <- function() {
    list(
      pool = large[1:5],
      outcomes = cbind(y, y + effects),
      effect = mean(effects),
      conditional = effects
    )
  }
  flat <- function(data, pool) {
    one <- list(estimate = 1, conf.low = 0, conf.high = 2)
    c(one, list(conditional = lapply(one, rep, 300)))
  }
  strategy <- list(
    a = list(rule = plgp_rule(target = ~site), estimators = list(flat = flat))
  )
  scores <- summary(plgp_simulate(
    scenario_custom(draw),
    strategy,
    50,
    1,
    1,
    score = "conditional"
  ))
  trial <- plgp_design(
    y ~ .,
    large[1:5],
    50,
    rule = plgp_rule(target = ~site),
    seed = replicate_seeds(1, 1)
  )
  fit <- plgp_fit(record_all(trial, function(units) {
    y[units$id] + effects[units$id] * (units$arm != "control")
  }))
  expect_equal(
    scores$conditional_mse,
    c(mean((predict(fit, large)$estimate - effects)^2), mean((1 - effects)^2)),
    tolerance = 1e-5
  )
  expect_equal(scores$conditional_coverage[2], mean(abs(effects - 1) <= 1))
  errors <- plgp_subgroups(fit, ~site)$estimate -
    tapply(effects, large$site, mean)
  expect_equal(scores$subgroup_mse, c(mean(errors^2), NA), tolerance = 1e-5)
  unknown <- scenario_custom(function() draw()[1:3])
  expect_refusal(
    plgp_simulate(unknown, strategy, 20, 1, score = ~site),
    "true effect"
  )
})

test_that("a budget buys the picks that it covers, whatever their arms", {
  trial <- aimed(NULL, 0, cost = list(unit = "price", arm = c(10, 30)))
  all <- as.data.frame(plgp_next(trial, 60))
  paid <- all$price * c(10, 30)[all$arm]
  for (budget in c(35, 400, 900)) {
    bought <- suppressMessages(plgp_next(trial, budget = budget))
    count <- which(cumsum(paid) - paid + 30 * all$price > budget)[1] - 1
    expect_equal(picks(bought), all[seq_len(count), 1:5])
    expect_equal(summary(bought)$spent, sum(paid[seq_len(count)]))
  }
  expect_true(plgp_verify(bought)$ok)
  expect_output(print(summary(bought)), "Spent")
  expect_null(summary(bought, blind = TRUE)$spent)
  expect_equal(nrow(plgp_pending(plgp_next(trial, 5, budget = 900))), 5)
  expect_equal(nrow(plgp_pending(plgp_next(trial, budget = 1e6))), 300)
  expect_lte(
    30 *
      sum(plgp_pending(plgp_next(trial, budget = 900, assign = FALSE))$price),
    900
  )
  expect_refusal(plgp_next(aimed(NULL), budget = 10), "needs costs")
  plan <- plgp_plan(trial, 60, sd = 1, width = 1.5)
  # One trial's cost is at the mercy of its coin.
  spent <- vapply(
    1:20,
    function(seed) {
      rule <- plgp_rule(cost = list(unit = "price", arm = c(10, 30)))
      other <- plgp_design(
        y ~ x1 + x2 + x3,
        large,
        60,
        rule = rule,
        seed = seed
      )
      units <- plgp_pending(other)
      sum(units$price * c(10, 30)[units$arm])
    },
    0
  )
  expect_equal(plan$table$cost[1], mean(spent), tolerance = 0.05)
  expect_lt(plan$needed$cost[1], plan$needed$cost[2])
})

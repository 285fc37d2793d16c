arrivals <- transform(
  make_pool(240),
  site = rep_len(c("a", "b", "b", "c", "c"), 240)
)

allocate_arrivals <- function(rule, ...) {
  trial <- plgp_design(y ~ x1 + x2, rule = rule, seed = 1, ...)
  as.data.frame(plgp_assign(trial, arrivals))
}

# The furthest that any arm ever is from its share.
largest_gap <- function(arm, ratio) {
  counts <- apply(outer(arm, levels(arm), `==`), 2, cumsum)
  max(abs(counts - outer(seq_along(arm), ratio / sum(ratio))))
}

test_that("the default starts balanced, then tosses its coin", {
  units <- allocate_arrivals(plgp_rule())
  expect_equal(sum(units$arm[1:4] == "control"), 2)
  expect_setequal(round(units$probability[-(1:4)], 10), c(0.15, 0.85))
  expect_equal(mean(units$probability[-(1:4)] > 0.5), 0.85, tolerance = 0.08)
})

test_that("ratios hold within strata throughout", {
  for (ratio in list(c(1, 2), c(3, 1), c(2, 1, 1))) {
    arms <- letters[seq_along(ratio)]
    for (rule in list(plgp_rule, plgp_random_rule)) {
      units <- allocate_arrivals(
        rule(ratio = ratio, strata = "site"),
        arms = arms
      )
      for (arm in split(units$arm, units$site)) {
        expect_lte(largest_gap(arm, ratio), 2 + 1e-9)
      }
    }
  }
  named <- plgp_rule(ratio = c(treatment = 2, control = 1), strata = ~site)
  expect_identical(
    allocate_arrivals(named),
    allocate_arrivals(plgp_rule(ratio = 1:2, strata = "site"))
  )
  forced <- function(rule) mean(allocate_arrivals(rule)$probability == 1)
  expect_lt(forced(named), forced(plgp_random_rule(1:2, "site")))
  expect_refusal(
    allocate_arrivals(plgp_rule(ratio = 1:3)),
    "one value for each arm"
  )
})

test_that("ratios hold when the rule picks the units, even past invitations", {
  trial <- plgp_design(
    y ~ x1,
    arrivals,
    rule = plgp_rule(ratio = 1:2, strata = "site"),
    seed = 1
  )
  units <- as.data.frame(plgp_next(plgp_next(trial, 20, assign = FALSE), 90))[
    -(1:20),
  ]
  for (arm in split(units$arm, units$site)) {
    expect_lte(largest_gap(arm, 1:2), 2 + 1e-9)
  }
})

test_that("permuted blocks close at the ratio", {
  units <- allocate_arrivals(plgp_random_rule(ratio = 1:2))
  expect_equal(colSums(matrix(units$arm == "control", 6)), rep(2, 40))
})

test_that("costs steer units and arms by the square-root rule", {
  pool <- transform(make_pool(300), price = rep(c(1, 5), 150))
  run <- function(cost) {
    plgp_pending(plgp_design(
      y ~ x1,
      pool,
      120,
      rule = plgp_rule(cost = cost),
      seed = 1
    ))
  }
  cheap <- mean(run("price")$price == 1)
  expect_equal(cheap, sqrt(5) / (sqrt(5) + 1), tolerance = 0.05)
  expect_equal(mean(run(c(1, 4))$arm == "control"), 2 / 3, tolerance = 0.08)
  pool$price[7] <- 0
  expect_refusal(run("price"), 'positive number, but unit "7"')
  expect_refusal(plgp_rule(cost = 1:2, ratio = 1:2), "one or the other")
})

test_that("arrivals are balanced far better than by chance", {
  units <- allocate_arrivals(plgp_rule())
  sign <- 2 * (units$arm == "control") - 1
  terms <- model.matrix(~ poly(x1, x2, degree = 2), units)
  # Atkinson's loss, whose mean under simple randomisation is 6 here.
  expect_lt(sum(lm.fit(terms, sign)$fitted.values^2), 1)
})

test_that("a custom rule sees the trial, and is held to its contract", {
  run <- function(fun, n = 3) {
    plgp_design(y ~ x1, make_pool(), n, rule = plgp_custom_rule(fun), seed = 1)
  }
  seen <- NULL
  trial <- plgp_next(record_all(run(function(enrolled, candidates) {
    seen <<- enrolled
    list(id = sample(candidates$id, 1), arm = "treatment", probability = 1)
  })))
  expect_equal(seen, as.data.frame(trial)[1:3, c("id", "arm", "y", "x1")])
  answer <- function(id = 1, arm = "control", probability = 1) {
    function(...) list(id = id, arm = arm, probability = probability)
  }
  expect_refusal(run(answer()), 'once each, not "1"', "user_code")
  expect_refusal(run(answer(arm = "sham")), "sham", "user_code")
  expect_refusal(run(answer(probability = 2)), "probability", "user_code")
  expect_refusal(run(function(...) 1), "must return", "user_code")
  expect_refusal(
    run(function(...) stop("oops")),
    "custom rule failed",
    "user_code"
  )
})

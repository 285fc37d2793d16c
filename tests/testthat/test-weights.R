# A survey that took a fifth of its rows from the 70% who gain 2.
survey <- data.frame(
  id = 1:200,
  type = rep(c("gains", "not"), c(40, 160)),
  pw = rep(c(17.5, 1.875), c(40, 160))
)
outcomes <- function(units) {
  treated <- as.integer(factor(units$arm)) - 1
  2 *
    treated *
    (units$type == "gains") +
    with_seed(1, rnorm(nrow(units), sd = 0.3))
}
enrolled <- transform(survey, arm = 0:1)
enrolled$y <- outcomes(enrolled)

test_that("a population's weights count as copies of its rows", {
  copies <- survey[rep(1:200, 8 * survey$pw), ]
  units <- enrolled[names(enrolled) != "pw"]
  weighted <- plgp_fit(y ~ type, units, population = survey, weights = "pw")
  expect_equal(
    coef(weighted),
    coef(plgp_fit(y ~ type, enrolled, population = copies)),
    tolerance = 0.005
  )
  expect_equal(unname(coef(weighted)), 1.4, tolerance = 0.1)
  expect_match(flat_text(weighted), "weighted by pw")
  trial <- plgp_design(
    y ~ type,
    data = units,
    population = survey,
    weights = "pw"
  )
  expect_equal(confint(plgp_fit(trial)), confint(weighted), ignore_attr = TRUE)
  expect_lt(coef(plgp_fit(trial, population = survey["type"])), 0.6)
})

test_that("the units' own weights give the weighted difference in means", {
  fit <- plgp_fit(y ~ 1, enrolled, weights = "pw")
  means <- by(enrolled, enrolled$arm, with, weighted.mean(y, pw))
  expect_equal(unname(coef(fit)), means[[2]] - means[[1]])
  share <- enrolled$pw / sum(enrolled$pw) * 2
  variance <- sum(
    share^2 * (enrolled$y - means[enrolled$arm + 1])^2 / (1 - share)
  )
  expect_equal(vcov(fit)[1], variance)
  trial <- plgp_design(y ~ 1, data = enrolled, weights = "pw")
  expect_equal(confint(plgp_fit(trial)), confint(fit), ignore_attr = TRUE)
})

test_that("the rule picks units like the weighted pool", {
  trial <- plgp_design(y ~ 1, survey, 40, weights = "pw", seed = 1)
  units <- cbind(plgp_pending(trial)[1:3], survey[plgp_pending(trial)$id, -1])
  expect_equal(mean(units$type == "gains"), 0.7, tolerance = 0.15)
  fit <- plgp_fit(plgp_record(trial, setNames(outcomes(units), units$id)))
  expect_equal(unname(coef(fit)), 1.4, tolerance = 0.15)
  expect_true(plgp_verify(trial)$ok)
})

test_that("weights that cannot be used are named", {
  expect_refusal(
    plgp_fit(y ~ 1, transform(enrolled, pw = pw - 2), weights = "pw"),
    "pw must be a positive"
  )
  expect_refusal(plgp_fit(y ~ 1, enrolled, weights = "wt"), "no column wt")
  expect_refusal(plgp_fit(make_trial(), weights = "pw"), "does not keep")
  expect_warning(
    plgp_fit(y ~ type, enrolled, population = transform(survey, weights = pw)),
    "weights is not used"
  )
  clusters <- transform(enrolled, site = id %% 20)
  expect_refusal(
    plgp_fit(y ~ (1 | site), clusters, weights = "pw"),
    "whole clusters"
  )
})

test_that("an effect that follows a given population's weights comes out", {
  pool <- transform(make_pool(200, 1), w = c(1, 10))
  truth <- weighted.mean(pool$w, pool$w)
  outcome <- function(units) {
    noise <- with_seed(1, rnorm(nrow(units), sd = 0.1))
    units$x1 + units$w * is_treated(units) + noise
  }
  expect_right <- \(fit) expect_equal(coef(fit)[[1]], truth, tolerance = 0.02)
  design <- function(...) {
    plgp_design(y ~ x1, ..., population = pool, weights = "w", seed = 1)
  }
  picked <- record_pending(design(pool, 40), pool, outcome)
  expect_right(plgp_fit(picked))
  expect_gt(mean(as.data.frame(picked)$w), 8)
  expect_true(plgp_verify(picked)$ok)
  random <- design(pool, 40, rule = plgp_random_rule())
  units <- pending_units(random, pool)
  units$y <- outcome(units)
  expect_right(plgp_fit(record_pending(random, pool, outcome)))
  expect_right(plgp_fit(design(data = units)))
  own <- plgp_design(y ~ x1, data = units, weights = "w")
  expect_right(plgp_fit(own, population = pool))
  fit <- \(formula) plgp_fit(formula, units, population = pool, weights = "w")
  expect_right(fit(y ~ x1))
  expect_equal(confint(fit(y ~ x1)), confint(fit(y ~ x1 + w)))
  expect_equal(nrow(predict(fit(y ~ x1), pool[1:3, "x1", drop = FALSE])), 3)
})

test_that("a given population's weights are no part of a unit's chance", {
  trial <- plgp_design(
    y ~ 1,
    survey,
    20,
    population = survey,
    weights = "pw",
    seed = 1
  )
  fit <- plgp_fit(record_pending(trial, survey, outcomes))
  expect_null(fit$frame$unit_weight)
})

test_that("a weighted trial can be planned before any unit arrives", {
  plan <- function(...) {
    design <- plgp_design(y ~ x1, ..., seed = 1)
    as.data.frame(plgp_plan(design, sizes = 30, sd = 2))
  }
  expect_equal(plan(weights = "pw"), plan())
})

test_that("the paper's model takes no weights", {
  paper <- plgp_paper_model()
  expect_useless <- \(code) expect_refusal(code, "would do nothing")
  expect_useless(plgp_design(y ~ 1, survey, model = paper, weights = "pw"))
  expect_useless(plgp_fit(y ~ 1, enrolled, model = paper, weights = "pw"))
  trial <- plgp_design(y ~ 1, data = enrolled, weights = "pw")
  expect_useless(plgp_fit(trial, model = paper))
})

# The rule picks by size and cost, and the fit weights units back.

local_quiet()
pool <- transform(make_pool(400, 1), price = c(1, 9), size = c(1, 1, 4, 4))
by_price <- plgp_rule(cost = "price")

# Chances in proportion to `merit` that add up to `n`, with none above one.
inclusion_chances <- function(merit, n) {
  total <- function(factor) sum(pmin(1, factor * merit)) - n
  pmin(1, merit * uniroot(total, c(0, 1 / min(merit)), tol = 1e-14)$root)
}

test_that("units are picked by their size over the root of their cost", {
  model <- plgp_model(scale = "size")
  trial <- plgp_design(
    y ~ x1,
    pool,
    60,
    model = model,
    rule = by_price,
    seed = 1
  )
  kind <- function(units) paste(units$price, units$size)
  counts <- c(table(kind(pending_units(trial, pool))))
  expected <- \(merit) c(tapply(inclusion_chances(merit, 60), kind(pool), sum))
  expect_lt(max(abs(counts - expected(pool$size / sqrt(pool$price)))), 4)
  # Control: size over the cost itself is told apart.
  expect_gt(max(abs(counts - expected(pool$size / pool$price))), 6)
})

test_that("equal costs pick as no costs do", {
  level <- transform(pool[1:100, ], price = 7)
  design <- function(pool, ...) plgp_design(y ~ x1, pool, 30, ..., seed = 1)
  plain <- picks(design(level))[1:3]
  expect_identical(picks(design(level, rule = by_price))[1:3], plain)
  uneven <- design(pool[1:100, ], rule = by_price)
  expect_false(identical(picks(uneven)[1:3], plain))
})

test_that("the fit weights each unit back by its chance", {
  outcome <- function(units) units$x1 + units$price * is_treated(units)
  trial <- plgp_design(y ~ x1, pool, 40, rule = by_price, seed = 1)
  units <- pending_units(trial, pool)
  units$y <- outcome(units)
  trial <- record_pending(trial, pool, outcome)
  difference <- \(weight) coef(lm(y ~ arm, units, weights = weight))[[2]]
  fit <- plgp_fit(trial, model = plgp_model(blind_kernel()))
  expect_equal(coef(fit)[[1]], difference(sqrt(units$price)), tolerance = exact)
  expect_equal(coef(plgp_fit(trial))[[1]], mean(pool$price), tolerance = 0.02)
  # Control: unweighted, the cheap units' small effect prevails.
  expect_lt(difference(NULL), 0.75 * mean(pool$price))
})

test_that("a unit that was sure to be picked stands only for itself", {
  shops <- make_shops(60, skew = 1.5)
  model <- plgp_model(scale = "size")
  trial <- plgp_design(y ~ 1, shops, 24, model = model, seed = 1)
  frame <- plgp_fit(record_pending(trial, shops, lifted_sales))$frame
  chance <- inclusion_chances(shops$size, 24)
  picked <- as.integer(frame$source$ids[[1]])
  weight <- proportions(frame$unit_weight[frame$unit])
  expect_equal(weight, proportions(1 / chance[picked]), tolerance = exact)
  in_trial <- which(chance == 1) %in% picked
  expect_true(length(in_trial) > 3 && all(in_trial))
  # Control: chances that may pass one are told apart.
  expect_gt(max(weight / proportions(1 / shops$size[picked])), 3)
})

test_that("units that a random rule picked have equal weights", {
  shops <- make_shops(60)
  model <- plgp_model(scale = "size")
  rule <- plgp_random_rule()
  trial <- plgp_design(y ~ 1, shops, 24, model = model, rule = rule, seed = 1)
  fit <- plgp_fit(record_pending(trial, shops, lifted_sales))
  units <- pending_units(trial, shops)
  units$y <- lifted_sales(units)
  same <- with_giants(plgp_fit(y ~ 1, units, model = model, population = shops))
  expect_equal(coef(fit), coef(same), tolerance = 1e-6)
})

test_that("weights undo a learned tilt, however few picks it had", {
  pool <- transform(make_pool(400, 1), loud = id %% 2)[c("id", "x1", "loud")]
  noise <- with_seed(2, rnorm(400)) * (1 + 7 * pool$loud)
  outcome <- \(units) noise[units$id]
  rule <- plgp_rule(learn = TRUE)
  first <- plgp_design(y ~ ., pool, 60, rule = rule, seed = 1)
  first <- record_pending(first, pool, outcome)
  loud_share <- function(frame) {
    weight <- frame$unit_weight[frame$unit] %||% rep(1, length(frame$unit))
    weighted.mean(pool$loud[frame$unit], weight)
  }
  for (more in c(2, 30, 100)) {
    frame <- as_frame(record_pending(plgp_next(first, more), pool, outcome))
    expect_equal(loud_share(frame), 0.5, tolerance = 0.1)
  }
  # Control: unweighted, the noisy units prevail.
  expect_gt(mean(pool$loud[frame$unit]), 0.65)

  # A simulation fits the first units of a trial that went on to learn more.
  world <- list(
    columns = pool[-1],
    parts = list(y = cbind(noise, noise)),
    arms = c("control", "treatment"),
    arrivals = FALSE
  )
  trial <- start_trial(world, list(rule = rule, model = plgp_model()), 1)
  trial <- grow_trial(trial, 140)
  expect_gt(mean(pool$loud[trial$state$unit]), 0.65)
  for (n in c(20, 140)) {
    expect_equal(loud_share(simulated_frame(trial, n)), 0.5, tolerance = 0.2)
  }
})

test_that("the methods say how units were picked and weighted back", {
  methods <- \(...) flat_text(plgp_methods(plgp_design(y ~ x1, pool, 4, ...)))
  text <- methods(model = plgp_model(scale = "size"), rule = by_price, seed = 1)
  expect_match(text, "to size times one over the square root of price, and")
  expect_match(text, "weights each back by its chance")
  expect_match(text, "but for the scale, which the model itself allows for")
  expect_no_match(text, "per unit of cost")
  expect_match(methods(weights = "size", seed = 1), "pool, weighted by size")
  constant <- plgp_model(effect = "constant")
  expect_no_match(
    methods(model = constant, rule = by_price, seed = 1),
    "its chance"
  )
  expect_no_match(methods(seed = 1), "its chance")
})

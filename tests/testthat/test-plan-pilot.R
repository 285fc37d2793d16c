# Outcomes in proportion to a skewed size, which also sets the price.
sized_pilot <- function() {
  with_seed(1, {
    size <- exp(rnorm(200))
    data.frame(
      id = 1:200,
      x = rnorm(200),
      size = size,
      price = 1 + size,
      y = size * rgamma(200, 16)
    )
  })
}

test_that("a pilot's plan has the fit's width, with a scale or costs", {
  pilot <- sized_pilot()
  expect_planned <- function(formula, ...) {
    start <- function(seed) {
      suppressMessages(plgp_design(formula, pilot[1:4], seed = seed, ...))
    }
    widths <- vapply(
      1:12,
      function(seed) {
        trial <- plgp_next(start(seed), 40)
        id <- plgp_pending(trial)$id
        trial <- plgp_record(trial, setNames(pilot$y[as.integer(id)], id))
        diff(c(confint(plgp_fit(trial))))
      },
      0
    )
    plan <- plgp_plan(start(1), 40, pilot = pilot, reps = 2)
    expect_equal(plan$table$width[1], mean(widths), tolerance = 0.15)
  }
  scaled <- plgp_model(scale = "size")
  expect_planned(y ~ x, model = scaled)
  expect_planned(y ~ x, model = scaled, rule = plgp_rule(cost = "price"))
  expect_planned(y ~ x + size, rule = plgp_rule(cost = "price"))
})

test_that("a pilot's arms are levelled in proportion to the scale", {
  pilot <- transform(sized_pilot(), arm = 0:1)
  pilot$y <- pilot$size * (2 + 3 * pilot$arm)
  model <- plgp_model(scale = "size")
  design <- plgp_design(y ~ x, pilot[1:3], model = model, seed = 1)
  ratio <- design_pilot(design, pilot)$score / pilot$size
  expect_equal(ratio, rep(ratio[1], 200))
})

test_that("a plan states its scale, and a pilot's lack of costs", {
  pilot <- sized_pilot()[1:30, ]
  design <- plgp_design(
    y ~ x,
    pilot[1:4],
    model = plgp_model(scale = "size"),
    rule = plgp_rule(cost = "price"),
    seed = 1
  )
  stated <- function(...) plgp_plan(design, 20, reps = 1, ...)$assumptions
  expect_match(stated(sd = 1), "unit of average size", all = FALSE)
  text <- stated(pilot = pilot[-4])
  expect_match(text, "in proportion to size", all = FALSE)
  expect_match(text, "lacks costs", all = FALSE)
  expect_error(stated(pilot = pilot[-3]), "size", class = "plgp_error")
})

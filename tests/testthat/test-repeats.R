visits <- with_seed(1, {
  people <- data.frame(
    base = rnorm(60),
    pt = 1:60,
    centre = rep(1:3, each = 20),
    number = 1:20,
    arm = sample(rep(0:1, 30))
  )
  data.frame(people[rep(1:60, each = 4), ], week = 1:4, y = rnorm(240))
})

test_that("repeated rows are found from the arms, under any name", {
  long <- visits[c("base", "pt", "arm", "week", "y")]
  for (rows in list(1:240, order(long$week), order(long$y), 1:64)) {
    expect_refusal(plgp_fit(y ~ base, long[rows, ]), "[(]1 [|] pt[)]", "id")
  }
  coded <- transform(long, pt = replace(paste0("P", pt), 1:40, ""), base = NULL)
  expect_refusal(plgp_fit(y ~ week, coded), "same pt", "id")
  expect_refusal(plgp_fit(y ~ week, long[-2]), "same base", "id")
  expect_refusal(plgp_design(y ~ base, data = long), "same pt", "id")
  expect_length(plgp_fit(y ~ base + (1 | pt), long)$frame$arm, 60)
  last <- transform(long, y = replace(y, week < 4, NA))
  expect_equal(nobs(plgp_fit(y ~ base, last)), 60)
})

test_that("so are people numbered within centres, and clusters of clusters", {
  nested <- visits[c("centre", "number", "arm", "week", "y")]
  expect_refusal(plgp_fit(y ~ week, nested), "centre:number")
  pupils <- transform(visits[c("pt", "arm", "y")], class = rep(1:120, each = 2))
  expect_refusal(plgp_fit(y ~ (1 | class), pupils), "same pt")
})

test_that("rows that were randomised one by one pass", {
  data <- with_seed(2, {
    arm <- rep(0:1, each = 100)
    data.frame(
      arm,
      pair = 1:100,
      stratum = 1:10,
      dose = arm * sample(8, 200, TRUE),
      cell = 4 * arm + 1:4,
      taken = replace(arm, 1:2, 1),
      age = sample(30:50, 200, TRUE),
      y = 10 * arm + sample(8, 200, TRUE)
    )
  })
  expect_no_condition(check_arms_by_row(data, 1:200, data$arm + 1, "y", "data"))
  expect_no_condition(check_arms_by_row(
    ihdp,
    seq_len(nrow(ihdp)),
    ihdp$treatment + 1,
    "",
    "data"
  ))
})

test_that("the chance that groups share their arms is hypergeometric", {
  group <- c(rep(1:12, each = 3), 13:16, NA)
  arm <- c(rep(1:2, c(15, 21)), 1, 1, 2, 2, 1)
  expect_equal(
    log_chance_of_groups(group, arm),
    12 * log(sum(dhyper(c(0, 3), 17, 23, 3)))
  )
  expect_equal(log_chance_of_groups(group, replace(arm, 36, 1)), 0)
})

test_that("a bootstrap sample is fitted, with a warning", {
  resampled <- make_data(100)[with_seed(1, sample(100, replace = TRUE)), ]
  expect_warning(fit <- plgp_fit(y ~ x1, resampled), "copies")
  expect_equal(nobs(fit), 100)
})

test_that("a subject may be a school's, but not a person twice", {
  data <- transform(make_data(60), subject = c("maths", "english", "art"))
  expect_equal(nobs(plgp_fit(y ~ x1, data)), 60)
  coded <- transform(data, subject = 1:3)
  expect_equal(
    coef(plgp_fit(y ~ factor(subject), coded)),
    coef(plgp_fit(y ~ subject, data)),
    tolerance = 1e-6
  )
  trial <- plgp_design(y ~ factor(subject), coded["subject"], 6, seed = 1)
  expect_equal(nrow(plgp_pending(trial)), 6)
  crossover <- transform(data, subject = rep(1:30, each = 2))
  expect_refusal(plgp_fit(y ~ x1, crossover), "subject repeats", "id")
  expect_refusal(plgp_fit(y ~ . - subject, crossover), "subject repeats", "id")
  expect_refusal(plgp_design(y ~ x1, crossover), "subject repeats", "id")
})

test_that("an arm that is named control needs no `control`", {
  for (arms in list(c("control", "treatment"), c("Control", "Active"))) {
    data <- transform(make_data(), arm = arms[arm])
    means <- tapply(data$y, data$arm, mean)[arms]
    expect_equal(coef(plgp_fit(y ~ 1, data))[[1]], diff(means)[[1]])
  }
})

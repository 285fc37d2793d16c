local_quiet()

computed <- function(trial) as.vector(covariate_columns(trial)[[1]])

test_that("a call sees units, blanks and levels as they first came", {
  minutes <- function(x) data.frame(wait = as.difftime(x, units = "mins"))
  trial <- assign_each(
    plgp_design(y ~ I(wait > 45), seed = 1),
    minutes(c(30, 50)),
    data.frame(wait = as.difftime(c(0.5, 1), units = "hours")),
    data.frame(wait = 40)
  )
  expect_equal(computed(trial), c(FALSE, TRUE, FALSE, TRUE, FALSE))

  trial <- assign_each(
    plgp_design(y ~ I(note == ""), seed = 1),
    read_text("id,note", "1,", "2,late"),
    read_text("id,note", "3,")
  )
  expect_equal(computed(trial), c(TRUE, FALSE, TRUE))

  trial <- assign_each(
    plgp_design(y ~ as.integer(grade), seed = 1),
    data.frame(grade = factor("mild", c("none", "mild", "bad"))),
    data.frame(grade = factor("bad")),
    data.frame(grade = "none")
  )
  expect_equal(computed(trial), c(2, 3, 1))
})

test_that("so does a call on the left", {
  data <- make_data()
  hours <- transform(data, y = as.difftime(y, units = "hours"))
  expect_equal(
    coef(plgp_fit(I(y > 1) ~ x1, hours)),
    coef(plgp_fit(I(y > 1) ~ x1, data))
  )
  expect_refusal(
    plgp_fit(I(y > 1) ~ x1, transform(data, y = format(y))),
    "letter by letter"
  )
})

test_that("a call that cannot mean the same for every batch is refused", {
  pool <- transform(make_pool(6), site = c("b", "a", "c"), day = .Date(id))
  formulas <- list(
    y ~ I(x1 / max(x1)),
    y ~ rank(x1),
    y ~ as.integer(factor(site)),
    y ~ I(Sys.Date() - day),
    y ~ I(x1 + runif(length(x1)))
  )
  for (formula in formulas) {
    trial <- plgp_design(formula, seed = 1)
    expect_refusal(
      Reduce(plgp_assign, split(pool, pool$id), trial),
      "depends on"
    )
  }
})

test_that("a trial keeps the functions that it calls, and no more", {
  skip_if_not_installed("callr")
  file <- withr::local_tempfile()
  local({
    secret <- "Private"
    limit <- 2
    capped <- function(x) pmin(x, limit)
    score <- function(x) capped(x) + median(c(0, 10))
    saveRDS(
      plgp_design(y ~ score(x), seed = 1),
      file,
      ascii = TRUE,
      compress = FALSE
    )
  })
  expect_no_match(readLines(file), "Private")
  value <- callr::r(
    function(file) {
      assign("score", function(x) -x, globalenv())
      assign("limit", 100, globalenv())
      plgpdesign::plgp_assign(readRDS(file), data.frame(x = c(1, 3)))$units[[2]]
    },
    list(file)
  )
  expect_equal(value, c(6, 7))
})

test_that("clusters are never read as covariates", {
  data <- transform(make_data(), site = 1:5)
  for (formula in list(
    y ~ x1 + (1 | site),
    y ~ cluster(site),
    y ~ survival::cluster(site)
  )) {
    expect_refusal(plgp_fit(formula, data), "arm varies within site")
    expect_refusal(plgp_design(formula, data), "clustered")
  }
})

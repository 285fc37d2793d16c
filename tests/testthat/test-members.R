# Following a cluster trial whose outcomes are in a table of members.

sites <- data.frame(id = 1:40, urban = 1:40 > 25, size = c(4, 6))
people <- withr::with_seed(1, {
  id <- rep(sites$id, sites$size)
  before <- rnorm(length(id))
  y <- before + rnorm(40, sd = 0.5)[id] + rnorm(length(id))
  data.frame(id, before, y, mood = ifelse(y > 0, "up", "down"))
})
people$y[people$id > 36] <- NA

site_trial <- function(arm = rep(c("control", "treatment"), each = 2), ...) {
  design <- plgp_design(
    y ~ urban,
    sites,
    size = "size",
    secondary = ~mood,
    stopping = plgp_stopping(effect = 0.45, futility = FALSE),
    seed = 1,
    ...
  )
  plgp_assign(design, cbind(sites, arm), given = TRUE)
}
trial <- site_trial(member_covariates = ~before)

printed <- function(x) {
  gsub("\\s+", " ", paste(capture.output(x), collapse = " "))
}

report_text <- function(design, ...) {
  testthat::skip_if_not_installed("rmarkdown")
  testthat::skip_if_not(rmarkdown::pandoc_available())
  file <- withr::local_tempfile(fileext = ".html")
  plgp_report(design, file, ...)
  gsub("\\s+", " ", paste(readLines(file), collapse = " "))
}

test_that("a summary counts members, and says when a look is due", {
  progress <- summary(trial, members = people)
  expect_equal(progress$flow$total[progress$flow$stage == "analysed"], 36)
  expect_equal(progress$pending$id, 37:40)
  expect_equal(progress$outcomes$recorded, c(36, 40))
  expect_equal(progress$outcomes$members, c(180, 200))
  fit <- plgp_fit(trial, members = people)
  expect_equal(progress$precision$std.error, tidy(fit)$std.error)
  expect_match(printed(progress), "A look is due now")
  looked <- suppressMessages(plgp_look(trial, members = people))
  expect_lt(
    abs(progress$monitoring$fraction - plgp_looks(looked)$fraction),
    0.2
  )
  expect_false(summary(looked, members = people)$monitoring$due)

  table <- plgp_baseline(trial, of = "outcomes", members = people)
  expect_equal(table$total[table$statistic != "mean (SD)"], c("200", "20"))
  expect_refusal(plgp_baseline(trial, members = people), "outcomes")
})

test_that("blind output from members is the same whatever the arms", {
  means <- tapply(people$before, people$id, mean)
  sorted <- ifelse(means > median(means), "treatment", "control")
  blind <- function(trial) {
    list(
      summary(trial, blind = TRUE, members = people),
      plgp_baseline(trial, TRUE, "outcomes", people)
    )
  }
  other <- site_trial(unname(c(sorted)), member_covariates = ~before)
  expect_equal(blind(other), blind(trial))
})

test_that("without its members a cluster trial says that it needs them", {
  expect_match(printed(trial), "Give `members` .* when a look is due")
  expect_match(printed(site_trial()), "Give `members`")
  expect_refusal(plgp_fit(trial), "as `members`")
  expect_refusal(plgp_look(site_trial()), "as `members`")
  # Recorded means are not what its looks will test.
  recorded <- plgp_record(trial, aggregate(y ~ id, people, mean))
  expect_true(is.na(summary(recorded)$monitoring$fraction))
})

test_that("looks with members and without cannot be mixed", {
  early <- people[people$id <= 24, ]
  means <- function(rows) aggregate(y ~ id, rows, mean)
  free <- plgp_record(site_trial(), means(early))
  on_members <- suppressMessages(plgp_look(free, members = early))
  on_means <- suppressMessages(plgp_look(free))
  later <- function(trial) plgp_record(trial, means(people))
  expect_refusal(plgp_look(later(on_members)), "give `members`")
  expect_refusal(plgp_look(later(on_means), members = people), "leave out")
  expect_refusal(plgp_look(later(trial)), "give `members`")
  expect_no_match(printed(on_means), "Give `members`")
})

test_that("the methods say how clusters are analysed", {
  expect_match(plgp_methods(trial), "weighted by its number of members .size.")
  expect_match(plgp_methods(trial), "within clusters for: before")
  expect_match(plgp_methods(site_trial(average = "clusters")), "counting once")
  expect_no_match(plgp_methods(plgp_design(y ~ urban, sites)), "cluster")
})

test_that("a report has the estimates from members", {
  text <- report_text(trial, members = people)
  expect_true(grepl("From 180 outcomes .* in 36 clusters", text))
  expect_true(grepl("mood = up", text))
  expect_false(grepl("no estimate", text, ignore.case = TRUE))
  expect_refusal(report_text(trial, members = people["y"]), "id")
})

test_that("the primary outcome's prior and noise SD do not stop a report", {
  units <- withr::with_seed(
    1,
    data.frame(
      id = 1:40,
      x = rnorm(40),
      y = rnorm(40),
      cost = rnorm(40, sd = 1000),
      days = rexp(40),
      died = rbinom(40, 1, 0.7),
      grade = ordered(sample(c("a", "b", "c"), 40, TRUE))
    )
  )
  run <- function(model) {
    design <- plgp_design(
      y ~ x,
      units[c("id", "x")],
      n = 40,
      model = model,
      rule = plgp_random_rule(),
      secondary = ~ cost + Surv(days, died) + grade,
      seed = 1
    )
    plgp_record(design, units)
  }
  plain <- run(plgp_model())
  informed <- run(plgp_model(prior = c(1, 0.1), noise_sd = 1))
  for (model in list(plgp_model(prior = c(1, 0.1)), plgp_model(noise_sd = 1))) {
    for (label in c("cost", "Surv(days, died)", "grade")) {
      expect_equal(
        tidy(plgp_fit(run(model), outcome = label)),
        tidy(plgp_fit(plain, outcome = label))
      )
    }
  }
  text <- report_text(informed)
  expect_true(grepl("Secondary outcomes.*[Hh]azard ratio.*grade", text))
  expect_false(grepl("No estimate", text))
})

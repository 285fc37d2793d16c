pool <- make_pool(80)
start <- function(formula = Surv(days, died) ~ x1, ...) {
  plgp_design(formula, pool, 40, seed = 1, ...)
}
ids <- plgp_pending(start())$id
export <- withr::with_seed(
  1,
  data.frame(
    id = ids,
    days = ceiling(100 * rexp(40)),
    died = rep_len(c("Yes", "No", "Yes"), 40),
    qol = round(rnorm(40, 50, 9)),
    pain = ordered(sample(3, 40, TRUE), labels = c("none", "some", "much")),
    mood = sample(c("low", "good"), 40, TRUE),
    notes = "seen"
  )
)

test_that("longer follow-up of a censored unit is news", {
  trial <- plgp_record(start(), export)
  later <- export
  later$days[c(2, 5)] <- later$days[c(2, 5)] + 30
  later$died[5] <- "Yes"
  trial <- plgp_record(trial, later)
  events <- tail(plgp_log(trial), 2)
  expect_equal(
    as.list(events[c("event", "value", "status")]),
    list(
      event = c("follow", "follow"),
      value = later$days[c(2, 5)],
      status = 0:1
    )
  )
  fresh <- plgp_fit(
    Surv(days, died) ~ x1,
    cbind(later, as.data.frame(trial)[c("arm", "x1")]),
    population = pool
  )
  expect_equal(confint(plgp_fit(trial)), confint(fresh), tolerance = exact)
  expect_identical(plgp_record(trial, as.data.frame(trial)), trial)
  expect_refusal(plgp_record(trial, export[2, ]), "censored.*amend")
  expect_refusal(plgp_record(trial, transform(later[1, ], days = 999)), "amend")
  expect_equal(
    tail(plgp_log(plgp_record(trial, export[2, ], TRUE))$event, 1),
    "amend"
  )
  expect_refusal(plgp_record(trial, export[c("id", "days")]), "no column died")
  expect_refusal(
    plgp_record(start(), transform(export, died = NA)),
    "died must be given"
  )
  expect_true(plgp_verify(trial)$ok)
})

test_that("so is a count over a longer exposure", {
  trial <- start(falls ~ x1 + offset(log(weeks)))
  trial <- plgp_record(trial, data.frame(id = ids, falls = 0:3, weeks = 10))
  trial <- plgp_record(trial, data.frame(id = ids[1], falls = 2, weeks = 20))
  expect_equal(
    unlist(as.data.frame(trial)[1, c("falls", "weeks")]),
    c(falls = 2, weeks = 20)
  )
  expect_refusal(
    plgp_record(trial, data.frame(id = ids[1], falls = 1, weeks = 30)),
    "2 in 20"
  )
  expect_named(coef(plgp_fit(trial)), "treatment / control")
})

test_that("secondary outcomes are recorded and fitted like the primary", {
  trial <- start(qol ~ x1, secondary = ~ pain + mood + Surv(days, died))
  trial <- plgp_record(trial, export[c("id", "pain", "days", "died")])
  expect_equal(nrow(plgp_pending(trial)), 40)
  trial <- plgp_record(trial, export)
  expect_equal(nrow(plgp_pending(trial)), 0)
  expect_equal(summary(trial)$outcomes$recorded, rep(40, 4))
  worse <- data.frame(id = ids[match("none", export$pain)], pain = "much")
  expect_refusal(plgp_record(trial, worse), "`pain` = none, not much")
  trial <- plgp_record(trial, worse, amend = TRUE)
  expect_equal(
    unlist(tail(plgp_log(trial), 1)[c("event", "outcome")]),
    c(event = "amend", outcome = "pain")
  )
  expect_refusal(
    plgp_record(trial, transform(worse, pain = "awful"), TRUE),
    "awful"
  )
  units <- as.data.frame(trial)
  expect_equal(
    confint(plgp_fit(trial, outcome = "pain")),
    confint(plgp_fit(pain ~ x1, units, population = pool)),
    tolerance = exact
  )
  expect_output(
    print(plgp_fit(trial, outcome = "Surv(days,died)")),
    "Hazard ratio"
  )
  expect_refusal(plgp_fit(trial, outcome = "sleep"), "one of")

  skip_if_not_installed("rmarkdown")
  skip_if_not(rmarkdown::pandoc_available())
  file <- withr::local_tempfile(fileext = ".html")
  text <- gsub(
    "\\s+",
    " ",
    paste(readLines(plgp_report(trial, file)), collapse = " ")
  )
  for (part in c("higher on pain", "mood = low", "Hazard ratio for Surv")) {
    expect_true(grepl(part, text, fixed = TRUE), label = part)
  }
})

test_that("the protocol's measure is the fit's, and must suit the outcome", {
  trial <- plgp_record(start(measure = "rmst", horizon = 90), export)
  expect_output(print(plgp_fit(trial)), "event-free time up to 90")
  expect_match(plgp_methods(trial), "event-free time up to 90")
  expect_equal(
    summary(trial)$precision$std.error,
    tidy(plgp_fit(trial))$std.error
  )
  expect_refusal(start(measure = "rmst"), "horizon")
  expect_refusal(start(qol ~ x1, measure = "rmst"), "does not suit")
})

test_that("the randomisation test finds an effect on a time", {
  trial <- plgp_assign(plgp_design(Surv(time, status) ~ x1, seed = 1), pool)
  units <- plgp_pending(trial)
  p_value <- function(ratio) {
    death <- withr::with_seed(1, rexp(80, ratio^(units$arm == "treatment")))
    sheet <- data.frame(
      id = units$id,
      time = pmin(death, 1),
      status = death < 1
    )
    plgp_test(plgp_record(trial, sheet), 99)$p.value
  }
  expect_equal(p_value(5), 0.01)
  expect_gt(p_value(1), 0.05)
})

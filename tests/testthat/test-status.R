adtte <- withr::with_seed(1, {
  arm <- rep(0:1, 60)
  time <- rexp(120, 0.5^arm)
  end <- runif(120, 0.5, 3)
  data.frame(
    id = 1:120,
    arm,
    x = rnorm(120),
    AVAL = pmin(time, end),
    CNSR = (time > end) * sample(3, 120, TRUE),
    died = as.numeric(time <= end)
  )
})
cox <- function(status) {
  unname(coef(survival::coxph(survival::Surv(AVAL, status) ~ arm, adtte)))
}
expect_hazard <- function(fit, status = adtte$died) {
  testthat::expect_equal(unname(coef(fit)), cox(status), tolerance = 1e-4)
}
start <- function(formula, data = adtte, ...) {
  plgp_design(formula, data = data, seed = 1, ...)
}
fit_status <- function(status, ...) {
  plgp_fit(
    Surv(AVAL, status) ~ 1,
    list2DF(c(adtte, list(status = status))),
    ...
  )
}

test_that("CNSR is read as ADaM defines it, unless `event` says otherwise", {
  expect_message(fit <- plgp_fit(Surv(AVAL, CNSR) ~ 1, adtte), "ADaM")
  expect_hazard(fit)
  expect_message(trial <- start(Surv(AVAL, CNSR) ~ 1), "ADaM")
  expect_hazard(plgp_fit(trial))
  expect_hazard(
    plgp_fit(Surv(AVAL, CNSR) ~ 1, adtte, event = 1),
    adtte$CNSR == 1
  )
  second <- suppressMessages(start(x ~ 1, secondary = ~ Surv(AVAL, CNSR)))
  expect_hazard(plgp_fit(second, outcome = "Surv(AVAL, CNSR)"))
  expect_hazard(plgp_fit(second, outcome = "Surv(AVAL, CNSR)", event = 0))
})

test_that("a trial records ADTTE as it comes, and follows it up", {
  trials <- list(
    start(Surv(AVAL, CNSR) ~ 1, event = 0),
    start(Surv(AVAL, CNSR == 0) ~ 1)
  )
  listed <- start(Surv(AVAL, CNSR == 0) ~ 1, allowed = list(CNSR = 0:3))
  expect_hazard(plgp_fit(listed))
  censored <- which(adtte$CNSR == 2)[1]
  later <- data.frame(id = censored, AVAL = 4, CNSR = 0)
  for (trial in trials) {
    expect_hazard(plgp_fit(trial))
    expect_equal(as.data.frame(trial)$CNSR, adtte$CNSR)
    expect_identical(plgp_record(trial, as.data.frame(trial)), trial)
    followed <- plgp_record(trial, later)
    expect_equal(
      as.list(tail(plgp_log(followed), 1)[c("event", "status", "detail")]),
      list(event = "follow", status = 1, detail = "AVAL = 4, CNSR = 0")
    )
    expect_refusal(
      plgp_record(followed, transform(later, CNSR = 3)),
      "already has.*CNSR = 0.*CNSR = 3"
    )
    expect_refusal(plgp_record(trial, later[1:2]), "no column CNSR")
    expect_refusal(
      plgp_record(trial, transform(later, CNSR = NA)),
      "must be given with its time"
    )
  }
  expect_refusal(
    plgp_record(trials[[1]], transform(later, CNSR = -9)),
    "whole codes.*-9"
  )
})

test_that("a labelled status is not read against its labels", {
  vital <- labelled(2 - adtte$died, c(Dead = 1, Alive = 2))
  flag <- labelled(adtte$CNSR, c(Event = 0, Lost = 1, Ended = 2, Moved = 3))
  expect_refusal(fit_status(vital), "which value.*1 = Dead")
  expect_refusal(fit_status(flag), "which value.*0 = Event")
  expect_hazard(fit_status(vital, event = "dead"))
  expect_hazard(fit_status(vital, event = 1))
  expect_hazard(fit_status(flag, event = "Event"))
  expect_refusal(fit_status(vital, event = "gone"), "must be one of")
  expect_hazard(fit_status(labelled(adtte$died, c(Censored = 0, Dead = 1))))
  alive <- labelled(adtte$died + 1, c(Yes = 1, No = 2))
  expect_hazard(fit_status(alive, event = 2))
  expect_hazard(fit_status(alive, event = FALSE))

  sheet <- with_columns(adtte, flag = flag)
  expect_refusal(start(Surv(AVAL, flag) ~ 1, sheet), "which value.*when it is")
  trial <- start(Surv(AVAL, flag) ~ 1, sheet, event = "Event")
  expect_hazard(plgp_fit(trial))
  # The same codes from a file that has lost their labels.
  expect_identical(plgp_record(trial, transform(adtte, flag = CNSR)), trial)
})

test_that("`event` works or is refused wherever it is accepted", {
  flipped <- 1 - adtte$died
  for (event in list(0, "0", FALSE)) {
    expect_hazard(fit_status(adtte$died, event = event), flipped)
  }
  plain <- start(Surv(AVAL, died) ~ 1)
  expect_hazard(plgp_fit(plain, event = 1))
  expect_hazard(plgp_fit(plain, event = 0), flipped)
  expect_output(print(plgp_fit(plain, event = 0)), "with the event 0")
  for (event in list("banana", 5)) {
    expect_refusal(fit_status(adtte$died, event = event), "must be one of")
    expect_refusal(plgp_fit(plain, event = event), "cannot be")
  }
  told <- start(Surv(AVAL, CNSR) ~ 1, event = 0)
  expect_refusal(plgp_fit(told, event = 1), "recorded CNSR with 0")
  rate <- died ~ offset(log(AVAL))
  expect_refusal(start(rate, event = 1), "two values")
  expect_refusal(plgp_fit(start(rate), event = 1), "two values")
  pilot <- design_pilot(told, adtte)
  expect_equal(pilot$outcome$status, adtte$died)
})

test_that("a secondary outcome's members do not take the primary's event", {
  members <- data.frame(id = rep(1:12, 10), k = adtte$AVAL, y = adtte$died)
  test <- function(...) {
    trial <- plgp_design(y ~ 1, adtte[1:12, 1:2], 12, seed = 1, ...)
    plgp_test(trial, 19, outcome = "k", members = members[-3])$p.value
  }
  expect_equal(test(secondary = ~k, event = 0), test(secondary = ~k))
})

test_that("an older trial that counts CNSR = 1 as the event says so", {
  trial <- start(Surv(AVAL, flag) ~ 1, transform(adtte, flag = 1 - died))
  trial$protocol$outcomes[[1]]$status <- "CNSR"
  expect_warning(plgp_fit(trial), "event = 0", class = "plgp_warning_status")
  expect_hazard(plgp_fit(trial, event = 0))
})

test_that("an offset may be logged already", {
  counts <- transform(adtte, k = CNSR, logged = log(AVAL))
  poisson <- coef(glm(
    k ~ arm + offset(logged),
    poisson,
    counts,
    epsilon = 1e-14
  ))[[2]]
  expect_equal(coef(plgp_fit(k ~ offset(logged), counts))[[1]], poisson)
  expect_equal(coef(plgp_fit(start(k ~ offset(logged), counts)))[[1]], poisson)
  expect_refusal(plgp_fit(AVAL ~ offset(x), counts), "subtract the offset")
  expect_refusal(start(AVAL ~ offset(x), counts), "subtract the offset")
  expect_refusal(plgp_fit(k ~ offset(id), counts), "log of a count's exposure")
})

test_that("a status and its time must come together", {
  design <- plgp_design(Surv(AVAL, CNSR) ~ 1, event = 0, seed = 1)
  trial <- plgp_assign(design, adtte["id"])
  sheet <- data.frame(id = adtte$id[1:2], AVAL = c(10, 20), CNSR = c(0, NA))
  expect_refusal(plgp_record(trial, sheet), "CNSR must be given with its time")
  sheet[2, -1] <- list(NA, 0)
  expect_warning(trial <- plgp_record(trial, sheet), "no AVAL .* not recorded")
  expect_equal(sum(!is.na(as.data.frame(trial)$AVAL)), 1)
})

test_that("a name like CNSR is warned of, and its values are left alone", {
  data <- transform(adtte, arm = seq_along(AVAL) %% 2, OS_CNSR = 1 - died)
  data$CNSR <- data$other <- data$OS_CNSR
  fit <- function(status, ...) {
    coef(plgp_fit(eval(bquote(Surv(AVAL, .(status)) ~ 1)), data, ...))
  }
  for (status in expression(OS_CNSR, as.numeric(CNSR))) {
    expect_warning(as_given <- fit(status), "0 is censored")
    expect_equal(as_given, fit(quote(other)))
    expect_equal(expect_no_warning(fit(status, event = 0)), fit(quote(died)))
  }
  expect_no_warning(fit(quote(OS_CNSR == 0)))
  expect_warning(plgp_design(y ~ 1, secondary = ~ Surv(AVAL, OS_CNSR)), "ADaM")
})

test_that("a table of outcomes counts events, however they are coded", {
  for (formula in c(Surv(AVAL, CNSR) ~ 1, Surv(AVAL, CNSR == 0) ~ 1)) {
    trial <- suppressMessages(start(formula))
    table <- plgp_baseline(trial, of = "outcomes")
    events <- table$total[table$statistic == "event, n (%)"]
    expect_equal(sub(" .*", "", events), format(sum(adtte$CNSR == 0)))
    expect_equal(table$variable[table$statistic == "mean (SD)"], "AVAL")
  }
})

test_that("start and stop times point to a count with an offset", {
  expect_refusal(plgp_design(Surv(from, to, status) ~ 1), "offset")
})

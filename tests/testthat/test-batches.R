local_quiet()

start <- function(formula = y ~ group, ...) plgp_design(formula, seed = 1, ...)
groups <- function(trial) as.character(plgp_pending(trial)$group)

test_that("a retyped or re-encoded value joins its level", {
  latin <- iconv("Z\u00fcrich", "UTF-8", "latin1")
  cases <- list(
    list(c("T", "B"), TRUE, "T"),
    list(c("true", "other"), TRUE, "true"),
    list(c("M", "X"), FALSE, "F"),
    list(c("007", "012"), 12L, "012"),
    list(c("1.50", "2b"), 1.5, "1.50"),
    list(c("Z\u00fcrich", "Bern"), "Zu\u0308rich", "Z\u00fcrich"),
    list(c("Z\u00fcrich", "Bern"), latin, "Z\u00fcrich"),
    list(c("Z\u00fcrich", "Bern"), "Z\u00c3\u00bcrich", "Z\u00fcrich"),
    list(c("5 \u00b5g", "none"), "5 \u03bcg", "5 \u00b5g")
  )
  for (case in cases) {
    trial <- assign_each(
      start(rule = plgp_rule(strata = "group")),
      data.frame(group = case[[1]]),
      data.frame(group = case[[2]])
    )
    expect_equal(groups(trial), c(case[[1]], case[[3]]))
  }
})

test_that("or is refused, with the cause", {
  add <- function(levels, value) {
    trial <- start(rule = plgp_rule(strata = "group"))
    assign_each(trial, data.frame(group = levels), data.frame(group = value))
  }
  expect_refusal(add(c("Leeds", "York"), "YORK"), "only in case.*YORK")
  expect_refusal(add(c("Leeds", "York"), 2), "now holds numbers")
  expect_refusal(add(c("1.1", "1.10"), 1.1), "could be any of")
  expect_refusal(add(c("03", "3"), "3"), "zeros")
  skip_if_not(l10n_info()$`UTF-8`)
  expect_refusal(add("Z\u00fcrich", "Z\xfcrich"), "fileEncoding")
})

test_that("a new level comes with a message, unless `allowed` bars it", {
  withr::local_options(rlib_message_verbosity = "default")
  trial <- plgp_assign(start(), data.frame(group = c("a", "b")))
  expect_message(plgp_assign(trial, data.frame(group = "c")), 'new level: "c"')
  expect_no_message(plgp_assign(trial, data.frame(group = "b")))
  closed <- start(allowed = list(group = c("F", "M")))
  closed <- assign_each(
    closed,
    data.frame(group = FALSE),
    data.frame(group = "m")
  )
  expect_equal(groups(closed), c("F", "M"))
  expect_refusal(plgp_assign(closed, data.frame(group = "U")), '"U".*only "F"')
})

test_that("an odd first walk-in does not fix a column's type", {
  scale <- c(None = 0, Worst = 10)
  cases <- list(
    list(list(TRUE, "K"), c("T", "K")),
    list(list(3, "B2"), c("3", "B2")),
    list(list("unknown", 71.5), c(NA, 71.5)),
    list(list(labelled(0, scale), labelled(4, scale)), c(0, 4))
  )
  for (case in cases) {
    rest <- rep(case[[2]], 5)
    whole <- data.frame(id = 1:12, group = c(case[[2]], rest))
    trial <- start()
    for (id in 1:12) {
      value <- if (id <= 2) case[[1]][[id]] else whole$group[id]
      arrival <- list2DF(list(id = id, group = value))
      trial <- suppressWarnings(
        plgp_assign(trial, arrival),
        c("plgp_warning_label", "plgp_warning_type")
      )
    }
    expect_equal(groups(trial), as.character(whole$group))
    expect_equal(picks(trial), picks(plgp_assign(start(), whole)))
    expect_true(plgp_verify(trial)$ok)
  }
  trial <- assign_each(
    start(y ~ I(sex == "F")),
    read_text("sex", "F"),
    read_text("sex", "M")
  )
  expect_equal(trial$units[[2]], c(TRUE, FALSE))
  expect_refusal(
    assign_each(start(), data.frame(group = 54), data.frame(group = "n/a")),
    "na.strings"
  )
})

test_that("a remark is never made missing in silence, nor any other word", {
  then_number <- function(first) {
    assign_each(start(), data.frame(group = first), data.frame(group = 71.5))
  }
  for (remark in c("unknown", "<5")) {
    expect_warning(
      trial <- then_number(remark),
      remark,
      class = "plgp_warning_type"
    )
    expect_equal(plgp_pending(trial)$group, c(NA, 71.5))
  }
  expect_refusal(then_number("Leeds"), "Leeds.*now holds numbers")
  words <- c("unknown", "n/a", "missing", "Leeds")
  expect_equal(groups(plgp_assign(start(), data.frame(group = words))), words)
})

test_that("if reading a column anew changes the past, the log says so", {
  first <- data.frame(
    group = c(FALSE, NA, FALSE, NA, FALSE, FALSE),
    x = sin(1:6)
  )
  trial <- assign_each(
    start(y ~ group + x),
    first,
    data.frame(group = "M", x = 0)
  )
  expect_equal(sum(plgp_log(trial)$event == "mend"), 1)
  expect_output(print(plgp_verify(trial)), "passes.*another")
})

test_that("a stratum is a category, whatever its codes", {
  units <- transform(make_pool(), site = c(10, 30, 20))
  run <- function(units) {
    trial <- start(y ~ x1 + site, rule = plgp_rule(strata = "site"))
    record_all(plgp_assign(trial, units))
  }
  words <- run(transform(units, site = paste("site", site)))
  expect_equal(picks(run(units)), picks(words))
  expect_equal(confint(plgp_fit(run(units))), confint(plgp_fit(words)))
})

test_that("dates are the same in every class, and are shown as dates", {
  day <- as.Date("2024-02-20") + c(0:18 * 3, 200)
  forms <- list(
    day,
    format(day),
    format(day, "%Y/%m/%d"),
    as.POSIXct(format(day), "Asia/Tokyo"),
    paste0(day, "T00:00:00Z"),
    structure(as.integer(day), class = c("IDate", "Date"))
  )
  run <- function(first, later) {
    trial <- plgp_design(y ~ day, list2DF(list(day = first[1:15])), 6, seed = 1)
    plgp_assign(trial, list2DF(list(day = later[16:20])))
  }
  trial <- run(day, day)
  for (first in forms) {
    for (later in forms) {
      expect_equal(as.data.frame(run(first, later)), as.data.frame(trial))
    }
  }
  expect_output(print(summary(trial)$balance), "2024-03-12")
  expect_output(print(summary(trial)), "2024-03-12")
  noon <- as.POSIXct(paste(day, "12:00"), "Europe/Paris")
  expect_equal(
    tail(plgp_pending(run(noon, paste(day, "12:00")))$day, 5),
    noon[16:20]
  )
  for (bad in c("2024-02-30", "2024-03-011", "2024-03", "2024-03-01 noon")) {
    expect_refusal(run(day, rep(bad, 20)), "must hold Dates")
  }
})

test_that("64-bit integers are ids in full, and otherwise numbers", {
  skip_if_not_installed("bit64")
  pool <- make_pool(20, 1)
  pool$x1 <- round(1e10 * pool$x1)
  long <- with_columns(
    pool,
    id = bit64::as.integer64("9007199254740992") + pool$id,
    x1 = bit64::as.integer64(pool$x1)
  )
  units <- plgp_pending(plgp_design(y ~ x1, long, 20, seed = 1))
  plain <- plgp_pending(plgp_design(y ~ x1, pool, 20, seed = 1))
  expect_setequal(units$id, as.character(long$id))
  expect_equal(units[-1], plain[-1])
})

test_that("bands are categories, and cleaning changes no meaning", {
  for (levels in list(
    c("<18", "18-40", ">40", "65+"),
    c("1 m\u00b2", "10\u00b3 \u00b5g")
  )) {
    trial <- plgp_assign(start(), data.frame(group = rep(levels, 3)))
    expect_equal(groups(trial), rep(levels, 3))
  }
  expect_refusal(
    plgp_assign(start(), data.frame(group = c("<5", "7.2", "9"))),
    "mostly numbers"
  )
  expect_equal(
    groups(plgp_assign(start(), read_text("id,group", "1, NA", "2, a"))),
    c(NA, "a")
  )
})

test_that("a missing column's message points at the likely cause", {
  expect_refusal(
    start(y ~ age, pool = data.frame(PID = 1:3, age = 1:3), id = "pid"),
    "Did you mean PID"
  )
  expect_refusal(
    start(y ~ weight, pool = data.frame(wieght = 1, Weight. = 2)),
    "mean Weight"
  )
  titled <- read_text("Baseline visit,", ",", "id,age", "1,50")
  expect_refusal(start(y ~ age, pool = titled), "row 2.*title")
  expect_refusal(
    start(y ~ ., pool = data.frame(id = 1:5)),
    "stands for no column"
  )
})

test_that("dates that version 0.1.0 saved from data.table take more rows", {
  saved <- structure(19000L, class = c("IDate", "Date"))
  expect_identical(bind_column(saved, .Date(19001)), .Date(c(19000, 19001)))
})

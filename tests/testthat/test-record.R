walk_ins <- function(ids) {
  withr::with_seed(ids[1], {
    data.frame(
      id = ids,
      age = round(rnorm(length(ids), 55, 10)),
      site = sample(c("north", "south"), length(ids), TRUE)
    )
  })
}
started <- function(n = 20, ...) {
  plgp_assign(plgp_design(y ~ age + site, seed = 1, ...), walk_ins(seq_len(n)))
}

test_that("a correction changes the future, and leaves the past", {
  trial <- started()
  fix <- data.frame(id = 2:3, age = c(30, NA), site = c(NA, "east"))
  fixed <- suppressMessages(plgp_correct(trial, fix, "source check", "DM"))
  table <- as.data.frame(fixed)
  expect_equal(table$age[2:3], c(30, walk_ins(1:20)$age[3]))
  expect_equal(as.character(table$site[3]), "east")
  expect_equal(table$arm, as.data.frame(trial)$arm)
  events <- tail(plgp_log(fixed), 2)
  expect_equal(events$detail[1], paste("age:", walk_ins(1:20)$age[2], "to 30"))
  expect_equal(
    c(events$reason, events$by),
    rep(c("source check", "DM"), each = 2)
  )
  later <- plgp_assign(fixed, walk_ins(21:40))
  expect_true(plgp_verify(later)$ok)
  unfixed <- plgp_assign(trial, walk_ins(21:40))
  expect_false(identical(
    plgp_log(unfixed)$gain[41],
    tail(plgp_log(later)$gain, 1)
  ))
  later$log$earlier[[22]]$columns$age[1] <- 31
  expect_false(plgp_verify(later)$ok)
})

test_that("a corrected pool gives the fit of one that was always right", {
  right <- walk_ins(1:40)
  wrong <- transform(right, age = replace(age, 1:2, c(95, NA)))
  data <- data.frame(id = 1:30, arm = 0:1, y = right$age[1:30] / 9 + sin(1:30))
  start <- function(pool) {
    plgp_design(y ~ log(age) + site, pool, data = data, seed = 1)
  }
  fixed <- plgp_correct(start(wrong), right, "all of it again")
  expect_equal(sum(plgp_log(fixed)$event == "correct"), 2)
  expect_equal(tidy(plgp_fit(fixed)), tidy(plgp_fit(start(right))))
  expect_equal(
    plgp_pending(plgp_next(fixed, 5)),
    plgp_pending(plgp_next(start(right), 5))
  )
})

test_that("a column that was empty can be filled, and the audit is whole", {
  pool <- transform(walk_ins(1:30), stage = NA)
  trial <- suppressMessages(plgp_design(y ~ ., pool, 10, seed = 1))
  filled <- data.frame(id = 1:30, stage = c("early", "late"))
  trial <- plgp_next(suppressMessages(plgp_correct(trial, filled, "came")), 10)
  expect_equal(plgp_verify(trial)[c("ok", "arms")], list(ok = TRUE, arms = 20))
})

test_that("outcomes are corrected too, and a lone blank retracts", {
  trial <- plgp_record(started(), setNames(1:20 + 0.5, 1:20))
  trial <- plgp_correct(trial, data.frame(id = 1, y = 7), "slip")
  trial <- plgp_correct(trial, data.frame(id = 2, age = NA), "wrong person")
  expect_equal(as.data.frame(trial)$y[1], 7)
  expect_true(is.na(as.data.frame(trial)$age[2]))
  expect_equal(tail(plgp_log(trial)$reason, 2), c("slip", "wrong person"))
  expect_true(plgp_verify(trial)$ok)
  expect_message(plgp_correct(trial, data.frame(id = 1, y = 7), "x"), "nothing")
  expect_refusal(
    plgp_correct(trial, data.frame(id = 1, agee = 7), "x"),
    "no column"
  )
  expect_refusal(plgp_correct(trial, data.frame(id = 1, age = 7)), "reason")
})

test_that("other verbs never drop a changed value in silence", {
  pool <- transform(walk_ins(1:10), age = replace(age, 2, NA))
  trial <- plgp_assign(plgp_design(y ~ age, pool, seed = 1), 1)
  changed <- data.frame(id = 1, age = 20, y = 3)
  expect_refusal(plgp_record(trial, changed, amend = TRUE), "plgp_correct")
  expect_refusal(plgp_add(trial, changed), "plgp_correct")
  filled <- data.frame(id = 2, age = 61, y = 3)
  expect_refusal(plgp_assign(trial, filled), "plgp_correct")
  expect_message(plgp_record(plgp_assign(trial, 2), filled), "plgp_correct")
})

test_that("given arms are entered, balanced against and held fixed", {
  manual <- transform(walk_ins(21:26), arm = "treatment")
  expect_refusal(plgp_assign(started(), manual), "given = TRUE")
  expect_refusal(plgp_assign(started(), manual[1:3], TRUE), "an arm for")
  trial <- plgp_assign(started(), manual, TRUE, "back-up list")
  trial <- plgp_assign(trial, walk_ins(27:40))
  arm <- as.data.frame(trial)$arm
  expect_true(all(arm[21:26] == "treatment"))
  expect_gt(mean(arm[27:40] == "control"), 0.5)
  expect_true(plgp_verify(trial)$ok)
  redrawn <- redraws(trial, 1:40, 20)
  expect_true(all(redrawn[21:26, ] == 2))
  expect_setequal(redrawn[30, ], 1:2)
})

test_that("a drop can be undone", {
  trial <- plgp_design(y ~ age, walk_ins(1:10), seed = 1)
  expect_refusal(plgp_restore(trial, 5, "slip"), "not dropped")
  dropped <- plgp_drop(trial, 5, "ineligible")
  expect_refusal(plgp_assign(dropped, 5), "plgp_restore")
  restored <- plgp_assign(plgp_restore(dropped, 5, "slip"), 5)
  expect_equal(plgp_log(restored)$event[2:3], c("drop", "restore"))
  expect_equal(plgp_pending(restored), plgp_pending(plgp_assign(trial, 5)))
})

test_that("the fit, the flow and the diagram account for the ineligible", {
  trial <- plgp_record(started(40), setNames(sin(1:40), 1:40))
  trial <- plgp_drop(trial, 1:4, "ineligible", "too young")
  flow <- summary(trial)$flow
  expect_equal(flow$total[flow$stage == "ineligible, outcome kept"], 4)
  printed <- paste(capture.output(plgp_fit(trial)), collapse = " ")
  expect_match(printed, "36 units.*eligible.*40 outcomes.*4 ineligible")
  labels <- plot(trial, "consort")$data$label
  expect_match(labels[3], "Assigned (n = 40)", fixed = TRUE)
  expect_match(tail(labels, 2), "too young")
})

test_that("the baseline table has means, shares and gaps", {
  trial <- plgp_correct(started(), data.frame(id = 1, age = NA), "unknown")
  units <- subset(as.data.frame(trial), arm == "control")
  table <- plgp_baseline(trial)
  age <- na.omit(units$age)
  expect_equal(table$control[2], sprintf("%.3g (%#.3g)", mean(age), sd(age)))
  expect_equal(table$total[table$statistic == "missing"], "1")
  north <- units$site == "north"
  expect_equal(
    table$control[table$statistic == "north, n (%)"],
    sprintf("%d (%.0f%%)", sum(north), 100 * mean(north))
  )
  expect_named(plgp_baseline(trial, TRUE), c("variable", "statistic", "total"))
})

test_that("the methods say only what happened", {
  earlier <- transform(walk_ins(1:20), arm = "control", y = sin(id))
  rule <- plgp_rule(ratio = c(1, 1), learn = TRUE)
  trial <- plgp_design(y ~ age, data = earlier, rule = rule, seed = 1)
  text <- plgp_methods(plgp_assign(trial, walk_ins(21:30)))
  expect_no_match(text, "random arms|tuned|learn")
  expect_match(text, "For 20 units the arm was set outside")
  planned <- plgp_design(y ~ age, walk_ins(1:30), seed = 1)
  expect_no_match(plgp_methods(planned), "\\b(was|were|had)\\b")
  expect_match(
    plgp_methods(plgp_next(planned, 9)),
    "chose 9 participants from 30.*averaged over the 30 units of the pool"
  )
})

# The model is a row per unit. Each verb returns the new trial and model.
model_verbs <- function(one_of) {
  free <- function(m) !m$armed & is.na(m$drop)
  list(
    pick = function(t, m) {
      assign <- runif(1) < 0.5
      before <- as.data.frame(t)$id
      t <- plgp_next(t, 1, assign = assign)
      m$armed[m$id == setdiff(as.data.frame(t)$id, before)] <- assign
      list(t, m)
    },
    assign = function(t, m) {
      i <- one_of(free(m))
      m$armed[i] <- TRUE
      list(plgp_assign(t, m$id[i]), m)
    },
    give = function(t, m) {
      i <- one_of(free(m))
      m$armed[i] <- TRUE
      units <- data.frame(id = m$id[i], arm = sample(0:1, 1))
      list(plgp_assign(t, units, given = TRUE), m)
    },
    enter = function(t, m) {
      unit <- walk_ins(max(m$id) + 1)
      armed <- runif(1) < 0.5
      t <- if (armed) plgp_assign(t, unit) else plgp_add(t, unit, TRUE)
      list(t, rbind(m, data.frame(unit, armed, y = NA, drop = NA)))
    },
    record = function(t, m) {
      i <- one_of(m$armed)
      m$y[i] <- if (runif(1) < 0.9) rnorm(1) else NA
      list(plgp_record(t, m[i, c("id", "age", "y")], amend = TRUE), m)
    },
    drop = function(t, m) {
      i <- one_of(m$armed | runif(nrow(m)) < 0.2)
      m$drop[i] <- sample(drop_types, 1)
      list(plgp_drop(t, m$id[i], m$drop[i], "why"), m)
    },
    restore = function(t, m) {
      i <- one_of(!is.na(m$drop))
      m$drop[i] <- NA
      list(if (length(i) > 0) plgp_restore(t, m$id[i], "slip") else t, m)
    },
    correct = function(t, m) {
      i <- one_of(m$armed | runif(nrow(m)) < 0.2)
      m$age[i] <- sample(40:70, 1)
      m$site[i] <- sample(c("north", "south", "east"), 1)
      list(plgp_correct(t, m[i, c("id", "age", "site")], "check"), m)
    }
  )
}

test_that("any sequence of verbs keeps the table, flow, fit and audit true", {
  verbs <- model_verbs(function(at) head(which(at)[sample.int(sum(at))], 1))
  rules <- list(
    plgp_rule(),
    plgp_rule(strata = "site"),
    plgp_rule(learn = TRUE),
    plgp_random_rule()
  )
  for (seed in seq_len(as.integer(Sys.getenv("PLGP_SEQUENCES", 8)))) {
    withr::local_seed(seed)
    pool <- walk_ins(1:60)
    trial <- plgp_design(
      y ~ log(age) + site,
      pool,
      rule = rules[[seed %% 4 + 1]],
      seed = seed
    )
    trial <- plgp_record(plgp_assign(trial, 1:16), setNames(sin(1:16), 1:16))
    model <- data.frame(
      pool,
      armed = 1:60 <= 16,
      y = sin(1:16)[1:60],
      drop = NA
    )
    for (verb in sample(verbs, 30, TRUE)) {
      done <- suppressMessages(verb(trial, model))
      trial <- done[[1]]
      model <- done[[2]]
    }
    table <- subset(as.data.frame(trial), !is.na(arm))
    table <- transform(table[order(table$id), ], site = as.character(site))
    armed <- model[model$armed, ]
    shared <- c("id", "age", "site", "y")
    expect_equal(table[shared], armed[shared], ignore_attr = TRUE)
    flow <- summary(trial, blind = TRUE)
    at <- function(stage) sum(flow$flow$total[grepl(stage, flow$flow$stage)])
    expect_equal(at("^screened"), nrow(model))
    expect_equal(
      at("^not approached|^invited|before assignment|^assigned"),
      nrow(model)
    )
    expect_equal(at("^assigned"), nrow(armed))
    expect_equal(at("recorded|pending|no outcome"), nrow(armed))
    expect_equal(at("pending"), sum(is.na(armed$y) & is.na(armed$drop)))
    expect_equal(sum(flow$reasons$total), sum(!is.na(model$drop)))
    expect_equal(at("analysed"), sum(!is.na(armed$y)))
    expect_equal(nobs(suppressWarnings(plgp_fit(trial))), at("analysed"))
    expect_true(plgp_verify(trial)$ok, label = seed)
  }
})

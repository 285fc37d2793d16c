data <- transform(
  make_data(90, 2),
  site = factor(rep_len(c("n", "e", "s"), 90), c("s", "n", "e"))
)
data$y <- data$y + 1.5 * (data$arm == "b") * (data$site == "e")

test_that("with no other covariate, each level is its own two-sample test", {
  subgroups <- plgp_subgroups(plgp_fit(y ~ site, data), ~site)
  expect_equal(subgroups$level, c("s", "n", "e"))
  expect_equal(subgroups$n, c(30, 30, 30))
  tests <- lapply(split(data, data$site), function(part) t.test(y ~ arm, part))
  expect_equal(
    subgroups$estimate,
    unname(sapply(tests, function(test) diff(test$estimate)))
  )
  expect_equal(
    subgroups$std.error,
    unname(sapply(tests, `[[`, "stderr")),
    tolerance = 0.02
  )
  anova <- anova(lm(y ~ arm * site, data))
  expect_equal(
    log(subgroups$p.interaction[1]),
    log(anova$`Pr(>F)`[3]),
    tolerance = 0.3
  )
})

test_that("it finds the level that differs, and takes calls", {
  fit <- plgp_fit(y ~ ., data)
  subgroups <- plgp_subgroups(fit, ~ site + I(x2 > 0))
  expect_equal(subgroups$variable, rep(c("site", "I(x2 > 0)"), 3:2))
  expect_true(all(
    abs(subgroups$estimate[1:3] - c(2, 2, 3.5)) < 3 * subgroups$std.error[1:3]
  ))
  expect_lt(subgroups$p.interaction[1], 0.001)
  expect_gt(subgroups$p.interaction[4], 0.05)
  drawn <- ggplot2::layer_data(plot(subgroups), 2)
  expect_setequal(drawn$xmin, subgroups$conf.low)
})

test_that("a level with too few units gets no estimate", {
  data$site <- replace(
    as.character(data$site),
    1:10,
    rep(c("tiny", NA), c(3, 7))
  )
  subgroups <- plgp_subgroups(plgp_fit(y ~ ., data), ~site)
  expect_equal(subgroups$level, c("e", "n", "s", "tiny", "(missing)"))
  expect_equal(is.na(subgroups$conf.low), subgroups$level == "tiny")
  expect_s3_class(ggplot2::ggplot_build(plot(subgroups)), "ggplot_built")
})

test_that("several arms, a design's pool and 0/1 outcomes all work", {
  pool <- transform(make_pool(150), sex = c("F", "M"))
  trial <- plgp_design(
    y ~ x1,
    pool,
    90,
    arms = c("a", "b", "c"),
    rule = plgp_rule(strata = "sex"),
    seed = 1
  )
  subgroups <- plgp_subgroups(plgp_fit(record_all(trial)), ~sex)
  expect_equal(subgroups$term, rep(c("b - a", "c - a"), 2))
  expect_equal(subgroups$estimate, c(2, 4, 2, 4), tolerance = 0.1)
  expect_equal(nrow(ggplot2::layer_data(plot(subgroups), 4)), 2)
  events <- record_all(trial, function(units) outcome_of(units) > 3.5)
  limits <- plgp_subgroups(plgp_fit(events), ~sex)[c("conf.low", "conf.high")]
  expect_true(all(abs(limits) <= 1 & limits$conf.low < limits$conf.high))
})

test_that("what cannot make subgroups is refused", {
  fit <- plgp_fit(y ~ x1 + site, data)
  expect_refusal(plgp_subgroups(fit, ~x2), "x2.*does not have")
  expect_refusal(plgp_subgroups(fit, ~x1), "90 values.*cut")
  expect_refusal(plgp_subgroups(fit, "site"), "one-sided formula")
  constant <- plgp_fit(y ~ site, data, model = plgp_model(effect = "constant"))
  expect_refusal(plgp_subgroups(constant, ~site), "same for every unit")
})

test_that("numbered sites are subgroups once they are a category", {
  data <- transform(make_data(240), code = rep(101:112, each = 20))
  data$site <- factor(data$code)
  fit <- plgp_fit(y ~ site + code, data)
  sites <- plgp_subgroups(fit, ~site)
  means <- tapply(data$y, data[c("site", "arm")], mean)
  expect_equal(sites$level, as.character(101:112))
  expect_equal(sites$estimate, unname(means[, 2] - means[, 1]))
  expect_equal(plgp_subgroups(fit, ~ factor(code))$estimate, sites$estimate)
  expect_refusal(plgp_subgroups(fit, ~code), "12 values.*factor")
  aimed <- plgp_rule(target = ~site)
  trial <- plgp_design(y ~ 1, data["site"], 30, rule = aimed, seed = 1)
  expect_equal(nrow(plgp_pending(trial)), 30)
})

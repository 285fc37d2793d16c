pupils <- withr::with_seed(1, {
  size <- sample(4:40, 16, TRUE)
  school <- rep(1:16, size)
  before <- rnorm(length(school)) + rnorm(16)[school]
  arm <- school %% 2
  score <- 2 *
    before +
    arm * size[school] / 20 +
    rnorm(16, sd = 0.4)[school] +
    rnorm(length(school))
  data.frame(school, arm, before, urban = school > 8, score, passed = score > 0)
})

# Bell and McCaffrey's variance of the weighted difference in means.
cr2 <- function(y, data) {
  sum(vapply(
    split(data.frame(y, data), data$arm),
    function(arm) {
      share <- c(table(arm$school)) / nrow(arm)
      sum(
        share^2 *
          (tapply(arm$y, arm$school, mean) - mean(arm$y))^2 /
          (1 - share)
      )
    },
    0
  ))
}

test_that("with no covariates it is least squares with the CR2 variance", {
  for (y in list(pupils$score, pupils$passed)) {
    fit <- plgp_fit(y ~ (1 | school), cbind(pupils, y))
    expect_equal(unname(coef(fit)), coef(lm(y ~ arm, pupils))[[2]])
    expect_equal(c(vcov(fit)), cr2(y, pupils))
    expect_gt(diff(c(confint(fit))), 3.7 * sqrt(cr2(y, pupils)))
  }
  means <- aggregate(score ~ school + arm, pupils, mean)
  fit <- plgp_fit(score ~ 1, pupils, cluster = "school", average = "clusters")
  expect_equal(c(vcov(fit)), t.test(score ~ arm, means)$stderr^2)
  expect_match(summary(fit)$estimand, "each cluster counting once")
})

test_that("the interval rests on the clusters, however many members", {
  fit <- plgp_fit(score ~ cluster(school), pupils)
  copied <- plgp_fit(score ~ 1, rbind(pupils, pupils), cluster = "school")
  expect_equal(confint(copied), confint(fit))
  expect_output(print(fit), "members of the population that the 16\\s+clusters")
})

test_that("members' covariates are adjusted for, under any measure", {
  cases <- list(
    list(score ~ before + urban),
    list(passed ~ before + urban, measure = "ratio"),
    list(score ~ before + urban, measure = "win_probability"),
    list(Surv(pmin(exp(-score), 3), exp(-score) < 3) ~ before + urban)
  )
  for (case in cases) {
    fit <- do.call(plgp_fit, c(case, list(data = pupils, cluster = "school")))
    case[[1]][[3]] <- 1
    plain <- do.call(plgp_fit, c(case, list(data = pupils, cluster = "school")))
    expect_lt(vcov(fit), vcov(plain) / 2)
    expect_equal(nrow(plgp_means(fit)), 2)
    expect_false(anyNA(plgp_subgroups(fit, ~urban)$estimate))
    expect_output(print(summary(fit)), "Members' covariates: before")
  }
  expect_refusal(plgp_subgroups(fit, ~before), "before varies within clusters")
  expect_refusal(plgp_subgroups(fit, ~other), "same for all of a cluster")
})

test_that("a design's members are joined by id", {
  schools <- aggregate(cbind(urban, arm) ~ school, pupils, mean)
  trial <- plgp_design(
    score ~ urban,
    id = "school",
    data = cbind(schools, score = NA),
    member_covariates = ~before,
    seed = 1
  )
  members <- cbind(
    pupils[c("school", "score", "before")],
    pupil_id = seq_len(nrow(pupils))
  )
  for (average in c("members", "clusters")) {
    expect_equal(
      unname(confint(plgp_fit(trial, members = members, average = average))),
      unname(confint(plgp_fit(
        score ~ urban + before + (1 | school),
        pupils,
        average = average
      ))),
      tolerance = 1e-6
    )
  }
  expect_refusal(
    plgp_fit(trial, members = transform(members, school = school + 1)),
    "does not know"
  )
  expect_refusal(
    plgp_fit(trial, members = cbind(members, arm = 0)),
    "was assigned to"
  )
  expect_refusal(
    plgp_fit(score ~ (1 | urban), pupils),
    "arm varies within urban"
  )
  expect_refusal(
    plgp_fit(score ~ 1, pupils[-1], average = "clusters"),
    "only for clusters"
  )
})

sized_pool <- transform(make_pool(30, 2), pupils = c(3, 12, 90))

sized_trial <- function(effect) {
  model <- plgp_model(fixed_kernel(), effect)
  plgp_design(
    y ~ x1 + x2,
    sized_pool,
    8,
    size = "pupils",
    model = model,
    seed = 1
  )
}

# The gains of a trial on that pool by refitting, given the rule's `covariates`,
# each arm's `own` variance, and each cluster's `noise` and `weight`.
dense_sized_gains <- function(trial, covariates, own, noise, weight) {
  covariance <- joint_covariance(
    fixed_terms(standardise(as.matrix(sized_pool[covariates]))),
    c(0.3, 0.3),
    matrix(own, 2, 2)
  )
  noise <- rep_len(noise, 30)
  target <- kronecker(rbind(-1, 1), proportions(weight))
  entropy <- function(cells) {
    # The units' own noise goes on the diagonal of the observed cells alone.
    basis <- kronecker(diag(2), rep(1, 30))
    h <- basis[cells, ]
    a <- covariance[cells, cells] + diag(rep(noise, 2)[cells])
    right <- rbind(covariance[cells, ] %*% target, crossprod(basis, target))
    system <- rbind(cbind(a, h), cbind(t(h), matrix(0, 2, 2)))
    c(log(
      t(target) %*%
        covariance %*%
        target -
        crossprod(solve(system, right), right)
    )) /
      2
  }
  cell <- function(units) units$id + 30 * (as.integer(units$arm) - 1)
  enrolled <- cell(plgp_pending(trial))
  entropy(enrolled) -
    vapply(cell(plgp_gain(trial)), function(new) entropy(c(enrolled, new)), 0)
}

test_that("allocation knows that larger clusters are less noisy", {
  pupils <- sized_pool$pupils
  noise <- 0.06 * (0.05 + 0.95 / pupils) / (0.05 + 0.95 / 35)
  constant <- sized_trial("constant")
  expect_equal(
    plgp_gain(constant)$gain,
    dense_sized_gains(constant, c("x1", "x2"), 0, noise, pupils),
    tolerance = exact
  )
  # Where the effect may vary, the noise enters through Neyman's allocation: the
  # rule mirrors the clusters, weighted by their size times their noise SD.
  trial <- sized_trial("varying")
  expect_equal(
    plgp_gain(trial)$gain,
    dense_sized_gains(
      trial,
      c("x1", "x2", "pupils"),
      0.1,
      0.06,
      pupils * sqrt(noise)
    ),
    tolerance = exact
  )
  expect_true(plgp_verify(trial)$ok)

  units <- plgp_pending(plgp_next(trial, 6))
  members <- data.frame(
    id = rep(units$id, each = 3),
    y = rep(outcome_of(units), each = 3) + c(-1, 0, 1)
  )
  trial <- plgp_next(trial, 6)
  expect_match(
    summary(plgp_fit(trial, members = members))$estimand,
    "members of the 30 clusters of the pool"
  )
  expect_lt(plgp_test(trial, 99, members = members)$p.value, 0.1)
  expect_refusal(
    plgp_design(y ~ x1, transform(sized_pool, pupils = 0), size = "pupils"),
    "positive number"
  )
})

test_that("only the members' covariates that are named are adjusted for", {
  schools <- data.frame(school = 1:16)
  start <- function(...) {
    plgp_design(score ~ 1, schools, 16, "school", seed = 1, ...)
  }
  trial <- start()
  units <- plgp_pending(trial)
  members <- pupils[c("school", "before", "urban", "score")]
  treated <- members$school %in% units$school[units$arm == "treatment"]
  members$month6 <- members$score + sin(seq_along(treated))
  plain <- plgp_fit(trial, members = members)
  expect_equal(coef(plain)[[1]], coef(lm(members$score ~ treated))[[2]])

  named <- start(member_covariates = ~before)
  adjusted <- plgp_fit(named, members = members)
  expect_lt(vcov(adjusted), vcov(plain) / 2)
  expect_refusal(plgp_subgroups(adjusted, ~before), "varies within clusters")
  refit <- function(design, formula) {
    confint(plgp_fit(design, members = members, member_covariates = formula))
  }
  expect_equal(refit(trial, ~before), confint(adjusted))
  expect_equal(refit(trial, ~ I(2 * before)), confint(adjusted))
  expect_equal(refit(named, ~1), confint(plain))
  statistic <- function(design, table) {
    plgp_test(design, 9, members = table)$statistic
  }
  bare <- members[c("school", "score")]
  expect_equal(statistic(trial, members), statistic(trial, bare))
  expect_true(statistic(named, members) != statistic(trial, members))

  expect_warning(refit(trial, ~urban), "does not vary")
  expect_refusal(plgp_fit(named, members = bare), "no column before")
  expect_refusal(refit(trial, ~.), "names its columns")
  expect_refusal(start(member_covariates = "before"), "one-sided formula")
  expect_refusal(start(member_covariates = ~score), "cannot be a covariate")
  expect_refusal(plgp_fit(trial, member_covariates = ~before), "needs")
  expect_refusal(
    plgp_fit(score ~ 1, pupils, member_covariates = ~before),
    "with a formula"
  )
})

test_that("clusters may be numbered within centres", {
  nested <- transform(
    pupils,
    centre = (school - 1) %/% 3,
    id = (school - 1) %% 3
  )
  fit <- plgp_fit(score ~ (1 | centre:id), nested)
  expect_equal(c(vcov(fit)), cr2(pupils$score, pupils))
  expect_equal(
    confint(plgp_fit(score ~ centre + cluster(centre:id), nested)),
    confint(plgp_fit(score ~ centre + (1 | school), nested))
  )
  for (code in expression(
    plgp_fit(score ~ (1 | centre / id), nested),
    plgp_fit(score ~ 1, nested, cluster = c("centre", "id")),
    plgp_fit(score ~ 1, nested, cluster = "id")
  )) {
    expect_refusal(eval(code), "1 [|] centre:id")
  }
  error <- expect_error(plgp_fit(score ~ (1 | id), nested))
  expect_no_match(conditionMessage(error), "factor")
  colons <- data.frame(a = c("x:y", "x"), b = c("z", "y:z"))
  expect_length(unique(cluster_ids(colons, c("a", "b"))), 2)
})

test_that("a look adjusts for the design's member covariates alone", {
  look <- function(columns, ...) {
    trial <- plgp_design(
      score ~ 1,
      data.frame(school = 1:60),
      16,
      "school",
      stopping = plgp_stopping(effect = 1),
      seed = 1,
      ...
    )
    members <- pupils[c("school", "score", columns)]
    members$school <- plgp_pending(trial)$school[members$school]
    plgp_looks(suppressMessages(plgp_look(
      trial,
      members = members
    )))$information
  }
  expect_equal(look("before"), look(NULL))
  expect_gt(look("before", member_covariates = ~before), 2 * look(NULL))
})

test_that("members lost at random given their covariates still count", {
  members <- with_seed(1, {
    arm <- rep(0:1, each = 20)
    all <- data.frame(id = rep(1:100, each = 20), arm, z = rbinom(2000, 1, 0.5))
    all$y <- 2 * all$arm * all$z + rnorm(2000)
    transform(all, y = replace(y, z == 1 & runif(2000) < 0.7, NA))
  })
  cells <- with(members, tapply(y, list(z, arm), mean, na.rm = TRUE))
  counts <- with(members, tapply(!is.na(y), list(z, arm), sum))
  shares <- c(proportions(table(members$z)))
  std_error <- sqrt(sum(shares^2 / counts) + 1 / 2000)
  trial <- plgp_design(
    y ~ 1,
    data = cbind(unique(members[1:2]), y = NA),
    member_covariates = ~z
  )
  fits <- list(
    plgp_fit(y ~ z + (1 | id), members),
    plgp_fit(trial, members = members)
  )
  for (fit in fits) {
    expect_lt(abs(coef(fit) - diff(drop(shares %*% cells))), std_error)
    expect_equal(sqrt(vcov(fit)[1]) / std_error, 1, tolerance = 0.2)
  }
})

test_that("a cluster of unknown size gets the one its covariates predict", {
  withr::local_seed(1)
  sites <- data.frame(id = 1:200, group = c("small", "big"), size = c(2, 20))
  members_of <- function(trial) {
    units <- plgp_pending(trial)
    rows <- units[rep(seq_len(nrow(units)), sites$size[units$id]), ]
    gain <- (rows$arm == "treatment") * ifelse(sites$size[rows$id] > 2, 1, -1)
    data.frame(id = rows$id, y = gain + rnorm(nrow(rows)))
  }
  pool <- plgp_design(y ~ group, sites, n = 100, seed = 1)
  walk_ins <- plgp_assign(plgp_design(y ~ group, seed = 1), sites)
  fits <- list(
    plgp_fit(pool, members = members_of(pool)),
    plgp_fit(walk_ins, members = members_of(walk_ins), population = sites)
  )
  for (fit in fits) {
    expect_lt(abs(coef(fit) - 18 / 22), 3 * sqrt(vcov(fit)))
    expect_lt(sqrt(vcov(fit)), 0.1)
    expect_match(summary(fit)$basis, "unknown for [12]00 clusters", all = FALSE)
  }
  expect_equal(fits[[1]]$frame$weight, sites$size, tolerance = 0.01)

  # With nothing to predict from, it is the mean size.
  bare <- plgp_design(y ~ 1, sites, n = 20, seed = 1)
  members <- members_of(bare)
  weight <- plgp_fit(bare, members = members)$frame$weight
  expect_equal(unique(weight[-members$id]), nrow(members) / 20)
})

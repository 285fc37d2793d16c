# Trials whose enrolled units do not mirror the target. Each generator returns a
# `fit` and the `truth`.

normal_pool <- function(size = 300, d = 3) {
  as.data.frame(matrix(stats::rnorm(size * d), size))
}

# `base` and `effect` have a value for each id.
fit_trial <- function(trial, base, effect, truth = mean(effect)) {
  units <- plgp_pending(trial)
  treated <- units$arm == "treatment"
  units$y <- base[units$id] +
    treated * effect[units$id] +
    stats::rnorm(nrow(units))
  list(fit = plgp_fit(plgp_record(trial, units)), truth = truth)
}

fit_data <- function(
  data,
  arm,
  base,
  effect,
  truth = mean(effect),
  population = data,
  lost = FALSE
) {
  force(population)
  y <- replace(base + arm * effect + stats::rnorm(nrow(data)), lost, NA)
  fit <- plgp_fit(y ~ ., cbind(data, arm, y), population = population)
  list(fit = fit, truth = truth)
}

# The default design, able to reach only some of the pool.
within_reach <- function(pool, reach, effect, n = 50) {
  trial <- plgp_next(plgp_design(y ~ ., pool), n, among = which(reach))
  fit_trial(trial, pool$V2, effect)
}

by_cost <- function(pool, effect) {
  trial <- plgp_design(y ~ ., pool, n = 50, rule = plgp_rule(cost = "price"))
  fit_trial(trial, pool$V2, effect)
}

by_consent <- function(pool, refusal, effect) {
  trial <- plgp_design(y ~ ., pool)
  for (round in 1:3) {
    trial <- plgp_next(trial, 30, assign = FALSE)
    pending <- plgp_pending(trial)
    invited <- pending$id[is.na(pending$arm)]
    declines <- stats::runif(30) < refusal[invited]
    trial <- plgp_drop(trial, invited[declines])
    trial <- plgp_assign(trial, invited[!declines])
  }
  fit_trial(trial, pool$V2, effect)
}

# Units choose their own arms, by the log odds `lean`.
by_choice <- function(data, lean, base, effect = 1) {
  arm <- stats::rbinom(nrow(data), 1, stats::plogis(lean))
  fit_data(data, arm, base, effect)
}

alternating <- function(data) rep_len(0:1, nrow(data))

walk_ins <- function(arrivals, effect, truth) {
  trial <- plgp_design(stats::reformulate(names(arrivals), "y"))
  fit_trial(plgp_assign(trial, arrivals), arrivals$V2, effect, truth)
}

empty_subgroup <- function(n, d, effect) {
  data <- normal_pool(n, d)
  data$group <- ifelse(stats::runif(n) < 0.2, "B", "A")
  fit_data(
    data,
    alternating(data),
    data$V1 / 2,
    effect * (data$group == "A"),
    truth = 0,
    population = data[data$group == "B", ]
  )
}

# The floors were tuned on these.
tuning_cases <- list(
  `Effect grows with cost` = function() {
    pool <- normal_pool()
    pool$price <- exp(stats::rnorm(300) / 2)
    by_cost(pool, 1 + 2 * log(pool$price))
  },
  `One site of three` = function() {
    pool <- cbind(normal_pool(), site = c("a", "b", "c"))
    within_reach(pool, pool$site == "a", 2 * (pool$site != "a"))
  },
  `Half of a range` = function() {
    pool <- normal_pool()
    within_reach(pool, pool$V1 < 0, 2 * pmax(pool$V1, 0))
  },
  Consent = function() {
    pool <- normal_pool()
    by_consent(pool, stats::plogis(2 * pool$V1), 1 + pool$V1 + pool$V1^2 / 2)
  },
  `Subgroup with no effect` = function() empty_subgroup(200, 3, 0.6),
  `Twenty confounders` = function() {
    data <- normal_pool(100, 20)
    score <- rowSums(data) / sqrt(20)
    by_choice(data, 1.5 * score, score)
  },
  `Walk-ins, varying effect` = function() {
    x <- normal_pool(100)
    walk_ins(x, 1 + 4 * x$V1, 1)
  },
  `Few events, 1:9` = function() {
    pool <- normal_pool()
    rule <- plgp_rule(ratio = c(1, 9))
    trial <- plgp_design(y ~ ., pool, n = 100, rule = rule)
    units <- plgp_pending(trial)
    units$y <- stats::runif(100) < c(0.15, 0.03)[units$arm]
    list(fit = plgp_fit(plgp_record(trial, units)), truth = -0.12)
  },
  `Ten sites of twenty` = function() {
    pool <- cbind(normal_pool(), site = letters[1:20])
    reach <- pool$site %in% letters[1:10]
    within_reach(pool, reach, 1.5 * !reach, 80)
  },
  `Top fifth out of reach` = function() {
    pool <- normal_pool()
    within_reach(pool, pool$V1 < 0.84, 2 * (pool$V1 > 0.84), 80)
  },
  `Both tails out of reach` = function() {
    pool <- normal_pool()
    within_reach(pool, abs(pool$V1) < 0.8, pool$V1^2)
  },
  `Two opposite quadrants` = function() {
    pool <- normal_pool()
    within_reach(pool, pool$V1 * pool$V3 > 0, pool$V1 * pool$V3, 60)
  },
  `Missing corner` = function() {
    pool <- normal_pool()
    corner <- pool$V1 > 0 & pool$V3 > 0
    within_reach(pool, !corner, 1.5 * corner, 80)
  },
  `Half of a range, d = 15` = function() {
    pool <- normal_pool(d = 15)
    within_reach(pool, pool$V1 < 0, 1 + pool$V1, 60)
  },
  `Reach by a sum of eight` = function() {
    pool <- normal_pool(d = 8)
    score <- rowSums(pool) / sqrt(8)
    within_reach(pool, score < 0, 1 + score, 60)
  },
  `Dear site` = function() {
    pool <- cbind(normal_pool(), price = c(1, 1, 5))
    by_cost(pool, 1.5 * (pool$price > 1))
  },
  `Mild refusal` = function() {
    pool <- normal_pool()
    by_consent(pool, stats::plogis(pool$V1 - 1), 1 + pool$V1)
  },
  `Older population` = function() {
    data <- normal_pool(100)
    population <- normal_pool()
    population$V1 <- population$V1 + 1
    fit_data(
      data,
      alternating(data),
      data$V2,
      0.5 * data$V1,
      truth = 0.5 * mean(population$V1),
      population = population
    )
  },
  `Subgroup, d = 15` = function() empty_subgroup(150, 15, 1),
  `Outcomes lost in one arm` = function() {
    data <- normal_pool(150)
    arm <- alternating(data)
    lost <- stats::runif(150) < stats::plogis(2 * data$V1) * arm
    fit_data(data, arm, data$V2, 1 + data$V1, lost = lost)
  },
  `One strong confounder` = function() {
    data <- normal_pool(100, 5)
    by_choice(data, 2 * data$V1, data$V1 + data$V1^2 / 2, 1 + data$V1 / 2)
  },
  `Curved confounding` = function() {
    data <- normal_pool(120, 5)
    by_choice(data, data$V1^2 - 1, 0.7 * data$V1^2)
  },
  `Ten mild confounders` = function() {
    data <- normal_pool(100, 10)
    score <- rowSums(data) / sqrt(10)
    by_choice(data, 0.7 * score, 0.7 * score)
  },
  `A hole in the middle` = function() {
    pool <- normal_pool()
    hole <- pool$V1^2 + pool$V3^2 < 0.8
    within_reach(pool, !hole, 2 * hole, 70)
  },
  `Thirty walk-ins` = function() {
    x <- normal_pool(30)
    walk_ins(x, 1 + 2 * x$V1, 1)
  },
  `Walk-ins, stepped effect` = function() {
    x <- normal_pool(100, 8)
    effect <- 3 * (x$V1 > 0) + x$V3 * x$V4
    walk_ins(x, effect, 1.5)
  }
)

# These were written after the tuning.
fresh_cases <- list(
  `A diagonal band` = function() {
    pool <- normal_pool(d = 4)
    band <- abs(pool$V1 + pool$V4) < 0.6
    within_reach(pool, !band, 1 + 1.5 * band, 70)
  },
  `A corner of three` = function() {
    pool <- normal_pool(d = 5)
    corner <- pool$V1 < 0.3 & pool$V3 < 0.3 & pool$V5 < 0.3
    within_reach(pool, !corner, 1 - 2 * corner, 60)
  },
  `Reach by chance, leaning` = function() {
    pool <- normal_pool()
    reach <- stats::runif(300) < stats::plogis(pool$V1 + pool$V3)
    within_reach(pool, reach, 1 + pool$V1 * (pool$V3 < 0))
  },
  `Men of one site` = function() {
    pool <- cbind(normal_pool(), site = c("a", "b", "c"), sex = c("F", "M"))
    missed <- pool$site == "c" & pool$sex == "M"
    within_reach(pool, !missed, 3 * missed, 70)
  },
  `Cost by distance, skewed` = function() {
    pool <- normal_pool(d = 6)
    pool$price <- 1 + stats::rexp(300)^2
    by_cost(pool, sqrt(pool$price))
  },
  `The frail refuse` = function() {
    pool <- cbind(normal_pool(), frail = stats::runif(300) < 0.3)
    by_consent(pool, 0.1 + 0.8 * pool$frail, 1 - 2 * pool$frail)
  },
  `Refusal by two covariates` = function() {
    pool <- normal_pool(d = 6)
    score <- pool$V1 - pool$V4
    by_consent(pool, stats::plogis(1.5 * score), 1 + score / 2)
  },
  `Another mix of sites` = function() {
    sites <- function(n, p) {
      cbind(normal_pool(n), site = sample(letters[1:4], n, TRUE, p))
    }
    data <- sites(120, c(6, 3, 2, 1))
    population <- sites(400, c(1, 1, 3, 5))
    effect <- function(x) match(x$site, letters) / 2
    fit_data(
      data,
      alternating(data),
      data$V2,
      effect(data),
      mean(effect(population)),
      population
    )
  },
  `A wider population` = function() {
    data <- normal_pool(100) / 2
    population <- normal_pool()
    fit_data(
      data,
      alternating(data),
      data$V2,
      abs(data$V1),
      mean(abs(population$V1)),
      population
    )
  },
  `Confounding by site` = function() {
    data <- cbind(normal_pool(120), site = letters[1:8])
    rank <- match(data$site, letters) - 4.5
    by_choice(data, rank / 2, rank / 2)
  }
)

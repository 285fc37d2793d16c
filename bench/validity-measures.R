# Coverage of every measure, and of clustered trials. Part of bench/validity.R.

# Each gives a unit's outcomes in some arm, with an effect that varies. The
# counts are overdispersed. The hazards are not proportional, and about 60% of
# the times are censored.
draw_outcomes <- function(x, treated) {
  n <- nrow(x)
  score <- 0.6 * x$V1 + 0.4 * (x$V2^2 - 1) + treated * (0.4 + 0.3 * x$V1)
  death <- stats::rweibull(n, 1 + 0.4 * treated, exp(-score / 2))
  end <- stats::runif(n, 0.1, 1)
  weeks <- stats::runif(n, 0.5, 3)
  data.frame(
    amount = exp(score / 2 + stats::rnorm(n) / 2),
    event = stats::runif(n) < stats::plogis(score - 0.7),
    count = stats::rnbinom(n, mu = weeks * exp(score / 2), size = 1.5),
    weeks,
    grade = cut(
      score + stats::rlogis(n),
      c(-Inf, -1, 0, 1.5, Inf),
      ordered_result = TRUE
    ),
    time = pmin(death, end),
    died = death <= end
  )
}

measure_cases <- list(
  `Ratio of means` = list(amount ~ 1, measure = "ratio"),
  `Win probability, number` = list(amount ~ 1, measure = "win_probability"),
  `Risk difference` = list(event ~ 1),
  `Risk ratio` = list(event ~ 1, measure = "ratio"),
  `Odds ratio` = list(event ~ 1, measure = "odds_ratio"),
  `Rate ratio` = list(count ~ offset(log(weeks))),
  `Rate difference` = list(count ~ offset(log(weeks)), measure = "difference"),
  `Win probability, ordered` = list(grade ~ 1),
  `Hazard ratio` = list(Surv(time, died) ~ 1),
  `Restricted mean` = list(
    Surv(time, died) ~ 1,
    measure = "rmst",
    horizon = 0.6
  ),
  Survival = list(Surv(time, died) ~ 1, measure = "survival", horizon = 0.6)
)

# The measure when every unit of `x` is seen many times in each arm, from the
# standard unadjusted analysis.
true_effect <- function(case, x, copies) {
  x <- x[rep(seq_len(nrow(x)), 2 * copies), ]
  treated <- rep(0:1, each = nrow(x) / 2)
  standard_effect(case, cbind(draw_outcomes(x, treated), treated))
}

standard_effect <- function(case, data) {
  outcome <- all.vars(case[[1]])[1]
  measure <- if (is.null(case$measure)) "" else case$measure
  y <- as.numeric(data[[outcome]])
  treated <- data$treated == 1
  if (outcome == "grade" || measure == "win_probability") {
    return((mean(rank(y)[treated]) - (sum(treated) + 1) / 2) / sum(!treated))
  }
  if (outcome == "time") {
    return(standard_survival(measure, data, case$horizon))
  }
  exposure <- if (outcome == "count") data$weeks else 1 + 0 * y
  means <- tapply(y, treated, sum) / tapply(exposure, treated, sum)
  if (measure == "ratio" || (outcome == "count" && measure == "")) {
    means <- log(means)
  }
  diff(if (measure == "odds_ratio") stats::qlogis(means) else means)[[1]]
}

standard_survival <- function(measure, data, horizon) {
  formula <- survival::Surv(time, died) ~ treated
  if (measure == "") {
    return(stats::coef(survival::coxph(formula, data))[[1]])
  }
  curves <- survival::survfit(formula, data)
  if (measure == "survival") {
    return(diff(summary(curves, times = horizon)$surv))
  }
  diff(summary(curves, rmean = horizon)$table[, "rmean"])[[1]]
}

with_covariates <- function(case, terms) {
  case[[1]][[3]] <- call("+", case[[1]][[3]], terms)
  case
}

# The share of the runs that cover, among those that gave an interval.
coverage_of <- function(truth, reps, fit) {
  misses <- replicate(reps, {
    limits <- tryCatch(
      stats::confint(quietly(fit())),
      plgp_error_fit = function(error) NA
    )
    miss(limits[1], limits[2], truth)
  })
  refused <- sum(is.na(misses))
  paste0(
    coverage_cell(misses),
    if (refused > 0) paste0("; ", refused, " refused")
  )
}

measure_coverage <- function() {
  by_row(measure_cases, function(case) {
    pool <- normal_pool(500)
    truths <- c(
      true_effect(case, normal_pool(1e5), 1),
      true_effect(case, pool, 200)
    )
    case <- with_covariates(case, quote(V1 + V2 + V3))
    run <- function(n, picked) {
      x <- if (picked) pool else normal_pool(n)
      trial <- do.call(plgp_design, c(case, if (picked) list(pool = x, n = n)))
      if (!picked) {
        trial <- plgp_assign(trial, x)
      }
      units <- plgp_pending(trial)
      outcomes <- draw_outcomes(x[units$id, ], units$arm == "treatment")
      plgp_fit(plgp_record(trial, cbind(id = units$id, outcomes)))
    }
    list(
      `60 walk-ins` = coverage_of(truths[1], 400, function() run(60, FALSE)),
      `200 walk-ins` = coverage_of(truths[1], 200, function() run(200, FALSE)),
      `60 picked` = coverage_of(truths[2], 400, function() run(60, TRUE)),
      `200 picked` = coverage_of(truths[2], 200, function() run(200, TRUE))
    )
  })
}

# Sizes have a coefficient of variation of about 0.7. V1 is a member's own, and
# is alike within a cluster; so is V2, which the fit does not see.
draw_clusters <- function(count) {
  cluster <- rep(seq_len(count), ceiling(stats::rgamma(count, 2, 0.1)))
  x <- normal_pool(length(cluster)) *
    sqrt(0.8) +
    normal_pool(count)[cluster, ] * sqrt(0.2)
  treated <- sample(rep_len(0:1, count))[cluster]
  cbind(x, draw_outcomes(x, treated), cluster, treated)
}

cluster_coverage <- function() {
  by_row(
    c(list(`Difference in means` = list(amount ~ 1)), measure_cases),
    function(case) {
      truth <- true_effect(case, normal_pool(1e5), 1)
      case <- with_covariates(case, quote(V1 + V3 + (1 | cluster)))
      lapply(c(`12 clusters` = 12, `30 clusters` = 30), function(count) {
        coverage_of(truth, 400, function() {
          do.call(
            plgp_fit,
            c(case, list(data = draw_clusters(count), arm_column = "treated"))
          )
        })
      })
    }
  )
}

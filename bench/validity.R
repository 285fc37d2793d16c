# Measures what the docs claim besides savings and speed, and writes
# docs/validity.md. From the package's root:
#   Rscript bench/validity.R [part ...]
library(plgpdesign)
for (file in c(
  "scenarios",
  "peers",
  "markdown",
  "lopsided",
  "validity-interval",
  "validity-measures"
)) {
  source(file.path("bench", paste0(file, ".R")))
}
options(plgp.threads = 1)

# Records `outcome(units)` for everyone pending.
observe <- function(trial, outcome) {
  units <- plgp_pending(trial)
  suppressWarnings(plgp_record(
    trial,
    stats::setNames(outcome(units), units$id)
  ))
}

false_positives <- function() {
  null <- function(...) surface(..., effect = function(x) 0)
  cases <- list(
    `No signal` = null(normal(10), function(x) 0 * x$V1),
    Friedman = null(uniform(10), friedman),
    `Rare binary` = null(
      normal(5),
      function(x) 0.6 * linear(x) - 2.5,
      observe = coin,
      link = stats::plogis
    ),
    `Skewed, unequal noise` = null(
      normal(5),
      linear,
      observe = function(mean, x) {
        mean + (stats::rexp(length(mean)) - 1) * rep(1:2, each = nrow(x))
      }
    )
  )
  by_row(cases, function(scenario) {
    strategies <- list(
      Default = list(),
      `learn = TRUE` = list(rule = plgp_rule(learn = TRUE))
    )
    results <- as.data.frame(plgp_simulate(scenario, strategies, 100, 1000, 1))
    results <- results[is.na(results$error), ]
    misses <- miss(results$conf.low, results$conf.high, 0)
    lapply(split(misses, results$strategy), coverage_cell)
  })
}

test_size <- function() {
  arrivals <- function(seed) {
    plgp_assign(
      plgp_design(y ~ V1 + V2 + V3 + V4, seed = seed),
      columns(4)[1:40, ]
    )
  }
  cohort <- function(seed) {
    trial <- plgp_next(
      plgp_design(y ~ ., columns(4), seed = seed),
      40,
      assign = FALSE
    )
    plgp_assign(trial, plgp_pending(trial)$id)
  }
  picked <- function(seed) plgp_design(y ~ ., columns(4), n = 40, seed = seed)
  cases <- list(
    `Arrivals (exact)` = list(arrivals, 0),
    `Arrivals, time trend (exact)` = list(arrivals, 0.1),
    `Invited cohort, time trend (exact)` = list(cohort, 0.1),
    `Picked with arms (approximate)` = list(picked, 0)
  )
  by_row(cases, function(case) {
    list(
      `Rejected at 5%` = percent(vapply(
        1:2000,
        function(seed) {
          trial <- observe(case[[1]](seed), function(units) {
            linear(units) +
              units$V2^2 +
              case[[2]] * units$step +
              stats::rnorm(40)
          })
          plgp_test(trial, 19)$p.value <= 0.05
        },
        NA
      ))
    )
  })
}

# Atkinson's loss: how many units' worth of information the imbalance costs.
arrival_balance <- function() {
  cases <- list(
    `n = 50, d = 3` = c(50, 3),
    `n = 200, d = 5` = c(200, 5),
    `n = 200, d = 10` = c(200, 10)
  )
  by_row(cases, function(case) {
    losses <- replicate(200, {
      units <- columns(case[2])[seq_len(case[1]), ]
      trial <- plgp_assign(
        plgp_design(stats::reformulate(names(units), "y")),
        units
      )
      treated <- cbind(plgp_pending(trial)$arm != "control", atkinson(units))
      x <- cbind(1, as.matrix(units))
      loss <- function(terms) {
        colSums(stats::lm.fit(terms, 2 * treated - 1)$fitted.values^2)
      }
      c(loss(x), loss(cbind(x, stats::poly(x[, -1], degree = 2))) - loss(x))
    })
    cells <- sprintf(
      "%.2f (%.2f)",
      rowMeans(losses),
      apply(losses, 1, stats::sd) / sqrt(200)
    )
    stats::setNames(
      as.list(cells),
      paste(rep(c("Linear:", "Quadratic:"), each = 2), c("ours", "Atkinson"))
    )
  })
}

conditional_coverage <- function() {
  by_row(made_up, function(scenario) {
    lapply(c(`n = 100` = 100, `n = 300` = 300), function(n) {
      units_cell(replicate(50, simplify = FALSE, {
        world <- scenario$draw()
        trial <- observe(
          quietly(plgp_design(y ~ ., world$pool, n = n)),
          function(units) {
            world$outcomes[cbind(units$id, as.integer(units$arm))]
          }
        )
        effects <- stats::predict(plgp_fit(trial), world$pool)
        truth <- world$mean[, 2] - world$mean[, 1]
        miss(effects$conf.low, effects$conf.high, truth)
      }))
    })
  })
}

# Equal costs by unit make the rule rank every candidate. Both trials are judged
# by the posterior variance over the whole pool, at the priors' centres.
shortlist_loss <- function() {
  cases <- list(
    `300 of 16,000, d = 10` = c(300, 10, 16000),
    `1,000 of 16,000, d = 5` = c(1000, 5, 16000),
    `2,500 of 10,000, d = 5` = c(2500, 5, 10000)
  )
  inside <- asNamespace("plgpdesign")
  by_row(cases, function(case) {
    ratios <- replicate(4, {
      pool <- data.frame(
        matrix(stats::rnorm(case[3] * case[2]), case[3]),
        cost = 1
      )
      variance <- vapply(
        list(NULL, "cost"),
        function(cost) {
          trial <- plgp_design(
            y ~ . - cost,
            pool,
            case[1],
            rule = plgp_rule(cost = cost)
          )
          units <- plgp_pending(trial)
          model <- trial$protocol$model
          encoder <- inside$trial_state(trial)$encoder
          values <- inside$new_hyperprior(model, 2, encoder$features, 1)$centre
          inside$target_posterior(
            inside$new_gp(model, encoder$features, values),
            encoder,
            units$id,
            as.integer(units$arm),
            numeric(case[1]),
            inside$average_effects_target(seq_len(case[3]), 2)
          )$variance[1]
        },
        0
      )
      100 * (1 - variance[2] / variance[1])
    })
    list(
      `Precision lost` = sprintf(
        "%.2f%% (%.2f)",
        mean(ratios),
        stats::sd(ratios) / 2
      )
    )
  })
}

parts <- list(
  lopsided = lopsided_coverage,
  binary = binary_size,
  subgroups = subgroup_validity,
  power = small_trial_power,
  weak = weak_covariates,
  measures = measure_coverage,
  clusters = cluster_coverage,
  size = false_positives,
  test = test_size,
  balance = arrival_balance,
  conditional = conditional_coverage,
  shortlist = shortlist_loss
)
write_parts(file.path("docs", "validity.md"), parts, commandArgs(TRUE))

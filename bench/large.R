# The route for large trials against the exact one, for docs/validity.md. From
# the package's root:
#   Rscript bench/large.R <RCT Bench folder>
library(plgpdesign)
for (file in c("scenarios", "peers", "walk-ins", "markdown")) {
  source(file.path("bench", paste0(file, ".R")))
}
options(plgp.threads = 1)

exact_fit <- function(data) {
  usual <- plgpdesign:::analysis_defaults
  exact <- utils::modifyList(usual, list(large = list(exact_up_to = Inf)))
  utils::assignInNamespace("analysis_defaults", exact, "plgpdesign")
  on.exit(utils::assignInNamespace("analysis_defaults", usual, "plgpdesign"))
  plgp_fit(y ~ ., data)
}

# Pools of a scenario, stacked, with random arms.
stacked <- function(scenario, pools) {
  do.call(
    rbind,
    replicate(pools, simplify = FALSE, {
      world <- scenario$draw()
      arm <- stats::rbinom(pool_size, 1, 0.5)
      cbind(world$pool, arm, y = world$outcomes[cbind(seq_along(arm), arm + 1)])
    })
  )
}

against_exact <- function() {
  set.seed(1)
  surfaces <- c(
    "Friedman, varying effect",
    "Rough, d = 3",
    "Steps, d = 5",
    "Additive, d = 20",
    "Factors",
    "Log-normal covariates"
  )
  trials <- Filter(
    function(trial) length(trial$y) > 1500,
    walk_in_trials(commandArgs(TRUE)[1])
  )
  real <- lapply(trials, function(trial) {
    rows <- utils::head(sample.int(length(trial$y)), 3000)
    cbind(
      trial$x[rows, ],
      arm = stats::rbinom(length(rows), 1, 0.5),
      y = trial$y[rows]
    )
  })
  by_row(c(lapply(made_up[surfaces], stacked, 7), real), function(data) {
    large <- suppressWarnings(tidy(plgp_fit(y ~ ., data)))
    exact <- suppressWarnings(tidy(exact_fit(data)))
    list(
      n = nrow(data),
      `SE over exact` = sprintf("%.3f", large$std.error / exact$std.error),
      `Estimate's gap, in SEs` = sprintf(
        "%.2f",
        abs(large$estimate - exact$estimate) / exact$std.error
      )
    )
  })
}

large_coverage <- function() {
  # Their average effects, over the population that units come from.
  cases <- list(`Friedman, varying effect` = 1, `Steps, d = 5` = 1)
  by_row(Map(list, made_up[names(cases)], cases), function(case) {
    list(
      Coverage = coverage_cell(replicate(scaled(200), {
        limits <- confint(plgp_fit(y ~ ., stacked(case[[1]], 4)))
        miss(limits[1], limits[2], case[[2]])
      }))
    )
  })
}

write_parts(
  file.path("docs", "validity.md"),
  list(large = against_exact, `large-coverage` = large_coverage),
  commandArgs(TRUE)[-1]
)

# Runs the statistical benchmark, in about half an hour on two cores. From the
# package's root:
#   Rscript bench/savings-run.R <folder of RCT Bench's trials> [group ...]
# Each group's results for a case are kept in bench/cache, and are run again
# only once deleted. bench/savings-report.R turns them into the tables.
library(plgpdesign)
for (file in c("scenarios", "peers", "strong-peers", "walk-ins", "markdown")) {
  source(file.path("bench", paste0(file, ".R")))
}

arguments <- commandArgs(trailingOnly = TRUE)
scenarios <- benchmark_scenarios()
pools <- Map(
  function(scenario, i) list(scenario = scenario, n = 100, i = i),
  scenarios,
  seq_along(scenarios)
)
trials <- lapply(walk_in_trials(arguments[1]), function(trial) {
  list(scenario = walk_in_scenario(trial), n = trial$n, i = trial$number)
})

# `rule(n)` makes the rule. Without estimators, the fit is ours. A width needs
# few replicates, so a slow peer's error is rough in one case, and sound only as
# a mean over many. All groups share their first replicates' data.
group <- function(cases, reps, rule, ..., sizes = NULL) {
  list(
    cases = cases,
    reps = reps,
    rule = rule,
    estimators = list(...),
    sizes = sizes
  )
}
ours <- function(n) plgp_rule()
at_random <- function(n) plgp_random_rule()
arriving <- function(allocate) function(n) arrivals_rule(n, allocate)
small <- c(30, 100)
groups <- list(
  `savings-default` = group(pools, 200, ours, sizes = small),
  `walk-default` = group(
    trials,
    75,
    arriving(our_arms),
    fit = our_estimate,
    ancova = ancova
  ),
  `savings-unplanned` = group(pools, 60, at_random, sizes = small),
  `walk-unplanned` = group(trials, 20, at_random, fit = our_estimate),
  `savings-random` = group(
    pools,
    300,
    at_random,
    means = difference_in_means,
    ancova = ancova,
    sizes = small
  ),
  `savings-atkinson` = group(
    pools,
    100,
    arriving(atkinson),
    ancova = ancova,
    sizes = small
  ),
  `savings-cube` = group(pools, 30, cube_rule, bart = bart_estimate),
  `savings-forest` = group(pools, 30, at_random, grf = forest_estimate),
  `walk-random` = group(
    trials,
    200,
    at_random,
    means = difference_in_means,
    ancova = ancova
  ),
  `walk-atkinson` = group(trials, 100, arriving(atkinson), ancova = ancova),
  `walk-cube` = group(trials, 20, cube_rule, bart = bart_estimate),
  `walk-forest` = group(trials, 30, at_random, grf = forest_estimate),
  `savings-large` = group(pools, 30, ours, sizes = 300),
  `savings-learn` = group(pools, 30, function(n) plgp_rule(learn = TRUE)),
  `savings-minimisation` = group(
    pools,
    20,
    arriving(pocock_simon),
    ancova = ancova
  ),
  `savings-mgcv` = group(pools, 15, at_random, gam = additive_model),
  `savings-kriging` = group(
    pools,
    4,
    function(n) kriging_rule(),
    kriging = kriging_estimate
  )
)

run_case <- function(name, label) {
  run <- groups[[name]]
  case <- run$cases[[label]]
  file <- file.path("bench", "cache", sprintf("%s-%02d.rds", name, case$i))
  if (file.exists(file)) {
    return()
  }
  sizes <- if (is.null(run$sizes)) case$n else run$sizes
  own <- length(run$estimators) > 0
  # Other estimators have no use for our fit, so it is made the cheapest one.
  strategy <- list(
    model = if (own) plgp_paper_model() else plgp_model(),
    rule = run$rule(max(sizes)),
    estimators = run$estimators
  )
  seconds <- system.time(
    results <- as.data.frame(plgp_simulate(
      case$scenario,
      stats::setNames(list(strategy), sub(".*-", "", name)),
      sizes,
      scaled(run$reps),
      seed = 2027 + case$i
    ))
  )[[3]]
  results <- results[!own | results$estimator != "model", ]
  saveRDS(cbind(scenario = label, results, seconds = seconds), file)
  message(sprintf("%s, %s: %.0f s", name, label, seconds))
}

for (name in if (length(arguments) > 1) arguments[-1] else names(groups)) {
  parallel::mclapply(
    names(groups[[name]]$cases),
    run_case,
    name = name,
    mc.cores = 2,
    mc.preschedule = FALSE
  )
}

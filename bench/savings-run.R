# Runs the statistical benchmark. From the package's root:
#   Rscript bench/savings-run.R [group ...]
# Each group's results for a scenario are kept in bench/cache, and are run again
# only once deleted. bench/savings-report.R turns them into the tables.
library(plgpdesign)
source(file.path("bench", "scenarios.R"))
source(file.path("bench", "peers.R"))

sizes <- c(30, 100, 300)

# A peer has no use for our fit, so its strategy gets the cheapest model, whose
# rows are dropped.
peer <- function(rule, ...) {
  list(model = plgp_paper_model(), rule = rule, estimators = list(...))
}

# The slower peers get fewer replicates. All share their first ones' data.
group <- function(reps, strategy, at = sizes) {
  list(reps = reps, strategy = strategy, sizes = at)
}
groups <- list(
  default = group(1000, list(), c(30, 100)),
  default_300 = group(300, list(), 300),
  learn = group(150, list(rule = plgp_rule(learn = TRUE))),
  random_gp = group(100, list(rule = plgp_random_rule())),
  random = group(
    1000,
    peer(plgp_random_rule(), means = difference_in_means, ancova = ancova)
  ),
  atkinson = group(200, peer(arrivals_rule(300, atkinson), ancova = ancova)),
  minimisation = group(
    100,
    peer(arrivals_rule(300, pocock_simon), ancova = ancova)
  ),
  mgcv = group(60, peer(plgp_random_rule(), gam = additive_model)),
  kriging = group(
    40,
    peer(kriging_rule(), kriging = kriging_estimate),
    c(30, 100)
  ),
  kriging_300 = group(6, peer(kriging_rule(), kriging = kriging_estimate), 300)
)

wanted <- commandArgs(trailingOnly = TRUE)
scenarios <- benchmark_scenarios()
options(plgp.threads = 1)
for (name in if (length(wanted) > 0) wanted else names(groups)) {
  for (i in seq_along(scenarios)) {
    file <- file.path("bench", "cache", sprintf("savings-%s-%02d.rds", name, i))
    if (file.exists(file)) {
      next
    }
    run <- groups[[name]]
    seconds <- system.time(
      results <- as.data.frame(plgp_simulate(
        scenarios[[i]],
        stats::setNames(list(run$strategy), sub("_300", "", name)),
        run$sizes,
        run$reps,
        seed = 2027 + i
      ))
    )[[3]]
    if (!is.null(run$strategy$estimators)) {
      results <- results[results$estimator != "model", ]
    }
    saveRDS(cbind(scenario = names(scenarios)[i], results), file)
    message(sprintf("%s, %s: %.0f s", name, names(scenarios)[i], seconds))
  }
}

# Summarises bench/savings-run.R into vignettes/savings.csv, which the model
# vignette tabulates, and prints the headline figures.
library(plgpdesign)
source(file.path("bench", "scenarios.R"))
source(file.path("vignettes", "savings-tables.R"))

files <- Sys.glob(file.path("bench", "cache", "savings-*.rds"))
scenarios <- benchmark_scenarios()
nonlinear <- unlist(Map(is_nonlinear, scenarios, names(scenarios)))

savings <- do.call(
  rbind,
  lapply(files, function(file) {
    results <- readRDS(file)
    name <- results$scenario[1]
    table <- summary(structure(
      list(results = results),
      class = "plgp_simulation"
    ))
    data.frame(
      scenario = name,
      nonlinear = nonlinear[[name]],
      held_out = name %in% held_out,
      method = sub(" model", "", paste(table$strategy, table$estimator)),
      table[c("n", "reps", "failures")],
      signif(table[c("rmse", "rmse_se", "coverage", "width")], 4)
    )
  })
)
savings <- savings[order(match(savings$scenario, names(scenarios))), ]
utils::write.csv(
  savings,
  file.path("vignettes", "savings.csv"),
  row.names = FALSE
)

options(width = 140)
for (n in c(30, 100, 300)) {
  print(peer_table(savings, n))
}
print(scenario_table(savings))
print(coverage_table(savings))

# Summarises bench/savings-run.R into vignettes/savings.csv, which the benchmark
# vignette tabulates, and prints the headline figures:
#   Rscript bench/savings-report.R <folder of RCT Bench's trials>
# The rows of a group that is not in bench/cache, such as a peer's, are kept.
library(plgpdesign)
source(file.path("bench", "scenarios.R"))
source(file.path("bench", "walk-ins.R"))
source(file.path("vignettes", "savings-tables.R"))

scenarios <- benchmark_scenarios()
trials <- walk_in_trials(commandArgs(trailingOnly = TRUE)[1])
nonlinear <- unlist(Map(is_nonlinear, scenarios, names(scenarios)))
binary <- vapply(trials, `[[`, NA, "binary")
kinds <- c(
  ifelse(nonlinear, "nonlinear", "other"),
  ifelse(binary, "real binary", "real numeric")
)
set_aside <- c(held_out, names(Filter(function(trial) trial$held_out, trials)))

files <- Sys.glob(file.path("bench", "cache", c("savings-*.rds", "walk-*.rds")))
results <- do.call(rbind, lapply(files, readRDS))
results$method <- sub(
  " (model|fit)$",
  "",
  paste(results$strategy, results$estimator)
)
results$method[results$method == "large"] <- "default"
results$error <- results$estimate - results$effect

# Power is for the effect at which random sampling with ANCOVA has about half.
# Adding an effect would move each interval by that much.
file <- file.path("vignettes", "savings.csv")
kept <- utils::read.csv(file)
case <- paste(results$scenario, results$n)
reference <- results$method == "random ancova"
errors <- c(
  sqrt(tapply(results$error[reference]^2, case[reference], mean, na.rm = TRUE)),
  with(
    kept[kept$method == "random ancova", ],
    stats::setNames(rmse, paste(scenario, n))
  )
)
effect <- 1.96 * errors
results$found <- results$conf.low - results$effect + effect[case] > 0

summarise <- function(rows) {
  worked <- rows[!is.na(rows$error), ]
  data.frame(
    scenario = rows$scenario[1],
    kind = kinds[[rows$scenario[1]]],
    held_out = rows$scenario[1] %in% set_aside,
    method = rows$method[1],
    n = rows$n[1],
    reps = nrow(worked),
    failures = nrow(rows) - nrow(worked),
    rmse = signif(sqrt(mean(worked$error^2)), 4),
    coverage = round(
      mean(
        worked$conf.low <= worked$effect & worked$effect <= worked$conf.high
      ),
      3
    ),
    width = signif(mean(worked$conf.high - worked$conf.low), 4),
    power = round(mean(worked$found), 3)
  )
}
savings <- do.call(
  rbind,
  lapply(split(results, paste(case, results$method)), summarise)
)
savings <- rbind(savings, kept)
savings <- savings[!duplicated(savings[c("scenario", "n", "method")]), ]
savings <- savings[order(match(savings$scenario, names(kinds))), ]
utils::write.csv(savings, file, row.names = FALSE)

options(width = 140)
for (kind in unique(kinds)) {
  cat("\n", kind, "\n")
  print(peer_table(savings, kind))
}
print(coverage_table(savings))
print(scenario_table(savings))

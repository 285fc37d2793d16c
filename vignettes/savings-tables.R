# Tables from savings.csv, which bench/savings-report.R writes.

method_names <- c(
  default = "Default",
  learn = "Default, learn = TRUE",
  random_gp = "Random + our fit",
  `random means` = "Random + difference in means",
  `random ancova` = "Random + ANCOVA",
  `mgcv gam` = "Random + mgcv",
  `minimisation ancova` = "Minimisation + ANCOVA",
  `atkinson ancova` = "Atkinson's coin + ANCOVA",
  `kriging kriging` = "Kriging per arm"
)

# One method's rows, in the order of the default's.
rows_of <- function(savings, method, n) {
  order <- savings$scenario[savings$method == "default" & savings$n == n]
  rows <- savings[savings$method == method & savings$n == n, ]
  rows[match(order, rows$scenario), ]
}

# The geometric mean over scenarios of a method's MSE over the default's, with
# its Monte Carlo error.
mse_ratio <- function(savings, method, n, keep) {
  ours <- rows_of(savings, "default", n)
  theirs <- rows_of(savings, method, n)
  keep <- keep(ours) & !is.na(theirs$rmse_se)
  ratio <- exp(2 * mean(log(theirs$rmse / ours$rmse)[keep]))
  noise <- (theirs$rmse_se / theirs$rmse)^2 + (ours$rmse_se / ours$rmse)^2
  sprintf("%.2f (%.2f)", ratio, 2 * ratio * sqrt(sum(noise[keep])) / sum(keep))
}

peer_table <- function(savings, n) {
  groups <- list(
    `Nonlinear, all` = function(rows) rows$nonlinear,
    `Nonlinear, tuned on` = function(rows) rows$nonlinear & !rows$held_out,
    `Nonlinear, held out` = function(rows) rows$nonlinear & rows$held_out,
    `Other, tuned on` = function(rows) !rows$nonlinear & !rows$held_out,
    `Other, held out` = function(rows) !rows$nonlinear & rows$held_out
  )
  methods <- intersect(names(method_names)[-1], savings$method[savings$n == n])
  data.frame(
    Method = unname(method_names[methods]),
    Replicates = savings$reps[savings$n == n][match(
      methods,
      savings$method[savings$n == n]
    )],
    lapply(groups, function(keep) {
      vapply(methods, mse_ratio, "", savings = savings, n = n, keep = keep)
    }),
    check.names = FALSE,
    row.names = NULL
  )
}

scenario_table <- function(savings) {
  ours <- rows_of(savings, "default", 100)
  rmse <- function(method) sprintf("%#.3g", rows_of(savings, method, 100)$rmse)
  coverage <- function(n) {
    round(100 * rows_of(savings, "default", n)$coverage, 1)
  }
  data.frame(
    Scenario = paste0(
      ours$scenario,
      ifelse(ours$nonlinear, " (N)", ""),
      ifelse(ours$held_out, " (H)", "")
    ),
    Default = rmse("default"),
    Random = rmse("random ancova"),
    Atkinson = rmse("atkinson ancova"),
    mgcv = rmse("mgcv gam"),
    Kriging = rmse("kriging kriging"),
    `Cover 30` = coverage(30),
    `Cover 100` = coverage(100),
    `Cover 300` = coverage(300),
    check.names = FALSE
  )
}

# An interval that knew the real error would be 2 * 1.96 * RMSE wide.
coverage_table <- function(savings) {
  do.call(
    rbind,
    lapply(c("default", "learn"), function(method) {
      do.call(
        rbind,
        lapply(c(30, 100, 300), function(n) {
          rows <- rows_of(savings, method, n)
          data.frame(
            Method = method_names[[method]],
            n = n,
            Replicates = rows$reps[1],
            `Mean coverage` = round(100 * mean(rows$coverage), 1),
            Lowest = round(100 * min(rows$coverage), 1),
            `Monte Carlo error` = round(
              100 * sqrt(0.95 * 0.05 / rows$reps[1]),
              1
            ),
            `Width over needed` = round(
              mean(rows$width / (3.92 * rows$rmse)),
              2
            ),
            check.names = FALSE
          )
        })
      )
    })
  )
}

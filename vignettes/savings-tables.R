# Tables from savings.csv, which bench/savings-report.R writes.

method_names <- c(
  default = "Default",
  learn = "Default, learn = TRUE",
  `default ancova` = "Our arms + ANCOVA",
  unplanned = "Random + our fit",
  `random means` = "Random + difference in means",
  `random ancova` = "Random + ANCOVA",
  `mgcv gam` = "Random + mgcv",
  `forest grf` = "Random + grf",
  `minimisation ancova` = "Minimisation + ANCOVA",
  `atkinson ancova` = "Atkinson's coin + ANCOVA",
  `kriging kriging` = "Kriging per arm",
  `cube bart` = "Cube + BART"
)

# One method's rows for some kinds of case, in the order of the default's. A
# real trial has one size.
rows_of <- function(savings, method, kind = c("nonlinear", "other"), n = 100) {
  sized <- savings$n == n | startsWith(savings$kind, "real")
  savings <- savings[savings$kind %in% kind & sized, ]
  order <- savings$scenario[savings$method == "default"]
  rows <- savings[savings$method == method, ]
  rows[match(order, rows$scenario), ]
}

# The subjects that a method needs over those that the default does: the
# geometric mean over cases of a squared ratio.
subjects <- function(savings, method, kind, by = "width", held_out = 0:1) {
  ours <- rows_of(savings, "default", kind)
  ratio <- rows_of(savings, method, kind)[[by]] / ours[[by]]
  exp(
    2 * mean(log(ratio[ours$held_out %in% held_out & ratio > 0]), na.rm = TRUE)
  )
}

peer_table <- function(savings, kind) {
  methods <- intersect(
    names(method_names),
    savings$method[savings$kind == kind]
  )
  rows <- lapply(methods, function(method) {
    own <- rows_of(savings, method, kind)
    ratio <- function(...) round(subjects(savings, method, kind, ...), 2)
    data.frame(
      Method = method_names[[method]],
      Replicates = max(own$reps, na.rm = TRUE),
      `By width` = ratio(),
      `Held out` = ratio(held_out = 1),
      `By error` = ratio("rmse"),
      Coverage = round(100 * mean(own$coverage, na.rm = TRUE), 1),
      Power = round(100 * mean(own$power, na.rm = TRUE)),
      check.names = FALSE
    )
  })
  do.call(rbind, rows)
}

scenario_table <- function(savings) {
  ours <- rows_of(savings, "default")
  width <- function(method) sprintf("%#.3g", rows_of(savings, method)$width)
  coverage <- function(n) 100 * rows_of(savings, "default", n = n)$coverage
  data.frame(
    Scenario = paste0(
      ours$scenario,
      ifelse(ours$kind == "nonlinear", " (N)", ""),
      ifelse(ours$held_out, " (H)", "")
    ),
    Default = width("default"),
    Random = width("random ancova"),
    Atkinson = width("atkinson ancova"),
    `Cube + BART` = width("cube bart"),
    `Cover 30` = coverage(30),
    `Cover 100` = coverage(100),
    check.names = FALSE
  )
}

# An interval that knew the real error would be 2 * 1.96 * RMSE wide.
coverage_table <- function(savings) {
  made_up <- savings[!startsWith(savings$kind, "real"), ]
  ours <- made_up[made_up$method %in% c("default", "unplanned", "learn"), ]
  rows <- lapply(
    split(ours, ours[c("n", "method")], drop = TRUE),
    function(rows) {
      reps <- max(rows$reps)
      data.frame(
        Method = method_names[[rows$method[1]]],
        n = rows$n[1],
        Replicates = reps,
        `Mean coverage` = round(100 * mean(rows$coverage), 1),
        Lowest = 100 * min(rows$coverage),
        `Monte Carlo error` = round(100 * sqrt(0.95 * 0.05 / reps), 1),
        `Width over needed` = round(mean(rows$width / (3.92 * rows$rmse)), 2),
        check.names = FALSE
      )
    }
  )
  do.call(rbind, unname(rows))
}

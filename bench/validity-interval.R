# The interval where it is hardest to get right. Part of bench/validity.R.

quietly <- function(code) suppressMessages(suppressWarnings(code))

lopsided_coverage <- function() {
  cases <- c(tuning_cases, fresh_cases)
  table <- by_row(cases, function(generate) {
    runs <- replicate(300, {
      case <- quietly(generate())
      limits <- stats::confint(case$fit)
      c(
        miss = miss(limits[1], limits[2], case$truth),
        width = diff(c(limits)),
        flagged = any(grepl("lopsided", summary(case$fit)$verdict))
      )
    })
    list(
      Coverage = coverage_cell(runs["miss", ]),
      `Mean width` = sprintf("%.2f", mean(runs["width", ])),
      `Called lopsided` = sprintf("%.0f%%", 100 * mean(runs["flagged", ]))
    )
  })
  table$Case <- paste0(
    table$Case,
    ifelse(table$Case %in% names(fresh_cases), " (H)", "")
  )
  table
}

# With no covariates the size is a sum over every table of events.
exact_size <- function(sizes, risk) {
  likely <- function(n) which(stats::dbinom(0:n, n, risk) > 1e-4) - 1
  tables <- expand.grid(likely(sizes[1]), likely(sizes[2]))
  rejected <- apply(tables, 1, function(events) {
    y <- sequence(sizes) <= rep(events, sizes)
    tidy(plgp_fit(y ~ 1, data.frame(arm = rep(0:1, sizes), y)))$p.value < 0.05
  })
  chance <- stats::dbinom(tables[[1]], sizes[1], risk) *
    stats::dbinom(tables[[2]], sizes[2], risk)
  sum(chance * rejected)
}

simulated_size <- function(sizes, risk) {
  n <- sum(sizes)
  mean(replicate(500, {
    data <- normal_pool(n)
    data$arm <- sample(rep(0:1, sizes))
    data$y <- stats::runif(n) < 2 * risk * stats::plogis(2 * data$V1)
    tidy(quietly(plgp_fit(y ~ V1 + V2 + V3, data)))$p.value < 0.05
  }))
}

binary_size <- function() {
  sizes <- c(12, 20, 40, 100, 200)
  by_row(stats::setNames(as.list(sizes), paste("n =", sizes)), function(n) {
    worst <- function(size, risks, shares) {
      grid <- expand.grid(
        risk = risks,
        control = unique(pmax(2, round(n * shares)))
      )
      found <- mapply(
        function(risk, m) size(c(m, n - m), risk),
        grid$risk,
        grid$control
      )
      sprintf("%.1f%%", 100 * max(found))
    }
    list(
      `No covariates, exact` = worst(
        exact_size,
        c(0.02, 0.05, 0.1, 0.2, 0.35, 0.5),
        c(0.1, 0.2, 1 / 3, 0.5)
      ),
      `Three covariates, simulated` = worst(
        simulated_size,
        c(0.02, 0.15, 0.5),
        c(0.1, 0.5)
      )
    )
  })
}

subgroup_validity <- function() {
  cases <- list(
    `n = 60, two levels` = list(60, c(1, 1), 2),
    `n = 200, a fifth and the rest` = list(200, c(1, 4), 2),
    `n = 120, six unequal levels` = list(120, 1:6, 2),
    `n = 150, three arms and levels` = list(150, c(1, 1, 1), 3)
  )
  by_row(cases, function(case) {
    n <- case[[1]]
    runs <- replicate(500, simplify = FALSE, {
      data <- normal_pool(n)
      data$group <- sample(letters[seq_along(case[[2]])], n, TRUE, case[[2]])
      data$arm <- rep_len(seq_len(case[[3]]) - 1, n)
      null <- data$V1 + (data$group == "a") + stats::rnorm(n)
      same <- plgp_subgroups(
        quietly(plgp_fit(y ~ ., cbind(data, y = null + data$arm))),
        ~group
      )
      fit <- quietly(plgp_fit(
        y ~ .,
        cbind(data, y = null + 0.6 * (data$arm > 0) * (data$group != "a"))
      ))
      misses <- function(table) miss(table$conf.low, table$conf.high, 0)
      list(
        found = same$p.interaction[1] < 0.05,
        subgroup = misses(plgp_subgroups(fit, ~group)[1, ]),
        unit = misses(stats::predict(fit, data[data$group == "a", ]))
      )
    })
    each <- function(name) lapply(runs, `[[`, name)
    list(
      `Interaction test's size` = percent(stats::na.omit(unlist(each(
        "found"
      )))),
      `Subgroup covered` = coverage_cell(unlist(each("subgroup"))),
      `Its units covered` = units_cell(each("unit"))
    )
  })
}

# As `coverage_cell()`, from a list with the misses of each trial's units.
units_cell <- function(misses) {
  shares <- vapply(misses, function(x) mean(x <= 1), 0)
  sprintf(
    "%s, %.2f",
    percent(stats::na.omit(shares)),
    over_needed(unlist(misses))
  )
}

small_trial_power <- function() {
  grid <- expand.grid(d = c(2, 4, 8), n = c(24, 40))
  cases <- split(grid, in_turn(sprintf("n = %d, d = %d", grid$n, grid$d)))
  by_row(cases, function(case) {
    runs <- replicate(1000, {
      units <- normal_pool(case$n, case$d)
      trial <- plgp_assign(
        plgp_design(stats::reformulate(names(units), "y")),
        units
      )
      data <- cbind(units, arm = plgp_pending(trial)$arm)
      effect <- 5.8 / sqrt(case$n)
      data$y <- rowSums(units) /
        sqrt(case$d) +
        effect * (data$arm != "control") +
        stats::rnorm(case$n)
      fit <- quietly(plgp_fit(plgp_record(
        trial,
        stats::setNames(data$y, seq_len(case$n))
      )))
      limits <- stats::confint(fit)
      c(
        limits[1] > 0,
        ancova(data)$conf.low > 0,
        miss(limits[1], limits[2], effect)
      )
    })
    list(
      Ours = percent(runs[1, ]),
      ANCOVA = percent(runs[2, ]),
      `Our coverage` = coverage_cell(runs[3, ])
    )
  })
}

in_turn <- function(x) factor(x, x)

weak_covariates <- function() {
  grid <- expand.grid(d = c(20, 50), n = c(30, 100))
  cases <- split(grid, in_turn(sprintf("n = %d, d = %d", grid$n, grid$d)))
  by_row(cases, function(case) {
    scenario <- surface(normal(case$d), function(x) rowSums(x) / sqrt(case$d))
    strategies <- list(
      Default = list(),
      `Plain randomisation` = list(rule = plgp_random_rule())
    )
    results <- as.data.frame(plgp_simulate(
      scenario,
      strategies,
      case$n,
      500,
      1
    ))
    misses <- miss(results$conf.low, results$conf.high, 1)
    lapply(split(misses, results$strategy), coverage_cell)
  })
}

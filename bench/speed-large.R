# Large trials: against peers, as they grow, and against the exact route.

# Fourteen covariates, five of which act nonlinearly.
large_data <- function(n, d = 14) {
  x <- matrix(stats::runif(n * d), n)
  arm <- stats::rbinom(n, 1, 0.5)
  y <- 3 *
    sin(3 * x[, 1] + x[, 2]) +
    4 * abs(x[, 3] - 0.4) +
    2 * x[, 4] * x[, 5] +
    arm * (1 + x[, 1])
  data.frame(x, arm, y = y + stats::rnorm(n))
}

time_large_peers <- function() {
  data <- large_data(5500)
  x <- as.matrix(data[1:14])
  ours <- seconds(plgp_fit(y ~ ., data), 2)
  small <- large_data(300)
  small$event <- small$y > stats::median(small$y)
  small$time <- exp(small$y / 3)
  small$status <- stats::rbinom(300, 1, 0.8)
  sited <- cbind(small, site = 2 * (1:300 %% 15) + small$arm)
  z <- as.matrix(small[1:14])
  on <- function(outcome) stats::reformulate(colnames(z), outcome)
  forest <- function(y, ...) {
    grf::average_treatment_effect(grf::causal_forest(
      z,
      y,
      small$arm,
      W.hat = 0.5,
      ...
    ))
  }
  rbind(
    versus(
      "Default fit, n = 5,500, d = 14",
      ours,
      "`grf::causal_forest`",
      seconds(grf::causal_forest(x, data$y, data$arm))
    ),
    versus(
      "The same",
      ours,
      "`dbarts::bart`",
      seconds(dbarts::bart(cbind(x, data$arm), data$y, verbose = FALSE))
    ),
    versus(
      "Risk ratio, n = 300, d = 14",
      seconds(plgp_fit(on("event"), small, measure = "ratio")),
      "`grf::causal_forest`",
      seconds(forest(small$event + 0))
    ),
    versus(
      "Restricted mean, the same",
      seconds(plgp_fit(
        on(quote(Surv(time, status))),
        small,
        measure = "rmst",
        horizon = 4
      )),
      "`grf::causal_survival_forest`",
      seconds(grf::causal_survival_forest(
        z,
        small$time,
        small$arm,
        small$status,
        W.hat = 0.5,
        horizon = 4
      ))
    ),
    versus(
      "30 clusters, the same",
      seconds(plgp_fit(on("y"), sited, cluster = "site")),
      "`grf::causal_forest`",
      seconds(forest(small$y, clusters = sited$site))
    )
  )
}

# Walk-ins under a stopping plan, each size in a process of its own.
time_growth <- function() {
  rows <- lapply(c(3000, 5000, 5e4, 1e5, 5e5), function(n) {
    callr::r(
      function(n) {
        library(plgpdesign)
        for (file in c("measure", "speed-large")) {
          source(file.path("bench", paste0(file, ".R")))
        }
        set.seed(n)
        data <- cbind(id = seq_len(n), large_data(n))
        units <- data[1:15]
        times <- list()
        time <- function(name, code, when = TRUE) {
          times[[name]] <<- if (when) {
            as_time(eval.parent(bquote(seconds(.(substitute(code)), 0.5))))
          } else {
            ""
          }
        }
        trial <- plgp_design(
          stats::reformulate(names(units)[-1], "y"),
          stopping = plgp_stopping(0.001),
          seed = 1
        )
        start <- trial
        peak <- peak_memory({
          time("assign all", trial <- plgp_assign(start, units[-n, ]))
          time("one more", plgp_assign(trial, units[n, ]))
          time("record all", done <- plgp_record(trial, data[-n, c("id", "y")]))
          time("fit", plgp_fit(done))
          time("look", plgp_look(done), n < 5e5)
          time("plan", plgp_plan(done, n), n < 5e5)
          time("test, 199 redraws", plgp_test(done, 199), n <= 5e4)
        })
        c(
          units = format(n, big.mark = ",", scientific = FALSE),
          unlist(times),
          `peak GB` = sprintf("%.1f", peak)
        )
      },
      list(n)
    )
  })
  as.data.frame(do.call(rbind, rows))
}

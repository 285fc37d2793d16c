# Timers, and the inputs that the speed benchmark shares.

# The median of as many runs as fit in `budget` seconds; at least one.
seconds <- function(code, budget = 1) {
  code <- substitute(code)
  env <- parent.frame()
  gc()
  times <- numeric()
  while (sum(times) < budget) {
    start <- Sys.time()
    suppressMessages(eval(code, env))
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  stats::median(times)
}

# The most memory that the whole R process held while `code` ran, in GB.
peak_memory <- function(code) {
  gc()
  writeLines("5", "/proc/self/clear_refs")
  force(code)
  line <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("[^0-9]", "", line)) * 1024 / 1e9
}

as_time <- function(seconds) {
  ifelse(
    seconds < 1,
    paste(signif(1000 * seconds, 2), "ms"),
    paste(signif(seconds, 3), "s")
  )
}

normal_pool <- function(size, d = 10) matrix(stats::rnorm(size * d), size, d)

# One covariate in ten is a factor.
mixed_pool <- function(size, d) {
  pool <- as.data.frame(normal_pool(size, d))
  for (j in d + 1 - seq_len(d %/% 10)) {
    pool[[j]] <- factor(sample.int(4, size, replace = TRUE))
  }
  pool
}

with_outcomes <- function(trial) {
  units <- plgp_pending(trial)
  x <- units[[8]]
  y <- sin(2 * x) +
    x * units[[9]] +
    as.integer(units$arm) +
    stats::rnorm(length(x))
  suppressWarnings(plgp_record(trial, stats::setNames(y, units$id)))
}

paper_design <- function(x, n, omega = 1) {
  plgp_design(
    y ~ .,
    x,
    n = n,
    model = plgp_paper_model(kernel_rbf(omega)),
    rule = plgp_paper_rule(),
    seed = 1
  )
}

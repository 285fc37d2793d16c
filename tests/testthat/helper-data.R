# Small seeded pools and trials.

make_pool <- function(n = 60, d = 3, seed = 1) {
  x <- with_seed(seed, matrix(rnorm(n * d), n, d))
  colnames(x) <- paste0("x", seq_len(d))
  data.frame(id = seq_len(n), x)
}

# A fixed outcome for each unit and arm, with an effect of 2 per arm.
outcome_of <- function(units) {
  noise <- with_seed(99, rnorm(5000))[units$id]
  sin(units$x1) + units$x1 / 2 + 2 * (as.integer(units$arm) - 1) + noise / 2
}

record_all <- function(trial, outcome = outcome_of) {
  units <- plgp_pending(trial)
  units <- units[!is.na(units$arm), ]
  plgp_record(trial, setNames(outcome(units), units[[1]]))
}

make_trial <- function(n = 30, pool = make_pool(), ...) {
  record_all(plgp_design(y ~ ., pool, n = n, seed = 1, ...))
}

make_data <- function(n = 40, d = 3, arms = 2) {
  data <- make_pool(n, d)
  data$arm <- factor(rep_len(letters[seq_len(arms)], n))
  data$y <- outcome_of(data)
  data[-1]
}

picks <- function(trial) as.data.frame(trial)[1:5]

covariate_matrix <- function(table) as.matrix(table[grep("^x", names(table))])

# A formula's fit made again with a `weight` for each unit, as a trial's fit has
# where the units' chances of being picked differed.
with_unit_weights <- function(fit, weight, model = fit$model) {
  if (is.null(weight)) {
    return(fit)
  }
  every_row <- replace(rep(1, nrow(fit$frame$columns)), fit$frame$unit, weight)
  frame <- reframe(fit$frame, unit_weight = every_row)
  new_fit(learn_posterior(frame, model, fit$measure))
}

expect_refusal <- function(code, pattern, kind = NULL) {
  error <- expect_error(
    code,
    class = paste(c("plgp_error", kind), collapse = "_")
  )
  expect_match(gsub("\\s+", " ", conditionMessage(error)), pattern)
}

# Slow tests run at full size when PLGP_SLOW_TESTS is "true".
test_size <- function(quick, full) {
  if (Sys.getenv("PLGP_SLOW_TESTS") == "true") full else quick
}

# The tolerance for a shortcut against its dense computation.
exact <- 1e-8

# But for "strata" and "costs", whose rules were mended, unless `all`.
saved_fixtures <- function(all = FALSE) {
  files <- list.files(test_path("fixtures", "format-1"), full.names = TRUE)
  files <- setNames(files, sub("[.]rds$", "", basename(files)))
  files[all | !names(files) %in% c("strata", "costs")]
}

# Replaces one of the package's own values until the calling test ends.
local_internal <- function(name, value, frame = parent.frame()) {
  namespace <- asNamespace("plgpdesign")
  rlang::env_binding_unlock(namespace, name)
  withr::defer(rlang::env_binding_lock(namespace, name), frame)
  old <- namespace[[name]]
  withr::defer(assign(name, old, namespace), frame)
  assign(name, value, namespace)
}

local_quiet <- function(frame = parent.frame()) {
  withr::local_options(rlib_message_verbosity = "quiet", .local_envir = frame)
}

# A column as haven reads it, made without haven.
labelled <- function(x, labels = NULL, ...) {
  class <- c(if (...length() > 0) "haven_labelled_spss", "haven_labelled")
  structure(x, labels = labels, ..., class = c(class, "vctrs_vctr", typeof(x)))
}

# `table` with some columns replaced, whatever their class.
with_columns <- function(table, ...) {
  new_table(modifyList(as.list(table), list(...)))
}

read_text <- function(...) read.csv(text = paste(..., sep = "\n"))

assign_each <- function(trial, ...) Reduce(plgp_assign, list(...), trial)

# What an object prints, on one line.
flat_text <- function(x) {
  gsub("\\s+", " ", paste(capture.output(x), collapse = " "))
}

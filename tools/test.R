# Installs the package and runs its tests: Rscript tools/test.R [file pattern]
source(file.path("tools", "setup.R"))
install_missing(c("testthat (>= 3.1.6)", "callr"))

Sys.setenv(NOT_CRAN = "true")
pattern <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  file.path("tests", "testthat"),
  filter = if (length(pattern) > 0) pattern[1],
  package = "plgpdesign",
  load_package = "installed",
  reporter = "check",
  stop_on_failure = FALSE
))
failed <- sum(results$failed, results$error, results$warning)
cat(sprintf(
  "%d passed, %d failed, %d skipped\n",
  sum(results$passed),
  failed,
  sum(results$skipped)
))
# A run that skipped every test has shown nothing.
quit(status = as.integer(failed > 0 || sum(results$passed) == 0))

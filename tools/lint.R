# Lints every R file, tests and scripts too: Rscript tools/lint.R
source(file.path("tools", "setup.R"))
install_missing("lintr")

lints <- lintr::lint_dir(".", pattern = "[.](R|Rmd)$", exclusions = list(
  ".deps", "site", file.path("R", "RcppExports.R")
))
print(lints)
quit(status = as.integer(length(lints) > 0))

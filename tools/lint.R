# Lints every R file, tests and scripts too: Rscript tools/lint.R
source(file.path("tools", "setup.R"))
install_missing("lintr")

# Test helpers and benchmark scripts share their definitions across files, which
# lintr cannot see.
library(testthat)
definitions <- attach(NULL, name = "definitions")
shared <- c("tests/testthat/helper-*.R", "bench/*.R", "vignettes/*.R")
for (expression in unlist(lapply(Sys.glob(shared), parse))) {
  if (identical(expression[[1]], quote(`<-`)) && is.name(expression[[2]])) {
    assign(as.character(expression[[2]]), function(...) NULL, definitions)
  }
}

lints <- lintr::lint_dir(
  ".",
  pattern = "[.](R|Rmd)$",
  exclusions = list(".deps", "site", file.path("R", "RcppExports.R"))
)
print(lints)
quit(status = as.integer(length(lints) > 0))

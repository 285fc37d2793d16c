# Covariate balance: how far each arm is from the others and from the
# population.

# A number per unit for each covariate, or each level of one.
numeric_covariates <- function(columns) {
  unlist(
    unname(Map(
      function(x, label) {
        if (!is.factor(x)) {
          number <- as.numeric(if (inherits(x, "POSIXct")) as_days(x) else x)
          return(stats::setNames(list(number), label))
        }
        shown <- if (nlevels(x) == 2) 2 else seq_len(nlevels(x))
        code <- as.integer(x)
        stats::setNames(
          lapply(shown, function(level) code == level),
          paste0(label, ": ", levels(x))[shown]
        )
      },
      columns,
      names(columns)
    )),
    recursive = FALSE
  )
}

test_that("changing a table in place changes no trial and no fit", {
  skip_if_not_installed("data.table")
  scramble <- function(table) {
    table <- data.table::setDT(table)
    for (name in names(table)) {
      data.table::set(table, seq_len(nrow(table)), name, rev(table[[name]]))
    }
    data.table::setnames(table, toupper(names(table)))
  }
  pool <- transform(make_pool(40), site = factor(c("p", "q")), day = .Date(id))
  arrivals <- transform(pool[1:5, ], id = 101:105, x1 = -x1)
  settings <- data.frame(arms = c("sham", "drug"), ratio = c(1, 2))
  trial <- plgp_design(
    y ~ .,
    pool,
    n = 20,
    arms = settings$arms,
    rule = plgp_rule(ratio = settings$ratio),
    seed = 1
  )
  trial <- record_all(plgp_assign(trial, arrivals))
  data <- as.data.frame(trial)[c("arm", "y", "x1", "site")]
  fits <- list(plgp_fit(trial), plgp_fit(y ~ ., data))
  before <- serialize(list(trial, fits), NULL)

  tables <- list(
    pool,
    arrivals,
    settings,
    data,
    plgp_log(trial),
    plgp_gain(trial)
  )
  tables <- c(tables, list(as.data.frame(trial), summary(trial)$balance))
  for (fit in fits) {
    tables <- c(
      tables,
      list(augment(fit), tidy(fit), predict(fit), list(coef(fit)))
    )
  }
  lapply(tables, scramble)
  expect_identical(serialize(list(trial, fits), NULL), before)
  # Control: the table itself did change.
  expect_equal(pool[[2]], rev(make_pool(40)$x1))
})

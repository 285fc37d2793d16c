# Made more fixtures of format 2 with version 0.2.0: trials part of the way
# through a stopping plan, and one with costs. Never run it again.
library(plgpdesign)
stopifnot(packageVersion("plgpdesign") == "0.2.0")
source(file.path("tests", "testthat", "helper-saved.R"))
pool <- fixture_units(300)

monitored <- function(formula, ...) {
  plgp_design(formula, pool, stopping = plgp_stopping(...), seed = 5) |>
    look_after(40) |>
    look_after(30)
}

trials <- list(
  looks = monitored(y ~ age + score, effect = 0.08, looks = 4),
  margin = monitored(y ~ age, effect = 0, margin = 0.15),
  `margin-higher` = monitored(y ~ age, effect = -0.05, margin = -0.2),
  `margin-lower` = monitored(
    y ~ age,
    effect = 0,
    margin = -0.15,
    futility = FALSE
  ),
  survival = monitored(Surv(days, died) ~ age + site, effect = log(0.7)),
  costs = plgp_design(
    y ~ age + score,
    pool,
    rule = plgp_rule(cost = list(unit = "price", arm = c(1, 3))),
    seed = 6
  ) |>
    plgp_next(budget = 80) |>
    observe_pending(leave = 2)
)

folder <- file.path("tests", "testthat", "fixtures", "format-2")
for (name in names(trials)) {
  trial <- trials[[name]]
  has_looks <- name != "costs"
  saved <- list(
    trial = trial,
    table = as.data.frame(trial),
    log = plgp_log(trial),
    looks = if (has_looks) plgp_looks(trial),
    later_looks = if (has_looks) plgp_looks(look_after(trial, 40)),
    next_picks = next_twenty(trial)
  )
  saveRDS(saved, file.path(folder, paste0(name, ".rds")), compress = "xz")
}

# Wrote tests/testthat/fixtures/format-1/, with commit 000797b installed. Only
# that version can: never rewrite a released format's fixtures.
library(plgpdesign)
stopifnot(plgp_design(y ~ 1, seed = 1)$format == 1)
source(file.path("tests", "testthat", "helper-saved.R"))

units <- fixture_units(400)
pool <- units[1:120, ]
start <- function(..., formula = y ~ age + score + site) {
  plgp_design(formula, ..., seed = 2026)
}

every_event <- function() {
  earlier <- units[c(1:3, 301:303), ]
  earlier$arm <- c("control", "treatment")
  earlier$y <- c(1.5, 3.1, NA, 2.7, 0.4, 2.2)
  trial <- start(pool, 12, rule = plgp_rule(learn = TRUE), data = earlier)
  trial <- plgp_next(observe_pending(trial), 6, among = 40:90, assign = FALSE)
  invited <- plgp_pending(trial)$id
  trial <- plgp_drop(trial, invited[1], "declined", "too far to travel")
  trial <- plgp_next(plgp_assign(trial, invited[2:5]), 3, among = 91:120)
  trial <- plgp_drop(trial, invited[2:3], "lost")
  trial <- plgp_assign(observe_pending(trial), units[304:309, ])
  trial <- plgp_add(trial, units[121:130, ])
  trial <- plgp_add(trial, units[131:140, ], population = TRUE)
  trial <- plgp_drop(plgp_next(trial, 4), c(304, 122), "ineligible")
  trial <- plgp_record(trial, stats::setNames(2.5, invited[2]))
  trial <- plgp_record(trial, c(`1` = 1.05, `2` = NA), amend = TRUE)
  plgp_next(trial, 5)
}

trials <- list(
  pool = start(pool, 30),
  `walk-ins` = plgp_assign(start(), units[1:50, ]),
  shortlist = start(fixture_units(5000), 30),
  `three-arms` = start(pool, 30, arms = c("placebo", "low", "high")),
  strata = plgp_assign(
    start(rule = plgp_rule(ratio = 1:2, strata = "site")),
    units[1:50, ]
  ),
  costs = start(
    pool,
    30,
    rule = plgp_rule(cost = list(unit = "price", arm = 1:2))
  ),
  learning = plgp_next(
    observe_pending(start(pool, 22, rule = plgp_rule(learn = TRUE))),
    6
  ),
  paper = start(
    pool,
    30,
    model = plgp_paper_model(kernel_rbf(40), 0.5, 2, 3),
    rule = plgp_paper_rule()
  ),
  `every-event` = every_event(),
  blocks = start(pool, 30, rule = plgp_random_rule(2:1, "site")),
  population = plgp_assign(
    start(
      population = pool,
      formula = y ~ scale(age) + poly(price, 2) + site,
      model = plgp_model(kernel_dot() + kernel_rbf(), prior = c(1, 2))
    ),
    units[201:230, ]
  ),
  `late-pool` = plgp_next(
    plgp_add(plgp_assign(start(), units[1:13, ]), units[101:180, ], TRUE),
    10
  )
)

folder <- file.path("tests", "testthat", "fixtures", "format-1")
dir.create(folder, showWarnings = FALSE)
for (name in names(trials)) {
  trial <- observe_pending(trials[[name]], leave = 3)
  saveRDS(
    list(
      trial = trial,
      table = as.data.frame(trial),
      log = plgp_log(trial),
      next_picks = next_twenty(trial)
    ),
    file.path(folder, paste0(name, ".rds")),
    compress = "xz"
  )
}

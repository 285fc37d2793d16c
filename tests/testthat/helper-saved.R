# How the saved trials in fixtures/ were made and continued. They depend on
# these functions as they stand.

fixture_units <- function(n) {
  withr::with_seed(n, {
    data.frame(
      id = seq_len(n),
      age = round(stats::rnorm(n, 55, 10)),
      score = replace(round(stats::rnorm(n), 2), seq(7, n, 19), NA),
      site = sample(c("Leeds", "York", "Hull"), n, TRUE),
      price = round(stats::rlnorm(n), 1) + 1
    )
  })
}

# Records an outcome for every pending unit but the last `leave`.
observe_pending <- function(trial, leave = 0, effect = 1) {
  units <- plgp_pending(trial)
  units <- units[!is.na(units$arm), ]
  units <- units[seq_len(nrow(units) - leave), ]
  y <- sin(units$age / 8) + effect * as.integer(units$arm)
  y <- y + cos(7 * units$id) / 2
  if ("status" %in% names(trial$protocol$outcomes[[1]])) {
    days <- ceiling(30 * exp(y / 4 + sin(3 * units$id)))
    died <- units$id %% 5 > 0
    return(plgp_record(trial, data.frame(id = units$id, days, died)))
  }
  plgp_record(trial, stats::setNames(round(y, 2), units$id))
}

# Enrols `n` more units, and takes a look. The arms are alike, so that the trial
# does not end.
look_after <- function(trial, n) {
  plgp_look(observe_pending(plgp_next(trial, n), effect = 0))
}

# Two batches of ten, with outcomes before each so that a learning rule learns.
next_twenty <- function(trial) {
  has_pool <- !inherits(try(plgp_gain(trial), silent = TRUE), "try-error")
  for (rows in list(351:360, 361:370)) {
    trial <- observe_pending(trial)
    trial <- if (has_pool) {
      plgp_next(trial, 10)
    } else {
      plgp_assign(trial, fixture_units(400)[rows, ])
    }
  }
  utils::tail(as.data.frame(trial), 20)[c("id", "arm", "probability", "gain")]
}

trial_columns <- c("step", "arm", "probability", "gain", "status")

#' The units of a trial
#'
#' `as.data.frame()` lists every unit that was invited or assigned, in order.
#' `plgp_pending()` lists those awaiting an outcome: whom to enrol, and in which
#' arm.
#'
#' @param x,design A [plgp_design()].
#' @param row.names,optional,... Not used.
#' @return A data frame with the id column; `step`; `arm`, a factor that is `NA`
#'   for a unit only invited; the `probability` with which it got that arm; the
#'   information `gain` in nats, where the rule computed one; `status`; the
#'   outcome; and the covariates. A covariate whose name is taken gets the
#'   suffix `.1`.
#'
#'   `status` is `"invited"`, `"pending"`, `"observed"`, or the type given to
#'   [plgp_drop()].
#' @examples
#' trial <- plgp_design(y ~ bw + momage, ihdp, n = 3, seed = 1)
#' trial <- plgp_record(trial, setNames(4.2, plgp_pending(trial)$id[1]))
#' plgp_pending(trial)
#' as.data.frame(trial)
#' @export
plgp_pending <- function(design) {
  table <- trial_table(check_design(design))
  take_rows(table, table$status %in% c("invited", "pending"))
}

#' @rdname plgp_pending
#' @export
# nolint start: object_name_linter.
as.data.frame.plgp_design <- function(
  x,
  row.names = NULL,
  optional = FALSE,
  ...
) {
  trial_table(check_design(x))
}
# nolint end

trial_table <- function(design, history = read_log(design)) {
  log <- design$log
  rows <- unique(log$unit[log$event %in% c("observe", "invite", "assign")])
  place <- match(rows, history$unit)
  event <- history$assignment[place]
  y <- history$y[place]
  status <- c("invited", "pending", "observed")[3 - is.na(place) - is.na(y)]
  drop <- history$drop_type[match(rows, history$dropped)]
  status[!is.na(drop)] <- drop[!is.na(drop)]
  own <- list(
    design$ids[rows],
    seq_along(rows),
    arm_factor(log$arm[event], design$arms),
    log$probability[event],
    log$gain[event],
    status,
    y
  )
  names(own) <- c(design$id, trial_columns, design$outcome)
  new_table(c(own, user_columns(design, rows, names(own))))
}

document_design <- function(x, blind = FALSE) {
  design <- check_design(x)
  history <- read_log(design)
  pool <- length(candidate_rows(design))
  covariates <- names(design$covariates$expressions)
  counts <- c(
    assigned = length(history$unit),
    `with outcomes` = sum(!is.na(history$y)),
    pending = sum(is.na(history$y) & history$live),
    invited = length(history$invited),
    dropped = length(history$dropped)
  )
  counts <- counts[c(TRUE, TRUE, counts[-(1:2)] > 0)]
  list(c(
    sprintf(
      "A trial of %s in %s, with %s.",
      design$outcome,
      if (blind) {
        count_of(length(design$arms), "arm")
      } else {
        paste("arms", toString(design$arms))
      },
      if (pool > 0) paste("a pool of", with_commas(pool)) else "no pool"
    ),
    paste0("Units: ", toString(paste(counts, names(counts))), "."),
    paste0("Covariates: ", name_list(covariates), "."),
    paste0("Model: ", format(design$model), "."),
    paste0("Rule: ", format(design$rule), ".")
  ))
}

#' Take units out of a trial
#'
#' A dropped unit is not picked or assigned, until `plgp_restore()` undoes the
#' drop. One that already has an arm
#' stays in the counts, and its outcome is used if it ever comes. Until then the
#' rule plans without it.
#'
#' @param design A [plgp_design()].
#' @param id A vector of ids.
#' @param type A string. `"withdrawn"` is for a unit that took part and then
#'   left by choice. Only `"ineligible"` takes the units out of the
#'   population whose average effect is estimated.
#' @param reason A character vector for the log, with one reason or one per
#'   unit. A drop may have none.
#' @param by `NULL`, or a string for the log: who made the change.
#' @return The updated design.
#' @examples
#' trial <- plgp_design(y ~ bw + momage, ihdp, n = 4)
#' trial <- plgp_drop(trial, plgp_pending(trial)$id[2], "lost", "moved away")
#' as.data.frame(trial)
#'
#' lost <- subset(as.data.frame(trial), status == "lost")$id
#' plgp_restore(trial, lost, "traced to a new address", by = "site 2")
#' @export
plgp_drop <- function(
  design,
  id,
  type = c("declined", "lost", "ineligible", "withdrawn"),
  reason = NULL,
  by = NULL
) {
  design <- check_design(design)
  type <- checked(rlang::arg_match(type))
  rows <- match_ids(id, design$ids, "id")
  reason <- check_reasons(reason, length(rows))
  history <- trial_at(design)
  already <- rows %in% history$dropped[history$drop_type == type]
  new <- !duplicated(rows) & (!already | !is.na(reason))
  dropped <- log_events(
    design,
    "drop",
    rows[new],
    drop_type = type,
    reason = reason[new]
  )
  sign_events(dropped, design, NULL, by)
}

#' @rdname plgp_drop
#' @export
plgp_restore <- function(design, id, reason, by = NULL) {
  design <- check_design(design)
  rows <- match_ids(id, design$ids, "id")
  check_has_reason(reason)
  reason <- check_reasons(reason, length(rows))
  present <- first_few(design$ids[without(rows, trial_at(design)$dropped)])
  if (length(present) > 0) {
    refuse(
      "state",
      "{cli::qty(present)}Unit{?s} {.val {present}} {?is/are} not dropped."
    )
  }
  new <- !duplicated(rows)
  restored <- log_events(design, "restore", rows[new], reason = reason[new])
  sign_events(restored, design, NULL, by)
}

check_has_reason <- function(reason) {
  if (missing(reason) || !is_text(reason) || any(is_blank(reason))) {
    refuse("argument", "{.arg reason} must be text for the log that says why.")
  }
}

check_reasons <- function(reason, count) {
  require_that(
    is.null(reason) || (is_text(reason) && length(reason) %in% c(1, count)),
    reason,
    "reason",
    "a string, or one for each unit"
  )
  rep_len(as.character(reason %||% NA), count)
}

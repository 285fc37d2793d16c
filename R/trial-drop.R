#' Take units out of a trial
#'
#' A dropped unit is never picked or assigned again. One that already has an arm
#' stays in the counts, and its outcome is used if it ever comes. Until then the
#' rule plans without it.
#'
#' @param design A [plgp_design()].
#' @param id A vector of ids.
#' @param type A string. Only `"ineligible"` takes the units out of the
#'   population whose average effect is estimated.
#' @param reason A character vector for the log, with one reason or one per
#'   unit; or `NULL`.
#' @return The updated design.
#' @examples
#' trial <- plgp_design(y ~ bw + momage, ihdp, n = 4, seed = 1)
#' trial <- plgp_drop(trial, plgp_pending(trial)$id[2], "lost", "moved away")
#' as.data.frame(trial)
#' @export
plgp_drop <- function(
  design,
  id,
  type = c("declined", "lost", "ineligible"),
  reason = NULL
) {
  design <- check_design(design)
  type <- check_choice(type, drop_types)
  rows <- match_ids(id, design$ids, "id")
  require_that(
    is.null(reason) ||
      (is_text(reason) && length(reason) %in% c(1, length(rows))),
    reason,
    "reason",
    "a string, or one for each unit"
  )
  reason <- rep_len(as.character(reason %||% NA), length(rows))
  history <- trial_at(design)
  already <- rows %in% history$dropped[history$drop_type == type]
  new <- !duplicated(rows) & (!already | !is.na(reason))
  log_events(design, "drop", rows[new], drop_type = type, reason = reason[new])
}

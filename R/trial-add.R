#' Add candidates to a trial
#'
#' @param design A [plgp_design()].
#' @param units A data frame or matrix of new candidates, with the pool's
#'   columns.
#' @param population A flag: whether they also join the population whose average
#'   effect is estimated.
#' @return The updated design.
#' @examples
#' trial <- plgp_design(y ~ bw + momage, ihdp[1:20, ], n = 20)
#' trial <- plgp_add(trial, ihdp[21:100, ], population = TRUE)
#' plgp_next(trial, 5)
#' @export
plgp_add <- function(design, units, population = FALSE) {
  design <- check_design(design)
  check_flag(population)
  units <- as_table(units, "units")
  if (nrow(units) == 0) {
    return(design)
  }
  entered <- enter_units(design, units, "added", "units")
  known <- first_few(design$ids[entered$rows[!entered$new]])
  if (length(known) > 0) {
    refuse("id", "The trial already has the unit{?s} {.val {known}}.")
  }
  log_events(entered$design, "add", entered$rows, to_population = population)
}

#' @section Where to start:
#' * Run a trial: [plgp_design()], [plgp_next()] or [plgp_assign()],
#'   [plgp_record()], [plgp_fit()]. See `vignette("plgpdesign")`.
#' * Choose its size, or stop it early: [plgp_plan()], [plgp_stopping()]. See
#'   `vignette("stopping")`.
#' * Compare designs: [plgp_simulate()].
#' * Limits and options: [plgp_limits].
#' @keywords internal
#' @useDynLib plgpdesign, .registration = TRUE
#' @importFrom Rcpp evalCpp
#' @importFrom rlang %||% .data
#' @importFrom stats coef confint fitted logLik nobs predict residuals vcov
"_PACKAGE"

package_version_text <- function() getNamespaceVersion(topenv())[[1]]

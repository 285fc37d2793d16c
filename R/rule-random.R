#' @rdname plgp_rule
#' @export
plgp_random_rule <- function(ratio = NULL, strata = NULL) {
  new_rule("random_rule", ratio = ratio, strata = strata, adaptive = FALSE)
}

# nolint start: object_name_linter.
#' @export
settle.random_rule <- function(rule, arms, constants) {
  rule <- NextMethod()
  if (holds_ratio(rule)) {
    rule$policy$block <- block_size(rule$policy$share, constants)
  }
  rule
}

#' @export
allocate.random_rule <- function(rule, protocol, state, units, u) {
  allocate_at_random(protocol, state, units, u)
}

#' @export
rule_title.random_rule <- function(rule) {
  if (holds_ratio(rule)) "permuted blocks" else "simple randomisation"
}

#' @export
explain.random_rule <- function(rule) {
  if (rule$policy$block > 0) {
    sprintf("Blocks [had|will have] %g units.", rule$policy$block)
  }
}
# nolint end

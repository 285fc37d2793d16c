#' Allocation rules
#'
#' A rule says which unit to enrol next, and with what probability it gets each
#' arm.
#'
#' * `plgp_rule()`, the default, starts with a few random units in balanced
#'   arms. It then picks the unit with the best information gain expected under
#'   a biased coin, and tosses the coin: the best arms share probability `coin`
#'   and the others the rest. Gains within 1e-8 of each other are tied, and ties
#'   are broken at random.
#' * `plgp_paper_rule()` starts with simple random picks, then always takes the
#'   unit and arm with the largest gain (the paper's eq. 7).
#' * `plgp_random_rule()` picks units at random. Arms are independent and
#'   equally likely, or, given `ratio` or `strata`, come in permuted blocks of
#'   twice the ratio's sum.
#' * `plgp_custom_rule()` calls a function of yours.
#'
#' @section Large pools:
#' From a pool of more than 4,096, `plgp_rule()` ranks a seeded random shortlist
#' of that size, topped up after every 2,048 picks. That loses well under 1% of
#' precision. With costs by unit it ranks every candidate, as
#' `plgp_paper_rule()` always does.
#'
#' @param coin A number from 0.5 to 1: the probability of the best arm.
#' @param start A whole number: how many units are allocated at random first.
#'   `NULL` is two per arm, or one block of the ratio. Under a flat prior the
#'   start goes on until every arm has a unit.
#' @param ratio `NULL`, or a positive number per arm, in the order of `arms` or
#'   named by arm: `c(1, 2)` treats two units for each control. `plgp_rule()`
#'   keeps each arm within 2 units of its share, in each stratum.
#' @param strata `NULL`, or a character vector (or one-sided formula) of the
#'   columns within whose combinations the ratio is held; equal, by default.
#'   The default model's fit adjusts for them, and for a cost by unit.
#' @param cost `NULL`; a string naming a column with each unit's cost; a
#'   positive number per arm; or both, as `list(unit = , arm = )`, which
#'   multiply. The rule then ranks by gain per unit of cost. Costs by arm set
#'   the arms' sizes, so they cannot be combined with `ratio` or `strata`.
#' @param learn A flag. With `FALSE`, allocation never reads an outcome. With
#'   `TRUE`, it learns the hyperparameters once there are ten outcomes per arm,
#'   and again when they have grown by half or one is amended. [plgp_test()] is
#'   then approximate.
#' @param fun A function `fun(enrolled, candidates)` of two data frames. Both
#'   have `id` and the covariates. `enrolled` also has `arm`, a factor whose
#'   levels are the arms, and the outcome (`y` in a simulation). Where a
#'   scenario bars some arms, `candidates` has a logical matrix column
#'   `available`. It returns a list or data frame with `id`, `arm` and
#'   `probability` for the next unit, or for the next several. Its random draws
#'   are seeded for it.
#' @return A `plgp_rule`.
#' @examples
#' plgp_rule(ratio = c(1, 2), strata = "sex")
#'
#' alternate <- plgp_custom_rule(function(enrolled, candidates) {
#'   list(
#'     id = candidates$id[which.min(candidates$bw)],
#'     arm = levels(enrolled$arm)[nrow(enrolled) %% 2 + 1],
#'     probability = 1
#'   )
#' })
#' plgp_pending(plgp_design(y ~ bw, ihdp, n = 4, rule = alternate, seed = 1))
#' @export
plgp_rule <- function(
  coin = 0.85,
  start = NULL,
  ratio = NULL,
  strata = NULL,
  cost = NULL,
  learn = FALSE
) {
  rule <- new_rule(
    "gain_rule",
    coin = check_number(coin, min = 0.5, max = 1),
    start = if (!is.null(start)) check_count(start),
    ratio = ratio,
    strata = strata,
    cost = cost,
    learn = learn
  )
  if (!is.null(rule$cost$arm) && holds_ratio(rule)) {
    refuse(
      "argument",
      "A {.arg cost} by arm sets the arms' sizes, and so does {.arg ratio} or
       {.arg strata}. Give one or the other."
    )
  }
  rule
}

# nolint start: object_name_linter.
#' @export
settle.gain_rule <- function(rule, arms, constants) {
  rule <- NextMethod()
  block <- block_size(rule$policy$share, constants)
  start <- rule$start %||% min(block, constants$start_per_arm * length(arms))
  rule$policy[c("coin", "start", "block")] <- list(rule$coin, start, start)
  if (holds_ratio(rule)) {
    rule$policy$tolerance <- constants$ratio_tolerance
  }
  rule
}

#' @export
allocate.gain_rule <- function(rule, protocol, state, units, u) {
  # A random shortlist would miss the few cheapest units.
  allocate_by_gain(protocol, state, units, u, is.null(rule$cost$unit))
}

#' @export
rule_title.gain_rule <- function(rule) {
  paste0(
    "information gain with a biased coin of ",
    format(100 * rule$coin),
    "%"
  )
}

#' @export
explain.gain_rule <- function(rule) {
  policy <- rule$policy
  c(
    sprintf(
      "The arm that would teach most about the average effect (Horii's
       criterion) [was|will be] drawn with probability %g, and ties broken at
       random.",
      policy$coin
    ),
    if (is.finite(policy$tolerance)) {
      sprintf(
        "An arm [was|will be] barred where it would put any arm more than %g
         units from its share.",
        policy$tolerance
      )
    }
  )
}
# nolint end

#' Start a trial
#'
#' Sets up a trial and picks its first `n` units. The result is a plain R value:
#' each verb returns an updated copy, and [saveRDS()] is all that saving takes.
#' `vignette("plgpdesign")` follows one trial from plan to report.
#'
#' @section Covariates:
#' Numbers, logicals, dates, text, factors and labelled columns all work, and so
#' do calls such as `log(x)`. Every variable must be a column of the data. The
#' kernel supplies interactions, so `a * b` means `a + b`. [plgp_data] says how
#' each kind of column is read, and what is refused.
#'
#' @param formula A formula. Its left side names the outcome; a pool column of
#'   that name is never read or kept. `.` stands for every column but the id,
#'   the arm, the outcome and a rule's cost.
#' @param pool A data frame or matrix of candidates, whose unnamed columns are
#'   `x1`, `x2`, ...; or `NULL` if units will arrive, for [plgp_assign()].
#' @param n A whole number of units to pick now.
#' @param id A string naming the id column. `NULL` uses a column `id`, numbering
#'   the rows if there is none.
#' @param arms A character vector of the arms' names, control first.
#' @param model A [plgp_model()].
#' @param rule A [plgp_rule()].
#' @param population A data frame of the units whose average effect is wanted.
#'   `NULL` is the pool as first given or, with no pool, the population that
#'   the units come from.
#' @param data A data frame of units already allocated, with their arms and
#'   outcomes. A row whose id is in the pool is that unit.
#' @param arm_column A string naming the column of `data` that holds the arm:
#'   its name or label, or 0 for control, 1 for the next, and so on.
#' @param seed A whole number that fixes every random draw of the trial, without
#'   touching R's random stream. `NULL` takes one draw from that stream. Whoever
#'   has the design can work out its next allocation, so keep it from those who
#'   recruit.
#' @param allowed `NULL`, or a list named by covariate or outcome. Each element
#'   is a category's levels, or the lowest and highest values of a number or a
#'   date: `list(site = c("Leeds", "York"), age = c(18, 100))`. Any other value
#'   is refused, but for `NA`.
#' @param event For an outcome with two values, the one that counts as the
#'   event. `NULL` will do for 0 and 1, logicals, and Yes and No.
#' @return A `plgp_design`.
#' @seealso [plgp_next()], [plgp_record()], [plgp_fit()], [plgp_limits]
#' @examples
#' pool <- ihdp[c("bw", "b.head", "momage", "sex")]
#' trial <- plgp_design(score ~ ., pool, n = 6, seed = 1)
#' trial
#' plgp_pending(trial)
#' @export
plgp_design <- function(
  formula,
  pool = NULL,
  n = 0,
  id = NULL,
  arms = c("control", "treatment"),
  model = plgp_model(),
  rule = plgp_rule(),
  population = NULL,
  data = NULL,
  arm_column = "arm",
  seed = NULL,
  allowed = NULL,
  event = NULL
) {
  check_formula(formula)
  if (!is.name(formula[[2]])) {
    refuse(
      "argument",
      "The left side of {.arg formula} must be the outcome's name. Transform
       outcomes before you record them."
    )
  }
  n <- check_count(n)
  tables <- list(pool = pool, population = population, data = data)
  tables <- tables[!vapply(tables, is.null, NA)]
  tables <- Map(as_table, tables, names(tables))
  for (name in setdiff(names(tables), "data")) {
    check_rows(tables[[name]], name)
  }
  outcome <- as.character(formula[[2]])
  numbered <- is.null(id) && !"id" %in% names(tables$pool)
  id <- if (is.null(id)) "id" else check_string(id)
  check_string(arm_column)
  arms <- check_arms(arms)
  check_class(model, "plgp_model")
  check_class(rule, "plgp_rule")
  check_own_names(outcome, id, arm_column, rule)
  # Before `.` can take a misspelt id for a covariate.
  if (!numbered && !is.null(pool)) {
    get_column(tables$pool, id, "pool")
  }
  if (numbered) {
    for (name in setdiff(names(tables), "population")) {
      check_one_row_each(tables[[name]], name)
    }
  }
  covariates <- read_formula(
    formula,
    tables$pool %||% tables$population %||% tables$data,
    c(outcome, id, arm = arm_column),
    model,
    rule$cost$unit
  )
  covariates$strata <- rule$strata
  covariates$allowed <- check_allowed(
    allowed,
    unique(c(covariates$variables, rule_columns(rule), outcome)),
    rule$strata
  )
  protocol <- new_protocol(
    outcome = outcome,
    id = id,
    numbered = numbered,
    arm_column = arm_column,
    arms = arms,
    covariates = covariates,
    model = model,
    rule = rule,
    seed = check_seed(seed),
    event = check_event(event)
  )
  design <- log_events(new_design(protocol), "create")
  design <- enter_first_units(design, tables)
  if (n > 0) pick_next(design, n, NULL, TRUE) else design
}

# `ids` and `units` have a row for every unit, in the order they came. `roles`
# gives each run of those rows its part in the trial. `outcome_levels` are what
# 0 and 1 stand for, once outcomes have come as text.
new_design <- function(protocol, ids = logical(), units = NULL, log = NULL) {
  design <- list(
    format = design_format,
    protocol = protocol,
    ids = ids,
    units = units,
    roles = list(role = character(), count = integer()),
    outcome_levels = NULL,
    log = log
  )
  class(design) <- c("plgp_design", "plgp_object")
  design
}

check_own_names <- function(outcome, id, arm_column, rule) {
  names <- c(id, outcome)
  clash <- names[names %in% c(trial_columns, arm_column) | duplicated(names)]
  if (length(clash) > 0) {
    refuse(
      "argument",
      "The id and the outcome need names of their own, and {.field {clash[1]}}
       is taken. Rename it."
    )
  }
  if (outcome %in% rule_columns(rule)) {
    refuse("argument", "The outcome cannot be a stratum or a cost.")
  }
}

enter_first_units <- function(design, tables) {
  if (!is.null(tables$pool)) {
    design <- enter_units(design, tables$pool, "pool", "pool")$design
  }
  if (!is.null(tables$population)) {
    design <- append_units(
      design,
      tables$population,
      NULL,
      "population",
      "population"
    )
  }
  if (!is.null(design$units)) {
    design$protocol$moments <- frozen_moments(design)
    flag_constant(design$protocol$covariates, design$units)
  }
  if (NROW(tables$data) > 0) {
    design <- enter_observed(design, tables$data)
  }
  design
}

enter_observed <- function(design, data) {
  check_limit(nrow(data), "enrolled")
  protocol <- design$protocol
  column <- function(name) get_column(data, name, "data")
  arm <- match_arms(
    column(protocol$arm_column),
    protocol$arms,
    protocol$arm_column
  )
  if (anyNA(arm)) {
    refuse("data", "{.arg data} has no arm in row {which(is.na(arm))[1]}.")
  }
  outcomes <- column(protocol$outcome)
  entered <- enter_units(design, data, "arrival", "data")
  design <- log_events(entered$design, "observe", entered$rows, arm = arm)
  record_outcomes(design, entered$rows, outcomes)
}

#' Start a trial
#'
#' Sets up a trial and picks its first `n` units. The result is a plain R value:
#' each verb returns an updated copy, and [saveRDS()] is all that saving takes.
#' `vignette("plgpdesign")` follows one trial from plan to report.
#'
#' @section Covariates:
#' Numbers, logicals, dates, text and factors all work, and so do calls such as
#' `log(x)`. Every variable must be a column of the data. The kernel supplies
#' interactions, so `a * b` means `a + b`.
#'
#' Text is trimmed, blanks are missing, text such as `2026-12-31` is a date, and
#' wholly empty rows are skipped. A missing number gets the mean and an
#' indicator; a missing category is a level of its own. Text that looks like
#' numbers, ids or free text is refused, as are levels that differ only in case.
#' `factor(x)` in the formula says that `x` is a category.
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
#'   `NULL` is the pool as first given or, with no pool, the units assigned.
#' @param data A data frame of units already allocated, with their arms and
#'   outcomes. A row whose id is in the pool is that unit.
#' @param arm_column A string naming the column of `data` that holds the arm:
#'   its name, or 0 for control, 1 for the next, and so on.
#' @param seed A whole number that fixes every random draw of the trial, without
#'   touching R's random stream. `NULL` takes one draw from that stream. Whoever
#'   has the design can work out its next allocation, so keep it from those who
#'   recruit.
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
  seed = NULL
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
  covariates <- read_formula(
    formula,
    tables$pool %||% tables$population %||% tables$data,
    c(outcome, id, arm = arm_column),
    model,
    rule$cost$unit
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
    seed = check_seed(seed)
  )
  design <- log_events(new_design(protocol), "create")
  design <- enter_first_units(design, tables, environment(formula))
  if (n > 0) pick_next(design, n, NULL, TRUE) else design
}

# `ids` and `units` have a row for every unit, in the order they came. `roles`
# gives each run of those rows its part in the trial.
new_design <- function(protocol, ids = logical(), units = NULL, log = NULL) {
  design <- list(
    format = design_format,
    protocol = protocol,
    ids = ids,
    units = units,
    roles = list(role = character(), count = integer()),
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

enter_first_units <- function(design, tables, env) {
  if (!is.null(tables$pool)) {
    design <- enter_units(design, tables$pool, "pool", "pool", env)$design
  }
  if (!is.null(tables$population)) {
    design <- append_units(
      design,
      tables$population,
      NULL,
      "population",
      "population",
      env
    )
  }
  if (!is.null(design$units)) {
    design$protocol$moments <- column_moments(covariate_columns(design))
  }
  if (NROW(tables$data) > 0) {
    design <- enter_observed(design, tables$data, env)
  }
  design
}

enter_observed <- function(design, data, env) {
  check_limit(nrow(data), "enrolled")
  arm <- match_arms(
    get_column(data, design$protocol$arm_column, "data"),
    design$protocol$arms
  )
  if (anyNA(arm)) {
    refuse("data", "{.arg data} has no arm in row {which(is.na(arm))[1]}.")
  }
  y <- clean_outcome(
    get_column(data, design$protocol$outcome, "data"),
    design$protocol$outcome
  )
  entered <- enter_units(design, data, "arrival", "data", env)
  design <- log_events(entered$design, "observe", entered$rows, arm = arm)
  log_events(design, "record", entered$rows[!is.na(y)], value = y[!is.na(y)])
}

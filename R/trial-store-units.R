# Whether a saved table of units is sound.

sound_units <- function(design) {
  n <- length(design$ids)
  protocol <- design$protocol
  labels <- protocol$covariates$labels
  sound_column <- function(x) {
    length(x) == n &&
      typeof(x) %in% c("double", "integer", "logical") &&
      (!is.factor(x) || is_names(levels(x)))
  }
  all(
    is.atomic(design$ids),
    !is.object(design$ids),
    !is.null(design$ids),
    is.character(design$roles$role),
    design$roles$role %in% unit_roles,
    is.integer(design$roles$count),
    are_numbers(design$roles$count, length(design$roles$role), 1),
    sum(design$roles$count) == n,
    is.list(design$outcome_levels),
    vapply(design$outcome_levels, is_names, NA),
    is.list(design$outcome_units),
    vapply(
      design$outcome_units,
      rlang::is_string,
      NA,
      c("secs", "mins", "hours", "days", "weeks")
    ),
    is.null(protocol$size) ||
      are_numbers(design$units[[protocol$size$column]], n, 1 / largest_number),
    sound_moments(design),
    n == 0 ||
      all(
        is.data.frame(design$units),
        is.character(labels),
        c(rule_covariates(protocol), given_columns(protocol)) %in%
          names(design$units),
        subgroup_labels(protocol$rule) %in% labels,
        vapply(design$units, sound_column, NA)
      )
  )
}

sound_moments <- function(design) {
  moments <- design$protocol$moments
  if (!any(design$roles$role %in% c("pool", "population"))) {
    return(is.null(moments))
  }
  sound <- function(moment) {
    all(
      is_numbers(moment$centre),
      are_numbers(moment$spread, 1),
      are_numbers(moment$fences %||% 0:1, 2, -Inf, Inf),
      is_number(moment$missing),
      rlang::is_bool(moment$curved)
    )
  }
  is.list(moments) &&
    length(moments) == length(rule_covariates(design$protocol)) &&
    all(vapply(moments, sound, NA))
}

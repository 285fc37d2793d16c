# Opening a design. It may come from a file, and C++ trusts its indices.

# The version of the layout. A change to it needs a migration in
# R/trial-upgrade.R, and new fixtures in the tests.
design_format <- 3L

# The design in today's format, checked. Every verb starts here.
check_design <- function(design) {
  check_class(design, "plgp_design")
  format <- design[["format"]]
  if (is_number(format) && format > design_format) {
    refuse(
      "format",
      "This trial was saved in format {format}, by a newer plgpdesign. This one
       reads up to format {design_format}.",
      i = "Update the package."
    )
  }
  if (identical(format, 1L)) {
    design <- unless_damaged(upgrade_format_1(design), "layout")
  }
  if (identical(design[["format"]], 2L)) {
    design <- unless_damaged(upgrade_format_2(design), "layout")
  }
  # A trial's protocol comes back unchanged call after call, and checking it
  # costs as much as recording an outcome.
  if (!identical(design$protocol, last_sound$protocol)) {
    check_part(sound_protocol(design$protocol), "protocol")
    last_sound$protocol <- design$protocol
  }
  check_part(identical(design$format, design_format), "format")
  check_part(sound_units(design), "units")
  check_part(sound_log(design), "log")
  mend_rule(design)
}

last_sound <- list2env(list(protocol = new.env()))

check_part <- function(sound, part) {
  unless_damaged(if (!sound) stop("unsound"), part)
}

unless_damaged <- function(code, part) {
  damaged <- function(condition) {
    refuse(
      "format",
      "This trial is damaged: the fault is in its {part}.",
      i = "Open an earlier saved copy. Change a trial only through the
       package's functions."
    )
  }
  withCallingHandlers(code, error = damaged, warning = damaged)
}

in_range <- function(x, n) is.integer(x) && all(x >= 1 & x <= n, na.rm = TRUE)

# Whether `x` is `n` numbers from `min` to `max`.
are_numbers <- function(x, n, min = 0, max = largest_number) {
  is.numeric(x) && length(x) == n && !anyNA(x) && all(x >= min, x <= max)
}

are_doubles <- function(x, ...) is.double(x) && are_numbers(x, ...)

are_flags <- function(x) all(vapply(x, rlang::is_bool, NA))

smallest_number <- 1e-250

sound_look <- function(look, protocol) {
  q <- length(protocol$arms) - 1
  each <- c(
    "estimate",
    "variance",
    "information",
    "statistic",
    "efficacy",
    "futility"
  )
  all(
    !is.null(protocol$stopping),
    vapply(look[each], are_numbers, NA, q, -Inf, Inf),
    are_numbers(look$clock, q, 1),
    vapply(
      look[c("n", "outcomes", "followed", "fraction")],
      are_numbers,
      NA,
      1
    ),
    is.null(look$blind_fraction) || are_numbers(look$blind_fraction, 1),
    rlang::is_bool(look$final),
    rlang::is_string(look$analysis),
    length(look$decision) == q,
    look$decision %in% look_decisions,
    is.matrix(look$influence),
    are_numbers(look$influence, q * length(look$unit), -largest_number)
  )
}

# Hyperparameters that the rule learned.
sound_values <- function(values, protocol) {
  features <- list(covariates = protocol$covariates$labels, spread = 1)
  if (length(features$covariates) == 0) {
    features$covariates <- "(none)"
  }
  like <- new_hyperprior(protocol$model, length(protocol$arms), features)$centre
  identical(lapply(values, dim), lapply(like, dim)) &&
    all(mapply(are_doubles, values, lengths(like)), values$noise > 0)
}

sound_correction <- function(earlier, design) {
  all(
    in_range(earlier$rows, length(design$ids)),
    !anyNA(earlier$rows),
    names(earlier$columns) %in% names(design$units),
    vapply(earlier$columns, is.atomic, NA),
    lengths(earlier$columns) == length(earlier$rows)
  )
}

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
      are_numbers(design$units[[protocol$size$column]], n, 1e-100),
    sound_moments(design),
    n == 0 ||
      all(
        is.data.frame(design$units),
        is.character(labels),
        c(labels, given_columns(protocol)) %in% names(design$units),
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
    length(moments) == length(design$protocol$covariates$labels) &&
    all(vapply(moments, sound, NA))
}

# Checks a design before use. It may come from a file, and C++ trusts its
# indices.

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
  for (part in names(design_checks)) {
    sound <- tryCatch(design_checks[[part]](design), error = function(e) FALSE)
    if (!isTRUE(sound)) {
      refuse(
        "format",
        "This trial is damaged: the fault is in its {part}.",
        i = "Open an earlier saved copy. Change a trial only through the
         package's functions."
      )
    }
  }
  design
}

in_range <- function(x, n) is.integer(x) && all(x >= 1 & x <= n, na.rm = TRUE)

# A sound model, rule or kernel is what its constructor makes of its parts.
remade_kernel <- function(kernel) {
  if (is.null(kernel)) {
    return(NULL)
  }
  leaves <- lapply(kernel$leaves, function(leaf) {
    parameter <- if (!is.na(leaf$parameter)) {
      check_number(leaf$parameter, min = 0)
    }
    fun <- if (leaf$shape == "custom") check_function(leaf$fun)
    leaf_kernel(check_choice(leaf$shape, shapes), parameter, fun)$leaves[[1]]
  })
  used <- unlist(kernel$terms)
  stopifnot(
    is.list(kernel$terms),
    lengths(kernel$terms) > 0,
    !anyNA(used),
    in_range(used, length(leaves))
  )
  new_kernel(leaves, kernel$terms)
}

remade_model <- function(model) {
  kernel <- remade_kernel(model$kernel)
  if (model$paper) {
    plgp_paper_model(kernel, model$mu0, model$s0, model$s_eps)
  } else {
    plgp_model(kernel, model$effect, model$prior, model$noise_sd)
  }
}

remade_rule <- function(rule) {
  switch(
    rule$type,
    gain = do.call(plgp_rule, rule[names(formals(plgp_rule))]),
    paper = plgp_paper_rule(rule$start),
    random = plgp_random_rule(rule$ratio, rule$strata),
    custom = plgp_custom_rule(rule$fun)
  )
}

sound_settings <- function(design) {
  names <- design[c("outcome", "id", "arm_column")]
  all(
    identical(design$format, design_format),
    vapply(names, rlang::is_string, NA),
    rlang::is_bool(design$numbered),
    is.integer(design$seed),
    is_number(design$seed),
    is_names(design$arms),
    length(design$arms) %in% 2:limits$arms[[1]],
    identical(design$model, remade_model(design$model)),
    identical(design$rule, remade_rule(design$rule))
  )
}

sound_units <- function(design) {
  n <- length(design$ids)
  covariates <- design$covariates
  needed <- c(
    covariates$labels,
    covariates$variables,
    rule_columns(design$rule)
  )
  sound_column <- function(x) {
    length(x) == n &&
      typeof(x) %in% c("double", "integer", "logical") &&
      (!is.factor(x) || is_names(levels(x)))
  }
  all(
    is.atomic(design$ids),
    !is.object(design$ids),
    !is.null(design$ids),
    is.list(covariates$expressions),
    is.character(covariates$variables),
    rlang::is_scalar_integer(design$pool_size),
    design$pool_size >= 0,
    design$pool_size <= n,
    n == 0 ||
      all(
        is.data.frame(design$units),
        is.character(covariates$labels),
        needed %in% names(design$units),
        vapply(design$units, sound_column, NA)
      )
  )
}

sound_scaling <- function(design) {
  measures <- design$measures
  if (design$pool_size == 0 && !anyNA(design$ids)) {
    return(is.null(measures))
  }
  sound <- function(measure) {
    is_numbers(measure$centre) &&
      is_number(measure$spread) &&
      is_number(measure$missing) &&
      rlang::is_bool(measure$curved)
  }
  length(measures) == length(design$covariates$labels) &&
    all(vapply(measures, sound, NA))
}

sound_log <- function(design) {
  log <- design$log
  stopifnot(lengths(log) == length(log$event))
  assigned <- log$event %in% c("observe", "assign")
  all(
    identical(lapply(log, typeof), lapply(empty_log, typeof)),
    identical(log$event[1], "create"),
    log$event %in% event_types,
    in_range(log$unit, length(design$ids)),
    in_range(log$arm, length(design$arms)),
    is.na(log$unit) == log$event %in% c("create", "learn"),
    is.na(log$arm) != assigned,
    !anyDuplicated(log$unit[assigned]),
    !is.infinite(log$value),
    log$detail[log$event == "drop"] %in% drop_types,
    is.list(design$learned),
    length(design$learned) == sum(log$event == "learn"),
    vapply(design$learned, is_numbers, NA)
  )
}

design_checks <- list(
  settings = sound_settings,
  units = sound_units,
  scaling = sound_scaling,
  log = sound_log
)

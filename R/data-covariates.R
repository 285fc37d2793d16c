# A formula's covariates, computed from a table.

# Reads the covariates and `extra` columns of `table`. Returns `columns`, with
# one more for each call in the formula, and `covariates`, which now knows the
# `labels` of the columns that the model sees. `like` is the trial's columns.
read_covariates <- function(
  covariates,
  table,
  arg,
  extra = NULL,
  like = NULL,
  env = globalenv()
) {
  wanted <- unique(c(covariates$variables, extra))
  declared <- wanted[!wanted %in% measured_variables(covariates$expressions)]
  columns <- list()
  for (name in wanted) {
    columns[[name]] <- clean_column(
      get_column(table, name, arg),
      name,
      .subset2(like, name),
      name %in% declared
    )
  }
  labels <- as.list(names(covariates$expressions))
  for (i in which(vapply(covariates$expressions, is.call, NA))) {
    label <- labels[[i]]
    if (label %in% covariates$unrepeatable) {
      refuse(
        "data",
        "The covariate {.code {label}} depends on the other rows, so it cannot
         be computed for {.arg {arg}}. Make it a column instead."
      )
    }
    call <- covariates$expressions[[i]]
    inputs <- call_inputs(call, table, columns)
    value <- evaluate_covariate(call, label, inputs, nrow(table), env)
    if (is.null(covariates$labels)) {
      call <- covariates$expressions[[i]] <- stats::makepredictcall(value, call)
      if (!repeats_by_row(call, value, inputs, env)) {
        covariates$unrepeatable <- c(covariates$unrepeatable, label)
      }
    }
    parts <- split_covariate(value, label, arg, like)
    columns[names(parts)] <- parts
    labels[[i]] <- names(parts)
  }
  labels <- covariates$labels <- as.character(unlist(labels))
  check_widths(lengths(lapply(columns[labels], attr, "levels")), columns)
  list(covariates = covariates, columns = new_table(columns, nrow(table)))
}

# `levels` has each covariate's count of them, and 0 for a number.
check_widths <- function(levels, columns) {
  if (any(levels > most_levels)) {
    name <- names(which.max(levels)) # nolint: object_usage_linter.
    refuse(
      "limit",
      "{.field {name}} has {max(levels)} levels, such as
       {.val {first_few(levels(columns[[name]]))}}, and the limit is
       {most_levels}."
    )
  }
  check_limit(sum(levels, levels == 0), "columns")
}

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

# The variables that must not be numbers in disguise: those used as they are,
# and those compared by size, which text would be too, wrongly and in silence.
# Any other is left to the call that reads it.
measured_variables <- function(expressions) {
  calls <- expressions[vapply(expressions, is.call, NA)]
  c(
    names(expressions),
    unlist(lapply(calls, function(call) {
      used <- all.names(call)
      compared <- any(used %in% c("<", ">", "<=", ">=", "pmin", "pmax"))
      if (compared && !any(startsWith(used, "as."))) all.vars(call)
    }))
  )
}

# A call gets its variables trimmed, but of the type that the user gave.
call_inputs <- function(call, table, columns) {
  names <- intersect(all.vars(call), names(columns))
  Map(columns[names], .subset(table, names), f = function(clean, given) {
    if (is.factor(given)) {
      `levels<-`(given, clean_text(levels(given)))
    } else if (is.factor(clean)) {
      if (is.numeric(given)) given else as.character(clean)
    } else {
      clean
    }
  })
}

# A call such as `poly()` gives several columns.
split_covariate <- function(value, label, arg, like) {
  parts <- list(value)
  if (is.matrix(value)) {
    parts <- lapply(seq_len(ncol(value)), function(j) value[, j])
  }
  names(parts) <- paste0(label, if (length(parts) > 1) seq_along(parts))
  Map(parts, names(parts), f = function(part, name) {
    clean_column(
      unwrap_column(part, label, arg),
      name,
      .subset2(like, name),
      TRUE
    )
  })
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

evaluate_covariate <- function(expression, label, columns, n, env) {
  value <- from_user(eval(expression, columns, env), paste0("`", label, "`"))
  if (NROW(value) != n) {
    refuse(
      "data",
      "{.code {label}} must have one value for each of the {n} rows, not
       {NROW(value)}."
    )
  }
  if (is.double(value) && any(is.nan(value))) {
    refuse(
      "data",
      "{.code {label}} is not a number in row
       {(which(is.nan(value))[1] - 1) %% n + 1}."
    )
  }
  value
}

# Whether a call gives a row the same value alone as among the others, as
# `log(x)` does and `x - mean(x)` does not.
repeats_by_row <- function(expression, value, columns, env) {
  n <- NROW(value)
  plain <- function(x) if (is.factor(x)) as.character(x) else as.vector(x)
  all(vapply(
    unique(round(seq(1, n, length.out = min(n, 8)))),
    function(row) {
      alone <- tryCatch(
        suppressWarnings(evaluate_covariate(
          expression,
          "",
          lapply(columns, `[`, row),
          1,
          env
        )),
        error = function(error) NULL
      )
      among <- if (is.matrix(value)) value[row, ] else value[row]
      isTRUE(all.equal(plain(alone), plain(among)))
    },
    NA
  ))
}

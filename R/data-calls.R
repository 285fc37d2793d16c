# Calls in a formula, such as `log(x)`. A call sees values as the user has them,
# and means the same for every batch of units and in every R process.

# Adds each call's values for the rows after the first `old`, up to `n`. Returns
# the `columns`, and the `covariates` with their `labels`.
extend_calls <- function(covariates, columns, old, n, arg) {
  labels <- as.list(names(covariates$expressions))
  for (i in which(vapply(covariates$expressions, is.call, NA))) {
    label <- labels[[i]]
    if (label %in% covariates$unrepeatable) {
      refuse_unrepeatable(label, arg)
    }
    covariates <- with_functions(covariates)
    computed <- compute_call(covariates, label, columns, old + seq_len(n - old))
    if (is.null(covariates$labels)) {
      covariates <- settle_call(covariates, label, computed)
    }
    parts <- call_columns(computed$value, label, arg)
    for (name in names(parts)) {
      earlier <- if (old > 0) columns[[name]]
      new <- clean_column(parts[[name]], name, earlier, "as given")
      columns[[name]] <- bind_column(earlier, new)
    }
    if (old > 0) {
      check_same_meaning(covariates, label, columns, n, arg)
    }
    labels[[i]] <- names(parts)
  }
  covariates$labels <- as.character(unlist(labels))
  list(covariates = covariates, columns = columns)
}

# The call's `value` for some rows, with its `inputs` and `env`.
compute_call <- function(covariates, label, columns, rows) {
  call <- covariates$expressions[[label]]
  variables <- intersect(all.vars(call), covariates$variables)
  inputs <- lapply(stats::setNames(nm = variables), function(name) {
    call_input(columns[[name]][rows], covariates$forms[[name]])
  })
  env <- call_environment(covariates$functions)
  value <- evaluate_call(call, label, inputs, length(rows), env)
  list(value = value, inputs = inputs, env = env)
}

# Fixes what a call such as `scale()` took from the first rows, and notes
# whether it can then be computed for others.
settle_call <- function(covariates, label, computed) {
  call <- stats::makepredictcall(
    computed$value,
    covariates$expressions[[label]]
  )
  covariates$expressions[[label]] <- call
  if (!repeats_by_row(call, computed$value, computed$inputs, computed$env)) {
    covariates$unrepeatable <- c(covariates$unrepeatable, label)
  }
  covariates
}

# The first and last few of the `n` rows must give together what they gave in
# their own batches.
check_same_meaning <- function(covariates, label, columns, n, arg) {
  rows <- unique(c(seq_len(min(n, 4)), max(1, n - 3):n))
  value <- compute_call(covariates, label, columns, rows)$value
  together <- call_columns(value, label, arg)
  for (name in names(together)) {
    if (
      !same_values(
        comparable(together[[name]]),
        comparable(columns[[name]][rows])
      )
    ) {
      refuse_unrepeatable(label, arg)
    }
  }
}

call_variables <- function(call) setdiff(all.vars(call), "pi")

comparable <- function(x) {
  if (is_fully_labelled(x)) {
    x <- by_label(x)
  }
  if (is_text(x)) {
    spelling_key(clean_text(x))
  } else if (is_dated(x)) {
    format(x)
  } else {
    as.numeric(x)
  }
}

refuse_unrepeatable <- function(label, arg) {
  refuse(
    "data",
    "The covariate {.code {label}} depends on the other rows, or on when and
     where it is computed, so it cannot be computed alike for {.arg {arg}}.",
    i = "Make it a column instead."
  )
}

evaluate_call <- function(call, label, inputs, n, env) {
  check_not_compared_as_text(call, label, inputs)
  value <- from_user(eval(call, inputs, env), paste0("`", label, "`"))
  if (inherits(value, "haven_labelled") && !inherits(value, "vctrs_vctr")) {
    # An input's labels do not describe what is computed from it.
    attributes(value)[c("class", label_attributes)] <- NULL
  }
  if (NROW(value) != n) {
    refuse(
      "data",
      "{.code {label}} must have one value for each of the {n} rows, not
       {NROW(value)}."
    )
  }
  if (is.double(value) && any(is.nan(unclass(value)))) {
    refuse(
      "data",
      "{.code {label}} is not a number in row
       {(which(is.nan(unclass(value)))[1] - 1) %% n + 1}."
    )
  }
  value
}

# R would compare such text letter by letter, so that "10" is less than "5".
check_not_compared_as_text <- function(call, label, inputs) {
  if (!is.call(call)) {
    return()
  }
  parts <- as.list(call)[-1]
  if (rlang::is_call(call, c("<", ">", "<=", ">=", "pmin", "pmax"))) {
    for (name in as.character(Filter(is.name, parts))) {
      x <- inputs[[name]]
      if (is.character(x) && !all(is.na(as_number(x)))) {
        refuse(
          "data",
          "Column {.field {name}} is text, so {.code {label}} would compare its
           numbers letter by letter.",
          i = "Make it numeric."
        )
      }
    }
  }
  for (part in Filter(is.call, parts)) {
    check_not_compared_as_text(part, label, inputs)
  }
}

# Whether a call gives a row the same `value` alone, and beside other rows, as
# it did among these: `log(x)` does, and `x - mean(x)` does not.
repeats_by_row <- function(call, value, inputs, env) {
  clock <- c("Sys.Date", "Sys.time", "today", "now")
  if (any(all.names(call) %in% setdiff(clock, names(inputs)))) {
    return(FALSE)
  }
  n <- NROW(value)
  inputs <- new_table(inputs, n)
  first_of <- function(table) {
    result <- tryCatch(
      suppressWarnings(eval(call, table, env)),
      error = function(error) NULL
    )
    if (!is.null(result)) row_values(result, 1)
  }
  for (row in unique(round(seq(1, n, length.out = min(n, 8))))) {
    if (
      !same_values(first_of(slice_table(inputs, row)), row_values(value, row))
    ) {
      return(FALSE)
    }
  }
  # A lone first unit has no others to depend on, so make some up.
  others <- lapply(slice_table(inputs, c(1, 1, 1)), function(x) {
    if (is.numeric(x) && !is.object(x)) {
      x + c(0, -1, 3) * (abs(x) + 1) / 8
    } else {
      x
    }
  })
  beside <- first_of(others)
  is.null(beside) || same_values(beside, row_values(value, 1))
}

row_values <- function(value, rows) {
  if (is.matrix(value)) {
    return(c(unclass(value)[rows, ]))
  }
  if (is.factor(value)) {
    as.character(value[rows])
  } else {
    as.vector(.subset(value, rows))
  }
}

same_values <- function(a, b) {
  isTRUE(all.equal(a, b)) || (length(a) == length(b) && all(is.na(a), is.na(b)))
}

# A call such as `poly()` gives several columns.
call_columns <- function(value, label, arg) {
  parts <- list(value)
  if (is.matrix(value)) {
    parts <- lapply(seq_len(ncol(value)), function(j) value[, j])
  }
  names(parts) <- paste0(label, if (length(parts) > 1) seq_along(parts))
  lapply(parts, function(part) plain_values(as_column(part, label, arg)))
}

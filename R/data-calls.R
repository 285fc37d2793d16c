# Calls in a formula, such as `log(x)`. A call sees values as the user has them,
# and means the same for every batch of units and in every R process.

# How many rows are computed again to test a call. One that depends on other
# rows shows it in nearly every row, so a few will do.
tested_rows <- 8

# Computes each call for the rows after the first `old`, up to row `n`. Returns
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
    values <- call_columns(computed$value, label, arg)
    for (name in names(values)) {
      earlier <- if (old > 0) columns[[name]]
      new <- clean_column(values[[name]], name, earlier, "as given")
      columns[[name]] <- bind_column(earlier, new)
    }
    if (old > 0) {
      check_same_meaning(covariates, label, columns, n, arg)
    }
    labels[[i]] <- names(values)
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

# Writes into a call such as `scale(x)` what it took from the first rows, as
# `predict()` needs, and records whether it can then be computed for other rows.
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

# The first and last few of the `n` rows, computed together, must get the values
# that they got in their own batches.
check_same_meaning <- function(covariates, label, columns, n, arg) {
  few <- seq_len(min(n, tested_rows / 2))
  rows <- union(few, n - length(few) + few)
  value <- compute_call(covariates, label, columns, rows)$value
  together <- lapply(call_columns(value, label, arg), comparable)
  apart <- lapply(columns[names(together)], function(x) comparable(x[rows]))
  if (!all(mapply(same_values, together, apart))) {
    refuse_unrepeatable(label, arg)
  }
}

call_variables <- function(call) setdiff(all.vars(call), "pi")

# A column's values, the same before and after it has been cleaned.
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
    # The input's value labels do not describe what is computed from it.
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

# R compares numbers held as text letter by letter, so that "10" < "5".
check_not_compared_as_text <- function(call, label, inputs) {
  if (!is.call(call)) {
    return()
  }
  arguments <- as.list(call)[-1]
  if (rlang::is_call(call, c("<", ">", "<=", ">=", "pmin", "pmax"))) {
    for (name in as.character(Filter(is.name, arguments))) {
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
  for (inner in Filter(is.call, arguments)) {
    check_not_compared_as_text(inner, label, inputs)
  }
}

# Whether a call gives a row the same `value` alone, and beside other rows, as
# it did among these: `log(x)` does, and `x - mean(x)` does not.
repeats_by_row <- function(call, value, inputs, env) {
  clock <- c("Sys.Date", "Sys.time", "today", "now")
  if (any(all.names(call) %in% setdiff(clock, names(inputs)))) {
    return(FALSE)
  }
  row_values <- function(value, row) as.vector(slice_column(value, row))
  first_value <- function(inputs) {
    tryCatch(
      row_values(suppressWarnings(eval(call, inputs, env)), 1),
      error = function(error) NULL
    )
  }
  n <- NROW(value)
  for (row in unique(round(seq(1, n, length.out = min(n, tested_rows))))) {
    alone <- first_value(slice_table(inputs, row))
    if (!same_values(alone, row_values(value, row))) {
      return(FALSE)
    }
  }
  beside <- first_value(lapply(inputs, with_made_up_rows))
  is.null(beside) || same_values(beside, row_values(value, 1))
}

# A first unit may have come alone, so its value is put beside two others. They
# lie unevenly to either side of it, so that the mean and both extremes move.
with_made_up_rows <- function(x) {
  x <- slice_column(x, c(1, 1, 1))
  steps <- c(0, -1, 3) / 8
  if (is.numeric(x) && !is.object(x)) x + steps * (abs(x) + 1) else x
}

same_values <- function(a, b) {
  isTRUE(all.equal(a, b)) || (length(a) == length(b) && all(is.na(a), is.na(b)))
}

# A call's value as a list of columns: `poly()`, for one, gives several.
call_columns <- function(value, label, arg) {
  columns <- if (is.matrix(value)) matrix_columns(value) else list(value)
  names(columns) <- paste0(label, if (length(columns) > 1) seq_along(columns))
  lapply(columns, function(x) plain_values(as_column(x, label, arg)))
}

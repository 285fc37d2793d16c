# Calls in a formula, such as `log(x)`.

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

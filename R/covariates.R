# From a formula to its covariates. Only expressions are kept, never the
# formula's environment, and every variable comes from the data.

check_formula <- function(formula) {
  require_that(
    rlang::is_formula(formula, lhs = TRUE), formula, "formula",
    "a formula with the outcome on its left, such as `y ~ age + sex`"
  )
}

# Returns the covariates' `expressions`, named by label, and the `variables`
# they read. `.` stands for the columns of `table`, less `excluded`, which
# may not be named either, and `skipped`, which may.
read_formula <- function(formula, table, excluded, model, skipped = NULL) {
  right <- formula[-2]
  dotted <- "." %in% all.vars(right)
  if (dotted && is.null(table)) {
    refuse("argument", "With no {.arg pool} there are no columns for {.code .}
      to stand for. Name the covariates in {.arg formula}.")
  }
  others <- setdiff(names(table), c(excluded, skipped, "", NA))
  check_limit(length(others) * dotted, "columns")
  named <- setdiff(all.vars(right), ".")
  expressions <- if (identical(right[[2]], quote(.))) {
    lapply(others, as.name)
  } else {
    formula_expressions(right, others, named, table, model)
  }
  names(expressions) <- vapply(expressions, function(expression) {
    if (is.name(expression)) as.character(expression) else deparse1(expression)
  }, "")
  # `y ~ arm + age` is how other functions are told about the arm.
  expressions <- expressions[!names(expressions) %in% excluded["arm"]]
  variables <- setdiff(as.character(unlist(lapply(expressions, all.vars))), "pi")
  if (any(variables %in% excluded)) {
    refuse("argument", "{.field {intersect(variables, excluded)}} cannot be a
      covariate: it is the outcome, the id or the arm.")
  }
  for (name in setdiff(variables, named)) check_not_id(.subset2(table, name), name)
  list(expressions = expressions, variables = variables, unrepeatable = NULL)
}

formula_expressions <- function(right, others, named, table, model) {
  if (!is.null(table)) {
    # Catches a misspelt `- column` too, which terms() would pass over.
    dropped <- "." %in% all.vars(right)
    for (name in if (dropped) setdiff(named, c(names(table), "pi"))) {
      get_column(table, name, "the data")
    }
  }
  dot <- Reduce(function(a, b) call("+", a, b), lapply(others, as.name), 1)
  right[[2]] <- do.call(substitute, list(right[[2]], list(. = call("(", dot))))
  terms <- from_user(stats::terms(right), "Reading the formula")
  if (!is.null(attr(terms, "offset"))) {
    refuse("argument", "{.arg formula} cannot have an offset. Subtract it from
      the outcome.")
  }
  if (model$paper && any(attr(terms, "order") > 1)) {
    refuse("argument", "Under the paper's model, write a product of covariates
      in {.arg formula} as {.code I(a * b)}.")
  }
  factors <- attr(terms, "factors")
  if (length(factors) == 0) {
    return(list())
  }
  as.list(attr(terms, "variables"))[-1][rowSums(factors) > 0]
}

# A numeric id swept in by `.` would be adjusted for in silence.
check_not_id <- function(x, name) {
  if (length(x) < 20 || is.object(x) || !is.numeric(x) ||
    !isTRUE(all(x[1:20] == floor(x[1:20])))) {
    return()
  }
  x <- x[!is.na(x)]
  named_so <- grepl("^id|id$|num$|number$|[._]no$|^x$|^[.]{3}", tolower(name))
  if (!anyDuplicated(x) && (named_so || diff(range(x)) == length(x) - 1)) {
    refuse("data", c(
      "Column {.field {name}} looks like an id: its values, such as
       {few(x)}, are all different whole numbers.",
      i = "Give it as {.arg id}, or leave it out of the formula's {.code .}.
       To use it as a covariate, name it in the formula."
    ))
  }
}

# Reads the covariates and `extra` columns of `table`. Returns `columns`, with
# one more for each call in the formula, and `covariates`, which now knows the
# `labels` of the columns that the model sees. `like` is the trial's columns.
read_covariates <- function(covariates, table, arg, extra = NULL, like = NULL,
                            env = globalenv()) {
  wanted <- unique(c(covariates$variables, extra))
  # A column that the model sees only through a call is the call's to judge.
  declared <- wanted[!wanted %in% names(covariates$expressions)]
  columns <- list()
  for (name in wanted) {
    columns[[name]] <- clean_column(
      get_column(table, name, arg), name, .subset2(like, name),
      name %in% declared
    )
  }
  first_use <- is.null(covariates$labels)
  if (!first_use && length(covariates$unrepeatable) > 0) {
    refuse("data", "The covariate {.code {covariates$unrepeatable[1]}} depends
      on the other rows, so it cannot be computed for {.arg {arg}}. Make it a
      column instead.")
  }
  labels <- character()
  for (label in names(covariates$expressions)) {
    expression <- covariates$expressions[[label]]
    if (is.name(expression)) {
      labels <- c(labels, label)
      next
    }
    value <- evaluate_covariate(expression, label, columns, nrow(table), env)
    if (first_use) {
      expression <- stats::makepredictcall(value, expression)
      covariates$expressions[[label]] <- expression
      if (!repeats_by_row(expression, value, columns, env)) {
        covariates$unrepeatable <- c(covariates$unrepeatable, label)
      }
    }
    parts <- if (NCOL(value) > 1) paste0(label, seq_len(ncol(value))) else label
    for (j in seq_along(parts)) {
      part <- unwrap_column(if (is.matrix(value)) value[, j] else value, label, arg)
      columns[[parts[j]]] <-
        clean_column(part, parts[j], .subset2(like, parts[j]), TRUE)
    }
    labels <- c(labels, parts)
  }
  covariates$labels <- labels
  check_widths(lengths(lapply(columns[labels], attr, "levels")), columns)
  list(covariates = covariates, columns = new_table(columns, nrow(table)))
}

# `levels` has each covariate's count of them, and 0 for a number.
check_widths <- function(levels, columns) {
  if (any(levels > most_levels)) {
    name <- names(which.max(levels))
    refuse("limit", "{.field {name}} has {max(levels)} levels, such as
      {.val {few(levels(columns[[name]]))}}, and the limit is {most_levels}.")
  }
  check_limit(sum(levels, levels == 0), "columns")
}

evaluate_covariate <- function(expression, label, columns, n, env) {
  # Text is handed over as text: `as.numeric()` of a factor is its codes.
  columns <- lapply(columns, function(x) if (is.factor(x)) as.character(x) else x)
  value <- from_user(eval(expression, columns, env), paste0("`", label, "`"))
  if (NROW(value) != n) {
    refuse("data", "{.code {label}} must have one value for each of the {n}
      rows, not {NROW(value)}.")
  }
  if (is.double(value) && any(is.nan(value))) {
    refuse("data", "{.code {label}} is not a number in row
      {(which(is.nan(value))[1] - 1) %% n + 1}.")
  }
  value
}

# Whether a call gives a row the same value alone as among the others, as
# `log(x)` does and `x - mean(x)` does not.
repeats_by_row <- function(expression, value, columns, env) {
  n <- NROW(value)
  plain <- function(x) if (is.factor(x)) as.character(x) else as.vector(x)
  all(vapply(unique(round(seq(1, n, length.out = min(n, 8)))), function(row) {
    alone <- tryCatch(
      suppressWarnings(evaluate_covariate(
        expression, "", lapply(columns, `[`, row), 1, env
      )),
      error = function(error) NULL
    )
    among <- if (is.matrix(value)) value[row, ] else value[row]
    isTRUE(all.equal(plain(alone), plain(among)))
  }, NA))
}

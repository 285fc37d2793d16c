# A formula's covariates, computed from a table.

# Adds the rows of `table` to the clean columns from `before`, or to NULL.
# Returns the `columns`, with one more for each call in the formula; the
# `covariates`, which now know the `labels` of the columns that the model sees;
# and which columns' earlier values were `reread` as another type. `extra` names
# the columns that a rule reads. `describe_rows(rows)` says which of the table's
# units those are.
extend_columns <- function(
  covariates,
  before,
  table,
  arg,
  extra = NULL,
  describe_rows = row_describer("row", attr(table, "rows"))
) {
  old <- nrow(before) %||% 0
  n <- old + nrow(table)
  columns <- as.list(before)
  calls <- Filter(is.call, covariates$expressions)
  in_calls <- intersect(unlist(lapply(calls, all.vars)), covariates$variables)
  for (name in unique(c(covariates$variables, extra))) {
    given <- get_column(table, name, arg)
    form <- covariates$forms[[name]]
    x <- plain_values(given, form$prototype)
    columns[[name]] <- extend_column(
      columns[[name]],
      x,
      name,
      covariates,
      describe_rows
    )
    if (name %in% in_calls || (is.object(given) && !is.factor(given))) {
      misread <- !all_missing(before[[name]]) &&
        changed_type(before[[name]], columns[[name]])
      covariates$forms[[name]] <- settle_form(if (!misread) form, given)
    }
  }
  # Calls are computed afresh if what they read has changed.
  done <- if (length(reread_names(.subset(before, in_calls), columns)) > 0) {
    0
  } else {
    old
  }
  read <- extend_calls(covariates, columns, done, n, arg)
  columns <- read$columns
  labels <- read$covariates$labels
  check_widths(lengths(lapply(columns[labels], attr, "levels")), columns)
  reread <- reread_names(before, columns)
  if (old > 0) {
    note_new_levels(
      before,
      columns[union(labels, intersect(covariates$strata, extra))],
      reread
    )
  }
  list(
    covariates = read$covariates,
    columns = new_table(columns, n),
    reread = reread
  )
}

reread_names <- function(before, columns) {
  is_category <- function(table) vapply(table, inherits, NA, "factor")
  names(before)[is_category(before) != is_category(columns[names(before)])]
}

# Names the rows of a `table` that follows `old` others.
later_row_describer <- function(old, table) {
  row_describer(
    "row",
    c(sprintf("%d (earlier)", seq_len(old)), attr(table, "rows"))
  )
}

changed_type <- function(old, new) is.factor(old) != is.factor(new)

extend_column <- function(old, x, name, covariates, describe_rows) {
  allowed <- covariates$allowed[[name]]
  if (is.character(allowed)) {
    return(bind_column(old, as_category(x, name, allowed, closed = TRUE)))
  }
  reading <- if (name %in% covariates$strata) {
    "category"
  } else if (name %in% names(covariates$expressions)) {
    "guess"
  } else {
    "as given"
  }
  old <- reread_column(old, x, name)
  new <- if (is.null(allowed)) {
    clean_column(x, name, old, reading)
  } else {
    clean_like(x, name, if (all_missing(old)) allowed else old)
  }
  check_range(new, name, allowed, describe_rows)
  bind_column(old, new)
}

note_new_levels <- function(before, columns, reread) {
  for (name in names(columns)) {
    old <- .subset2(before, name)
    if (!is.factor(old) && !name %in% reread || all_missing(old)) {
      next
    }
    if (name %in% reread) {
      mention(
        "type",
        "{.field {name}} is now read as
         {if (is.factor(old)) 'a number' else 'a category'}, so that its earlier
         {.val {first_few(old[!is.na(old)])}} becomes
         {.val {first_few(columns[[name]][which(!is.na(old))])}}."
      )
      next
    }
    new <- setdiff(levels(columns[[name]]), levels(old))
    if (length(new) > 0) {
      mention(
        "level",
        "{.field {name}} has {cli::qty(new)}{?a new level/new levels}:
         {.val {first_few(new)}}."
      )
    }
  }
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

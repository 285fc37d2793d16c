# A formula's covariates, computed from a table.

# Adds the rows of `table` to the clean columns from `before`, which may be
# NULL. `extra` names columns that only the rule reads, and
# `describe_rows(rows)` names some of the table's units for a message. Returns:
# * `columns`, with one more for each call in the formula;
# * `covariates`, whose `labels` now name the columns that the model sees;
# * `reread`, the names of the columns whose type the new rows changed.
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
  columns <- before <- as.list(before)
  calls <- Filter(is.call, covariates$expressions)
  in_calls <- intersect(unlist(lapply(calls, all.vars)), covariates$variables)
  for (name in unique(c(covariates$variables, extra))) {
    given <- get_column(table, name, arg)
    form <- covariates$forms[[name]]
    earlier <- before[[name]]
    x <- plain_values(given, form$prototype)
    column <- extend_column(earlier, x, name, covariates, describe_rows)
    columns[[name]] <- column
    if (name %in% in_calls || (is.object(given) && !is.factor(given))) {
      misread <- !all_missing(earlier) &&
        is.factor(earlier) != is.factor(column)
      covariates$forms[[name]] <- settle_form(if (!misread) form, given)
    }
  }
  # If a call's input has changed type, its earlier values are out of date.
  outdated <- length(reread_names(before[in_calls], columns)) > 0
  read <- extend_calls(covariates, columns, if (outdated) 0 else old, n, arg)
  columns <- read$columns
  labels <- read$covariates$labels
  check_widths(lengths(lapply(columns[labels], attr, "levels")), columns)
  reread <- reread_names(before, columns)
  if (old > 0) {
    used <- union(labels, intersect(covariates$strata, extra))
    note_new_levels(before, columns[used], reread)
  }
  list(
    covariates = read$covariates,
    columns = new_table(columns, n),
    reread = reread
  )
}

# Names rows for a message, where those of `table` come after `old` others.
later_row_describer <- function(old, table) {
  row_describer(
    "row",
    c(sprintf("%d (earlier)", seq_len(old)), attr(table, "rows"))
  )
}

extend_column <- function(old, x, name, covariates, describe_rows) {
  allowed <- covariates$allowed[[name]]
  if (is.character(allowed)) {
    return(bind_column(old, as_category(x, name, allowed, closed = TRUE)))
  }
  as <- if (name %in% covariates$strata) {
    "category"
  } else if (name %in% names(covariates$expressions)) {
    "covariate"
  } else {
    "as given"
  }
  old <- reread_column(old, x, name)
  new <- if (is.null(allowed)) {
    clean_column(x, name, old, as)
  } else {
    cast_column(x, name, if (all_missing(old)) allowed else old)
  }
  check_range(new, name, allowed, describe_rows)
  bind_column(old, new)
}

# Tells the user of new levels, and of the columns that have been `reread`.
note_new_levels <- function(before, columns, reread) {
  for (name in names(columns)) {
    old <- .subset2(before, name)
    if (name %in% reread && !all_missing(old)) {
      note_reread(old, columns[[name]], name)
    } else if (is.factor(old) && !all_missing(old)) {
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
}

# `levels` is how many levels each covariate has, and 0 if it is a number.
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

# The form in which a column first came: its class, units, levels and labels.
# Later batches are read by it, and a formula's calls see them in it.

# `prototype` is the column with no rows. `blank` is how it wrote missing text,
# "" or NA, and is NULL until some has been seen.
input_form <- function(given) {
  kept <- c("class", "levels", "units", "tzone", label_attributes)
  found <- attributes(given)
  prototype <- .subset(given, 0)
  attributes(prototype) <- found[names(found) %in% kept]
  missing <- if (is_text(given)) is_blank(given)
  blank <- if (any(missing)) {
    if (all(is.na(given[missing]))) NA_character_ else ""
  }
  list(prototype = rlang::duplicate(prototype), blank = blank)
}

# A clean column back in the form in which it first came.
call_input <- function(clean, form) {
  prototype <- form$prototype
  if (inherits(prototype, "POSIXct") && is_dated(clean)) {
    return(dates_like(clean, prototype))
  }
  if (is_text(prototype) && is.null(labels_of(prototype))) {
    text <- replace(as.character(clean), is.na(clean), form$blank %||% NA)
    if (is.character(prototype)) {
      return(text)
    }
    levels <- clean_text(levels(prototype))
    levels <- union(replace(levels, is.na(levels), form$blank %||% NA), text)
    return(factor(
      text,
      levels[!is.na(levels)],
      ordered = is.ordered(prototype)
    ))
  }
  if (is.factor(clean)) {
    clean <- level_codes(levels(clean), prototype)[clean]
  }
  if (inherits(prototype, "haven_labelled")) {
    # vctrs refuses arithmetic on its own class unless haven is loaded.
    class(prototype) <- grep("^haven", class(prototype), value = TRUE)
  }
  if (inherits(prototype, c("difftime", "haven_labelled"))) {
    return(with_attributes(as.vector(clean, typeof(prototype)), prototype))
  }
  clean
}

# The value that each level had in a column that did not come as text.
level_codes <- function(levels, prototype) {
  if (is.logical(prototype)) {
    return(as.logical(levels))
  }
  labels <- labels_of(prototype)
  named <- match(levels, clean_text(names(labels)))
  replace(as_number(levels), !is.na(named), labels[named[!is.na(named)]])
}

# Fills in what the `form` lacks from a new batch. What it has stands, so that a
# call sees every batch alike.
settle_form <- function(form, given) {
  if (is.null(form$prototype) && all(is_blank(plain_values(given)))) {
    return(form)
  }
  seen <- input_form(given)
  list(
    prototype = form$prototype %||% seen$prototype,
    blank = form$blank %||% seen$blank
  )
}

# Value labels and declared missing values, as haven reads them from Stata, SPSS
# and SAS files. Only attributes are read, so haven need not be loaded.

label_attributes <- c("labels", "na_values", "na_range")

labels_of <- function(x) attr(x, "labels", exact = TRUE)

# The bare codes, with NA for those declared missing, and the `labels` of the
# others if there are any. Codes that lost their labels in a file take those of
# the column's `prototype`.
bare_codes <- function(x, prototype = NULL) {
  declared <- attributes(x)[label_attributes]
  x <- as.vector(unclass(x))
  if (
    all(lengths(declared) == 0) &&
      is.numeric(x) == is.numeric(unclass(prototype))
  ) {
    declared <- attributes(prototype)[label_attributes]
  }
  if (all(lengths(declared) == 0)) {
    return(x)
  }
  is_missing <- function(code) {
    range <- declared$na_range %||% NA
    is.na(code) |
      code %in% declared$na_values |
      (code >= range[1] & code <= range[2]) %in% TRUE
  }
  x[is_missing(x)] <- NA
  labels <- declared$labels[!is_missing(declared$labels)]
  structure(x, labels = if (length(labels) > 0) sort(labels))
}

is_fully_labelled <- function(x) {
  labels <- labels_of(x)
  length(labels) > 1 && all(x %in% labels | is_blank(x))
}

# A factor of the labels, in the order of their codes.
by_label <- function(x) {
  labels <- labels_of(x)
  factor(names(labels)[match(x, labels)], unique(names(labels)))
}

# The codes as a measurement. A label on just some of them, such as 99 for
# "refused", may mark a value that is not one, so it gets a warning.
without_labels <- function(x, name) {
  labels <- labels_of(x)
  if (is.null(labels)) {
    return(x)
  }
  used <- labels[labels %in% x]
  if (length(used) > 0 && is.numeric(x) && !is_fully_labelled(x)) {
    caution(
      "label",
      "{.field {name}} is read as a measurement, though some of its values have
       labels: {toString(first_few(paste(used, '=', names(used))))}.",
      i = "If they stand for a missing value, set them to `NA`. If the column is
       a category, label every value."
    )
  }
  as.vector(x)
}

# Warnings of values and covariates that are likely mistakes.

# A value is wild if a gap of this many times the other values' range parts it
# from them. Covariates are more often skewed by nature, so theirs is wider.
wild_gaps <- c(outcome = 1.5, covariate = 3)

# Past this share, the wild values would be the usual ones.
most_wild <- 0.5

wild_rows <- function(x, kind) {
  if (is.factor(x) || is.logical(x)) {
    return(integer())
  }
  fences <- usual_range(x, wild_gaps[[kind]], most_wild)
  if (fences$wild == 0) integer() else which(x < fences$low | x > fences$high)
}

# Warns of the values of `x` that have become wild. `before` is `x` as it was
# last screened, or NULL. An early slip may stand out only once others have
# come.
flag_wild <- function(x, before, name, kind, describe_rows, advice) {
  rows <- wild_rows(x, kind)
  if (length(rows) > 0 && !is.null(before)) {
    known <- wild_rows(before, kind)
    rows <- setdiff(rows, known[before[known] == x[known]])
  }
  if (length(rows) > 0) {
    x <- if (is.numeric(x)) signif(x, quoted_digits) else x
    caution(
      "outlier",
      "{describe_rows(rows, capital = TRUE)} {cli::qty(length(rows))}{?has a
       value/have values} of {.field {name}} far outside the others' range:
       {first_few(x[rows])}.",
      i = advice
    )
  }
}

# `flag_wild()` for outcomes, per unit of the column of `sizes` if it has one.
flag_wild_outcomes <- function(y, before, name, sizes, ...) {
  for (scale in names(sizes)) {
    y <- y / sizes[[scale]]
    before <- if (!is.null(before)) before / sizes[[scale]]
    name <- paste(name, "/", scale)
  }
  flag_wild(y, before, name, "outcome", ...)
}

# The `covariates`, marked with the `model`'s scale. Its giants are expected.
mark_scale <- function(covariates, model) {
  covariates$scale <- model$scale
  covariates
}

# The first `old` rows of the columns have been screened before.
flag_wild_covariates <- function(covariates, columns, old, describe_rows) {
  flag_wild_columns(
    covariates,
    columns,
    function(name) if (old > 0) .subset2(columns, name)[seq_len(old)],
    describe_rows,
    "Check for slips and missing-value codes. Real values can stay: the default
     model uses them, and lets none of them set the scale."
  )
}

# `earlier(name)` gives a column as it was, one at a time to spare memory.
flag_wild_columns <- function(
  covariates,
  columns,
  earlier,
  describe_rows,
  advice
) {
  exempt <- c(names(covariates$allowed), covariates$scale)
  for (name in without(covariates$labels, exempt)) {
    flag_wild(
      .subset2(columns, name),
      earlier(name),
      name,
      "covariate",
      describe_rows,
      advice
    )
  }
}

flag_constant <- function(covariates, columns) {
  if (nrow(columns) < 2) {
    return()
  }
  constant <- Filter(
    function(name) {
      x <- unclass(.subset2(columns, name))
      identical(x[1], x[2]) && length(unique(x)) == 1
    },
    covariates$labels
  )
  if (length(constant) == 0) {
    return()
  }
  plain <- intersect(constant, covariates$variables)
  computed <- setdiff(constant, plain)
  if (length(plain) > 0) {
    mention(
      "constant",
      "{.field {plain}} {?is/are} constant, and adjust{?s/} for nothing."
    )
  }
  if (length(computed) > 0) {
    caution(
      "constant",
      "{.code {computed}} come{?s/} out constant, and adjust{?s/} for nothing.",
      i = if (any(startsWith(computed, "!"))) {
        "A {.code !} takes in all that follows it. Wrap the term in {.fn I}."
      }
    )
  }
}

# Where the outcome is in proportion to a size, picking by size divides the
# units needed by about mean(x^2) / mean(x)^2 (Kish, 1965). This much is worth a
# word.
telling_skew <- 2

# The column that is `known` to be the clusters' size is already picked by.
flag_sizes <- function(covariates, columns, known) {
  named <- setdiff(covariates$variables, known)
  skewed <- Filter(
    function(x) can_be_scale(x) && mean(x^2) >= telling_skew * mean(x)^2,
    columns[intersect(named, names(columns))]
  )
  if (length(skewed) > 0) {
    mention(
      "size",
      "Units differ widely in {.field {names(skewed)}}.",
      i = "If the outcome grows in proportion to such a size, name it in
           {.code plgp_model(scale = )}, and the rule will pick by size."
    )
  }
}

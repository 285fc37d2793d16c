# Arms as users name or code them.

check_arms <- function(arms) {
  labels <- if (is_plain_vector(arms)) clean_text(arms)
  require_that(
    is_names(labels) && length(labels) > 1,
    arms,
    "arms",
    "two or more different names"
  )
  check_limit(length(labels), "arms")
  labels
}

# Arms by name, or by number from zero. A blank is NA.
match_arms <- function(x, arms) {
  text <- clean_text(x)
  arm <- match(text, arms)
  numbered <- !is_text(x) && !any(grepl("^[0-9]+$", arms))
  if (numbered && all(is.na(arm))) {
    arm <- match(x, seq_along(arms) - 1)
  }
  wrong <- is.na(arm) & !is.na(text)
  if (any(wrong)) {
    refuse(
      "data",
      "The trial's arms are {.val {arms}}, not {.val {first_few(text[wrong])}}."
    )
  }
  arm
}

# A factor whose first level is control.
read_arms <- function(x, name, control) {
  arm <- as_category(if (is_text(x)) x else factor(x), name)
  arms <- levels(arm)
  if (length(arms) < 2) {
    refuse(
      "fit",
      "Estimating an effect takes two arms, and {.field {name}} has
       {length(arms)}."
    )
  }
  check_limit(length(arms), "arms")
  if (is.null(control)) {
    control <- if (is.factor(x)) {
      arms[1]
    } else if (!is.character(x)) {
      intersect(c("0", "FALSE"), arms)
    }
    if (length(control) == 0) {
      refuse(
        "argument",
        "Say which arm is control, with {.arg control}.",
        i = "{.field {name}} has the values {.val {arms}}."
      )
    }
  }
  require_that(
    is_plain_vector(control) &&
      length(control) == 1 &&
      clean_text(control) %in% arms,
    control,
    "control",
    paste("one of", toString(dQuote(arms, FALSE)))
  )
  factor(arm, union(clean_text(control), arms))
}

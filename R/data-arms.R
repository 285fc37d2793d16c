# Arms as users name or code them.

check_arms <- function(arms) {
  labels <- if (is_plain_vector(arms)) clean_text(arms, "arms")
  require_that(
    is_names(labels) && length(labels) > 1,
    arms,
    "arms",
    "two or more different names"
  )
  check_limit(length(labels), "arms")
  labels
}

# Arms by name or label, or by number from zero. A blank is NA.
match_arms <- function(x, arms, name) {
  x <- plain_values(x)
  labels <- labels_of(x)
  if (!is.null(labels)) {
    named <- find_arms(names(labels), arms, name)
    if (all(x %in% c(labels[!is.na(named)], NA))) {
      return(named[match(x, labels)])
    }
    check_codes_agree(labels, named, name)
  }
  x <- as.vector(x)
  arm <- find_arms(x, arms, name)
  numbered <- !is_text(x) && !any(grepl("^[0-9]+$", arms))
  if (numbered && all(is.na(arm))) {
    arm <- match(x, seq_along(arms) - 1)
  }
  wrong <- is.na(arm) & !is_blank(x)
  if (any(wrong)) {
    x <- ifelse(
      x %in% labels,
      names(labels)[match(x, labels)],
      level_text(x, name)
    )
    refuse(
      "data",
      "The trial's arms are {.val {arms}}, not {.val {first_few(x[wrong])}}."
    )
  }
  arm
}

# Where codes must say which arm is which, no label may say otherwise. `named`
# is the arm that each label names, if any.
check_codes_agree <- function(labels, named, name) {
  control <- "^(control|placebo|sham|usual care|standard( of)? care|untreated)"
  named[is.na(named) & grepl(control, tolower(names(labels)))] <- 1
  clash <- which(named - 1 != labels)[1]
  if (!is.na(clash)) {
    refuse(
      "data",
      "The labels and codes of {.field {name}} disagree: control is taken to be
       0 and the other arms to follow, but {labels[clash]} is labelled
       {.val {names(labels)[clash]}}.",
      i = "Name the arms as they are labelled, in {.arg arms} or {.arg
       control}."
    )
  }
}

# A factor whose first level is control.
read_arms <- function(x, name, control) {
  x <- plain_values(x)
  arm <- as_category(x, name)
  arms <- levels(arm)
  if (length(arms) < 2) {
    refuse(
      "fit",
      "Estimating an effect takes two arms, and {.field {name}} has
       {length(arms)}."
    )
  }
  check_limit(length(arms), "arms")
  factor(arm, union(control_arm(x, arm, name, control), arms))
}

# `control` may be an arm's name or, where the arms are labelled, its code.
control_arm <- function(x, arm, name, control) {
  arms <- levels(arm)
  if (is.null(control)) {
    return(default_control(x, arm, name))
  }
  found <- NULL
  if (is_plain_vector(control) && length(control) == 1 && !is.na(control)) {
    by_name <- arms[find_arms(
      as.vector(plain_values(control)),
      arms,
      "control"
    )]
    by_code <- if (!is.null(labels_of(x))) as.character(arm[match(control, x)])
    found <- setdiff(c(by_name, by_code), NA)
  }
  if (length(found) > 1) {
    refuse(
      "argument",
      "The labels and codes of {.field {name}} disagree: {.val {control}} is one
       arm's label and another's code."
    )
  }
  require_that(
    length(found) == 1,
    control,
    "control",
    paste("one of", toString(dQuote(arms, FALSE)))
  )
  found
}

default_control <- function(x, arm, name) {
  if (is.factor(x)) {
    return(levels(arm)[1])
  }
  zero <- if (!is.character(x)) match(0, x) else NA
  named <- levels(arm)[tolower(levels(arm)) == "control"]
  if (is.na(zero) && length(named) == 1) {
    return(named)
  }
  if (is.na(zero)) {
    refuse(
      "argument",
      "Say which arm is control, with {.arg control}.",
      i = "{.field {name}} has the values {.val {levels(arm)}}."
    )
  }
  check_codes_agree(labels_of(x), rep(NA, length(labels_of(x))), name)
  as.character(arm[zero])
}

# What a rule aims at: NULL for the average effect, "conditional", or the
# expressions of some subgroups, named by their labels.

check_target <- function(target, arg = "target") {
  if (is.null(target) || identical(target, "average")) {
    return(NULL)
  }
  if (is_conditional(target)) {
    return(target)
  }
  require_that(
    is_subgroup_formula(target),
    target,
    arg,
    "NULL, \"conditional\" or a one-sided formula, such as `~ sex + site`"
  )
  subgroup_terms(target, arg)
}

# A rule keeps its subgroups' terms, and not the formula that they came from.
check_saved_target <- function(target) {
  read <- is.list(target) && length(target) > 0 && is_names(names(target))
  if (read) target else check_target(target)
}

is_conditional <- function(target) identical(target, "conditional")

is_subgroup_formula <- function(x) {
  rlang::is_formula(x, lhs = FALSE) && length(all.vars(x)) > 0
}

# A one-sided formula's terms, named by their labels.
subgroup_terms <- function(formula, arg) {
  terms <- from_user(stats::terms(formula), paste0("Reading `", arg, "`"))
  if (any(attr(terms, "order") > 1)) {
    refuse(
      "argument",
      "For combinations of levels, write {.code interaction(a, b)} in {.arg
       {arg}}."
    )
  }
  expressions <- as.list(attr(terms, "variables"))[-1]
  stats::setNames(expressions, vapply(expressions, expression_label, ""))
}

subgroup_labels <- function(rule) names(rule$target)

# The subgroups are covariates too, so that the trial reads, keeps and adjusts
# for them as it does any other.
with_subgroup_terms <- function(formula, rule) {
  for (term in if (is.list(rule$target)) rule$target) {
    formula[[3]] <- call("+", formula[[3]], term)
  }
  formula
}

check_target_suits <- function(rule, model) {
  if (!is.null(rule$target) && model$effect == "constant") {
    refuse(
      "argument",
      "This model takes the effect to be the same for every unit, so the rule
       cannot have a {.arg target}."
    )
  }
}

# The most values that a subgroup variable may have. A number with more is a
# measurement. A category may have many, such as a large trial's sites.
most_subgroups <- c(number = 10, category = 50)

check_few_levels <- function(x, label) {
  count <- length(unique(x[!is.na(x)]))
  kind <- if (is_text(x)) "category" else "number"
  if (count > most_subgroups[[kind]]) {
    refuse(
      "argument",
      "{.code {label}} has {count} values, too many for subgroups.",
      i = "Group them, as with {.code cut(age, c(0, 65, Inf))}.",
      i = if (count <= most_subgroups[["category"]]) {
        "If they are a category's codes, wrap the term in {.fn factor}."
      }
    )
  }
}

check_target_levels <- function(rule, columns) {
  for (label in subgroup_labels(rule)) {
    check_few_levels(columns[[label]], label)
  }
}

target_text <- function(target) {
  if (is_conditional(target)) {
    ", for conditional effects"
  } else if (!is.null(target)) {
    paste(", for the effects by", toString(names(target)))
  }
}

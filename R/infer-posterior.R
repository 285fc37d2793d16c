# The posterior: a model, with its hyperparameters learned from a frame.

check_estimable <- function(model, arms, arm) {
  needed <- interval_methods[[model$interval]]$fewest(model)
  count <- tabulate(arm, length(arms))
  short <- which(count < needed)[1]
  if (!is.na(short)) {
    refuse(
      "fit",
      "Estimating the effect takes at least {as.integer(needed)} outcome{?s} in
       each arm, and {.val {arms[short]}} has {count[short]}."
    )
  }
}

check_model_suits <- function(model, measure, cases) {
  in_units <- measure$link == "identity" && !measure$pairwise
  if (!in_units && length(c(model$prior, model$noise_sd)) > 0) {
    refuse(
      "argument",
      "A model's {.arg prior} and {.arg noise_sd} are in the outcome's units, so
       they do not suit the measure {.val {measure$name}}."
    )
  }
  plain <- in_units &&
    cases$data$type %in% c("number", "binary") &&
    is.null(cases$members)
  if (!plain && !is_robust(model)) {
    refuse(
      "argument",
      "This model gives only a difference in means between independent units.",
      i = "Use {.fn plgp_model}."
    )
  }
}

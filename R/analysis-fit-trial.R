# Fitting a trial, by its protocol.

# The fit as if the trial's size had been fixed. `asked` has those of
# `plgp_fit()`'s arguments that were given. The protocol has the rest, for its
# primary outcome.
plain_fit <- function(design, asked = list(), screen = FALSE) {
  protocol <- design$protocol
  label <- outcome_label(protocol, asked$outcome)
  settled <- if (label == protocol$outcome) protocol
  design$protocol$average <- asked$average %||% protocol$average
  sample <- design_sample(
    design,
    label,
    asked$event %||% settled$event,
    asked$population,
    asked$members
  )
  check_clustered(asked$average, sample, protocol$size)
  if (screen) {
    # A trial's formula cannot be changed, so nothing in it is refused.
    screen_sample(sample, NULL)
  }
  fit <- remembered_fit(
    sample,
    analysis_model(protocol),
    asked$measure %||% settled$measure,
    asked$horizon %||% settled$horizon
  )
  fit$label <- label
  if (is.null(asked$members) && count_events(design, "drop") > 0) {
    fit$flow <- trial_flow(design, label = label)$stages
  }
  fit
}

# A printout, a summary and a report each need the fit that the last one made.
# Only a slow fit is worth holding on to.
remembered_fit <- function(...) {
  arguments <- list(...)
  if (identical(arguments, last_fit$arguments)) {
    return(last_fit$fit)
  }
  fit <- new_fit(...)
  # A user's kernel may read a workspace that changes.
  steady <- fit$search$converged && !"custom" %in% fit$model$kernel$shape
  if (length(fit$y) > 200 && steady) {
    last_fit$arguments <- arguments
    last_fit$fit <- fit
  }
  fit
}

last_fit <- new.env(parent = emptyenv())

outcome_label <- function(protocol, outcome) {
  labels <- names(protocol$outcomes)
  if (is.null(outcome)) {
    return(labels[1])
  }
  bare <- function(text) gsub(" ", "", text, fixed = TRUE)
  label <- labels[match(bare(check_string(outcome)), bare(labels))]
  outcome <- if (is.na(label)) outcome else label
  checked(rlang::arg_match(outcome, labels))
}

# The looks that the trial went on after.
looks_passed <- function(design, fit) {
  looks <- trial_looks(design)
  last <- last_look(looks)
  data <- fit$cases$data
  went_on <- switch(
    look_decision(last),
    continue = length(data$y) > last$outcomes ||
      time_followed(data) > last$followed,
    futility = length(trial_at(design)$unit) > last$n,
    FALSE
  )
  if (went_on) looks else looks[-length(looks)]
}

# Whether a fit has the population, the adjustment and the event that the
# protocol `planned`. A prior comes after all those, so it may differ.
is_planned_analysis <- function(planned, used, asked) {
  but_for_prior <- function(model) {
    model[c(
      "prior",
      "details",
      "coefficient_mean",
      "coefficient_precision"
    )] <- NULL
    model
  }
  all(
    is.null(asked$population),
    (asked$average %||% planned$average) == planned$average,
    is.null(asked$event) || identical(asked$event, planned$event),
    identical(
      names(used$member_covariates$expressions),
      names(planned$member_covariates$expressions)
    ),
    identical(but_for_prior(used$analysis), but_for_prior(planned$analysis))
  )
}

# The fit, allowing for the stopping plan if it is the analysis that was
# `planned` for it.
allow_for_looks <- function(fit, design, planned) {
  protocol <- design$protocol
  stopping <- protocol$stopping
  if (is.null(stopping)) {
    return(fit)
  }
  looks <- trial_looks(design)
  last <- last_look(looks)
  tested <- planned && is_tested(fit, design, last)
  fit$looks <- list(count = length(looks), allowed_for = tested)
  if (!tested) {
    return(fit)
  }
  aim <- stopping_aim(stopping, fit$measure)
  allowances <- fit$allowances
  allowances$comparisons <- length(fit$arms) - 1
  fit$looks <- c(fit$looks, stopping[c("alpha", "margin")], list(aim = aim))
  if (!is.null(last)) {
    past <- looks_passed(design, fit)
    fit$looks$last <- last[c("decision", "final")]
    fit$looks$overruled <- length(past) == length(looks)
    allowances$paths <- look_paths(
      fit$means,
      fit$cases$unit,
      aim,
      stopping$level,
      past,
      last
    )
  }
  with_allowances(fit, allowances)
}

# Whether the fit has the outcome and measure of the `last` look, or else those
# that the first will have.
is_tested <- function(fit, design, last) {
  if (!is.null(last)) {
    # Only a look at clusters' members cannot be replayed.
    same_rows <- is.null(last$replayable_by) == !is.null(fit$cases$members)
    return(same_rows && analysis_key(fit$outcome, fit$measure) == last$analysis)
  }
  protocol <- design$protocol
  planned <- protocol$measure %||% default_measures[[fit$cases$data$type]]
  fit$label == protocol$outcome &&
    fit$measure$name == planned &&
    identical(fit$measure$horizon, protocol$horizon)
}

# What a plan assumes, from its arguments or from the outcomes so far.

# What a plan rests on: the `measure`, `arms` and `effects` of
# `assume_outcome()`; a `pilot`, or else the `truth` about the covariates; any
# `clusters`; and the `text` of its assumptions.
plan_assumptions <- function(design, asked) {
  about_outcome <- c(
    "sd",
    "r2",
    "pilot",
    "risks",
    "rates",
    "follow_up",
    "icc",
    "cluster_size"
  )
  given <- names(Filter(Negate(is.null), asked[about_outcome]))
  if (!design$protocol$analysis$standardise_outcome) {
    refuse_given(given, "a model that fixes its own scale")
  }
  fit <- if (length(given) == 0) unless_unfit(plain_fit(design))
  if (!is.null(fit)) {
    truth <- fitted_truth(fit)
    arm <- list(effect = asked$effect, sd = c(1, 1))
    assumed <- list(
      measure = fit$measure,
      effects = asked$effect,
      truth = truth,
      text = truth$text
    )
    assumed$arms <- rep(list(arm), length(fit$arms) - 1)
    return(with_hypotheses(assumed, asked))
  }
  pilot <- if (!is.null(asked$pilot)) {
    refuse_given(intersect(given, c("r2", "icc", "cluster_size")), "a `pilot`")
    design_pilot(design, asked$pilot)
  }
  assumed <- assume_outcome(design, asked, pilot$outcome)
  assumed$pilot <- pilot
  assumed$clusters <- assume_clusters(design, asked)
  r2 <- (asked$r2 %||% 0) * (assumed$clusters$between %||% 1)
  scale <- assumed$arms[[1]]$sd[1] * sqrt(assumed$clusters$variance %||% 1)
  assumed$truth <- if (is.null(pilot)) linear_truth(design, r2, scale)
  assumed$text <- c(
    assumed$text,
    assumed$clusters$text,
    assumed$truth$text %||%
      sprintf(
        "The covariates predict as they do in the pilot's %s.",
        count_of(length(pilot$score), "unit")
      )
  )
  with_hypotheses(assumed, asked)
}

# Adds the value under test for each effect.
with_hypotheses <- function(assumed, asked) {
  if (is.null(assumed$effects)) {
    if (!is.null(asked$power)) {
      refuse("argument", "{.arg power} needs an {.arg effect} to have it for.")
    }
    return(assumed)
  }
  none <- no_effect(assumed$measure)
  # Rounding in an effect of nothing must not choose its direction.
  effects <- ifelse(
    abs(assumed$effects - none) < 1e-12 & !is.null(assumed$arms[[1]]$mean),
    none,
    assumed$effects
  )
  assumed$null <- vapply(
    rep_len(effects, length(assumed$arms)),
    function(effect) {
      if (is.null(c(asked$power, asked$better))) {
        none
      } else {
        hypothesis(effect, asked$margin, asked$better, none)$null
      }
    },
    0
  )
  assumed
}

# The `sizes` of clusters, where the design does not have them; their mean's
# `variance`, over a member's; and the share of that which is `between` them.
assume_clusters <- function(design, asked) {
  if (is.null(asked$icc) && is.null(asked$cluster_size)) {
    return(NULL)
  }
  column <- design$protocol$size$column
  sizes <- asked$cluster_size %||% if (!is.null(column)) design$units[[column]]
  if (is.null(asked$icc) || is.null(sizes)) {
    refuse("argument", "Give both {.arg icc} and {.arg cluster_size}.")
  }
  clusters <- list(
    icc = asked$icc,
    by_members = design$protocol$average == "members"
  )
  moments <- cluster_moments(clusters, sizes)
  c(
    clusters,
    moments,
    list(
      sizes = asked$cluster_size,
      text = sprintf(
        "The units are clusters of %s members on average, whose correlation is
         %g.",
        quoted(mean(sizes)),
        asked$icc
      )
    )
  )
}

# Also the share of the clusters that their unequal variances leave as `df`.
cluster_moments <- function(clusters, sizes) {
  weight <- if (clusters$by_members) sizes / mean(sizes) else 1
  each <- weight^2 * (clusters$icc + (1 - clusters$icc) / sizes)
  list(
    variance = mean(each),
    between = mean(weight^2) * clusters$icc / mean(each),
    df = mean(weight)^2 / mean(weight^2)
  )
}

assumptions_text <- function(design, assumed, asked, past_pool) {
  measure <- assumed$measure
  text <- c(
    assumed$text,
    if (!is.null(design$protocol$analysis$prior)) {
      "The model's prior on the effect narrows the interval, and is not counted
       in the power."
    },
    if (asked$dropout > 0) {
      sprintf(
        "%g%% of outcomes still to come go missing, at random.",
        100 * asked$dropout
      )
    } else {
      "Every outcome still to come arrives."
    },
    if (!is.null(assumed$effects)) {
      sprintf(
        "Power is the chance %s, if the %s is %s.",
        power_text(asked, quoted_effect(assumed$null[1], measure)),
        if (measure$logged) "ratio" else "effect",
        toString(vapply(
          zapsmall(c(assumed$effects, assumed$null))[seq_along(
            assumed$effects
          )],
          quoted_effect,
          "",
          measure
        ))
      )
    },
    multiplicity_note(length(assumed$arms), asked$comparisons),
    switch(
      arrival_source(design),
      pool = "Every unit picked takes part.",
      population = "Arrivals are like the population.",
      units = "Arrivals are like the units so far.",
      normal = if (is.null(assumed$pilot)) {
        "Arrivals have independent, normal covariates."
      }
    ),
    if (isTRUE(past_pool)) {
      "The pool is too small for that, and would need more like it."
    },
    "Both allocations get the same adjusted analysis."
  )
  gsub("\\s+", " ", text)
}

power_text <- function(asked, null) {
  paste(
    collapse = " ",
    c(
      if (asked$margin > 0) {
        sprintf("of showing non-inferiority, where %s is better:", asked$better)
      },
      if (is.null(asked$inflation)) {
        "that the interval excludes"
      } else {
        "that a trial of at most that size, with its looks, rules out"
      },
      null
    )
  )
}

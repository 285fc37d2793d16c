#' Effects in subgroups
#'
#' The average effect within each level of some covariates, over that level's
#' part of the fit's population. Each arm has a mean of its own in each level,
#' so that no level is drawn towards the others, and the other covariates are
#' adjusted for as in the fit. A `prior` on the effect is not used.
#'
#' A level gets no estimate unless it has three outcomes in each arm, and
#' what the measure needs, such as events. With clusters, the terms must be the
#' same for all of a cluster's members. The
#' intervals and p-values are not adjusted for their number.
#'
#' @param fit A [plgp_fit()].
#' @param by A one-sided formula of the fit's variables, or calls on them:
#'   `~ sex + I(age > 65)`. Each term must be a category of at most 50 levels,
#'   or take at most ten values. Missing values are a level.
#' @param level A number between 0 and 1: the intervals' level.
#' @param exponentiate A flag: whether to give a ratio as itself, not its log.
#' @param x The result of `plgp_subgroups()`.
#' @param ... Not used; any is an error.
#' @return A data frame with a row per level and effect: the `variable`, its
#'   `level`, the effect's `term`, the `n` outcomes in that level, `estimate`,
#'   `std.error`, `conf.low` and `conf.high`. `p.interaction` tests that the
#'   variable's levels have the same effects. `plot()` gives a forest plot, with
#'   the overall effect as a line.
#' @examples
#' fit <- plgp_fit(y_factual ~ bw + momage + sex, ihdp[1:300, ], "treatment")
#' subgroups <- plgp_subgroups(fit, ~ sex + I(bw > 0))
#' subgroups
#' plot(subgroups)
#' @export
plgp_subgroups <- function(fit, by, level = 0.95, exponentiate = FALSE) {
  check_class(fit, "plgp_fit")
  check_level(level)
  require_that(
    !missing(by) && is_subgroup_formula(by),
    if (!missing(by)) by,
    "by",
    "a one-sided formula, such as `~ sex + site`"
  )
  if (fit$model$effect == "constant") {
    refuse(
      "argument",
      "This fit's model takes the effect to be the same for every unit.",
      i = "Fit it again with {.code model = plgp_model()}."
    )
  }
  groups <- subgroup_columns(fit, by)
  encoder <- fit_encoder(fit)
  tables <- Map(
    function(group, name) subgroup_table(fit, encoder, group, name, level),
    groups,
    names(groups)
  )
  table <- structure(
    user_table(as_ratios(stack_lists(tables), fit, exponentiate)),
    class = c("plgp_subgroups", "data.frame"),
    overall = shown_effects(fit, level, new_allowances()),
    null = fit$means$null,
    logged = fit$measure$logged,
    exponentiated = exponentiate,
    axis = effect_axis(fit, level)
  )
  notes <- c(
    untested_note(fit),
    prior_note(fit, "is not used here"),
    multiplicity_note(nrow(table))
  )
  noted_table(table, notes)
}

fewest_in_subgroup <- 3

# A factor for each term, with a value for each row of the fit's columns.
subgroup_columns <- function(fit, by) {
  covariates <- fit$covariates
  unknown <- setdiff(all.vars(by), c(covariates$variables, "pi"))
  varying <- intersect(unknown, covariates$of_members)
  if (length(varying) > 0) {
    refuse(
      "argument",
      "{.field {varying}} var{?ies/y} within clusters, and a subgroup must be
       made of whole clusters.",
      i = "For the effect among some of the members, fit their rows alone."
    )
  }
  if (length(unknown) > 0) {
    refuse(
      "argument",
      "{.arg by} names {.field {unknown}}, which the fit does not have for its
       units.",
      i = "Add {cli::qty(unknown)}{?it/them} to the fit's formula. Its variables
       are {name_list(covariates$variables)}.",
      i = if (!is.null(fit$cases$members)) {
        "A term must also be the same for all of a cluster's members."
      }
    )
  }
  covariates$expressions <- subgroup_terms(by, "by")
  covariates$functions <- freeze_functions(
    Filter(is.call, covariates$expressions),
    environment(by)
  )
  lapply(stats::setNames(nm = names(covariates$expressions)), function(label) {
    x <- fit$columns[[label]] %||%
      as_column(
        compute_call(
          covariates,
          label,
          fit$columns,
          seq_len(nrow(fit$columns))
        )$value,
        label,
        "by"
      )
    as_subgroups(x, label, c(fit$cases$unit, fit$cases$population))
  })
}

as_subgroups <- function(x, label, rows) {
  x <- plain_values(x)[replace(rep(NA_integer_, length(x)), rows, rows)]
  check_few_levels(x, label)
  x <- as_category(x, label)
  if (anyNA(x[rows])) {
    x <- addNA(x)
    levels(x)[nlevels(x)] <- "(missing)"
  }
  x
}

subgroup_table <- function(fit, encoder, group, name, level) {
  cases <- fit$cases
  n_arms <- length(fit$arms)
  q <- n_arms - 1
  count <- table(group[cases$unit], factor(cases$arm, seq_len(n_arms)))
  in_population <- tabulate(group[cases$population], nlevels(group)) > 0
  usable <- which(apply(count, 1, min) >= fewest_in_subgroup & in_population)
  usable <- Filter(
    function(level) is_measurable(fit, as.integer(group) %in% level),
    usable
  )
  blank <- rep(NA_real_, q * nlevels(group))
  table <- list(
    variable = rep(name, length(blank)),
    level = rep(levels(group), each = q),
    term = rep_len(effect_names(fit$arms, fit$measure$sign), length(blank)),
    n = rep(as.integer(rowSums(count)), each = q),
    estimate = blank,
    std.error = blank,
    conf.low = blank,
    conf.high = blank,
    p.interaction = blank
  )
  if (length(usable) == 0) {
    return(table)
  }
  means <- subgroup_means(fit, encoder, match(as.integer(group), usable))
  first <- rep(n_arms * (seq_along(usable) - 1), each = q)
  pairs <- cbind(first + 2:n_arms, first + 1)
  intervals <- interval_table(pair_tests(means, pairs), level)
  rows <- rep(q * (usable - 1), each = q) + seq_len(q)
  for (column in names(intervals)) {
    table[[column]][rows] <- intervals[[column]]
  }
  table$p.interaction[] <- interaction_p(means, pairs, n_arms)
  table
}

# `inside` marks some rows of the fit's columns.
is_measurable <- function(fit, inside) {
  cases <- fit$cases
  data <- take_outcome(cases$data, inside[cases$unit][cases$case])
  is.null(fit$measure$problem) ||
    is.null(fit$measure$problem(fit$measure, data, fit$arms))
}

# `level` numbers the levels that get an estimate, and is NA for other rows.
subgroup_means <- function(fit, encoder, level) {
  y <- working_values(fit$measure, fit$cases, level)
  measured_means(
    fit$gp,
    encoder,
    fit$cases,
    fit$measure,
    y,
    fit$scaling,
    fit$overlap$gaps,
    level
  )$means
}

# Wald's test, as an F on the levels' harmonic mean degrees of freedom, that the
# levels have the same effects.
interaction_p <- function(means, pairs, n_arms) {
  levels <- length(means$estimate) / n_arms
  if (levels < 2) {
    return(NA_real_)
  }
  effects <- effects_of(means, pairs)
  contrast <- kronecker(against_control(levels), diag(n_arms - 1))
  gap <- crossprod(contrast, effects$estimate)
  variance <- crossprod(contrast, effects$vcov %*% contrast)
  wald <- sum(
    gap *
      solve(
        variance + diag(1e-12 * diag(variance) + 1e-300, nrow(variance)),
        gap
      )
  )
  pairs <- arm_pairs(n_arms)
  first <- rep(n_arms * (seq_len(levels) - 1), each = nrow(pairs))
  df <- 1 /
    mean(
      1 /
        apply(
          cbind(first + pairs[, 1], first + pairs[, 2]),
          1,
          pair_df,
          means = means
        )
    )
  stats::pf(wald / ncol(contrast), ncol(contrast), df, lower.tail = FALSE)
}

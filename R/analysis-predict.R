#' Conditional effects and outcomes
#'
#' The effect, or the mean outcome, of units with given covariates. These
#' intervals lean on the model more than the average effect's does, so they
#' allow for more variation with each covariate than was learned;
#' `vignette("model")` says how. Risks stay within 0 and 1.
#' An effect here is a difference, even if the fit's measure is a ratio; a
#' hazard ratio and a win probability have none for one unit. A `prior` on the
#' effect shifts them as it shifts the average, and does not narrow them.
#'
#' @param object A [plgp_fit()].
#' @param newdata A data frame or matrix of covariates, matched by name; the
#'   fitted units if left out. For outcomes it may have the arm column too. A
#'   rule's cost or stratum that it lacks is taken from the most similar unit.
#' @param type A string: each arm's `"effect"` against control, or the
#'   `"outcome"`.
#' @param interval A string. For outcomes, `"confidence"` is for their mean and
#'   `"prediction"` for one more unit.
#' @param level A number between 0 and 1: the intervals' level.
#' @param ... Not used.
#' @return A data frame with the `row` of `newdata`, the effect's `term` or the
#'   outcome's `arm`, `estimate`, `std.error`, `conf.low` and `conf.high`.
#'   Outcomes are for the row's own arm, or for every arm if it has none.
#' @examples
#' fit <- plgp_fit(y_factual ~ bw + momage, ihdp[1:200, ], "treatment")
#' mothers <- data.frame(bw = 0, momage = c(-1, 0, 1))
#' predict(fit, mothers)
#' predict(fit, mothers, type = "outcome", interval = "prediction")
#' @export
predict.plgp_fit <- function(
  object,
  newdata = NULL,
  type = c("effect", "outcome"),
  interval = c("confidence", "prediction"),
  level = 0.95,
  ...
) {
  checked(rlang::check_dots_empty())
  type <- checked(rlang::arg_match(type))
  interval <- checked(rlang::arg_match(interval))
  check_level(level)
  if (type == "effect" && interval == "prediction") {
    refuse(
      "argument",
      "A unit is never seen in two arms, so only outcomes have prediction
       intervals."
    )
  }
  check_predictable(object, newdata)
  fitted <- fitted_columns(object)
  if (is.null(newdata)) {
    rows <- seq_len(nrow(fitted))
    read <- list(columns = take_rows(fitted, c(rows, rows)))
    arm <- object$arm
  } else {
    read <- add_rows(object$covariates, fitted, newdata, "newdata")
    rows <- attr(read$table, "rows")
    arm <- rep(NA, length(rows))
    name <- object$arm_column
    if (type == "outcome" && name %in% names(read$table)) {
      arm <- match_arms(
        get_column(read$table, name, "newdata"),
        object$arms,
        name
      )
    }
  }
  moments <- predict_moments(object, read$columns, read$reread)
  if (type == "effect") {
    table <- conditional_effects(object, moments, rows, level)
    return(noted_table(table, unit_notes(object, length(object$arms) - 1)))
  }
  noise <- moments$noise * (interval == "prediction")
  table <- prediction_table(
    rows,
    list(arm = factor(object$arms, object$arms)),
    moments$mean,
    moments$variance + moments$doubt^2 + rep(noise, each = length(rows)),
    half_width(1, least_df(object$means), level),
    outcome_range(object)
  )
  own <- rep(arm, each = length(object$arms))
  table <- take_rows(table, is.na(own) | own == as.integer(table$arm))
  noted_table(table, unit_notes(object))
}

outcome_range <- function(fit) {
  if (fit$measure$risks) {
    0:1
  } else {
    c(if (fit$cases$data$type == "rate") 0 else -Inf, Inf)
  }
}

# `moments` are from `predict_moments()`, for some `rows`.
conditional_effects <- function(fit, moments, rows, level) {
  effects <- function(mean) (mean - mean[, 1])[, -1, drop = FALSE]
  variance <- moments$variance +
    moments$variance[, 1] -
    2 * moments$control_covariance
  prediction_table(
    rows,
    list(term = effect_names(fit$arms)),
    effects(moments$mean),
    variance[, -1, drop = FALSE] + effects(moments$doubt)^2,
    half_width(1, least_df(fit$means), level),
    c(-1, 1) * if (is.null(fit$means$risks)) Inf else 1
  )
}

check_predictable <- function(fit, newdata) {
  if (fit$measure$pairwise) {
    refuse(
      "argument",
      "The measure {.val {fit$measure$name}} compares whole arms, so no one unit
       has an effect or a mean.",
      i = "Use {.fn plgp_subgroups}, or fit a difference."
    )
  }
  if (!is.null(newdata) && !is.null(fit$cases$members$within)) {
    refuse(
      "argument",
      "A fit that adjusts for members predicts only for its own clusters."
    )
  }
}

# `mean` and `variance` have a row per unit and a column per label.
prediction_table <- function(rows, label, mean, variance, quantile, range) {
  estimate <- clamp(c(t(mean)), range)
  std_error <- sqrt(pmax(c(t(variance)), 0))
  new_table(c(
    list(row = rep(rows, each = ncol(mean))),
    lapply(label, rep, length(rows)),
    list(
      estimate = estimate,
      std.error = std_error,
      conf.low = clamp(estimate - quantile * std_error, range),
      conf.high = clamp(estimate + quantile * std_error, range)
    )
  ))
}

# Unit by arm, in the outcome's units, for the rows of `columns` after the
# fitted ones. `reread` names the columns whose type the new rows changed.
predict_moments <- function(fit, columns, reread = NULL) {
  if (fit$cases$data$type == "rate") {
    moments <- predict_moments(unit_rate_fit(fit), columns, reread)
    return(replace(moments, "mean", list(pmax(moments$mean, 0))))
  }
  n <- length(fit$y)
  count <- nrow(columns) - n
  check_memory(20 * count * length(fit$arms))
  columns <- take_columns(columns, fit$covariates$labels)
  moments <- fit$moments
  for (name in intersect(reread, names(columns))) {
    moments[[name]] <- analysis_moments(columns[[name]][seq_len(n)], fit$model)
  }
  # New levels and gaps add columns, which leave the fitted units as they were.
  noise <- case_noise(fit$cases, nrow(fit$columns))[fit$cases$unit]
  encoder <- new_encoder(
    columns,
    fit$model,
    moments,
    if (!is.null(noise)) c(noise, rep(1, count))
  )
  gp <- new_gp(
    fit$model,
    encoder$features,
    fit$gp$values,
    fit$gp$floors,
    widen_landmarks(fit$gp$landmarks, encoder)
  )
  scale <- fit$scaling$scale
  result <- wary_posterior(fit, gp, encoder, n + seq_len(count))
  shift <- prior_shifts(fit)
  list(
    mean = result$mean * scale + rep(fit$scaling$centre + shift, each = count),
    doubt = result$doubt * scale,
    variance = result$variance * scale^2,
    control_covariance = result$control_covariance * scale^2,
    noise = gp$values$noise * scale^2
  )
}

# How much the surface is taken to vary with the covariates at least, in the
# outcome's within-arm variances.
prediction_floor <- 0.04

# Learned variances shrink towards zero, which serves an average but would claim
# that every unit is like it. So the variance is that under a floor on every
# covariate, and `doubt` is how far that floor would move the mean.
wary_posterior <- function(fit, gp, encoder, rows) {
  unit <- seq_along(fit$y)
  scaling <- fit$scaling
  y <- (fit$y - scaling$centre) / scaling$scale
  if (is.null(fit$overlap)) {
    result <- unit_posterior(gp, encoder, unit, fit$arm, y, rows)
    return(c(result, list(doubt = 0 * result$mean)))
  }
  alpha <- scaling$scale * fit$residual / fit$residual_sd^2
  # Units that were spread out on purpose leave no part unseen, and floors would
  # only add noise to the surface.
  if (fit$cases$spread && !is.null(gp$floors)) {
    gp["floors"] <- list(NULL)
    alpha <- drop(
      target_posterior(
        gp,
        encoder,
        unit,
        fit$arm,
        y,
        NULL,
        influence = TRUE
      )$alpha
    )
  }
  surface <- surface_means(gp, encoder, unit, fit$arm, alpha, c(unit, rows))
  # What is left of the fitted values is each arm's coefficient.
  noise <- gp$values$noise[fit$arm] * (encoder$noise[unit] %||% 1)
  left <- y - noise * alpha - surface[cbind(unit, fit$arm)]
  level <- c(rowsum(left, fit$arm)) / tabulate(fit$arm)
  mean <- surface[-unit, , drop = FALSE] + rep(level, each = length(rows))
  gp$floors <- open_floors(fit$overlap, prediction_floor)
  result <- unit_posterior(gp, encoder, unit, fit$arm, y, rows)
  result$doubt <- result$mean - mean
  result$mean <- mean
  result
}

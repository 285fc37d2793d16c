#' Conditional effects and outcomes
#'
#' The effect, or the mean outcome, of units with given covariates. These
#' intervals take the learned hyperparameters as known, and lean on the model
#' more than the average effect's interval does; `vignette("model")` gives their
#' measured coverage. A `prior` on the effect shifts them as it shifts the
#' average, and does not narrow them.
#'
#' @param object A [plgp_fit()].
#' @param newdata A data frame or matrix of covariates, matched by name; the
#'   fitted units if left out. For outcomes it may have the arm column too.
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
  check_no_dots(...)
  type <- check_choice(type, c("effect", "outcome"))
  interval <- check_choice(interval, c("confidence", "prediction"))
  check_level(level)
  if (type == "effect" && interval == "prediction") {
    refuse(
      "argument",
      "A unit is never seen in two arms, so only outcomes have prediction
       intervals."
    )
  }
  n <- length(object$y)
  if (is.null(newdata)) {
    rows <- seq_len(n)
    read <- list(columns = take_rows(object$columns, c(rows, rows)))
    arm <- object$arm
  } else {
    read <- add_rows(
      object$covariates,
      object$columns[fit_columns(object)],
      newdata,
      "newdata"
    )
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
    variance <- moments$variance +
      moments$variance[, 1] -
      2 * moments$control_covariance
    return(prediction_table(
      rows,
      list(term = effect_names(object$arms)),
      (moments$mean - moments$mean[, 1])[, -1, drop = FALSE],
      variance[, -1, drop = FALSE],
      object$df,
      level
    ))
  }
  noise <- moments$noise * (interval == "prediction")
  table <- prediction_table(
    rows,
    list(arm = factor(object$arms, object$arms)),
    moments$mean,
    moments$variance + rep(noise, each = length(rows)),
    object$df,
    level
  )
  own <- rep(arm, each = length(object$arms))
  take_rows(table, is.na(own) | own == as.integer(table$arm))
}

# `mean` and `variance` have a row per unit and a column per label.
prediction_table <- function(rows, label, mean, variance, df, level) {
  estimate <- c(t(mean))
  std_error <- sqrt(pmax(c(t(variance)), 0))
  half <- half_width(std_error, df, level)
  new_table(c(
    list(row = rep(rows, each = ncol(mean))),
    lapply(label, rep, length(rows)),
    list(
      estimate = estimate,
      std.error = std_error,
      conf.low = estimate - half,
      conf.high = estimate + half
    )
  ))
}

fit_columns <- function(fit) {
  unique(c(fit$covariates$variables, fit$covariates$labels))
}

# Unit by arm, in the outcome's units, for the rows of `columns` after the
# fitted ones. `reread` names the columns whose type the new rows changed.
predict_moments <- function(fit, columns, reread = NULL) {
  n <- length(fit$y)
  count <- nrow(columns) - n
  check_memory(20 * count * length(fit$arms))
  columns <- take_columns(columns, fit$covariates$labels)
  moments <- fit$moments
  for (name in intersect(reread, names(columns))) {
    moments[[name]] <- analysis_moments(columns[[name]][seq_len(n)], fit$model)
  }
  # New levels and gaps add columns, which leave the fitted units as they were.
  encoder <- new_encoder(columns, fit$model, moments)
  gp <- new_gp(fit$model, encoder$features, fit$gp$values)
  scale <- fit$scaling$scale
  y <- (fit$y - fit$scaling$centre) / scale
  rows <- n + seq_len(count)
  result <- unit_posterior(gp, encoder, seq_len(n), fit$arm, y, rows)
  # A prior on the effects moves the arms apart about their common mean.
  shift <- c(0, fit$shift)
  shift <- shift - sum(shift[fit$arm]) / max(n, 1)
  list(
    mean = result$mean * scale + rep(fit$scaling$centre + shift, each = count),
    variance = result$variance * scale^2,
    control_covariance = result$control_covariance * scale^2,
    noise = gp$values$noise * scale^2
  )
}

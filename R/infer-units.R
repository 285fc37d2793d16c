# Single units' mean outcomes and effects.

# Unit by arm, in the outcome's units, for the rows of `columns` after the
# fitted ones: the `mean`, its `variance` and its `control_covariance`; and the
# `noise` variance. `reread` names the columns whose type the new rows changed.
unit_moments <- function(fit, columns, reread = NULL) {
  count <- nrow(columns) - length(fit$y)
  check_memory(20 * count * length(fit$frame$arms))
  is_rate <- fit$frame$outcome$type == "rate"
  source <- if (is_rate) unit_rate_fit(fit) else fit
  encoder <- widened_encoder(source, columns, reread)
  gp <- new_gp(
    source$model,
    encoder$features,
    source$gp$values,
    source$gp$floors,
    widen_landmarks(source$gp$landmarks, encoder)
  )
  rows <- length(fit$y) + seq_len(count)
  result <- surface_posterior(source, gp, encoder, rows)
  size <- new_scales(fit, columns, rows)
  scale <- source$scaling$scale * size
  mean <- result$mean *
    scale +
    source$scaling$centre * size +
    rep(prior_shifts(fit), each = count)
  noise <- noise_at(source, encoder, rows) * noise_by_size(fit, columns, rows)
  list(
    mean = if (is_rate) pmax(mean, 0) else mean,
    variance = result$variance * scale^2,
    control_covariance = result$control_covariance * scale^2,
    noise = outer(noise, gp$values$noise) * scale^2
  )
}

new_scales <- function(fit, columns, rows) {
  if (is.null(fit$frame$scaler)) {
    return(1)
  }
  name <- fit$model$scale
  if (!is.null(name)) {
    describe <- row_describer("row", seq_along(rows))
    check_positive_column(columns[[name]][rows], name, describe)
  }
  scale_of(fit$frame$scaler, columns)[rows]
}

# What the scale says of new `rows`' noise variance, as `relative_noise()` does
# of the fitted units'.
noise_by_size <- function(fit, columns, rows) {
  scaler <- fit$frame$scaler
  if (is.null(scaler)) {
    return(1)
  }
  weight <- scale_of(scaler, columns, 2 * (scaler$power - scaler$noise_power))
  mean(weight[seq_along(fit$y)]) / weight[rows]
}

# New levels and gaps add columns, which leave the fitted units as they were.
widened_encoder <- function(fit, columns, reread) {
  fitted <- seq_along(fit$y)
  columns <- take_columns(columns, fit$frame$covariates$labels)
  moments <- fit$encoder$moments
  for (name in intersect(reread, names(columns))) {
    moments[[name]] <- one_column_moments(columns[[name]][fitted], fit$model)
  }
  noise <- fit$encoder$noise[fit$frame$unit]
  if (!is.null(noise)) {
    noise <- replace(rep(1, nrow(columns)), fitted, noise)
  }
  new_encoder(columns, fit$model, moments, noise)
}

# The fit that predicts a unit's own rate: of each unit's count over its
# exposure, which is the less noisy the longer the exposure.
unit_rate_fit <- function(fit) {
  frame <- fit$frame
  count <- c(rowsum(frame$outcome$y, frame$place))
  exposure <- c(rowsum(frame$outcome$exposure, frame$place))
  outcome <- new_outcome(frame$outcome$name, list(y = count / exposure))
  outcome$type <- "number"
  weight <- replace(
    rep(mean(exposure), nrow(frame$columns)),
    frame$unit,
    exposure
  )
  rates <- reframe(
    frame,
    outcome = outcome,
    members = NULL,
    population = new_population(
      frame$unit,
      spread_out = frame$population$spread_out
    ),
    weight = weight,
    unit_weight = weight
  )
  model <- replace(fit$model, c("prior", "noise_sd"), list(NULL))
  new_fit(learn_posterior(
    rates,
    model,
    new_measure("difference", NULL, outcome)
  ))
}

# The mean is that at the hyperparameters' mode, as the fitted values are. The
# variance is averaged over what is not known of the kernel's variances, by
# Gauss-Hermite quadrature at two points: all their logs an SD up, and all down.
surface_posterior <- function(fit, gp, encoder, rows) {
  y <- standardised(fit$y, fit$scaling)
  under <- function(gp) {
    unit_posterior(gp, encoder, seq_along(y), fit$frame$arm, y, rows)
  }
  if (is.null(fit$overlap)) {
    return(under(gp))
  }
  moved <- function(sds) {
    for (name in c("shared", "own")) {
      mode <- gp$values[[name]]
      # A log-normal's mean is its median times exp(SD^2 / 2).
      growth <- pmax(fit$expected[[name]] / mode, 1, na.rm = TRUE)
      gp$values[[name]] <- mode * exp(sds * sqrt(2 * log(growth)))
    }
    under(gp)
  }
  up <- moved(1)
  down <- moved(-1)
  shift <- (up$mean - down$mean) / 2
  between <- list(variance = shift^2, control_covariance = shift * shift[, 1])
  result <- lapply(stats::setNames(nm = names(between)), function(name) {
    (up[[name]] + down[[name]]) / 2 + between[[name]]
  })
  # Units that were spread out on purpose leave no part unseen, and floors would
  # only add noise to the surface.
  if (fit$frame$population$spread_out) {
    gp["floors"] <- list(NULL)
  }
  c(list(mean = under(gp)$mean), result)
}

# One test for the effects of many units, which run within units.
unit_effect_test <- function(fit, moments) {
  against_first <- function(x) (x - x[, 1])[, -1, drop = FALSE]
  variance <- moments$variance +
    moments$variance[, 1] -
    2 * moments$control_covariance
  unit_test(
    fit,
    against_first(moments$mean),
    variance[, -1, drop = FALSE],
    c(-1, 1) * if (has_risks(fit)) 1 else Inf
  )
}

# The same for their mean outcomes or, `with_noise`, for the outcomes
# themselves.
unit_outcome_test <- function(fit, moments, with_noise) {
  least <- if (has_risks(fit) || fit$frame$outcome$type == "rate") 0 else -Inf
  unit_test(
    fit,
    moments$mean,
    moments$variance + with_noise * moments$noise,
    c(least, if (has_risks(fit)) 1 else Inf)
  )
}

has_risks <- function(fit) !is.null(fit$means$estimated_vcov)

# `mean` and `variance` have a row per unit.
unit_test <- function(fit, mean, variance, range) {
  df <- min(pair_dfs(fit$means, fit$measure, fit$frame$arms))
  wald_test(clamp(c(t(mean)), range), sqrt(pmax(c(t(variance)), 0)), df, range)
}

# The noise variance of some new `rows` over that of the fitted units, by its
# slopes on the covariates.
noise_at <- function(fit, encoder, rows) {
  if (!is_robust(fit$model)) {
    return(rep(1, length(rows)))
  }
  fitted <- seq_along(fit$y)
  slopes <- noise_slopes(encoder, fitted, fit$frame$arm, loo_scores(fit))
  relative_sd(slopes, encoder, rows)^2 /
    mean(relative_sd(slopes, encoder, fitted)^2)
}

# A rate is a population's total count over its total exposure. Exposure may
# vary with the covariates, so the units' own totals need not stand for those.

# Numbers whose weighted means are the rates, and which move them as the counts
# and exposures would. `cell` numbers the mean that each unit belongs to, or is
# NA. `weights` has a row for each unit that has a cell, and a column per mean.
rate_values <- function(cases, cell, weights) {
  data <- cases$data
  inside <- which(!is.na(cell))
  per_unit <- function(x) (c(rowsum(x, cases$case)) / cases$size)[inside]
  own_exposure <- per_unit(data$exposure)
  # Weights that extrapolate could take a mean exposure below any that was seen.
  exposure <- pmax(drop(crossprod(weights, own_exposure)), min(own_exposure))
  scaled <- weights / exposure[cell[inside]]
  in_cell <- outer(cell[inside], seq_along(exposure), `==`)
  # Each mean's weighted counts equal those that the rates lead one to expect.
  rate <- solve(
    crossprod(scaled, in_cell * own_exposure),
    drop(crossprod(scaled, per_unit(data$y)))
  )
  cell <- cell[cases$case]
  values <- rate[cell] + (data$y - rate[cell] * data$exposure) / exposure[cell]
  case_values(replace(values, is.na(cell), 0), cases)
}

# The fit that predicts a unit's own rate: of each unit's count over its
# exposure, which is the less noisy the longer the exposure.
unit_rate_fit <- function(fit) {
  cases <- fit$cases
  totals <- rowsum(cbind(cases$data$y, cases$data$exposure), cases$case)
  weight <- rep(mean(totals[, 2]), nrow(fit$columns))
  weight[cases$unit] <- totals[, 2]
  data <- new_outcome(fit$outcome, list(y = unname(totals[, 1] / totals[, 2])))
  data$type <- "number"
  sample <- fit[c("arms", "covariates", "columns", "ids", "missing")]
  sample[c("arm_column", "whom")] <- list(fit$arm_column, "")
  sample$cases <- new_cases(
    cases$unit,
    cases$arm,
    data,
    cases$unit,
    weight = weight,
    spread = cases$spread
  )
  model <- fit$model
  model[c("prior", "noise_sd")] <- list(NULL)
  rates <- new_fit(sample, model, "difference", NULL)
  rates$shift <- fit$shift
  rates
}

# Neyman's (1934) allocation. A unit's chance of being picked should be in
# proportion to its weight in the average, times its noise SD, over the root of
# its cost. A `tilted` rule gets there by mirroring the population with those
# weights, and the fit weights each unit back by its chance. So neither has to
# extrapolate from cheap or quiet units to the rest.

# The weights of some `rows` in the rule's target, or NULL if they are alike.
target_weights <- function(protocol, state, rows) {
  column <- function(name) {
    if (!is.null(name)) .subset2(state$columns, name)[rows]
  }
  factors <- list(
    if (protocol$average == "members") state$size[rows],
    column(protocol$weights),
    column(protocol$model$scale)
  )
  if (isTRUE(protocol$tilted)) {
    slopes <- state$values$noise_slopes
    factors <- c(
      factors,
      list(
        if (!is.null(state$size)) {
          sqrt(cluster_noise(state$size[rows], protocol$size))
        },
        if (any(slopes != 0)) relative_sd(slopes, state$encoder, rows),
        if (!is.null(protocol$rule$cost$unit)) {
          1 / sqrt(column(protocol$rule$cost$unit))
        }
      )
    )
  }
  # Rows outside the population may have no survey weight.
  factors <- lapply(Filter(length, factors), function(x) {
    replace(x, is.na(x), 1)
  })
  Reduce(`*`, factors)
}

# Each row's chance of being one of the `picked` rows, relative to the mean of
# theirs, or NULL if all had the same. Other units count as average.
pick_chances <- function(protocol, state, picked) {
  # Such weights say whom the units should mirror, and favour no candidate.
  if (isTRUE(protocol$weights_apart)) {
    protocol["weights"] <- list(NULL)
  }
  merit <- if (
    isTRUE(protocol$tilted) && protocol$rule$adaptive && length(picked) > 0
  ) {
    target_weights(protocol, state, picked)
  }
  if (is.null(merit)) {
    return(NULL)
  }
  if (all(picked %in% state$population)) {
    everyone <- target_weights(protocol, state, state$population)
    merit <- pmin(merit, certain_from(everyone, length(picked)))
  }
  replace(rep(1, nrow(state$columns)), picked, merit / mean(merit))
}

# The merit from which a unit is sure to be among `n`, if the others' chances
# are in proportion to theirs.
certain_from <- function(merit, n) {
  sorted <- sort(merit, decreasing = TRUE)
  taken <- seq_len(n) - 1
  min(rev(cumsum(rev(sorted)))[taken + 1] / (n - taken))
}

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
  tilted <- isTRUE(protocol$tilted) && protocol$rule$adaptive
  merit <- if (tilted && length(picked) > 0) {
    merit_of_picks(protocol, state, picked)
  }
  if (is.null(merit)) {
    return(NULL)
  }
  if (all(picked %in% state$population)) {
    merit <- pmin(merit, certain_from(merit[state$population], length(picked)))
  }
  merit <- merit[picked]
  replace(rep(1, nrow(state$columns)), picked, merit / mean(merit))
}

# The factor of each row's chance that is owed to the scale, or NULL.
scale_chances <- function(protocol, state, picked) {
  chance <- if (!is.null(protocol$model$scale)) {
    pick_chances(protocol, state, picked)
  }
  protocol$model["scale"] <- list(NULL)
  if (!is.null(chance)) chance / (pick_chances(protocol, state, picked) %||% 1)
}

# What each row's chance of being among the `picked` is in proportion to, or
# NULL if they are alike. The noise slopes change as a rule learns, so its picks
# fall into stages. A stage cannot undo earlier picks: it adds units only where
# those fall short of its own target.
merit_of_picks <- function(protocol, state, picked) {
  share <- 1
  # Such weights say whom the units should mirror, and favour no candidate.
  if (isTRUE(protocol$weights_apart)) {
    share <- state$columns[[protocol$weights]][state$population]
    share <- replace(share, is.na(share), 1)
    protocol["weights"] <- list(NULL)
  }
  rows <- seq_len(nrow(state$columns))
  target <- function(slopes) {
    state$values$noise_slopes <- slopes
    target_weights(protocol, state, rows)
  }
  slopes <- lapply(state$tunings, `[[`, "slopes")
  if (all(unlist(slopes) == 0) || is.null(state$population)) {
    return(target(NULL))
  }
  slopes <- c(list(NULL), slopes)
  ends <- vapply(state$tunings, function(x) sum(picked %in% x$earlier), 0)
  ends <- c(ends, length(picked))
  expected <- function(merit) sum(share * merit[state$population])
  merit <- numeric(length(rows))
  for (stage in which(diff(c(0, ends)) > 0)) {
    aim <- target(slopes[[stage]]) %||% rep(1, length(rows))
    merit <- top_up(merit, aim, expected, ends[stage])
  }
  merit
}

# The larger of `merit` and a multiple of `aim`, such that `expected()` is `n`.
top_up <- function(merit, aim, expected, n) {
  aim <- aim * n / expected(aim)
  excess <- function(factor) expected(pmax(merit, factor * aim)) - n
  root <- stats::uniroot(excess, 0:1, extendInt = "upX", tol = 1e-10)$root
  pmax(merit, root * aim)
}

# The merit from which a unit is sure to be among `n`, if the others' chances
# are in proportion to theirs.
certain_from <- function(merit, n) {
  sorted <- sort(merit, decreasing = TRUE)
  taken <- seq_len(n) - 1
  min(rev(cumsum(rev(sorted)))[taken + 1] / (n - taken))
}

# From a plan's path to widths, power and the sizes that they take.

# A function of some sizes that gives the plan's columns at them, with a row per
# effect and a column per size. The trial is continued to at most `size`.
plan_curve <- function(design, assumed, asked, size) {
  protocol <- design$protocol
  path <- if (is.null(assumed$pilot)) {
    continued_path(
      design,
      min(size, longest_continuation),
      assumed$truth,
      asked$dropout,
      asked$reps
    )
  } else {
    pilot_path(design, assumed$pilot, asked$dropout, asked$reps)
  }
  clusters <- assumed$clusters
  if (!is.null(clusters)) {
    clusters <- cluster_moments(clusters, clusters$sizes %||% path$sizes)
  }
  terms <- do.call(
    rbind,
    lapply(seq_along(assumed$arms), function(i) {
      test_terms(
        assumed$arms[[i]],
        path$share[c(1, i + 1)],
        assumed$measure,
        assumed$null[i]
      )
    })
  )
  scale <- terms[, "scale"]^2 * (clusters$variance %||% 1)
  n_arms <- length(protocol$arms)
  learns <- length(protocol$covariates$expressions) > 0
  # A risk's variance follows from the risk, and is hardly estimated.
  known <- assumed$measure$risks && is.null(clusters)
  cost_at <- planned_cost(design, size)
  curve <- function(n) {
    at <- path_at(path, n)
    df <- (at$outcomes - n_arms) * (clusters$df %||% 1)
    df <- if (is_robust(protocol$analysis)) {
      replace(df, at$outcomes < 2 * n_arms, NA)
    } else {
      Inf
    }
    df <- matrix(df, n_arms - 1, length(n), byrow = TRUE)
    reported <- at$reported * scale
    critical <- half_width(1, df, 1 - (1 - asked$level) / asked$comparisons)
    std_error <- sqrt(with_prior(reported, protocol$analysis$prior))
    columns <- list(
      term = array(effect_names(protocol$arms, assumed$measure$sign), dim(df)),
      std.error = std_error,
      width = 2 * critical * std_error,
      information = expected_information(reported, df, known)
    )
    if (!is.null(assumed$effects) && !is.null(asked$inflation)) {
      distance <- abs(assumed$effects - assumed$null)
      drift <- distance * sqrt(columns$information / asked$inflation)
      columns$power <- stats::pnorm(drift + stats::qnorm(asked$test_level))
    } else if (!is.null(assumed$effects)) {
      real <- sqrt(at$real * scale)
      columns$power <- estimable(assumed, path$share, at$outcomes) *
        test_power(
          critical * terms[, "stiffness"] * sqrt(reported) / real,
          terms[, "distance"] / real,
          # A learned model's variance is about half as noisy again as a plain
          # one.
          if (known) Inf else df / if (learns) 1.5 else 1,
          asked$margin == 0
        )
    }
    columns$cost <- if (!is.null(cost_at)) {
      matrix(cost_at(n), n_arms - 1, length(n), byrow = TRUE)
    }
    columns
  }
  structure(curve, subgroups = path$subgroups)
}

# What the plan needs of an arm from `compare_shifted()`, given control's and
# its `share` of the units: the `scale` of its standard error; the effect's
# `distance` from the `null`; and `stiffness`, the SD that its test assumes over
# the real one. Score tests take theirs from the null.
test_terms <- function(arm, share, measure, null) {
  scale <- sqrt(sum(arm$sd^2 / share) / sum(1 / share))
  terms <- c(scale = scale, distance = abs(arm$effect - null), stiffness = 1)
  if (is.null(arm$effect) || is.null(arm$mean)) {
    return(terms)
  }
  # A trial that nearly misses has a smaller estimate, and the SE that goes with
  # it.
  terms[["stiffness"]] <- sqrt(
    sum(arm$sd_nearer^2 / share) / sum(arm$sd^2 / share)
  )
  if (measure$share) {
    terms[["stiffness"]] <- sqrt(
      null * (1 - null) / (arm$effect * (1 - arm$effect))
    )
  }
  if (measure$risks) {
    risk <- rev(arm$mean)
    size <- rev(share)
    under <- risk_nulls[[measure$link]](risk, size, null)
    sd_at <- function(risks) {
      sqrt(sum(under$slope^2 * risks * (1 - risks) / size))
    }
    gap <- abs(sum(under$slope * (risk - under$risks)))
    terms[["distance"]] <- gap / sd_at(risk) * scale * sqrt(sum(1 / share))
    terms[["stiffness"]] <- sd_at(under$risks) / sd_at(risk)
  }
  terms
}

# Effect by size: the chance that both arms have an event, where that is needed.
estimable <- function(assumed, share, outcomes) {
  if (is.null(assumed$arms[[1]]$eventless) || !is.null(assumed$clusters)) {
    return(1)
  }
  do.call(
    rbind,
    lapply(seq_along(assumed$arms), function(i) {
      none <- assumed$arms[[i]]$eventless^outer(share[c(1, i + 1)], outcomes)
      (1 - none[1, ]) * (1 - none[2, ])
    })
  )
}

with_prior <- function(variance, prior) {
  if (is.null(prior)) variance else 1 / (1 / variance + 1 / prior[2]^2)
}

test_power <- function(critical, shift, df, two_sided) {
  # R's noncentral t is rough past this, where the power is one.
  shift <- pmin(shift, 37)
  suppressWarnings(
    1 -
      stats::pt(critical, df, shift) +
      two_sided * stats::pt(-critical, df, shift)
  )
}

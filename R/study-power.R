# From a plan's path to widths, power and the sizes that they take.

# A function of some sizes that gives the plan's columns at them, with a row per
# effect and a column per size. The trial is continued to at most `size`.
plan_curve <- function(design, basis, asked, size) {
  protocol <- design$protocol
  path <- if (is.null(basis$pilot)) {
    continued_path(
      design,
      min(size, longest_continuation),
      basis$truth,
      asked$dropout,
      asked$reps
    )
  } else {
    pilot_path(design, basis$pilot, asked$dropout, asked$reps)
  }
  clusters <- basis$clusters
  if (!is.null(clusters)) {
    clusters <- cluster_moments(clusters, clusters$sizes %||% path$sizes)
  }
  terms <- do.call(
    rbind,
    lapply(seq_along(basis$arms), function(i) {
      test_terms(
        basis$arms[[i]],
        path$share[c(1, i + 1)],
        basis$measure,
        basis$null[i]
      )
    })
  )
  scale <- terms[, "scale"]^2 * (clusters$variance %||% 1)
  n_arms <- length(protocol$arms)
  learns <- length(protocol$covariates$expressions) > 0
  # A risk's variance follows from the risk, and is hardly estimated.
  known <- basis$measure$risks && is.null(clusters)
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
      term = array(effect_names(protocol$arms, basis$measure$sign), dim(df)),
      std.error = std_error,
      width = 2 * critical * std_error,
      information = expected_information(reported, df, known)
    )
    if (!is.null(basis$effects) && !is.null(asked$inflation)) {
      distance <- abs(basis$effects - basis$null)
      drift <- distance * sqrt(columns$information / asked$inflation)
      columns$power <- stats::pnorm(drift + stats::qnorm(asked$test_level))
    } else if (!is.null(basis$effects)) {
      real <- sqrt(at$real * scale)
      columns$power <- estimable(basis, path$share, at$outcomes) *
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
estimable <- function(basis, share, outcomes) {
  if (is.null(basis$arms[[1]]$eventless) || !is.null(basis$clusters)) {
    return(1)
  }
  do.call(
    rbind,
    lapply(seq_along(basis$arms), function(i) {
      none <- basis$arms[[i]]$eventless^outer(share[c(1, i + 1)], outcomes)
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

plan_table <- function(curves, sizes) {
  new_table(stack_lists(Map(
    function(curve, name) {
      columns <- lapply(curve(sizes), c)
      count <- length(columns$term)
      columns$information <- NULL
      c(
        list(
          n = rep(as.integer(sizes), each = count / length(sizes)),
          allocation = rep(name, count)
        ),
        columns
      )
    },
    curves,
    names(curves)
  )))
}

# The least size from `least` at which every effect is `enough(columns)`, or NA
# if that is past the limit.
least_size <- function(curve, enough, least) {
  holds <- function(n) colSums(!enough(curve(n))) %in% 0
  low <- max(least, 1)
  high <- limits$enrolled[[1]]
  # Each round narrows the range to a gap of a grid.
  repeat {
    grid <- unique(round(exp(seq(log(low), log(high), length.out = 60))))
    if (high - low < 60) {
      grid <- low:high
    }
    first <- which(holds(grid))[1]
    if (is.na(first) || first == 1 || grid[first] - grid[first - 1] == 1) {
      return(as.integer(grid[first]))
    }
    low <- grid[first - 1] + 1
    high <- grid[first]
  }
}

units_needed <- function(curves, asked, so_far) {
  if (is.null(asked$power) && is.null(asked$width)) {
    return(NULL)
  }
  enough <- function(columns) {
    narrow <- columns$width <= (asked$width %||% Inf)
    if (is.null(asked$power)) narrow else narrow & columns$power >= asked$power
  }
  n <- vapply(curves, least_size, 0L, enough, so_far, USE.NAMES = FALSE)
  needed <- list(allocation = names(curves), n = n, more = n - so_far)
  needed$cost <- unlist(Map(
    function(curve, n) curve(max(n, 1, na.rm = TRUE))$cost[1] + 0 * n,
    unname(curves),
    n
  ))
  new_table(Filter(length, needed))
}

# Each subgroup's standard error at `n` units.
planned_subgroups <- function(curves, n) {
  if (is.null(attr(curves$design, "subgroups")) || is.na(n)) {
    return(NULL)
  }
  new_table(stack_lists(Map(
    function(curve, name) {
      levels <- attr(curve, "subgroups")
      average <- curve(n)
      count <- length(levels$ratio)
      c(
        list(n = rep(n, count), allocation = rep(name, count)),
        levels[c("variable", "level")],
        list(
          term = rep_len(average$term, count),
          std.error = c(average$std.error) * sqrt(levels$ratio)
        )
      )
    },
    curves,
    names(curves)
  )))
}

# The units `n` at which each look is expected, and the chance of stopping there
# if the effect is as planned.
planned_looks <- function(curve, stopping, measure) {
  if (is.null(stopping)) {
    return(NULL)
  }
  goal <- stopping_aim(stopping, measure)$goal
  table <- as.data.frame(stopping)
  n <- vapply(
    table$fraction,
    function(share) {
      least_size(
        curve,
        function(columns) columns$information >= share * goal,
        1
      )
    },
    0L
  )
  drift <- stopping$planned$drift * sqrt(table$fraction)
  chances <- crossing_chances(
    table$futility - drift,
    table$efficacy - drift,
    table$fraction
  )
  new_table(list(
    look = table$look,
    fraction = table$fraction,
    n = as.integer(pmin(n, stopping$max_n)),
    chance = chances$below + chances$above
  ))
}

# A plan's tables, read off its curves: the sizes asked about, the size needed,
# the subgroups and the looks.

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

# A curve costs little more at many sizes than at one, so a search tries this
# many at a time.
search_points <- 60

# The least size, from `least` up, at which `enough(columns)` holds for every
# effect. NA if no trial can be that large.
least_size <- function(curve, enough, least) {
  holds <- function(n) colSums(!enough(curve(n))) %in% 0
  low <- max(least, 1)
  high <- limits$enrolled[[1]]
  # Each round narrows the range to one step of a logarithmic grid.
  repeat {
    grid <- if (high - low < search_points) {
      low:high
    } else {
      unique(round(exp(seq(log(low), log(high), length.out = search_points))))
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
  # NULL if the rule has no costs, and NA where no size is enough.
  cost_of <- function(curve, n) {
    cost <- curve(max(n, 1, na.rm = TRUE))$cost[1]
    if (!is.null(cost) && is.na(n)) NA_real_ else cost
  }
  needed$cost <- unlist(Map(cost_of, unname(curves), n))
  new_table(Filter(length, needed))
}

# Each subgroup's standard error at `n` units.
planned_subgroups <- function(curves, n) {
  if (is.null(attr(curves$design, "subgroups")) || is.na(n)) {
    return(NULL)
  }
  new_table(stack_lists(Map(
    function(curve, name) {
      subgroups <- attr(curve, "subgroups")
      average <- curve(n)
      count <- length(subgroups$ratio)
      c(
        list(n = rep(n, count), allocation = rep(name, count)),
        subgroups[c("variable", "level")],
        list(
          term = rep_len(average$term, count),
          std.error = c(average$std.error) * sqrt(subgroups$ratio)
        )
      )
    },
    curves,
    names(curves)
  )))
}

# For each look still to come: the units `n` by then, and the chance of stopping
# there if the effect is as planned. That is given only that the trial has come
# this far, as a chance given its estimate would unblind it.
planned_looks <- function(curve, design, measure, so_far) {
  if (!is_running(design)) {
    return(NULL)
  }
  stopping <- design$protocol$stopping
  taken <- trial_looks(design)
  ahead <- looks_ahead(stopping, taken)
  goal <- stopping_aim(stopping, measure)$goal
  table <- as.data.frame(stopping)
  n <- vapply(
    table$fraction[ahead],
    function(share) {
      least_size(
        curve,
        function(columns) columns$information >= share * goal,
        so_far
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
    look = length(taken) + seq_along(ahead),
    fraction = table$fraction[ahead],
    n = as.integer(pmin(n, max(stopping$max_n, so_far))),
    chance = proportions((chances$below + chances$above)[ahead])
  ))
}

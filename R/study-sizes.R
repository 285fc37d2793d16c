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

# Covariates that give away the outcome or the arm. Exports hold both in several
# forms, and adjusting for one of those removes the effect.

# A regression reproduces its target if it leaves less than this share of the
# variance, which allows for values rounded to three digits or so.
rounding_share <- 1e-5

# It could do so by chance with fewer residual degrees of freedom than this, or
# if fewer values than this differ from the target's commonest.
fewest_residual_df <- 10
fewest_uncommon <- 5

# A covariate with a smaller standardised coefficient is fitting the rounding.
least_coefficient <- 0.02

# A cut that separates two groups is no accident if the units could have been
# split between them in this many ways.
fewest_splits <- 1e8

# Refuses such covariates if they are `refusable`, as those that a formula's `.`
# took in are, and otherwise warns.
flag_giveaways <- function(columns, y, arm, outcome, refusable) {
  arms <- outer(arm, seq_len(max(arm, 1)), `==`) + 0
  linear <- linear_columns(columns)
  culprits <- list(
    determining(linear, cbind(y)) %||%
      determining(log_columns(columns, y != 0), cbind(log(abs(y[y != 0])))) %||%
      separating(columns, y),
    determining(linear, arms) %||% separating(columns, arm)
  )
  names(culprits) <- c(paste("the outcome", outcome), "the arm")
  for (target in names(which(lengths(culprits) > 0))) {
    names <- culprits[[target]]
    signal <- if (any(names %in% refusable)) refuse else caution
    signal(
      "data",
      "{.field {names}} {?gives/give} away {target}, so adjusting for
       {cli::qty(names)}{?it/them} hides the effect.",
      i = "Use only covariates that were measured before the arm was given."
    )
  }
}

# A design matrix of the categories, and of the numbers that have no missing
# values. Each column has its covariate's name.
linear_columns <- function(columns) {
  parts <- lapply(columns, function(x) {
    if (is.factor(x)) {
      return(outer(match(x, unique(x)), seq_along(unique(x))[-1], `==`))
    }
    if (!anyNA(x)) as.numeric(x) - as.numeric(x[1])
  })
  widths <- lengths(parts) %/% max(nrow(columns), 1)
  matrix(
    as.numeric(unlist(parts, use.names = FALSE)),
    nrow(columns),
    dimnames = list(NULL, rep(names(columns), widths))
  )
}

# The same for logs, which make a ratio such as a percentage change linear.
log_columns <- function(columns, rows) {
  logs <- lapply(Filter(is.numeric, columns), function(x) log(abs(x[rows])))
  linear_columns(new_table(
    Filter(function(x) all(is.finite(x)), logs),
    sum(rows)
  ))
}

# The covariates on which some column of `targets` has an all but exact linear
# regression, or NULL.
determining <- function(x, targets) {
  if (ncol(x) == 0 || nrow(x) < ncol(x) + fewest_residual_df) {
    return(NULL)
  }
  fit <- stats::.lm.fit(cbind(1, x), targets)
  for (j in seq_len(ncol(targets))) {
    target <- targets[, j]
    total <- sum((target - mean(target))^2)
    residual <- sum(cbind(fit$residuals)[, j]^2)
    uncommon <- length(target) - max(tabulate(match(target, target)))
    if (uncommon >= fewest_uncommon && residual < rounding_share * total) {
      kept <- seq_len(fit$rank)[-1]
      used <- x[, fit$pivot[kept] - 1, drop = FALSE]
      size <- abs(cbind(fit$coefficients)[kept, j]) * apply(used, 2, stats::sd)
      needed <- size > least_coefficient * stats::sd(target)
      return(unique(colnames(used)[needed]))
    }
  }
}

# The numeric covariates that completely separate a binary `target`, or NULL.
separating <- function(columns, target) {
  first <- target == target[1]
  splits <- choose(length(first), sum(first))
  if (length(unique(target)) != 2 || splits < fewest_splits) {
    return(NULL)
  }
  apart <- vapply(
    columns,
    function(x) {
      is.numeric(x) &&
        !anyNA(x) &&
        (max(x[first]) < min(x[!first]) || min(x[first]) > max(x[!first]))
    },
    NA
  )
  if (any(apart)) names(columns)[apart]
}

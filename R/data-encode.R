# From clean columns to the matrix that kernels see.

# Each covariate's `centre` and `spread` over the reference units, its share
# `missing`, and whether it takes enough values to be `curved`. A category's
# centre is its levels' shares, the missing value's last. A number beyond its
# `fences` counts as missing, so that one slip does not set everyone's scale.
column_moments <- function(columns, model) {
  lapply(columns, one_column_moments, model)
}

one_column_moments <- function(x, model) {
  if (!is.null(attr(x, "levels"))) {
    share <- c(tabulate(x, nlevels(x)), sum(is.na(x))) / max(length(x), 1)
    spread <- sqrt(sum(share * (1 - share)))
    return(list(centre = share, spread = spread, missing = 0, curved = FALSE))
  }
  x <- as.numeric(x)
  if (!model$standardise_covariates || is.infinite(model$wild$gap)) {
    return(cpp_moments(x))
  }
  usual <- usual_range(x, model$wild$gap, model$wild$share)
  fences <- c(usual$low, usual$high)
  moments <- cpp_moments(if (usual$wild > 0) within_fences(x, fences) else x)
  moments$fences <- fences
  moments
}

# See `WildSearch` in the core.
usual_range <- function(x, gap, share) cpp_fences(as.numeric(x), gap, share)

within_fences <- function(x, fences) {
  if (is.null(fences) || is.factor(x)) {
    return(x)
  }
  x <- unclass(x)
  inside <- min(x, Inf, na.rm = TRUE) >= fences[1] &&
    max(x, -Inf, na.rm = TRUE) <= fences[2]
  if (inside) x else replace(x, x < fences[1] | x > fences[2], NA)
}

# The matrix's columns, each a `covariate` and the `level` of it that it
# indicates: 0 for a number itself, and NA for a missing value. Raw, a category
# loses its first level.
column_layout <- function(columns, raw) {
  levels <- lapply(columns, function(x) {
    level <- seq_along(attr(x, "levels"))
    if (length(level) == 0) {
      return(c(0L, if (anyNA(x)) NA))
    }
    c(if (raw) level[-1] else level, if (anyNA(x)) NA)
  })
  list(
    covariate = rep.int(seq_along(columns), lengths(levels)),
    level = unlist(levels, use.names = FALSE)
  )
}

# Standardised, every covariate has the same variance, whatever its type, and
# they add up to one: so distances are alike in any dimension.
column_scaling <- function(columns, layout, moments, raw) {
  spread <- vapply(moments, `[[`, 0, "spread", USE.NAMES = FALSE)
  weight <- 1 / sqrt(max(sum(spread > 0), 1))
  fill <- vapply(moments, function(moment) moment$centre[1], 0)
  scaling <- list(
    names = names(columns)[layout$covariate],
    weight = weight,
    fill = fill[layout$covariate],
    centre = fill[layout$covariate],
    scale = (weight / replace(spread, spread == 0, Inf))[layout$covariate],
    spread = if (raw && any(spread > 0)) sqrt(sum(spread^2)) else 1
  )
  for (i in unique(layout$covariate[!layout$level %in% 0])) {
    at <- which(layout$covariate == i & !layout$level %in% 0)
    level <- layout$level[at]
    share <- moments[[i]]$centre
    number <- nlevels(columns[[i]]) == 0
    if (number) {
      share <- moments[[i]]$missing
    }
    # Levels first seen after the moments were taken have no share.
    known <- replace(level, level >= length(share), length(share) + 1)
    scaling$centre[at] <- c(share, 0)[replace(
      known,
      is.na(level),
      length(share)
    )]
    if (spread[i] == 0 || number) {
      scaling$scale[at] <- weight
    }
    suffix <- c(levels(columns[[i]]), "_missing")
    scaling$names[at] <- paste0(
      scaling$names[at],
      suffix[replace(level, is.na(level), length(suffix))]
    )
  }
  if (raw) {
    scaling$centre[] <- 0
    scaling$scale[] <- 1
  }
  scaling
}

# What `encode()` needs, and `features`, which describes its matrix: the `names`
# of the plain columns, which come before the curves; the `covariates`; each
# column's `covariate`, and a `key` that it keeps when others are added; and
# the rows' typical `spread`. `noise`, if given, scales each row's noise.
new_encoder <- function(
  columns,
  model,
  moments = column_moments(columns, model),
  noise = NULL
) {
  force(moments)
  if (model$standardise_covariates) {
    fenced <- unclass(columns)
    for (i in seq_along(fenced)) {
      fenced[[i]] <- within_fences(fenced[[i]], moments[[i]]$fences)
    }
    columns <- new_table(fenced, nrow(columns))
  }
  raw <- !model$standardise_covariates
  layout <- column_layout(columns, raw)
  if (length(layout$level) == 0) {
    nothing <- new_table(list(`(none)` = numeric(nrow(columns))))
    return(new_encoder(nothing, model, noise = noise))
  }
  scaling <- column_scaling(columns, layout, moments, raw)
  curved <- integer()
  if (any(model$kernel$on_curves)) {
    curved <- vapply(moments, `[[`, NA, "curved", USE.NAMES = FALSE)
    curved <- which(curved[layout$covariate] & layout$level %in% 0)
  }
  curves <- rep(layout$covariate[curved], each = model$curves$count)
  list(
    columns = columns,
    moments = moments,
    noise = noise,
    plan = c(layout, scaling, list(curved = curved, curves = model$curves)),
    features = list(
      names = scaling$names,
      covariates = names(columns),
      covariate = c(layout$covariate, curves),
      # A number is 0, a level its own number, and a curve negative.
      key = 1e6 *
        c(layout$covariate, curves) +
        c(
          replace(layout$level, is.na(layout$level), 5e5),
          -rep(seq_len(model$curves$count), length(curved))
        ),
      spread = scaling$spread
    )
  )
}

encode <- function(encoder, rows) {
  cpp_encode(encoder$columns, encoder$plan, as.integer(rows))
}

# The encoder for an analysis: scaled over its units and its population both,
# so that no covariate that varies in either is lost.
analysis_encoder <- function(columns, model, unit, population, noise = NULL) {
  rows <- c(unit, population)
  moments <- lapply(columns, function(x) analysis_moments(x[rows], model))
  new_encoder(columns, model, moments, noise)
}

# A prediction far beyond the data is an extrapolation, not a slip. So a fence
# stays only on a side that has wild values.
analysis_moments <- function(x, model) {
  moments <- one_column_moments(x, model)
  fences <- moments$fences
  if (!is.null(fences)) {
    x <- unclass(x)
    crossed <- c(
      any(x < fences[1], na.rm = TRUE),
      any(x > fences[2], na.rm = TRUE)
    )
    moments$fences <- if (any(crossed)) ifelse(crossed, fences, c(-Inf, Inf))
  }
  moments
}

# From clean columns to the matrix that kernels see.

# For each covariate, over the reference units: its mean `centre`, its standard
# deviation `spread`, its share `missing`, and whether it has enough distinct
# values to be `curved`. A category's centre is the share in each level, and
# then the share missing. A kernel with a raw term gets `ranked_moments()`. Only
# a rule begun under version 0.2.0 has `fences`, beyond which a number counts as
# missing.
column_moments <- function(columns, model) {
  scale <- if (!is.null(model$scale)) .subset2(columns, model$scale)
  lapply(columns, one_column_moments, model, scale)
}

one_column_moments <- function(x, model, weight = NULL) {
  if (!is.null(attr(x, "levels"))) {
    share <- c(tabulate(x, nlevels(x)), sum(is.na(x))) / max(length(x), 1)
    spread <- sqrt(sum(share * (1 - share)))
    return(list(centre = share, spread = spread, missing = 0, curved = FALSE))
  }
  x <- as.numeric(x)
  if (any(model$kernel$on_raw)) {
    raw <- cpp_moments(x)
    ranked <- raw$curved && has_far_values(x)
    return(if (ranked) ranked_moments(x, raw, weight) else raw)
  }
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

# For each column of the matrix, its `covariate`, and the `level` that it is an
# indicator of: 0 for a number itself, and NA for a missing value. If the
# columns are `raw`, not standardised, a category's first level gets none, as in
# `lm()`.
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

# How each column of the matrix is centred and scaled. Every covariate gets the
# same variance, whatever its type, and those add up to one. Distances between
# units are then of the same size, however many covariates there are.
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

# What `encode()` needs. `noise`, if given, scales each row's noise. `features`
# describes the matrix, whose plain columns come before its curves, and those
# before the values of its `ranked` covariates:
# * `names`, of the plain columns, and `covariates`, the covariates' names;
# * `covariate` and `key`, for every column;
# * `raw`, the number of those last columns;
# * `spread`, the typical distance of a row from the centre.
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
  ranked <- unname(which(lengths(lapply(moments, `[[`, "knots")) > 0))
  list(
    columns = columns,
    moments = moments,
    noise = noise,
    ranked = ranked,
    plan = c(layout, scaling, list(curved = curved, curves = model$curves)),
    features = list(
      names = scaling$names,
      covariates = names(columns),
      covariate = c(layout$covariate, curves, ranked),
      raw = length(ranked),
      key = c(
        column_keys(layout, curves, model$curves$count),
        key_block * (ranked + 1 / 4)
      ),
      spread = scaling$spread
    )
  )
}

# Each covariate's keys lie in a block of their own, which is far wider than its
# levels and curves can fill.
key_block <- 1e6

# A number for each column of the matrix, which it keeps when new levels add
# others. Within its block, a level has its own number, a missing value is half
# way, raw values a quarter, and curves count down from zero.
column_keys <- function(layout, curves, curves_each) {
  level <- replace(layout$level, is.na(layout$level), key_block / 2)
  curve <- -rep_len(seq_len(curves_each), length(curves))
  key_block * c(layout$covariate, curves) + c(level, curve)
}

encode <- function(encoder, rows, with_raw = TRUE) {
  ranked <- encoder$ranked
  if (length(ranked) == 0) {
    return(cpp_encode(encoder$columns, encoder$plan, as.integer(rows)))
  }
  columns <- as.list(take_rows(encoder$columns, rows))
  moments <- encoder$moments[ranked]
  raw <- if (with_raw) Map(raw_scores, columns[ranked], moments)
  columns[ranked] <- Map(as_ranks, columns[ranked], moments)
  x <- cpp_encode(columns, encoder$plan, seq_along(rows))
  if (with_raw) {
    cbind(
      x,
      encoder$plan$weight * matrix(unlist(raw), length(rows), length(raw))
    )
  } else {
    x
  }
}

# The encoder for an analysis. It is scaled over the analysed units and the
# population together, so a covariate that varies in only one of them is kept.
analysis_encoder <- function(columns, model, unit, population, noise = NULL) {
  rows <- c(unit, population)
  moments <- lapply(columns, function(x) one_column_moments(x[rows], model))
  new_encoder(columns, model, moments, noise)
}

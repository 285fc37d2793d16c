# From clean columns to the matrix that kernels see.

# Each covariate's `centre` and `spread` over the reference units, its share
# `missing`, and whether it takes enough values to be `curved`. A category's
# centre is its levels' shares, the missing value's last.
column_moments <- function(columns) lapply(columns, one_column_moments)

one_column_moments <- function(x) {
  if (!is.null(attr(x, "levels"))) {
    share <- c(tabulate(x, nlevels(x)), sum(is.na(x))) / max(length(x), 1)
    spread <- sqrt(sum(share * (1 - share)))
    return(list(centre = share, spread = spread, missing = 0, curved = FALSE))
  }
  cpp_moments(as.numeric(x))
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
# column's `covariate`; and the rows' typical `spread`.
new_encoder <- function(columns, model, moments = column_moments(columns)) {
  raw <- !model$standardise_covariates
  layout <- column_layout(columns, raw)
  if (length(layout$level) == 0) {
    nothing <- new_table(list(`(none)` = numeric(nrow(columns))))
    return(new_encoder(nothing, model))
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
    plan = c(layout, scaling, list(curved = curved, curves = model$curves)),
    features = list(
      names = scaling$names,
      covariates = names(columns),
      covariate = c(layout$covariate, curves),
      spread = scaling$spread
    )
  )
}

encode <- function(encoder, rows) {
  cpp_encode(encoder$columns, encoder$plan, as.integer(rows))
}

# The encoder for an analysis: scaled over its units and its population both,
# so that no covariate that varies in either is lost.
analysis_encoder <- function(columns, model, unit, population) {
  rows <- c(unit, population)
  moments <- lapply(columns, function(x) one_column_moments(x[rows]))
  new_encoder(columns, model, moments)
}

# From clean columns to the matrix that kernels see.

# Each covariate's centre and spread over the reference units. A category's
# centre is its levels' shares, the missing value's last.
measure_columns <- function(columns) {
  lapply(columns, function(x) {
    if (is.factor(x)) {
      share <- c(tabulate(x, nlevels(x)), sum(is.na(x))) / max(length(x), 1)
      spread <- sqrt(sum(share * (1 - share)))
 return(list(centre = share, spread = spread, missing = 0))
    }
    x <- as.numeric(x)
    missing <- 0
    if (anyNA(x)) {
      missing <- mean(is.na(x))
      x <- x[!is.na(x)]
    }
    centre <- if (length(x) > 0) mean(x) else 0
    spread <- if (length(x) > 0) sqrt(sum((x - centre)^2) / length(x)) else 0
    # Anything smaller is rounding in a constant.
    if (spread <= 1e-14 * abs(centre)) spread <- 0
    list(centre = centre, spread = spread, missing = missing)
  })
}

# How one covariate becomes columns: their `names`, and `encode(rows)`.
# Standardised, a covariate has variance `weight^2` in all, whatever its type.
# Raw, a number stays as it is and a category loses its first level.
covariate_encoder <- function(x, label, measure, weight, raw) {
  if (is.factor(x)) {
    return(category_encoder(x, label, measure, weight, raw))
  }
  gaps <- anyNA(x)
  scale <- if (measure$spread > 0) weight / measure$spread else 0
  list(
    names = c(label, if (gaps) paste0(label, "_missing")),
    encode = function(rows) {
      value <- as.numeric(x[rows])
      missing <- if (gaps) is.na(value)
      value[missing] <- measure$centre[1]
      if (raw) {
        return(c(value, missing))
      }
      c((value - measure$centre[1]) * scale, (missing - measure$missing) * weight)
    }
  )
}

category_encoder <- function(x, label, measure, weight, raw) {
  levels <- c(levels(x), "_missing")
  # Levels first seen after the measuring have no share.
  share <- numeric(length(levels))
  share[c(seq_len(length(measure$centre) - 1), length(levels))] <- measure$centre
  kept <- seq_len(nlevels(x) + anyNA(x))
  if (raw) kept <- kept[-1]
  scale <- weight / if (measure$spread > 0) measure$spread else 1
  list(
    names = paste0(label, levels)[kept],
    encode = function(rows) {
      code <- as.integer(x[rows])
      code[is.na(code)] <- length(levels)
      indicator <- code == rep(kept, each = length(rows))
      if (raw) {
        return(as.numeric(indicator))
      }
      (indicator - rep(share[kept], each = length(rows))) * scale
    }
  )
}

# Returns `encode(rows)`, and `columns`: the matrix's column `names`, the
# `covariates`, each column's `covariate`, and the rows' typical `spread`.
new_encoder <- function(columns, model, measures = measure_columns(columns)) {
  if (length(columns) == 0) {
    columns <- list(`(none)` = numeric(nrow(columns)))
    measures <- measure_columns(columns)
  }
  spreads <- vapply(measures, `[[`, 0, "spread")
  # Dividing by the root of their number keeps distances alike in any dimension.
  weight <- 1 / sqrt(max(sum(spreads > 0), 1))
  parts <- Map(
    covariate_encoder, columns, names(columns), measures, weight, model$paper
  )
  labels <- lapply(parts, `[[`, "names")
  width <- sum(lengths(labels))
  if (width == 0) {
    return(new_encoder(new_table(list(), length(columns[[1]])), model))
  }
  check_limit(width, "columns")
  list(
    columns = list(
      names = unlist(labels, use.names = FALSE),
      covariates = names(columns),
      covariate = rep(seq_along(parts), lengths(labels)),
      spread = if (model$paper && any(spreads > 0)) sqrt(sum(spreads^2)) else 1
    ),
    measures = measures,
    encode = function(rows) {
      x <- unlist(lapply(parts, function(part) part$encode(rows)), FALSE, FALSE)
      dim(x) <- c(length(rows), width)
      x
    }
  )
}

# The encoder for an analysis: scaled over its units and its population both,
# so that no covariate that varies in either is lost.
analysis_encoder <- function(columns, model, unit, population) {
  new_encoder(
    columns, model, measure_columns(take_rows(columns, c(unit, population)))
  )
}

# Where the analysed units are more lopsided than chance would make them: unlike
# the population, or unlike each other across arms. No outcome is read. Each
# direction gets a gate, from 0 (chance explains it) to 1, which opens that much
# of a floor; see R/engine-floors.R.

overlap_constants <- list(
  # How often chance alone starts to open some gate of a kind.
  alarm = 0.1,
  rare_alarm = 0.001,
  # A floor's variance for each whitened feature, in the outcome's within-arm
  # variances.
  floor = 0.36,
  # Whitening leaves alone directions with less than this share of a
  # covariate's variance.
  ridge = 0.02,
  # A soft sign turns within about a tenth of an SD of the mean.
  sharpness = 10,
  # The prior variance of an arm's mean where no unit is near, in the same
  # units.
  unseen = 6,
  # A larger population is represented by a sample of this size.
  sample_size = 4096
)

# For some units in their arms: the `blocks` of columns, each with its `gate`;
# the `pairs` of columns whose gate is open; and, from `find_gaps()`, the
# `gaps`.
find_overlap <- function(
  encoder,
  unit,
  arm,
  population,
  weight = NULL,
  unit_weight = weight
) {
  # A rule with a population of its own picks unevenly from its pool on purpose.
  reach <- if (all(population$reach %in% population$rows)) population$reach
  population <- population$rows
  features <- encoder$features
  size <- overlap_constants$sample_size
  sets <- list(unit, thin_rows(population, size), thin_rows(reach, size))
  x <- encode(encoder, unlist(sets), with_raw = FALSE)
  set <- rep(seq_along(sets), lengths(sets))
  compared <- comparisons(
    x,
    sets,
    set,
    arm,
    unlist(Map(
      function(rows, weight) weight[rows] %||% rep(1, length(rows)),
      sets,
      list(unit_weight, weight, weight)
    ))
  )
  # The encoder gives each covariate that varies a variance of 1 / d.
  d <- max(1, sum(vapply(encoder$moments, `[[`, 0, "spread") > 0))
  ridge <- overlap_constants$ridge / d
  gaps <- compared$weights %*% x
  reference <- x[thin_rows(which(set < 3), 2 * size), , drop = FALSE]
  centred <- reference - rep(colMeans(reference), each = nrow(reference))
  plain <- seq_along(features$names)
  block <- function(at, tests) {
    covariance <- crossprod(centred[, at, drop = FALSE]) / nrow(centred)
    gap <- gaps[, at, drop = FALSE]
    c(
      list(key = features$key[at]),
      gate_block(covariance, gap, ridge, compared$alarm / tests)
    )
  }
  blocks <- lapply(
    split(seq_len(ncol(x)), features$covariate[seq_len(ncol(x))]),
    function(at) {
      whole <- block(at, d)
      # A plain shift is the commonest fault, and the curves would dilute it.
      if (max(at) > length(plain)) {
        whole$gate <- max(whole$gate, block(at[at %in% plain], d)$gate)
      }
      whole
    }
  )
  names(blocks) <- features$covariates
  overlap <- list(
    d = d,
    blocks = blocks,
    together = block(plain, 1),
    pairs = gate_pairs(x[, plain, drop = FALSE], set < 3, features, compared, d)
  )
  covered <- if (length(reach) > 0) union(reach, unit) else unit
  c(overlap, list(gaps = find_gaps(encoder, overlap, covered, population)))
}

# The numbers of the covariates with a gate more than `open`.
lopsided_covariates <- function(overlap, open) {
  pairs <- overlap$pairs
  paired <- c(pairs$first$covariate, pairs$second$covariate)[pairs$gate > open]
  sort(union(which(vapply(overlap$blocks, `[[`, 0, "gate") > open), paired))
}

# Floors are sums over one or two covariates, and weights can balance those
# around a hole. So this marks, among some `rows` of the population, those that
# are `alone`: in the lopsided covariates, no `covered` row is as near as three
# would be by chance.
find_gaps <- function(encoder, overlap, covered, population) {
  lopsided <- lopsided_covariates(overlap, 0.5)
  if (length(lopsided) < 2) {
    return(NULL)
  }
  features <- encoder$features
  at <- which(features$covariate[seq_along(features$names)] %in% lopsided)
  rows <- thin_rows(population, 1000)
  x <- encode(encoder, rows)[, at, drop = FALSE]
  distances <- function(z) {
    round(outer(rowSums(x^2), rowSums(z^2), `+`) - 2 * tcrossprod(x, z), 9)
  }
  z <- encode(encoder, thin_rows(covered, 1000))[, at, drop = FALSE]
  # The nearest row of the population is the row itself.
  k <- min(length(rows), 1 + ceiling(3 * length(rows) / nrow(z)))
  usual <- apply(distances(x), 1, function(d) sort.int(d, partial = k)[k])
  list(rows = rows, alone = apply(distances(z), 1, min) > usual)
}

# The `imbalance` of a target's cells, raised for each group's share that is
# alone, beyond what chance leaves so.
with_unseen <- function(imbalance, gaps, target) {
  if (is.null(gaps)) {
    return(imbalance)
  }
  weights <- target$groups[match(gaps$rows, target$rows, 0), , drop = FALSE]
  alone <- gaps$alone[gaps$rows %in% target$rows]
  share <- colSums(weights * alone) / colSums(weights)
  unseen <- overlap_constants$unseen * pmax(share - exp(-3), 0, na.rm = TRUE)^2
  diag(imbalance) <- diag(imbalance) + rep(unseen, each = nrow(target$arms))
  imbalance
}

# A row of `weights` on the rows of `x` for each difference of two means, scaled
# so that chance gives it unit variance on a standard variable; and its `alarm`.
# Each row counts in a mean by its `weight`.
comparisons <- function(x, sets, set, arm, weight) {
  key <- drop(x %*% sqrt(seq_len(ncol(x)) + pi))
  against_population <- function(i) {
    sizes <- lengths(sets[c(i, 2)])
    shared <- shared_units(sets[c(i, 2)], list(key[set == i], key[set == 2]))
    if (any(sizes == 0) || all(sizes == shared)) {
      return(0 * set)
    }
    own <- proportions((set == i) * weight)
    other <- proportions((set == 2) * weight)
    # The units that are in both means cancel from their difference.
    in_both <- shared / sqrt(prod(sizes)) * sqrt(sum(own^2) * sum(other^2))
    (own - other) / sqrt(sum(own^2, other^2) - 2 * in_both)
  }
  count <- tabulate(arm)
  pairs <- arm_pairs(length(count))
  between <- matrix(0, nrow(pairs), length(set))
  means <- proportions(
    t(outer(arm, seq_along(count), `==`) * weight[set == 1]),
    1
  )
  difference <- means[pairs[, 1], , drop = FALSE] -
    means[pairs[, 2], , drop = FALSE]
  between[, set == 1] <- difference / sqrt(rowSums(difference^2))
  constants <- overlap_constants
  list(
    weights = rbind(against_population(1), against_population(3), between),
    alarm = c(
      constants$alarm,
      constants$rare_alarm,
      rep(constants$alarm / nrow(pairs), nrow(pairs))
    )
  )
}

# How many units two sets of rows share. A population given as a table of its
# own may hold the other set under other rows, which their `keys` show.
shared_units <- function(sets, keys) {
  keys <- lapply(keys, signif, 10)
  values <- unique(keys[[1]])
  counts <- lapply(keys, function(key) {
    tabulate(match(key, values), length(values))
  })
  alike <- sum(pmin(counts[[1]], counts[[2]]))
  if (alike == min(lengths(sets))) alike else sum(sets[[1]] %in% sets[[2]])
}

# 0 where chance explains a chi-squared statistic, rising to 1 at twice that.
gate <- function(statistic, df, alarm) {
  limit <- stats::qchisq(alarm, df, lower.tail = FALSE)
  pmin.int(pmax.int(statistic / limit - 1, 0), 1)
}

# The `map` that whitens a block of columns, and the `gate` of its worst gap.
gate_block <- function(covariance, gaps, ridge, alarm) {
  identity <- diag(nrow(covariance))
  map <- backsolve(chol(covariance + ridge * identity), identity)
  whitened <- crossprod(map, covariance %*% map)
  total <- sum(whitened * identity)
  if (total < 1e-8) {
    return(list(map = map, gate = 0))
  }
  # Satterthwaite's match of the squared gap to a chi-squared.
  scale <- sum(whitened^2) / total
  statistic <- .rowSums((gaps %*% map)^2, nrow(gaps), ncol(gaps)) / scale
  list(map = map, gate = max(gate(statistic, total / scale, alarm)))
}

# Products of two covariates' soft signs catch a missing corner. Plain products
# would not: the design matches those around the gap.
gate_pairs <- function(x, reference, features, compared, d) {
  covariate <- features$covariate[seq_len(ncol(x))]
  pairs <- which(outer(covariate, covariate, `<`), arr.ind = TRUE)
  sharpness <- overlap_constants$sharpness * sqrt(d)
  signs <- soft_signs(x, sharpness)
  centre <- colMeans(signs[reference, , drop = FALSE])
  signs <- signs - rep(centre, each = nrow(x))
  own <- signs[reference, , drop = FALSE]
  variance <- crossprod(own^2)[pairs] /
    nrow(own) -
    (crossprod(own)[pairs] / nrow(own))^2 +
    overlap_constants$ridge
  # There are many pairs, and each opens three features.
  alarm <- compared$alarm / 100 / max(1, nrow(pairs))
  gates <- numeric(nrow(pairs))
  for (i in seq_along(alarm)) {
    rows <- compared$weights[i, ] != 0
    part <- signs[rows, , drop = FALSE]
    gap <- crossprod(part, compared$weights[i, rows] * part)[pairs]
    gates <- pmax(gates, gate(gap^2 / variance, 1, alarm[i]))
  }
  open <- which(gates > 0)
  end <- function(at) {
    list(key = features$key[at], centre = centre[at], covariate = covariate[at])
  }
  list(
    first = end(pairs[open, 1]),
    second = end(pairs[open, 2]),
    gate = gates[open],
    sharpness = sharpness
  )
}

# The floors that the gates open, or NULL if none.
open_floors <- function(overlap) {
  floor <- overlap_constants$floor
  blocks <- c(overlap$blocks, list(overlap$together))
  open <- Filter(function(block) block$gate > 0, blocks)
  pairs <- overlap$pairs
  if (length(open) + length(pairs$gate) == 0) {
    return(NULL)
  }
  floor_of <- function(block) {
    list(key = block$key, map = sqrt(floor * block$gate) * block$map)
  }
  list(
    blocks = unname(lapply(open, floor_of)),
    pairs = c(pairs, list(size = sqrt(floor * pairs$gate)))
  )
}

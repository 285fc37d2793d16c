# What the textbooks of survey sampling and of online experiments would do with
# a pool of bench/field-pools.R. A peer runs one trial, and returns a row for
# each of its analyses: the estimate and its 95% limits.

# The effect is `factor` times the mean effect on each unit's `rate`, weighted
# by `weight`. A rate is the outcome per unit of size, or a cluster's mean.
# `x` has the covariates. An amount that grows with size enters by its log.
as_survey <- function(pool) {
  x <- stats::model.matrix(~., pool$units)[, -1, drop = FALSE]
  size <- rep(1, nrow(x))
  if (!is.null(pool$scale)) {
    size <- pool$units[[pool$scale]]
    amounts <- apply(x, 2, function(v) min(v) > 0 && max(v) > 20 * min(v))
    x[, amounts] <- log(x[, amounts])
  }
  list(
    x = x,
    rate = pool$y / size,
    weight = pool$size %||% size,
    factor = mean(size),
    chance = optimal_chances(pool, pool$size %||% size)
  )
}

# Neyman's allocation: in proportion to size over the root of cost, for as many
# units as the budget buys on average.
optimal_chances <- function(pool, weight) {
  if (pool$n == length(weight)) {
    return(rep(1, pool$n))
  }
  merit <- weight / sqrt(pool$price %||% 1)
  n <- pool$n
  if (!is.null(pool$budget)) {
    sizes <- seq(2, length(weight) - 1, 2)
    spent <- vapply(
      sizes,
      function(n) sum(BalancedSampling::getPips(merit, n) * pool$price),
      0
    )
    n <- sizes[which.min(abs(spent - pool$budget))]
  }
  BalancedSampling::getPips(merit, n)
}

# Weighted least squares for the coefficient of `treated`, with the HC2
# variance: a row on the residual degrees of freedom, and one on Bell and
# McCaffrey's, which are fewer where a few units carry the weight.
robust_effect <- function(name, y, treated, x, weight = 1) {
  root <- sqrt(rep_len(weight, length(y)))
  split <- qr(cbind(treated, 1, x) * root)
  kept <- seq_len(split$rank)
  q <- qr.Q(split)[, kept]
  influence <- backsolve(qr.R(split)[kept, kept], t(q))[1, ]
  maker <- diag(length(y)) - tcrossprod(q)
  share <- influence^2 / pmax(diag(maker), 1e-12)
  variance <- sum(share * (maker %*% (y * root))^2)
  df <- c(
    length(y) - split$rank,
    sum(influence^2)^2 / sum(tcrossprod(share) * maker^2)
  )
  half <- stats::qt(0.975, df) * sqrt(variance)
  names(half) <- paste0(name, c("", " (BM)"))
  sum(influence * y * root) + outer(half, c(0, -1, 1))
}

lifted <- function(y, treated) y * (1 + field_lift * treated)

# Half of each `block` is treated, and an odd one out by a coin.
within_blocks <- function(block) {
  stats::ave(block, block, FUN = function(units) {
    rep_len(sample(0:1), length(units))[sample.int(length(units))]
  })
}

# The regression of the sampled `rows`, alone and with an intercept for each
# `block`, which credits the blocks with what they balance.
survey_effects <- function(survey, rows, block, chance) {
  treated <- within_blocks(block)
  y <- lifted(survey$rate[rows], treated)
  weight <- survey$weight[rows] / chance
  x <- survey$x[rows, , drop = FALSE]
  blocks <- outer(block, unique(block), `==`)
  survey$factor *
    rbind(
      robust_effect("regression", y, treated, x, weight),
      robust_effect("within blocks", y, treated, cbind(blocks, x), weight)
    )
}

# Grafstrom and Tille's local cube: spread through the covariates, and balanced
# on their totals. Units are then paired on the first covariate.
balanced_pairs <- function(pool, survey) {
  chance <- survey$chance
  rows <- seq_along(chance)
  if (any(chance < 1)) {
    totals <- cbind(chance, cbind(1, survey$x) * survey$weight)
    rows <- BalancedSampling::lcube(chance, scale(survey$x), totals)
  }
  rows <- rows[order(survey$x[rows, 1], stats::runif(length(rows)))]
  pair <- pmin(ceiling(seq_along(rows) / 2), length(rows) %/% 2)
  survey_effects(survey, rows, pair, chance[rows])
}

# Strata of the first covariate, each with about ten of Neyman's allocation. Few
# are gained beyond six (Cochran), so there are no more.
stratified <- function(pool, survey) {
  ranked <- order(survey$x[, 1], stats::runif(nrow(survey$x)))
  reached <- cumsum(survey$chance[ranked])
  count <- min(6, round(max(reached) / 10))
  stratum <- pmin(ceiling(count * reached / max(reached)), count)
  strata <- split(ranked, stratum)
  taken <- vapply(strata, function(rows) round(sum(survey$chance[rows])), 0)
  rows <- Map(
    function(rows, n) rows[sample.int(length(rows), n)],
    strata,
    taken
  )
  survey_effects(
    survey,
    unlist(rows),
    rep(seq_along(taken), taken),
    rep(taken / lengths(strata), taken)
  )
}

# Units at random, adjusted for the first covariate as in Deng, Xu, Kohavi and
# Walker's CUPED, or for all of them.
cuped <- function(pool, survey) {
  rows <- sample.int(length(pool$y))
  rows <- if (is.null(pool$budget)) {
    rows[seq_len(pool$n)]
  } else {
    rows[cumsum(pool$price[rows]) <= pool$budget]
  }
  treated <- within_blocks(rep(1, length(rows)))
  y <- lifted(pool$y[rows], treated)
  x <- stats::model.matrix(~., pool$units)[rows, -1, drop = FALSE]
  weight <- pool$size[rows] %||% 1
  rbind(
    robust_effect("CUPED", y, treated, x[, 1], weight),
    robust_effect("regression", y, treated, x, weight)
  )
}

field_peers <- list(
  `Balanced pairs` = balanced_pairs,
  Stratified = stratified,
  Random = cuped
)

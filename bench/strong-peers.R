# The strongest peers known. Source bench/peers.R first.

# Balances the covariates' means and spreads the sample through their space.
cube <- function(x, n) {
  probability <- rep(n / nrow(x), nrow(x))
  x <- scale(x[, apply(x, 2, stats::sd) > 0, drop = FALSE])
  BalancedSampling::lcube(probability, x, cbind(probability, x))
}

# The cube picks `n` units, and then half of them to treat. It is not
# sequential, so each size needs a simulation of its own.
cube_rule <- function(n) {
  plgpdesign::plgp_custom_rule(function(enrolled, candidates) {
    x <- model_columns(candidates)
    rows <- if (n < nrow(x)) cube(x, n) else seq_len(n)
    # Shuffled, as a time trend would otherwise follow the pool's order.
    rows <- rows[sample.int(length(rows))]
    treated <- seq_along(rows) %in% cube(x[rows, , drop = FALSE], n %/% 2)
    list(
      id = candidates$id[rows],
      arm = levels(enrolled$arm)[1 + treated],
      probability = NA
    )
  })
}

# BART's effect averaged over the pool. Its chain is shorter than the default,
# which would take most of the benchmark's half hour.
bart_estimate <- function(data, pool) {
  x <- model_columns(pool)
  fit <- dbarts::bart(
    cbind(x[match(data$id, pool$id), ], treated = as.integer(data$arm) - 1),
    data$y,
    rbind(cbind(x, treated = 0), cbind(x, treated = 1)),
    # The default guess is a linear model's, which needs spare units.
    sigest = if (ncol(x) > nrow(data) - 10) stats::sd(data$y) else NA,
    nskip = 200,
    ndpost = 300,
    keeptrainfits = FALSE,
    verbose = FALSE
  )
  draws <- fit$yhat.test
  if (all(data$y %in% 0:1)) {
    draws <- stats::pnorm(draws)
  }
  effect <- drop(draws %*% rep(c(-1, 1), each = nrow(x))) / nrow(x)
  interval(mean(effect), stats::sd(effect), Inf)
}

# A causal forest's doubly robust average, told the true chance of treatment.
forest_estimate <- function(data, pool) {
  forest <- grf::causal_forest(
    model_columns(data),
    data$y,
    as.integer(data$arm) - 1,
    W.hat = 0.5,
    num.trees = 500,
    num.threads = 1
  )
  effect <- grf::average_treatment_effect(forest)
  interval(effect[["estimate"]], effect[["std.err"]], Inf)
}

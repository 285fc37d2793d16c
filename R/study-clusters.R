# What clusters do to a plan's variances. `clusters` has their `icc`, and says
# whether the effect is averaged `by_members`. It is NULL for single units.

# Each cluster's weight in the average, up to a factor.
cluster_shares <- function(clusters, sizes) {
  if (isTRUE(clusters$by_members)) sizes else rep(1, length(sizes))
}

# For the first one, two, and so on of some clusters: the variance of their
# weighted mean, over that of the mean of as many independent members.
clustering <- function(clusters, sizes) {
  weight <- cluster_shares(clusters, sizes)
  each <- weight^2 * (clusters$icc + (1 - clusters$icc) / sizes)
  seq_along(sizes) * cumsum(each) / cumsum(weight)^2
}

# * `variance`: that ratio for all the clusters.
# * `between`: the share of it that is between clusters.
cluster_moments <- function(clusters, sizes) {
  if (is.null(clusters)) {
    return(list(variance = 1, between = 1))
  }
  weight <- cluster_shares(clusters, sizes)
  variance <- clustering(clusters, sizes)[length(sizes)]
  between <- clusters$icc * mean(weight^2) / mean(weight)^2
  list(variance = variance, between = between / variance)
}

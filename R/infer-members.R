# Clusters are the units, and each has the mean of its members' outcomes. So the
# interval rests on the number of clusters.

# A member's curved terms have this share of the prior SD of its linear ones.
member_curvature <- 1 / 3

# The ridge penalties to choose among, from next to none to all but total.
ridge_penalties <- 10^seq(-2, 6, 0.25)

# `cluster` numbers each member's, and `columns` are the covariates that vary
# within clusters. Keeps what a ridge regression within clusters needs.
new_members <- function(cluster, columns) {
  members <- list(cluster = cluster, covariates = names(columns))
  if (length(columns) == 0) {
    return(members)
  }
  check_memory(30 * nrow(columns) * length(columns))
  model <- settle_model(plgp_model())
  encoder <- analysis_encoder(columns, model, seq_along(cluster), NULL)
  x <- encode(encoder, seq_along(cluster))
  curves <- -seq_along(encoder$features$names)
  x[, curves] <- x[, curves] * member_curvature
  means <- rowsum(x, cluster) / tabulate(cluster)
  within <- x - means[cluster, , drop = FALSE]
  axes <- eigen(crossprod(within), symmetric = TRUE)
  regression <- list(
    within = within %*% axes$vectors,
    squares = pmax(axes$values, 0),
    means = sweep(means, 2, colMeans(x)) %*% axes$vectors
  )
  c(members, regression)
}

# What its members' covariates add to each cluster's mean. The slopes come from
# differences within clusters, so they cost none of the few degrees of freedom
# between them. The penalty maximises the marginal likelihood.
member_scores <- function(members, values) {
  cluster <- members$cluster
  df <- length(cluster) - max(cluster)
  total <- sum((values - stats::ave(values, cluster))^2)
  if (is.null(members$within) || total == 0) {
    return(numeric(max(cluster)))
  }
  products <- drop(crossprod(members$within, values))
  deviance <- function(penalty) {
    left <- total - sum(products^2 / (members$squares + penalty))
    df * log(max(left, tiny)) + sum(log1p(members$squares / penalty))
  }
  penalty <- ridge_penalties[which.min(vapply(ridge_penalties, deviance, 0))]
  drop(members$means %*% (products / (members$squares + penalty)))
}

# Whether a column has one value in each cluster.
is_cluster_level <- function(x, cluster) {
  key <- match(x, x)
  all(key == key[match(cluster, cluster)])
}

# The members' part in each cluster's mean may also act on the whole cluster, so
# it is a covariate too where every cluster of the population has it.
with_member_score <- function(frame, measure) {
  members <- frame$members
  if (is.null(members$within) || !all(frame$population$rows %in% frame$unit)) {
    return(frame)
  }
  name <- "members' covariates"
  score <- member_scores(members, working_outcome(measure, frame$outcome))
  columns <- frame$columns
  columns[[name]] <- replace(numeric(nrow(columns)), frame$unit, score)
  covariates <- frame$covariates
  covariates$labels <- c(covariates$labels, name)
  reframe(frame, columns = columns, covariates = covariates)
}

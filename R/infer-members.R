# Clusters are the units, and each has the mean of its members' outcomes. So the
# interval rests on the number of clusters.

# `case` numbers each member's cluster, and `columns` are the covariates that
# vary within clusters. Keeps what a ridge regression within clusters needs.
new_members <- function(case, columns) {
  if (length(columns) == 0) {
    return(list(case = case, covariates = character()))
  }
  check_memory(30 * nrow(columns) * length(columns))
  model <- settle_model(plgp_model())
  encoder <- analysis_encoder(columns, model, seq_along(case), NULL)
  x <- encode(encoder, seq_along(case))
  # Curves get a third of the prior SD that lines do.
  curves <- -seq_along(encoder$features$names)
  x[, curves] <- x[, curves] / 3
  means <- rowsum(x, case) / tabulate(case)
  within <- x - means[case, , drop = FALSE]
  split <- eigen(crossprod(within), symmetric = TRUE)
  list(
    case = case,
    covariates = names(columns),
    within = within %*% split$vectors,
    squares = pmax(split$values, 0),
    means = sweep(means, 2, colMeans(x)) %*% split$vectors
  )
}

# What its members' covariates add to each cluster's mean. The slopes come from
# differences within clusters, so they cost none of the few degrees of freedom
# between them. The penalty maximises the marginal likelihood.
member_scores <- function(members, values) {
  case <- members$case
  spare <- length(case) - max(case)
  total <- sum((values - stats::ave(values, case))^2)
  if (is.null(members$within) || total == 0) {
    return(numeric(max(case)))
  }
  products <- drop(crossprod(members$within, values))
  deviance <- function(penalty) {
    left <- total - sum(products^2 / (members$squares + penalty))
    spare * log(max(left, 1e-300)) + sum(log1p(members$squares / penalty))
  }
  penalties <- 10^seq(-2, 6, 0.25)
  penalty <- penalties[which.min(vapply(penalties, deviance, 0))]
  drop(members$means %*% (products / (members$squares + penalty)))
}

# Whether a column has one value in each cluster.
is_cluster_level <- function(x, cluster) {
  key <- match(x, x)
  all(key == key[match(cluster, cluster)])
}

# The members' part in each cluster's mean may also act on the whole cluster, so
# it is a covariate too where every cluster of the population has it.
with_member_score <- function(sample, measure) {
  cases <- sample$cases
  if (is.null(cases$members$within) || !all(cases$population %in% cases$unit)) {
    return(sample)
  }
  name <- "members' covariates"
  score <- member_scores(cases$members, working_outcome(measure, cases$data))
  sample$columns[[name]] <- replace(
    numeric(nrow(sample$columns)),
    cases$unit,
    score
  )
  sample$covariates$labels <- c(sample$covariates$labels, name)
  sample
}

# Noise in inverse proportion to a cluster's weight makes its weight in the
# estimate right even with no covariate.
case_noise <- function(cases, n) {
  if (!is.null(cases$weight)) {
    weight <- cases$weight[cases$unit]
    replace(rep(1, n), cases$unit, mean(weight) / weight)
  }
}

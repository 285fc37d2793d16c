# From a model to the numbers that C++ sees. One table holds every
# hyperparameter, in the order of `Slots` in src/core/likelihood.h.

default_kernel <- function() {
  kernel <- kernel_dot(0) + kernel_matern(2.5)
  names(kernel$terms) <- c("linear", "Matern 5/2")
  kernel
}

# Log-normal priors, for an outcome of unit within-arm variance: the centre, the
# SD of the log, and the logs' correlation between arms.
priors <- list(
  noise = list(centre = 0.3, sd = 1.5, correlation = 0.9),
  shared = list(centre = 0.3, sd = 2, correlation = 0),
  own = list(centre = 0.05, sd = 2, correlation = 0.5),
  lengthscale = list(centre = 1.5, sd = 0.7, correlation = 0),
  relevance = list(centre = 1, sd = 0.7, correlation = 0)
)

# `columns` describes the covariate matrix; see `describe_columns()`. `scale` is
# what the outcome was divided by, or NULL where no outcome is read.
parameter_table <- function(model, n_arms, columns, scale = NULL) {
  kernel <- model$kernel %||% default_kernel()
  shape <- vapply(kernel$leaves, `[[`, "", "shape")
  given <- vapply(kernel$leaves, `[[`, 0, "parameter")
  n_terms <- length(kernel$terms)
  weighted <- !model$paper && anyNA(given) && !"custom" %in% shape
  counts <- c(
    noise = n_arms, shared = n_terms, own = n_terms * n_arms,
    lengthscale = length(shape),
    relevance = if (weighted) length(columns$covariates) else 0
  )
  kind <- rep(names(counts), counts)
  prior <- function(name) rep(vapply(priors, `[[`, 0, name), counts)

  # An omega is a squared length, so its prior is the lengthscale's squared.
  power <- rep(1, length(kind))
  power[kind == "lengthscale"] <- 1 + !startsWith(shape, "matern")
  centre <- unname(prior("centre"))
  leaf <- kind == "lengthscale"
  centre[leaf] <- (centre[leaf] * columns$spread)^power[leaf]

  fixed <- rep(NA_real_, length(kind))
  fixed[leaf] <- given
  if (model$effect == "constant") fixed[kind == "own"] <- 0
  if (model$paper) {
    fixed[kind == "noise"] <- 1 / model$s_eps
    fixed[kind == "shared"] <- 1
  } else if (!is.null(model$noise_sd) && !is.null(scale)) {
    fixed[kind == "noise"] <- (model$noise_sd / scale)^2
  }
  free <- is.na(fixed)
  centre[!free] <- fixed[!free]
  list(
    kind = kind, centre = centre, free = free, sd = prior("sd") * power,
    correlation = prior("correlation"), kernel = kernel, shape = shape,
    model = model, n_arms = n_arms, columns = columns
  )
}

# The precision of the free parameters' logs. A parameter is correlated only
# with its counterparts in other arms.
prior_precision <- function(table) {
  family <- seq_along(table$kind)
  family[table$kind == "noise"] <- 0
  family[table$kind == "own"] <- -seq_along(table$kernel$terms)
  correlation <- outer(family, family, `==`) * table$correlation
  diag(correlation) <- 1
  covariance <- correlation * tcrossprod(table$sd)
  solve(covariance[table$free, table$free, drop = FALSE])
}

parameter_names <- function(table, arms) {
  terms <- term_labels(table$kernel)
  c(
    paste0("noise variance: ", arms),
    paste0("shared variance: ", terms),
    paste0("variance in ", rep(arms, each = length(terms)), ": ", terms),
    paste0(leaf_parameter_name(table$shape), ": ", table$shape),
    if ("relevance" %in% table$kind) {
      paste0("relevance: ", table$columns$covariates)
    }
  )
}

# The same values with every arm given the arms' mean noise and tau.
pool_over_arms <- function(table, values) {
  noise <- table$kind == "noise"
  own <- table$kind == "own"
  values[noise] <- mean(values[noise])
  values[own] <- rowMeans(matrix(values[own], ncol = table$n_arms))
  values
}

# The same total variances, with tau's moved into the shared surface.
share_all <- function(table, values) {
  own <- table$kind == "own"
  shared <- table$kind == "shared"
  values[shared] <- values[shared] +
    rowMeans(matrix(values[own], ncol = table$n_arms))
  values[own] <- 0
  values
}

# Scales each column by its covariate's relevance.
weigh <- function(x, table, values) {
  relevance <- values[table$kind == "relevance"]
  if (all(relevance == 1)) {
    return(x)
  }
  x * rep(relevance[table$columns$covariate], each = nrow(x))
}

core_model <- function(table, values) {
  model <- table$model
  k <- table$n_arms
  # An indicator per arm but control, after the intercept if there is one.
  basis <- diag(k)[, -1, drop = FALSE]
  contrast <- diag(k - 1)
  if (!model$paper) {
    basis <- cbind(1, basis)
    contrast <- diag(k)[, -1, drop = FALSE]
  }
  leaves <- table$kernel$leaves
  list(
    shape = match(table$shape, shapes),
    parameter = values[table$kind == "lengthscale"],
    first = rep(1L, length(leaves)),
    width = rep(length(table$columns$names), length(leaves)),
    custom = lapply(leaves, function(leaf) {
      if (!is.null(leaf$fun)) guard_kernel(leaf$fun, table$columns$names)
    }),
    terms = table$kernel$terms,
    shared = values[table$kind == "shared"],
    own = matrix(values[table$kind == "own"], ncol = k),
    noise = values[table$kind == "noise"],
    basis = basis,
    contrast = contrast,
    prior_mean = rep(model$mu0 %||% 0, ncol(basis)),
    prior_precision = rep(model$s0 %||% 0, ncol(basis)),
    population_variance = numeric(k)
  )
}

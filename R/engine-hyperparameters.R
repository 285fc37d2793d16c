# From a model to the numbers that C++ sees. One table holds every
# hyperparameter, in the order of `Slots` in src/core/likelihood.h.

# The additive term is a dot kernel on the encoder's curves. `size` scales each
# term's prior variance. Arrivals cannot be chosen, so not everything can be
# balanced: `for_arrivals` puts the covariates' means first.
default_kernel <- function() {
  dot <- list(shape = "dot", parameter = 0)
  matern <- list(shape = "matern2.5", parameter = NA_real_)
  kernel <- new_kernel(
    list(dot, c(dot, on_curves = TRUE), matern),
    list(linear = 1L, quadratic = c(1L, 1L), additive = 2L, Matern = 3L)
  )
  kernel$size <- c(1, 0.2, 1, 1)
  kernel$for_arrivals <- c(1, 0.03, 0.03, 0.03)
  kernel
}

# Log-normal priors, for an outcome of unit within-arm variance: the centre, the
# SD of the log, and the logs' correlation between arms. The centres lean to
# noise, so that a small trial does not overfit. Allocation without outcomes
# leans the other way, which costs little if wrong and saves much if right.
priors <- rbind(
  noise = c(centre = 0.5, sd = 1.5, correlation = 0.9, allocation = 0.06),
  shared = c(0.1, 2, 0, 0.3),
  own = c(0.02, 2, 0.5, 0.1),
  lengthscale = c(1.5, 0.7, 0, 1.5),
  relevance = c(1, 0.7, 0, 1)
)

# `columns` is the encoder's. `scale` is what the outcome was divided by, or
# NULL for allocation without outcomes.
parameter_table <- function(model, n_arms, columns, scale = NULL) {
  kernel <- model$kernel %||% default_kernel()
  shape <- vapply(kernel$leaves, `[[`, "", "shape")
  given <- vapply(kernel$leaves, `[[`, 0, "parameter")
  n_terms <- length(kernel$terms)
  weighted <- !model$paper && anyNA(given) && !"custom" %in% shape
  counts <- c(
    noise = n_arms,
    shared = n_terms,
    own = n_terms * n_arms,
    lengthscale = length(shape),
    relevance = if (weighted) length(columns$covariates) else 0
  )
  kind <- rep(names(counts), counts)
  prior <- function(name) rep.int(priors[, name], counts)

  # An omega is a squared length, so its prior is the lengthscale's squared.
  power <- rep(1, length(kind))
  power[kind == "lengthscale"] <- 1 + !startsWith(shape, "matern")
  centre <- prior(if (is.null(scale)) "allocation" else "centre")
  variance <- kind == "shared" | kind == "own"
  centre[variance] <- centre[variance] * (kernel$size %||% 1)
  leaf <- kind == "lengthscale"
  centre[leaf] <- (centre[leaf] * columns$spread)^power[leaf]

  fixed <- rep(NA_real_, length(kind))
  fixed[leaf] <- given
  if (model$effect == "constant") {
    fixed[kind == "own"] <- 0
  }
  if (model$paper) {
    fixed[kind == "noise"] <- 1 / model$s_eps
    fixed[kind == "shared"] <- 1
  } else if (!is.null(model$noise_sd) && !is.null(scale)) {
    fixed[kind == "noise"] <- (model$noise_sd / scale)^2
  }
  free <- is.na(fixed)
  centre[!free] <- fixed[!free]
  list(
    kind = kind,
    centre = centre,
    free = free,
    sd = prior("sd") * power,
    correlation = prior("correlation"),
    kernel = kernel,
    shape = shape,
    model = model,
    n_arms = n_arms,
    columns = columns
  )
}

# The precision of the free parameters' logs. A parameter is correlated only
# with its counterparts in other arms.
prior_precision <- function(table) {
  family <- seq_along(table$kind)
  family[table$kind == "noise"] <- 0
  family[table$kind == "own"] <- -seq_along(table$kernel$terms)
  rho <- table$correlation
  # The inverse of an equicorrelation matrix, in closed form.
  pull <- outer(family, family, `==`) * rho / (1 + (table$n_arms - 1) * rho)
  precision <- (diag(length(rho)) - pull) / (1 - rho) / tcrossprod(table$sd)
  precision[table$free, table$free, drop = FALSE]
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

# With no population to average over, only balance between the arms matters. So
# tau's variances move into the shared surface.
arrival_values <- function(table, values = NULL) {
  emphasis <- if (is.null(values)) table$kernel$for_arrivals
  values <- values %||% table$centre
  own <- table$kind == "own"
  shared <- table$kind == "shared"
  tau <- rowMeans(matrix(values[own], ncol = table$n_arms))
  values[shared] <- (values[shared] + tau) * (emphasis %||% 1)
  replace(values, own, 0)
}

# Scales each column by its covariate's relevance.
scale_by_relevance <- function(x, table, values) {
  relevance <- values[table$kind == "relevance"]
  if (all(relevance == 1)) {
    return(x)
  }
  x * rep.int(relevance[table$columns$covariate], rep.int(nrow(x), ncol(x)))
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
  plain <- length(table$columns$names)
  curves <- length(table$columns$covariate) - plain
  on_curves <- vapply(leaves, function(leaf) isTRUE(leaf$on_curves), NA)
  list(
    shape = match(table$shape, shapes),
    parameter = values[table$kind == "lengthscale"],
    first = 1L + plain * on_curves,
    width = c(plain, curves)[1 + on_curves],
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
    target_variance = matrix(0, k - 1, k - 1)
  )
}

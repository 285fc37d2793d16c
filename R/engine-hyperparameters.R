# A model's hyperparameters. Their `values` are a list by name: the `noise` of
# each arm; the `shared` variance of each term; each arm's `own` variances, term
# by arm; each leaf's `lengthscale` or omega; and each covariate's `relevance`.
# Unlisted, they are in the order of `Slots` in src/core/likelihood.h.

# Their log-normal prior, as three lists shaped like the values: its `centre`,
# the `sd` of the logs, and which values are `free` to be learned. `scale` is
# what the outcome was divided by, or NULL for allocation without outcomes.
new_hyperprior <- function(model, n_arms, features, scale = NULL) {
  kernel <- model$kernel
  guess <- model$priors[, if (is.null(scale)) "allocation" else "centre"]
  relevances <- length(features$covariates) * learns_relevance(model)
  # An omega is a squared length, so its prior is the lengthscale's squared.
  power <- 1 + !startsWith(kernel$shape, "matern")
  centre <- list(
    noise = rep(guess[["noise"]], n_arms),
    shared = guess[["shared"]] * kernel$size,
    own = matrix(guess[["own"]] * kernel$own_size, length(kernel$size), n_arms),
    lengthscale = (guess[["lengthscale"]] * features$spread)^power,
    relevance = rep(guess[["relevance"]], relevances)
  )
  fixed <- fixed_values(model, scale)
  free <- sd <- centre
  for (name in names(centre)) {
    given <- rep_len(fixed[[name]] %||% NA, length(centre[[name]]))
    free[[name]] <- is.na(given) & c(centre[[name]]) > 0
    centre[[name]][!is.na(given)] <- given[!is.na(given)]
    sd[[name]][] <- model$priors[name, "sd"]
  }
  sd$lengthscale <- sd$lengthscale * power
  list(centre = centre, free = free, sd = sd)
}

# A relevance rescales one covariate (automatic relevance determination). That
# needs standardised covariates, and a lengthscale that the user left free.
learns_relevance <- function(model) {
  model$standardise_covariates &&
    anyNA(model$kernel$parameter) &&
    !"custom" %in% model$kernel$shape
}

fixed_values <- function(model, scale) {
  fixed <- model$fixed
  fixed$lengthscale <- model$kernel$parameter
  if (model$effect == "constant") {
    fixed$own <- 0
  }
  if (!is.null(model$noise_sd) && !is.null(scale)) {
    fixed$noise <- (model$noise_sd / scale)^2
  }
  fixed
}

flatten <- function(values) unlist(values, use.names = FALSE)

# The name of each of the flattened values.
kinds_of <- function(values) rep(names(values), lengths(values))

# The inverse of `flatten()`.
unflatten <- function(numbers, like) {
  used <- 0
  for (name in names(like)) {
    count <- length(like[[name]])
    like[[name]][] <- numbers[used + seq_len(count)]
    used <- used + count
  }
  like
}

# The precision of the free values' logs. A value is correlated only with its
# counterparts in other arms.
prior_precision <- function(hyperprior, model) {
  kind <- kinds_of(hyperprior$centre)
  own <- hyperprior$centre$own
  family <- seq_along(kind)
  family[kind == "noise"] <- 0
  family[kind == "own"] <- -row(own)
  rho <- unname(model$priors[kind, "correlation"])
  # The inverse of an equicorrelation matrix, in closed form.
  pull <- outer(family, family, `==`) * rho / (1 + (ncol(own) - 1) * rho)
  precision <- (diag(length(rho)) - pull) / (1 - rho)
  free <- flatten(hyperprior$free)
  (precision / tcrossprod(flatten(hyperprior$sd)))[free, free, drop = FALSE]
}

# The same values with every arm given the arms' mean noise and own variances.
pool_over_arms <- function(values) {
  values$noise[] <- mean(values$noise)
  values$own[] <- rowMeans(values$own)
  values
}

# With no population to average over, only balance between the arms matters. So
# the arms' own variances move into the shared surface.
arrival_values <- function(values, emphasis = 1) {
  values$shared <- (values$shared + rowMeans(values$own)) * emphasis
  values$own[] <- 0
  values
}

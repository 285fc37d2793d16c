# What the speed benchmark measures the package against.

# The paper's design by the same incremental algorithm, in vectorised R. `w`
# holds the whitened covariances, a row per candidate. Returns the posterior
# mean at every size if given the outcomes, which have a column per arm.
incremental_design <- function(x, n, optimal = TRUE, outcomes = NULL) {
  w <- matrix(0, nrow(x), n)
  norms <- rowSums(x^2)
  variance <- rep(2, nrow(x))
  explained <- fitted <- numeric(nrow(x))
  free <- rep(TRUE, nrow(x))
  precision <- 1
  total <- 0
  means <- numeric(n)
  for (k in seq_len(n)) {
    if (k <= 10 || !optimal) {
      unit <- which(free)[sample.int(sum(free), 1)]
      arm <- stats::rbinom(1, 1, 0.5)
    } else {
      unit <- which.max(ifelse(
        free,
        pmax(explained^2, (1 - explained)^2) / variance,
        -1
      ))
      arm <- as.integer(explained[unit] < 0.5)
    }
    pivot <- sqrt(variance[unit])
    before <- seq_len(k - 1)
    kernel <- exp(x %*% x[unit, ] - (norms + norms[unit]) / 2)
    column <- drop(kernel - w[, before, drop = FALSE] %*% w[unit, before]) /
      pivot
    w[, k] <- column
    g <- (arm - explained[unit]) / pivot
    variance <- variance - column^2
    explained <- explained + g * column
    free[unit] <- FALSE
    precision <- precision + g^2
    if (!is.null(outcomes)) {
      z <- (outcomes[unit, arm + 1] - fitted[unit]) / pivot
      fitted <- fitted + z * column
      total <- total + g * z
      means[k] <- total / precision
    }
  }
  means
}

# One replicate of the paper's synthetic study.
synthetic_replicate <- function() {
  x <- matrix(stats::rnorm(4000), 400)
  effect <- stats::rnorm(1)
  norms <- rowSums(x^2)
  covariance <- exp(tcrossprod(x) - outer(norms, norms, `+`) / 2) + diag(400)
  y <- drop(stats::rnorm(400) %*% chol(covariance))
  vapply(
    c(TRUE, FALSE),
    function(optimal) {
      abs(incremental_design(x, 400, optimal, cbind(y, y + effect)) - effect)
    },
    numeric(400)
  )
}

# The paper's rule needs the kriging mean of the arm indicator and the kriging
# variance at every candidate, which laGP gives.
lagp_design <- function(x, n) {
  units <- sample.int(nrow(x), 10)
  gp <- laGP::newGP(x[units, ], stats::rbinom(10, 1, 0.5), d = 2, g = 1)
  on.exit(laGP::deleteGP(gp))
  for (k in 11:n) {
    at <- laGP::predGP(gp, x, lite = TRUE)
    gain <- replace(pmax(at$mean^2, (1 - at$mean)^2) / at$s2, units, -1)
    unit <- which.max(gain)
    units <- c(units, unit)
    laGP::updateGP(gp, x[unit, , drop = FALSE], as.numeric(at$mean[unit] < 0.5))
  }
  units
}

# The seconds that BLAS takes for one product per pick and nothing else, from
# ten widths evenly spread.
products_seconds <- function(pool, n) {
  old <- options(matprod = "blas")
  on.exit(options(old))
  n *
    mean(vapply(
      round((1:10 - 0.5) * n / 10),
      function(k) {
        w <- matrix(0.5, pool, k)
        row <- rep(0.5, k)
        seconds(w %*% row, 0.1)
      },
      0
    ))
}

# Each fits one lengthscale per covariate, and the noise.
peer_fits <- list(
  hetGP = function(x, y) {
    hetGP::mleHomGP(
      x,
      y,
      lower = rep(0.05, ncol(x)),
      upper = rep(50, ncol(x)),
      covtype = "Matern5_2"
    )
  },
  laGP = function(x, y) {
    gp <- laGP::newGPsep(x, scale(y), d = rep(1, ncol(x)), g = 0.1, dK = TRUE)
    on.exit(laGP::deleteGPsep(gp))
    laGP::mleGPsep(gp, "both", tmin = c(0.01, 1e-6), tmax = c(100, 10))
  },
  DiceKriging = function(x, y) {
    DiceKriging::km(
      design = data.frame(x),
      response = y,
      nugget.estim = TRUE,
      control = list(trace = FALSE)
    )
  }
)

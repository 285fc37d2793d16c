# What a statistician would use instead, as rules and estimators for
# plgp_simulate(). Each rule returns its whole sequence at once; all are
# sequential, so a prefix is the trial at a smaller size.

covariates_of <- function(table) {
  table[setdiff(names(table), c("id", "arm", "y"))]
}

# Numeric columns, without those that are constant or aliased.
model_columns <- function(table) {
  x <- stats::model.matrix(~., covariates_of(table))
  decomposition <- qr(x)
  x[, decomposition$pivot[seq_len(decomposition$rank)][-1], drop = FALSE]
}

interval <- function(estimate, std_error, df) {
  half <- stats::qt(0.975, df) * std_error
  list(
    estimate = estimate,
    conf.low = estimate - half,
    conf.high = estimate + half
  )
}

difference_in_means <- function(data, pool) {
  by_arm <- split(data$y, data$arm)
  variance <- sum(vapply(by_arm, function(y) stats::var(y) / length(y), 0))
  interval(
    mean(by_arm[[2]]) - mean(by_arm[[1]]),
    sqrt(variance),
    nrow(data) - 2
  )
}

# With too many covariates for the sample, the usual fallback is to adjust for
# none.
ancova <- function(data, pool) {
  x <- model_columns(data)
  if (ncol(x) > nrow(data) - 10) {
    return(difference_in_means(data))
  }
  fit <- stats::lm(data$y ~ data$arm + x)
  row <- stats::coef(summary(fit))[2, ]
  interval(row[[1]], row[[2]], fit$df.residual)
}

# A penalised spline for each continuous covariate, as rich as the sample
# allows.
additive_model <- function(data, pool) {
  x <- model_columns(data)
  colnames(x) <- paste0("x", seq_len(ncol(x)))
  smooth <- apply(x, 2, function(column) length(unique(column)) > 10)
  spare <- 0.9 * nrow(x) - 2 - sum(!smooth)
  k <- min(8, floor(spare / max(sum(smooth), 1)) + 1)
  if (k < 3) {
    return(ancova(data))
  }
  terms <- ifelse(
    smooth,
    sprintf("s(%s, bs = 'cs', k = %d)", colnames(x), k),
    colnames(x)
  )
  fit <- suppressWarnings(mgcv::bam(
    stats::reformulate(c("arm", terms), "y"),
    data = data.frame(data[c("arm", "y")], x)
  ))
  interval(stats::coef(fit)[[2]], sqrt(fit$Vp[2, 2]), fit$df.residual)
}

# Samples `n` units at random, and has `allocate` say which are treated.
arrivals_rule <- function(n, allocate) {
  plgpdesign::plgp_custom_rule(function(enrolled, candidates) {
    sample <- candidates[sample.int(nrow(candidates), n), ]
    list(
      id = sample$id,
      arm = levels(enrolled$arm)[1 + allocate(sample)],
      probability = NA
    )
  })
}

atkinson <- function(sample) {
  x <- as.data.frame(scale(model_columns(sample)))
  utils::capture.output(
    result <- covadap::DABCD(x, all.cat = FALSE, print.results = FALSE)
  )
  result$Assignments == "A"
}

# carat lists every combination of levels, so it gets as many of the first
# covariates as make 20,000. Continuous ones are cut at their tertiles.
pocock_simon <- function(sample) {
  binned <- lapply(covariates_of(sample), function(x) {
    if (is.numeric(x) && length(unique(x)) > 3) {
      x <- findInterval(x, stats::quantile(x, 1:2 / 3), left.open = TRUE)
    }
    factor(x)
  })
  binned <- Filter(function(x) nlevels(x) > 1, binned)
  binned <- binned[cumprod(vapply(binned, nlevels, 0)) <= 20000]
  carat::PocSimMIN(as.data.frame(binned))$assignments == "A"
}

krige <- function(x, y) {
  suppressWarnings(suppressMessages(hetGP::mleHomGP(
    x,
    y,
    lower = rep(0.05, ncol(x)),
    upper = rep(50, ncol(x)),
    covtype = "Matern5_2",
    noiseControl = list(g_bounds = c(1e-4, 100)),
    maxit = 50,
    settings = list(return.Ki = TRUE, factr = 1e10)
  )))
}

unit_cube <- function(pool) {
  apply(model_columns(pool), 2, function(x) (x - min(x)) / diff(range(x)))
}

# The posterior of an arm's surface over the pool.
kriged_surface <- function(data, x) {
  fit <- krige(x[data$id, , drop = FALSE], data$y)
  surface <- suppressWarnings(stats::predict(fit, x, xprime = x))
  list(mean = surface$mean, covariance = surface$cov, noise = surface$nugs[1])
}

kriging_estimate <- function(data, pool) {
  arms <- lapply(split(data, data$arm), kriged_surface, unit_cube(pool))
  variance <- mean(arms[[1]]$covariance) + mean(arms[[2]]$covariance)
  interval(mean(arms[[2]]$mean - arms[[1]]$mean), sqrt(max(variance, 0)), Inf)
}

# After 20 random units, picks the unit and arm that most reduce the variance
# of the pool's mean effect, refitting each time the trial has grown by half.
kriging_rule <- function() {
  x <- NULL
  plgpdesign::plgp_custom_rule(function(enrolled, candidates) {
    names <- levels(enrolled$arm)
    if (nrow(enrolled) == 0) {
      x <<- unit_cube(candidates)
      return(list(
        id = sample(candidates$id, 20),
        arm = rep(names, 10),
        probability = 0.5
      ))
    }
    arms <- lapply(split(enrolled, enrolled$arm), kriged_surface, x)
    free <- candidates$id
    picks <- list(probability = 1)
    for (step in seq_len(min(nrow(enrolled) %/% 2, length(free)))) {
      reduction <- vapply(
        arms,
        function(arm) {
          (colMeans(arm$covariance)^2 / (diag(arm$covariance) + arm$noise))[
            free
          ]
        },
        numeric(length(free))
      )
      best <- arrayInd(which.max(reduction), c(length(free), 2))
      unit <- free[best[1]]
      arm <- arms[[best[2]]]
      column <- arm$covariance[, unit]
      arms[[best[2]]]$covariance <- arm$covariance -
        tcrossprod(column / sqrt(column[unit] + arm$noise))
      picks$id <- c(picks$id, unit)
      picks$arm <- c(picks$arm, names[best[2]])
      free <- free[-best[1]]
    }
    picks
  })
}

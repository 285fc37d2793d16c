# The arguments of the C++ calls in src/bindings.cpp.

process <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  process$id <- Sys.getpid()
}

thread_count <- function() {
  # OpenMP's threads do not survive a fork, and waiting for them would hang.
  if (Sys.getpid() != process$id) {
    return(1L)
  }
  check_count(getOption("plgp.threads", 2L), "options(plgp.threads)", 1, 1024)
}

# `x` holds a row for every unit that the call may touch; `unit` and `arm` are
# the enrolled rows and their arms.
new_problem <- function(table, values, x, unit = integer(), arm = integer()) {
  model <- core_model(table, values)
  if (table$model$paper) {
    check_conditioning(table, model, x)
  }
  list(
    # R code can run on the main thread only.
    context = list(
      threads = if ("custom" %in% table$shape) 1L else thread_count(),
      avx2 = !isFALSE(getOption("plgp.avx2"))
    ),
    model = model,
    x = scale_by_relevance(x, table, values),
    noise = model$noise,
    basis = model$basis,
    target = matrix(0, table$n_arms, table$n_arms - 1),
    unit = unit,
    arm = arm
  )
}

# On large raw covariates the dot kernel dwarfs the noise, and rounding would
# decide the answer.
check_conditioning <- function(table, model, x) {
  if (!"dot" %in% table$shape || nrow(x) == 0) {
    return()
  }
  norm <- max(rowSums(x^2))
  leaves <- ifelse(table$shape == "dot", model$parameter + norm, 1)
  largest <- sum(vapply(model$terms, function(term) prod(leaves[term]), 0))
  if (largest > 1e10 * model$noise[1]) {
    refuse(
      "numerical",
      "The dot kernel reaches {signif(largest, 2)} on these covariates, over
       1e10 times the noise variance: rounding would decide the answer.",
      i = "Rescale {.field {table$columns$names[which.max(colSums(x^2))]}}, or
       use {.fn plgp_model}, which standardises the covariates."
    )
  }
}

effect_varies <- function(problem) any(problem$model$own != 0)

target_rows <- function(problem, rows) {
  if (!effect_varies(problem)) {
    return(problem)
  }
  aim_at(problem, average_effects_target(rows, length(problem$noise)))
}

# Gives the core's failures our classes.
in_core <- function(code) {
  withCallingHandlers(
    code,
    "plgp::NotPositiveDefinite" = function(error) {
      refuse(
        "numerical",
        "The units' covariance matrix is not positive definite.",
        i = "A custom kernel must be positive semi-definite, and a fixed noise
         must not be vanishingly small."
      )
    },
    "std::bad_alloc" = function(error) {
      refuse("limit", "The machine ran out of memory.")
    }
  )
}

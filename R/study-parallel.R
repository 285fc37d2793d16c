# Running replicates, here or on the workers of `future::plan()`. Both future
# and progressr are optional: a user who calls on either has it installed.

# Progress is reported after each batch of replicates, in steps of about 1%.
most_batches <- 100

map_replicates <- function(seeds, study) {
  batches <- lapply(
    chunks(length(seeds), ceiling(length(seeds) / most_batches)),
    function(rows) seeds[rows]
  )
  tick <- if (isNamespaceLoaded("progressr")) {
    progressr::progressor(length(batches))
  } else {
    invisible
  }
  if (has_workers()) {
    run_on_workers(batches, study, tick)
  } else {
    run_batches(batches, study, tick)
  }
}

# An option or an environment variable may set a plan before future is loaded.
has_workers <- function() {
  requireNamespace("future", quietly = TRUE) &&
    !inherits(future::plan(), "sequential")
}

run_batches <- function(batches, study, tick, settings = list()) {
  withr::local_options(settings)
  results <- lapply(batches, function(seeds) {
    replicates <- lapply(seeds, run_replicate, study)
    tick()
    replicates
  })
  unlist(results, recursive = FALSE)
}

# Each worker gets one share of the batches, so the study is sent to it once.
run_on_workers <- function(batches, study, tick) {
  workers <- min(future::nbrOfWorkers(), length(batches))
  shares <- split(batches, sort(rep_len(seq_len(workers), length(batches))))
  settings <- Filter(Negate(is.null), options("plgp.avx2", "plgp.memory"))
  # Several workers fill the cores already.
  if (workers > 1) {
    settings$plgp.threads <- 1
  }
  needs <- workspace_needs(study[c("scenario", "strategies")])
  start <- function(share) {
    # The task goes under a name that none of the user's objects will have.
    task <- rlang::call2(run_batches, share, study, tick, settings)
    future::future(
      quote(base::eval(.plgp_task)),
      substitute = FALSE,
      globals = c(needs$globals, list(.plgp_task = task)),
      packages = c("plgpdesign", needs$packages),
      # Each replicate seeds itself.
      seed = NULL
    )
  }
  results <- withCallingHandlers(
    future::value(lapply(unname(shares), start)),
    # Recent versions of future turn an interrupt into an error.
    FutureInterruptError = function(error) rlang::interrupt()
  )
  unlist(results, recursive = FALSE)
}

# What the functions in a list use from the workspace and attached packages.
# future does not look inside lists, and a worker has only what it is sent.
workspace_needs <- function(x) {
  needs <- list(globals = list(), packages = NULL)
  for (fun in rapply(x, list, "function", how = "unlist")) {
    found <- future::getGlobalsAndPackages(
      fun,
      environment(fun) %||% baseenv(),
      maxSize = Inf
    )
    names <- intersect(names(found$globals), names(globalenv()))
    needs$globals[names] <- mget(names, globalenv())
    needs$packages <- c(needs$packages, found$packages)
  }
  needs
}

# Calling the C++ core: its threads, and its errors.

process <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  # Its parent may have started threads before it was forked and loaded us.
  forked <- isNamespaceLoaded("parallel") && parallelly::isForkedChild()
  process$id <- if (forked) 0L else Sys.getpid()
}

thread_count <- function() {
  # OpenMP's threads do not survive a fork, and waiting for them would hang.
  if (Sys.getpid() != process$id) {
    return(1L)
  }
  check_count(getOption("plgp.threads", 2L), "options(plgp.threads)", 1, 1024)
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

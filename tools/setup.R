# Installs the package into .deps, a library inside the checkout, with whatever
# it needs that this machine lacks. The other scripts here source it.

library <- file.path(getwd(), ".deps", getRversion()[, 1:2])
dir.create(library, recursive = TRUE, showWarnings = FALSE)
.libPaths(c(library, .libPaths()))
Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
if (!nzchar(Sys.getenv("MAKEFLAGS"))) {
  Sys.setenv(MAKEFLAGS = "-j2")
}
# testthat needs fs, which otherwise wants libuv's headers on the machine.
if (!nzchar(Sys.getenv("USE_BUNDLED_LIBUV"))) {
  Sys.setenv(USE_BUNDLED_LIBUV = "1")
}

# Entries of DESCRIPTION, such as "Rcpp (>= 1.0.10)".
declared <- function(fields) {
  trimws(unlist(strsplit(read.dcf("DESCRIPTION", fields), ",")))
}

install_missing <- function(entries) {
  packages <- sub("[ (].*", "", entries)
  oldest <- ifelse(grepl(">=", entries), gsub(".*>= *|[)]", "", entries), "0.0")
  lacking <- function() {
    present <- mapply(
      function(package, version) {
        nzchar(system.file(package = package)) &&
          utils::packageVersion(package) >= version
      },
      packages,
      oldest
    )
    unique(packages[!present])
  }
  if (length(lacking()) > 0) {
    repos <- getOption("repos")
    if ("@CRAN@" %in% repos) {
      utils::chooseCRANmirror(FALSE, 1)
    }
    utils::install.packages(lacking(), library, Ncpus = 2)
  }
  if (length(lacking()) > 0) stop("Could not install ", toString(lacking()))
}

install_missing(declared(c("Imports", "LinkingTo")))
message("Building plgpdesign (about a minute the first time)")
log <- tempfile()
status <- system2(
  file.path(R.home("bin"), "R"),
  c("CMD INSTALL -l", shQuote(library), "."),
  stdout = log,
  stderr = log
)
if (status != 0) {
  writeLines(readLines(log))
  stop("plgpdesign did not build.")
}

# A function to call with the work done so far. It opens a bar only once the
# work has proved slow, since opening one costs more than a small design.
progress_reporter <- function(name, total, env = parent.frame()) {
  force(env)
  started <- proc.time()[[3]]
  bar <- NULL
  function(done) {
    # In a knitted report the bar would be left behind as text.
    if (
      proc.time()[[3]] - started > 1 && !isTRUE(getOption("knitr.in.progress"))
    ) {
      bar <<- bar %||%
        cli::cli_progress_bar(
          name,
          total = total,
          current = FALSE,
          auto_terminate = FALSE,
          .envir = env
        )
      cli::cli_progress_update(set = done, id = bar)
    }
  }
}

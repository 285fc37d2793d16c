# The source as a graph of files, for test-layers.R. It is at hand only in a
# checkout.

source_files <- function(folder = test_path("..", "..", "R")) {
  files <- list.files(folder, "[.]R$", full.names = TRUE)
  skip_if(length(files) == 0, "The source is not at hand.")
  files <- files[basename(files) != "RcppExports.R"]
  setNames(files, basename(files))
}

# What a file assigns at its top level, by name.
definitions <- function(file) {
  is_definition <- function(x) rlang::is_call(x, "<-") && is.name(x[[2]])
  code <- Filter(is_definition, as.list(parse(file)))
  setNames(lapply(code, `[[`, 3), vapply(code, function(x) deparse(x[[2]]), ""))
}

# A row for each use of a `name` in the file `from` that the file `to` defines.
file_calls <- function(files = source_files()) {
  code <- lapply(files, definitions)
  home <- setNames(rep(names(code), lengths(code)), unlist(lapply(code, names)))
  used <- lapply(code, function(values) {
    globals <- lapply(values, function(x) {
      codetools::findGlobals(as.function(list(x)))
    })
    intersect(unlist(globals), names(home))
  })
  calls <- data.frame(
    from = rep(names(used), lengths(used)),
    name = unlist(used)
  )
  calls$to <- unname(home[calls$name])
  calls[calls$from != calls$to, ]
}

# The calls that lead, through others, back to their own file.
circular_calls <- function(calls) {
  files <- union(calls$from, calls$to)
  reaches <- table(factor(calls$from, files), factor(calls$to, files)) > 0
  for (doubling in seq_len(log2(length(files)) + 1)) {
    reaches <- reaches | reaches %*% reaches > 0
  }
  calls[reaches[cbind(calls$to, calls$from)], ]
}

# From the bottom up. A file is named for its layer.
layers <- c(
  "utils",
  "data",
  "spec",
  "measure",
  "engine",
  "rule",
  "infer",
  "trial",
  "analysis",
  "study",
  "show"
)

layer_of <- function(files) match(sub("-.*", "", files), layers)

upward_calls <- function(calls) {
  calls[layer_of(calls$to) > layer_of(calls$from), ]
}

# Times the public calls and their peers in one run, and writes docs/speed.md.
# From the package's root, with nothing else running:
#   Rscript bench/speed.R [peers] [calls] [loops]
# Needs laGP, hetGP, DiceKriging, covadap and carat, and Linux for the memory.
library(plgpdesign)
for (file in c(
  "measure",
  "references",
  "speed-peers",
  "speed-calls",
  "speed-loops",
  "markdown"
)) {
  source(file.path("bench", paste0(file, ".R")))
}

parts <- list(peers = time_peers, calls = time_calls, loops = time_loops)
wanted <- commandArgs(trailingOnly = TRUE)
for (name in if (length(wanted) > 0) wanted else names(parts)) {
  set.seed(2027)
  table <- parts[[name]]()
  writeLines(markdown_table(table))
  fill_in(file.path("docs", "speed.md"), name, markdown_table(table))
}

processor <- grep("^model name", readLines("/proc/cpuinfo"), value = TRUE)
fill_in(
  file.path("docs", "speed.md"),
  "machine",
  sprintf(
    "Measured on %d cores of an %s (AVX2: %s), with R %s and the BLAS `%s`.",
    length(processor),
    sub(".*: ", "", processor[1]),
    if (plgpdesign:::cpp_has_avx2()) "yes" else "no",
    getRversion(),
    basename(dirname(extSoftVersion()[["BLAS"]]))
  )
)

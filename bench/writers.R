# Stresses plgp_update(): writers at once, writers killed, and a full disk.
#   Rscript bench/writers.R [an empty folder on a disk of under 1 MB]
library(plgpdesign)

new_file <- function(folder = tempdir()) {
  file <- tempfile("trial", folder, ".rds")
  saveRDS(plgp_design(y ~ age), file)
  file
}
randomise <- function(file, ids) {
  for (id in ids) {
    plgpdesign::plgp_update(file, function(trial) {
      plgpdesign::plgp_assign(trial, data.frame(id = id, age = stats::rnorm(1)))
    })
  }
}
count <- function(file) {
  trial <- plgp_update(file, identity, timeout = 1)
  stopifnot(plgp_verify(trial)$ok)
  nrow(plgp_pending(trial))
}

file <- new_file()
writers <- lapply(0:3, function(i) {
  callr::r_bg(randomise, list(file, 100 * i + 1:100))
})
for (writer in writers) {
  writer$wait()
}
cat("Four writers of 100 left", count(file), "patients.\n")

file <- new_file()
mid_write <- 0
for (i in 1:200) {
  writer <- parallel::mcparallel(randomise(file, 1000 * i + 1:999))
  Sys.sleep(stats::runif(1, 0, 0.05))
  tools::pskill(writer$pid, tools::SIGKILL)
  suppressWarnings(parallel::mccollect(writer))
  mid_write <- mid_write + file.exists(paste0(file, ".part"))
  plgp_update(file, identity, timeout = 1)
}
cat(
  "200 kills,",
  mid_write,
  "of them while saving, left",
  count(file),
  "patients.\n"
)

for (folder in commandArgs(trailingOnly = TRUE)) {
  file <- new_file(folder)
  randomise(file, 1:5)
  filler <- file.path(folder, "filler")
  suppressWarnings(try(writeBin(raw(1e6), filler), silent = TRUE))
  refused <- tryCatch(randomise(file, 6), plgp_error_file = conditionMessage)
  unlink(filler)
  cat(refused, "\nAfter a full disk the file has", count(file), "patients.\n")
}

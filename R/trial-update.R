#' Change a saved trial safely
#'
#' Locks the file, opens the trial, applies `fun`, and replaces the file with
#' the result. Any number of people or processes may do so at once: each waits
#' its turn, and sees all that the others saved. Nothing is returned until it is
#' saved, so read an allocation from the result, never from inside `fun`.
#'
#' Save a new trial once with [saveRDS()], and change it only this way from then
#' on. An error, a killed process or a full disk leaves the file as it was, and
#' the lock free. An empty `.lock` file stays beside it. The folder must be on a
#' file system with working locks: one synchronised between machines has none.
#' Keep back-ups too, as a power cut can lose what was just written.
#'
#' @section Sharing a trial:
#' Give the file and its folder to a group that may write to both. The file
#' keeps its group and its mode, and belongs to whoever saved it last, unless
#' that was root. Access control lists on the file itself are not kept, so set
#' them on the folder. The lock follows the file's permissions. A read-only file
#' is refused.
#'
#' @section Concealment:
#' Whoever has the file or the seed can work out the next arm, so keep both from
#' those who recruit, and leave `seed` out of a live trial. Even without them,
#' someone with this package and every earlier unit's covariates and arm guesses
#' about 84% of the default rule's arms. From the arms' counts alone it is 57%,
#' against 71% under blocks of four. The first figure is about the `coin` of
#' [plgp_rule()]. With 100 walk-ins and five covariates, imbalance costs 0.8
#' units' worth of information at the default 0.85, 1.7 at 0.7, 2.9 at 0.6 and 6
#' at 0.5 (Atkinson's loss, over 200 trials).
#'
#' @param file A string: the path of a saved trial.
#' @param fun A function that takes the trial and returns it, changed.
#' @param timeout A number of seconds to wait for the lock.
#' @return The updated design.
#' @examples
#' file <- tempfile(fileext = ".rds")
#' saveRDS(plgp_design(y ~ age, id = "patient"), file)
#'
#' arrival <- data.frame(patient = "A-001", age = 61)
#' trial <- plgp_update(file, function(trial) plgp_assign(trial, arrival))
#' plgp_pending(trial)
#' @export
plgp_update <- function(file, fun, timeout = 60) {
  check_string(file)
  require_that(is.function(fun), fun, "fun", "a function")
  require_that(
    are_numbers(timeout, 1, 0, longest_wait),
    timeout,
    "timeout",
    "a number of seconds"
  )
  if (!utils::file_test("-f", file)) {
    refuse(
      "file",
      "There is no file {.val {file}}.",
      i = "Save a new trial once with {.fn saveRDS}."
    )
  }
  # Links to one file must share one lock.
  path <- normalizePath(file)
  on_file_fault(
    "{.val {file}} cannot be changed: it is read-only, or not shared with you.",
    close(file(path, "r+b", raw = TRUE))
  )
  lock <- lock_trial(path, timeout)
  withr::defer(filelock::unlock(lock))
  opened <- tools::md5sum(path)
  saved <- check_design(read_trial(path))
  design <- fun(saved)
  if (
    !inherits(design, "plgp_design") || !continues(check_design(design), saved)
  ) {
    refuse(
      "state",
      "{.arg fun} must return the trial that it is given, changed. Saving this
       result would lose events, so the file is as it was."
    )
  }
  if (tools::md5sum(path) != opened) {
    refuse(
      "file",
      "{.val {file}} was saved while {.arg fun} ran, so this change was not."
    )
  }
  write_trial(design, path)
  design
}

# In seconds. The lock takes milliseconds, which must fit in an integer.
longest_wait <- 1e6

read_trial <- function(path) {
  on_file_fault(
    "{.val {path}} cannot be read: it is cut short, or is not a saved trial.
     Open an earlier copy.",
    readRDS(path)
  )
}

# Renaming is atomic, so a reader sees the old file or the new.
write_trial <- function(design, path) {
  draft <- paste0(path, ".part")
  withr::defer(remove_file(draft))
  fault <- "{.val {path}} could not be saved, and is as it was. Is the disk
    full, or the folder read-only?"
  on_file_fault(fault, {
    remove_file(draft)
    create_file(draft, "600")
    saveRDS(design, draft)
    # R does not report every failed write.
    readRDS(draft)
  })
  copy_access(path, draft)
  if (loses_group(path, draft)) {
    refuse(
      "file",
      "{.val {path}} is as it was: saving would take it from its group, and so
       change who may open it.",
      i = "Join that group, or give the file one that you belong to."
    )
  }
  on_file_fault(fault, file.rename(draft, path))
}

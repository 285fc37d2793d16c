# The lock on a saved trial: an empty file beside it, which the system lets one
# process hold at a time. Whoever may change the trial must be able to take it.

lock_trial <- function(path, timeout) {
  name <- paste0(path, ".lock")
  if (needs_renewing(name)) {
    renew_lock(name, path, timeout)
  }
  # The trial may have been shared since its lock was made.
  copy_access(path, name)
  wait_for_lock(name, path, timeout)
}

# Whether the lock file is missing, closed to this user, or a link to some other
# file. On Windows a new file takes its folder's permissions, which serve.
needs_renewing <- function(name) {
  .Platform$OS.type == "unix" &&
    (file.access(name, write_access) != 0 || nzchar(Sys.readlink(name)))
}

# The mode that asks `file.access()` about writing.
write_access <- 2

# Two processes that renewed a lock at once would each hold their own. So they
# take turns, by a second lock that is open to all and lasts only for this.
renew_lock <- function(name, path, timeout) {
  turn <- paste0(name, ".new")
  fault <- "{.val {path}} could not be locked. May you write to its folder?"
  if (!file.exists(turn)) {
    on_file_fault(fault, create_file(turn, "666"))
  }
  lock <- wait_for_lock(turn, path, timeout)
  withr::defer(filelock::unlock(lock))
  withr::defer(remove_file(turn))
  if (needs_renewing(name)) {
    remove_file(name)
    on_file_fault(fault, create_file(name, "600"))
    copy_access(path, name)
  }
}

wait_for_lock <- function(name, path, timeout) {
  lock <- on_file_fault(
    "{.val {path}} could not be locked.",
    filelock::lock(name, timeout = 1000 * timeout)
  )
  if (is.null(lock)) {
    refuse(
      "file",
      "Another process has held {.val {path}} for {timeout} second{?s}. Nothing
       was changed.",
      i = "Try again. The lock ends with the process that holds it."
    )
  }
  lock
}

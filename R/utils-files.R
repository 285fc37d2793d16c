# Making and removing files, and who may open them.

# By default `unlink()` reads `*`, `?` and `[` in a name as a pattern.
remove_file <- function(name) unlink(name, expand = FALSE)

# An empty file that has its `mode` from the first moment.
create_file <- function(name, mode) {
  umask <- Sys.umask(xor(as.octmode("777"), as.octmode(mode)))
  withr::defer(Sys.umask(umask))
  file.create(name)
}

# Gives one file another's owner, group and mode, as far as this user may: only
# root can give a file away, and only a file's owner can change the rest.
copy_access <- function(from, to) {
  wanted <- file.info(from)
  now <- file.info(to)
  # R has no function for these two. Windows has no such ids.
  set_id <- function(command, id) {
    arguments <- c(sprintf("%d", id), shQuote(to))
    system2(command, arguments, stdout = FALSE, stderr = FALSE)
  }
  if (isTRUE(now$uid == root_id && wanted$uid != root_id)) {
    set_id("chown", wanted$uid)
  }
  if (isTRUE(now$gid != wanted$gid)) {
    set_id("chgrp", wanted$gid)
  }
  Sys.chmod(to, wanted$mode, use_umask = FALSE)
}

root_id <- 0L

# Whether `to` lacks the group of `from`, where that group's rights are not just
# everyone's. They are the last two digits of the mode.
loses_group <- function(from, to) {
  files <- file.info(c(from, to))
  digits <- strsplit(format(files$mode[1], width = 4), "")[[1]]
  isTRUE(files$gid[1] != files$gid[2]) && digits[3] != digits[4]
}

on_file_fault <- function(message, code, env = parent.frame()) {
  result <- tryCatch(code, error = identity, warning = identity)
  if (inherits(result, "condition")) {
    refuse("file", message, parent = result, env = env)
  }
  result
}

saved_trial <- function(env = parent.frame()) {
  file <- file.path(withr::local_tempdir(.local_envir = env), "trial.rds")
  saveRDS(plgp_design(y ~ age, seed = 1), file)
  file
}
arrive <- function(id) {
  function(trial) plgp_assign(trial, data.frame(id = id, age = 50 + id))
}

test_that("writers at once lose no one", {
  skip_if_not_installed("callr")
  file <- saved_trial()
  write <- function(file, ids) {
    for (id in ids) {
      plgpdesign::plgp_update(file, function(trial) {
        plgpdesign::plgp_assign(trial, data.frame(id = id, age = id %% 7))
      })
    }
  }
  writers <- lapply(list(1:25, 26:50), function(ids) {
    callr::r_bg(write, list(file, ids))
  })
  for (writer in writers) {
    writer$wait()
  }
  expect_setequal(plgp_pending(readRDS(file))$id, 1:50)
  expect_true(plgp_verify(readRDS(file))$ok)
})

test_that("a held lock times out, and ends with its holder", {
  skip_if_not_installed("callr")
  file <- saved_trial()
  holder <- callr::r_session$new()
  holder$run(
    function(name) is.null(assign("lock", filelock::lock(name), globalenv())),
    list(paste0(file, ".lock"))
  )
  expect_refusal(plgp_update(file, arrive(1), 0.05), "Another process")
  holder$kill()
  expect_identical(plgp_update(file, arrive(1)), readRDS(file))
})

test_that("a failed update leaves the file as it was", {
  file <- saved_trial()
  stale <- readRDS(file)
  saved <- plgp_update(file, arrive(1))
  expect_error(plgp_update(file, function(trial) stop("slip")), "slip")
  expect_refusal(plgp_update(file, plgp_pending), "lose events")
  expect_refusal(
    plgp_update(file, function(trial) arrive(2)(stale)),
    "lose events"
  )
  expect_identical(readRDS(file), saved)
  nested <- function(trial) {
    plgp_update(file, arrive(2))
    arrive(3)(trial)
  }
  expect_refusal(plgp_update(file, nested), "saved while")
  expect_equal(plgp_pending(readRDS(file))$id, 1:2)
})

test_that("a missing or truncated file is named as such", {
  file <- saved_trial()
  expect_refusal(plgp_update(paste0(file, "{x}"), identity), "no file")
  writeBin(readBin(file, "raw", 200), file)
  expect_refusal(plgp_update(file, identity), "cut short")
})

test_that("a private file stays private", {
  skip_on_os("windows")
  file <- saved_trial()
  Sys.chmod(file, "660", use_umask = FALSE)
  plgp_update(file, arrive(1))
  expect_equal(format(file.mode(paste0(file, c("", ".lock")))), c("660", "660"))
})

test_that("a name is never a pattern", {
  skip_on_os("windows")
  folder <- dirname(saved_trial())
  others <- file.path(folder, paste0("ab.rds", c(".part", ".lock.new")))
  file.create(others)
  for (name in c("a*.rds", "a?.rds", "a[b].rds", "{a} 'b'.rds")) {
    file <- file.path(folder, name)
    file.copy(file.path(folder, "trial.rds"), file)
    plgp_update(file, arrive(1))
    expect_equal(plgp_pending(readRDS(file))$id, 1)
    expect_equal(file.exists(others), c(TRUE, TRUE), label = name)
  }
})

test_that("a lock follows the trial's mode, and is never a link", {
  skip_on_os("windows")
  file <- saved_trial()
  lock <- paste0(file, ".lock")
  other <- withr::local_tempfile(lines = "private")
  Sys.chmod(other, "600")
  file.symlink(other, lock)
  for (mode in c("644", "660")) {
    Sys.chmod(file, mode, use_umask = FALSE)
    plgp_update(file, identity)
    expect_equal(format(file.mode(c(lock, other))), c(mode, "600"))
  }
  expect_setequal(dir(dirname(file)), basename(c(file, lock)))
})

# Permissions do not bind root, but only root can act as other users. These are
# made-up ids: each user has a group of the same number, and may be in `team`.
ann <- 61001L
bob <- 61002L
team <- 61000L

as_user <- function(user, code, groups = team) {
  ids <- sprintf(
    "--%s=%d",
    c("reuid", "regid", "groups"),
    c(user, user, groups)
  )
  rscript <- file.path(R.home("bin"), "Rscript")
  libraries <- paste(.libPaths(), collapse = ":")
  suppressWarnings(system2(
    "setpriv",
    c(ids, shQuote(rscript), "--vanilla", "-e", shQuote(code)),
    stdout = TRUE,
    stderr = TRUE,
    env = c(paste0("R_LIBS=", shQuote(libraries)), "R_TESTS=")
  ))
}

# "saved", or the refusal.
update_as <- function(user, file, ...) {
  code <- "cat(tryCatch({plgpdesign::plgp_update(%s, identity); 'saved'},
    plgp_error = conditionMessage))"
  paste(as_user(user, sprintf(code, deparse(file)), ...), collapse = " ")
}

set_access <- function(file, user, group, mode) {
  system2("chown", c(sprintf("%d:%d", user, group), shQuote(file)))
  Sys.chmod(file, mode, use_umask = FALSE)
}

access_of <- function(file) {
  info <- file.info(file)
  paste(info$uid, info$gid, format(info$mode))
}

team_trial <- function(env = parent.frame()) {
  skip_on_cran()
  skip_if_not(Sys.info()[["effective_user"]] == "root", "not root")
  skip_if_not(nzchar(Sys.which("setpriv")), "no setpriv")
  withr::local_dir("/tmp", .local_envir = env)
  loads <- as_user(ann, "cat(requireNamespace('plgpdesign', quietly = TRUE))")
  skip_if_not(identical(loads, "TRUE"), "others cannot load the package")
  folder <- withr::local_tempdir(tmpdir = "/tmp", .local_envir = env)
  file <- file.path(folder, "trial.rds")
  saveRDS(plgp_design(y ~ age, seed = 1), file)
  set_access(folder, ann, team, "770")
  set_access(file, ann, team, "660")
  file
}

test_that("a group shares a trial, whatever lock was left", {
  file <- team_trial()
  lock <- paste0(file, ".lock")
  # As version 0.2.0 left it: in the group of the first to save.
  file.create(lock)
  set_access(lock, ann, ann, "660")
  expect_equal(update_as(bob, file), "saved")
  expect_equal(access_of(c(file, lock)), rep(paste(bob, team, 660), 2))
  expect_equal(update_as(ann, file), "saved")
  plgp_update(file, identity)
  expect_equal(access_of(file), paste(ann, team, 660))
  # Its owner has left the group, and so cannot give it to the new file.
  expect_match(update_as(ann, file, groups = ann), "from its group")
  expect_equal(access_of(file), paste(ann, team, 660))
})

test_that("a read-only trial is refused, until it is writable again", {
  file <- team_trial()
  lock <- paste0(file, ".lock")
  Sys.chmod(file, "444")
  expect_match(update_as(ann, file), "read-only")
  expect_false(file.exists(lock))
  # Version 0.2.0 left a read-only lock at this point.
  file.create(lock)
  set_access(lock, ann, ann, "444")
  Sys.chmod(file, "644")
  expect_equal(update_as(ann, file), "saved")
})

test_that("a report replaces only the file named, and keeps it private", {
  skip_on_os("windows")
  skip_if_not_installed("callr")
  skip_if_not_installed("rmarkdown")
  skip_if_not(rmarkdown::pandoc_available())
  trial <- plgp_design(y ~ age)
  names <- c("a*.html", "ab.html", "folder.html")
  files <- file.path(withr::local_tempdir(), names)
  file.create(files[1:2])
  dir.create(files[3])
  Sys.chmod(files[1], "600")
  plgp_report(trial, files[1], overwrite = TRUE)
  expect_equal(file.size(files[1:2]) > 0, c(TRUE, FALSE))
  expect_equal(format(file.mode(files[1])), "600")
  expect_refusal(plgp_report(trial, files[3], overwrite = TRUE), "a path")
})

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

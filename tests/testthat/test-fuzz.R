test_that("odd input gives the clean answer, a sound one or our error", {
  verdicts <- vapply(seq_len(test_size(300, 5000)), fuzz_case, "", fuzz_calls())
  expect_setequal(unique(verdicts), c("refused", "worked", "same"))
})

test_that("odd input gives a sound result or one of our errors", {
  verdicts <- vapply(seq_len(test_size(200, 5000)), fuzz_case, "", fuzz_calls())
  expect_setequal(verdicts, c("refused", "worked"))
})

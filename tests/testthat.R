library(testthat)
library(plgpdesign)

test_check("plgpdesign")

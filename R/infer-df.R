# The variance and degrees of freedom of sum(gradient * the means at `cells`).

combined_variance <- function(vcov, cells, gradient) {
  max(0, sum(vcov[cells, cells] * tcrossprod(gradient)))
}

# Satterthwaite's (1946), with only the noise taken as estimated. They are fewer
# where a few units carry the weight.
satterthwaite_df <- function(means, cells, gradient) {
  influence <- means$influence
  weights <- drop(influence$weights[, cells, drop = FALSE] %*% gradient)
  share <- weights^2 * influence$expected
  estimated <- combined_variance(influence$noise, cells, gradient) /
    combined_variance(means$vcov, cells, gradient)
  df <- sum(share)^2 / sum(share^2) / min(1, estimated)^2
  min(df, length(share) - length(means$value), na.rm = TRUE)
}

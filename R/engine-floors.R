# Floors: prior variance that is added to the learned kernel in the directions
# where the units are lopsided. Outcomes cannot show how the surface behaves
# there, and the learned variances would shrink it towards flat.
#
# Each floor is a set of features with independent standard normal slopes. The
# `blocks` each have some columns, by `key`, and a `map` from those to features.
# The `pairs` each have two columns' soft signs, and their product.

floor_features <- function(x, gp) {
  floors <- gp$floors
  columns <- function(key) x[, match(key, gp$features$key), drop = FALSE]
  features <- lapply(floors$blocks, function(block) {
    kept <- block$key %in% gp$features$key
    columns(block$key[kept]) %*% block$map[kept, , drop = FALSE]
  })
  pairs <- floors$pairs
  if (length(pairs$size) > 0) {
    side <- function(end) {
      soft_signs(columns(end$key), pairs$sharpness) -
        rep(end$centre, each = nrow(x))
    }
    a <- side(pairs$first)
    b <- side(pairs$second)
    features$pairs <- cbind(a, b, a * b) * rep(pairs$size, each = nrow(x))
  }
  do.call(cbind, features)
}

soft_signs <- function(x, sharpness) tanh(sharpness * x)

# The core's model with one more term: a dot kernel on the columns after the
# first `used`, in each arm's own surface or else in the shared one.
with_floor_term <- function(model, used, width, by_arm) {
  model$shape <- c(model$shape, match("dot", shapes))
  model$parameter <- c(model$parameter, 0)
  model$first <- c(model$first, used + 1L)
  model$width <- c(model$width, width - used)
  model$custom <- c(model$custom, list(NULL))
  model$terms <- c(model$terms, length(model$shape))
  model$shared <- c(model$shared, !by_arm)
  model$own <- rbind(model$own, by_arm)
  model
}

# The one search for a root.

# Where a falling function is zero, or else the end of `range` that the zero is
# past. It strides out from `from`, at first by a fraction of `step`, and ends
# within `tolerance` steps.
falling_root <- function(
  fun,
  from,
  step,
  range = c(-Inf, Inf),
  tolerance = 1e-10
) {
  inside <- function(value) min(max(value, range[1]), range[2])
  near <- inside(from)
  at_near <- fun(near)
  for (stride in sign(at_near) * step * 4^(-1:8)) {
    far <- inside(near + stride)
    at_far <- fun(far)
    if (at_near * at_far <= 0) {
      break
    }
    near <- far
    at_near <- at_far
  }
  if (near == far) {
    return(if (at_near == 0) near else range[1 + (at_near > 0)])
  }
  values <- c(at_near, at_far)[order(c(near, far))]
  stats::uniroot(
    fun,
    sort(c(near, far)),
    f.lower = values[1],
    f.upper = values[2],
    tol = tolerance * step
  )$root
}

# What a divisor is held above, where it may be zero.
tiny <- 1e-300

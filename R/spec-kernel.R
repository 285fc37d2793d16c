#' Kernels
#'
#' A kernel is the prior covariance of the outcome's surface between two
#' covariate vectors \eqn{x} and \eqn{z}, at distance \eqn{r = \|x - z\|}.
#' Kernels combine with `+` and `*`. A parameter that is given is fixed; one
#' left out is learned from the outcomes.
#'
#' | Kernel | Formula |
#' |---|---|
#' | `kernel_rbf()` | \eqn{\exp(-r^2 / (2 \omega))}, the paper's eq. 12 |
#' | `kernel_dot()` | \eqn{\omega + x^\top z}, the paper's eq. 13 |
#' | `kernel_matern(0.5)` | \eqn{e^{-s}} |
#' | `kernel_matern(1.5)` | \eqn{(1 + s) e^{-s}} |
#' | `kernel_matern(2.5)` | \eqn{(1 + s + s^2 / 3) e^{-s}} |
#'
#' Here \eqn{s = \sqrt{2 \nu} \, r / \ell}, for lengthscale \eqn{\ell}. Under
#' [plgp_model()] a kernel sees the standardised covariates, and under
#' [plgp_paper_model()] the raw ones.
#'
#' @param omega A positive number (or zero, for `kernel_dot()`), or `NULL` to
#'   learn it.
#' @param nu A number, the smoothness: 0.5, 1.5 or 2.5.
#' @param lengthscale A positive number, or `NULL` to learn it.
#' @param fun A function of two numeric matrices with a row per unit. It returns
#'   the matrix of covariances between their rows, and must be positive
#'   semi-definite. It runs on one thread, and is saved in a design together
#'   with its environment.
#' @return A `plgp_kernel`.
#' @examples
#' kernel_dot(1) + kernel_rbf() * kernel_matern(1.5, lengthscale = 2)
#'
#' squared <- kernel_custom(function(a, b) (1 + tcrossprod(a, b))^2)
#' plgp_fit(y_factual ~ bw + momage, ihdp[1:100, ],
#'   arm_column = "treatment", model = plgp_model(squared)
#' )
#' @name kernels
NULL

# In the order of `Shape` in src/core/dense.h.
shapes <- c("rbf", "matern0.5", "matern1.5", "matern2.5", "dot", "custom")

# A kernel is a sum of `terms`, each a product of some of its leaves. Each leaf
# has a `shape`, a `parameter` (NA to learn it), a `fun` if it is custom, and
# reads the plain columns unless it is `on_curves` or `on_raw`. `size` scales
# each term's prior variance in the shared surface, and `own_size` in each arm's
# own. `for_arrivals` scales it again when arrivals get arms, and
# `for_conditional` the own variances when a rule aims at conditional effects.
new_kernel <- function(
  shape,
  parameter,
  terms,
  fun = vector("list", length(shape)),
  on_curves = logical(length(shape)),
  on_raw = logical(length(shape)),
  size = rep(1, length(terms)),
  own_size = size,
  for_arrivals = rep(1, length(terms)),
  for_conditional = rep(1, length(terms))
) {
  kernel <- list(
    shape = shape,
    parameter = parameter,
    fun = fun,
    on_curves = on_curves,
    on_raw = on_raw,
    terms = terms,
    size = size,
    own_size = own_size,
    for_arrivals = for_arrivals,
    for_conditional = for_conditional
  )
  class(kernel) <- "plgp_kernel"
  kernel
}

leaf_kernel <- function(shape, parameter, fun = NULL) {
  new_kernel(shape, parameter %||% NA_real_, list(1L), list(fun))
}

#' @rdname kernels
#' @export
kernel_rbf <- function(omega = NULL) {
  leaf_kernel("rbf", if (!is.null(omega)) check_positive(omega))
}

#' @rdname kernels
#' @export
kernel_dot <- function(omega = NULL) {
  leaf_kernel("dot", if (!is.null(omega)) check_number(omega, min = 0))
}

#' @rdname kernels
#' @export
kernel_matern <- function(nu = 2.5, lengthscale = NULL) {
  shape <- if (is_number(nu)) paste0("matern", sprintf("%.15g", nu))
  require_that(shape %in% shapes, nu, "nu", "0.5, 1.5 or 2.5")
  leaf_kernel(shape, if (!is.null(lengthscale)) check_positive(lengthscale))
}

#' @rdname kernels
#' @export
kernel_custom <- function(fun) {
  leaf_kernel("custom", 1, check_function(fun))
}

#' @export
Ops.plgp_kernel <- function(e1, e2) {
  operator <- .Generic # nolint: object_usage_linter.
  if (
    !operator %in% c("+", "*") ||
      missing(e2) ||
      !inherits(e1, "plgp_kernel") ||
      !inherits(e2, "plgp_kernel")
  ) {
    refuse(
      "argument",
      "Kernels combine only with kernels, by {.code +} and {.code *}."
    )
  }
  right <- lapply(e2$terms, `+`, length(e1$shape))
  terms <- if (operator == "+") {
    c(e1$terms, right)
  } else {
    Map(c, rep(e1$terms, each = length(right)), right)
  }
  new_kernel(
    c(e1$shape, e2$shape),
    c(e1$parameter, e2$parameter),
    terms,
    c(e1$fun, e2$fun)
  )
}

# A saved kernel made afresh from its leaves, which checks them.
rebuild_kernel <- function(kernel) {
  leaves <- Map(rebuild_leaf, kernel$shape, kernel$parameter, kernel$fun)
  leaves <- Reduce(`+`, leaves)
  new_kernel(leaves$shape, leaves$parameter, kernel$terms, leaves$fun)
}

rebuild_leaf <- function(shape, parameter, fun) {
  parameter <- if (!is.na(parameter)) parameter
  switch(
    shape,
    rbf = kernel_rbf(parameter),
    dot = kernel_dot(parameter),
    custom = kernel_custom(fun),
    kernel_matern(as.numeric(sub("matern", "", shape)), parameter)
  )
}

leaf_parameter_name <- function(shape) {
  ifelse(startsWith(shape, "matern"), "lengthscale", "omega")
}

leaf_labels <- function(kernel) {
  shape <- kernel$shape
  name <- leaf_parameter_name(shape)
  given <- sprintf("%s(%s = %g)", shape, name, kernel$parameter)
  ifelse(shape == "custom" | is.na(kernel$parameter), shape, given)
}

term_labels <- function(kernel) {
  leaves <- leaf_labels(kernel)
  names(kernel$terms) %||%
    vapply(
      kernel$terms,
      function(term) paste(leaves[term], collapse = " * "),
      ""
    )
}

#' @export
format.plgp_kernel <- function(x, ...) paste(term_labels(x), collapse = " + ")

#' @export
print.plgp_kernel <- function(x, ...) print_text("Kernel: ", x, ...)

# The user's function, with its result checked before C++ reads it.
guard_kernel <- function(fun, column_names) {
  function(a, b) {
    colnames(a) <- colnames(b) <- column_names
    values <- from_user(fun(a, b), "The custom kernel")
    shape <- c(nrow(a), nrow(b))
    if (
      !is.numeric(values) ||
        !identical(dim(values), shape) ||
        !all(is.finite(values))
    ) {
      refuse(
        "user_code",
        "The custom kernel must return a finite {shape[1]} by {shape[2]} matrix
         here, not {describe(values)}."
      )
    }
    values
  }
}

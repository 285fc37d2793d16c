# The functions that a formula calls, kept so that every R process has the same.

# The functions that the calls use, but for base R's. A package's is stored as
# `package::name`, and the user's own as a copy that needs nothing else.
freeze_functions <- function(calls, env) {
  if (length(calls) == 0) {
    return(list())
  }
  names <- unique(unlist(lapply(calls, called_functions)))
  frozen <- lapply(stats::setNames(nm = as.character(names)), function(name) {
    freeze(get0(name, env, "function"), name)
  })
  Filter(Negate(is.null), frozen)
}

called_functions <- function(call) {
  codetools::findGlobals(rlang::new_function(NULL, call), FALSE)$functions
}

# `value` in a form that can be saved, or NULL if base R has it. `open` names
# the functions that are being copied already, since they may call one another.
freeze <- function(value, name, open = character()) {
  if (identical(value, get0(name, baseenv()))) {
    return(NULL)
  }
  if (!is.function(value) || is.primitive(value)) {
    return(value)
  }
  home <- environment(value)
  if (isNamespace(home)) {
    package <- getNamespaceName(home)[[1]]
    return(
      if (identical(home[[name]], value)) {
        call(":::", as.name(package), as.name(name))
      } else {
        value
      }
    )
  }
  self_contained(value, name, open)
}

# A copy of a user's function, with its own copy of each global that it uses.
self_contained <- function(value, name, open) {
  home <- environment(value)
  own <- new.env(parent = baseenv())
  for (global in setdiff(codetools::findGlobals(value), c(open, name))) {
    part <- freeze(get0(global, home), global, c(open, name))
    if (!is.null(part)) {
      own[[global]] <- if (is.function(get0(global, home))) eval(part) else part
    }
  }
  environment(value) <- own
  own[[name]] <- own[[name]] %||% utils::removeSource(value)
  own[[name]]
}

call_environment <- function(functions) {
  from_user(
    list2env(lapply(functions, eval), parent = baseenv()),
    "Loading the formula's functions"
  )
}

# A trial saved by version 0.1.0 kept none, so it takes the workspace's.
with_functions <- function(covariates) {
  covariates$functions <- covariates$functions %||%
    freeze_functions(Filter(is.call, covariates$expressions), globalenv())
  covariates
}

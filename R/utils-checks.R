# Errors, and checks of single arguments.

# The innermost public call, so that an error names what the user typed.
public_call <- function() {
  for (call in rev(sys.calls())) {
    name <- rlang::call_name(call) %||% ""
    if (
      grepl("^(plgp|kernel|scenario)_", name) &&
        name %in% getNamespaceExports("plgpdesign")
    ) {
      return(call[1])
    }
    if (grepl(".plgp_", name, fixed = TRUE)) {
      return(call(sub("\\.plgp_.*", "", name)))
    }
  }
  NULL
}

# The dots are cli templates: a message and its bullets. Users' text goes in by
# substitution only, never by pasting, so that its braces stay text.
refuse <- function(kind, ..., parent = NULL, env = parent.frame()) {
  cli::cli_abort(
    c(...),
    class = c(paste0("plgp_error_", kind), "plgp_error"),
    call = public_call(),
    parent = parent,
    .envir = env
  )
}

caution <- function(kind, ..., env = parent.frame()) {
  cli::cli_warn(
    c(...),
    class = c(paste0("plgp_warning_", kind), "plgp_warning"),
    .envir = env
  )
}

mention <- function(kind, ..., env = parent.frame()) {
  cli::cli_inform(
    c(...),
    class = c(paste0("plgp_message_", kind), "plgp_message"),
    .envir = env
  )
}

# A function that names some rows for a message, by their `labels`.
row_describer <- function(noun, labels) {
  function(rows, capital = FALSE) {
    shown <- id_text(labels[rows])
    if (noun != "row") {
      shown <- paste0('"', shown, '"')
    }
    text <- paste0(noun, if (length(rows) > 1) "s", " ", name_list(shown, 100))
    if (capital) capitalise(text) else text
  }
}

# The first few distinct values, for a message.
first_few <- function(x) {
  x <- unique(x)
  x <- x[seq_len(min(length(x), 5))]
  substr(
    if (is.numeric(x)) id_text(x) else clean_unicode(as.character(x), NULL),
    1,
    60
  )
}

describe <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (is.atomic(x) && length(x) == 1 && !is.object(x)) {
    substr(deparse1(unname(x)), 1, 60)
  } else {
    paste0("<", class(x)[1], "> of length ", length(x))
  }
}

require_that <- function(ok, x, arg, expected) {
  if (!isTRUE(ok)) {
    refuse("argument", "{.arg {arg}} must be {expected}, not {describe(x)}.")
  }
  invisible(x)
}

is_numbers <- function(x) {
  is.numeric(x) && is.null(dim(x)) && length(x) > 0 && all(is.finite(x))
}

is_number <- function(x) is_numbers(x) && length(x) == 1

is_names <- function(x) {
  is.character(x) &&
    !anyNA(x) &&
    all(nzchar(x) & validEnc(x)) &&
    !anyDuplicated(x)
}

# Squares of numbers within this range neither overflow nor vanish.
largest_number <- 1e100

check_number <- function(
  x,
  arg = deparse(substitute(x)),
  min = -largest_number,
  max = largest_number
) {
  require_that(
    is_number(x) && x >= min && x <= max,
    x,
    arg,
    paste("a number from", min, "to", max)
  )
  as.numeric(x)
}

check_positive <- function(x, arg = deparse(substitute(x))) {
  require_that(is_number(x) && x > 0, x, arg, "a positive number")
  check_number(x, arg, 1 / largest_number)
}

check_count <- function(
  x,
  arg = deparse(substitute(x)),
  min = 0,
  max = .Machine$integer.max
) {
  require_that(
    is_number(x) && x == round(x) && x >= min && x <= max,
    x,
    arg,
    paste("a whole number from", min, "to", id_text(max))
  )
  as.integer(x)
}

check_level <- function(x, arg = deparse(substitute(x))) {
  require_that(
    is_number(x) && x > 0 && x < 1,
    x,
    arg,
    "a number between 0 and 1"
  )
}

check_flag <- function(x, arg = deparse(substitute(x))) {
  require_that(rlang::is_bool(x), x, arg, "TRUE or FALSE")
}

check_string <- function(x, arg = deparse(substitute(x))) {
  require_that(is_names(x) && length(x) == 1, x, arg, "a single string")
}

check_function <- function(x, arg = deparse(substitute(x))) {
  require_that(is.function(x), x, arg, "a function")
}

check_class <- function(x, class, arg = deparse(substitute(x))) {
  require_that(
    is.list(x) && inherits(x, class),
    x,
    arg,
    paste0("made by a function such as `", makers[[class]], "()`")
  )
}

makers <- c(
  plgp_design = "plgp_design",
  plgp_fit = "plgp_fit",
  plgp_model = "plgp_model",
  plgp_rule = "plgp_rule",
  plgp_stopping = "plgp_stopping",
  plgp_kernel = "kernel_rbf",
  plgp_scenario = "scenario_custom"
)

# Runs one of rlang's checks of an argument, so that its error has our class.
checked <- function(check) {
  withCallingHandlers(check, rlang_error = function(error) {
    class(error) <- c("plgp_error_argument", "plgp_error", class(error))
    error$call <- public_call()
    stop(error)
  })
}

# Runs users' code, so that its failure says where it came from.
from_user <- function(code, what) {
  withCallingHandlers(code, error = function(error) {
    refuse("user_code", "{what} failed.", parent = error)
  })
}

# An argument that only some types of plot use.
check_unused <- function(given, arg, type) {
  if (given) {
    refuse("argument", "{.arg {arg}} is not used by the {.val {type}} plot.")
  }
}

print_text <- function(prefix, x, ...) {
  checked(rlang::check_dots_empty())
  writeLines(strwrap(paste0(prefix, format(x)), exdent = 2))
  invisible(x)
}

attempt <- function(code) tryCatch(code, error = identity)

refuse_given <- function(arguments, what) {
  if (length(arguments) > 0) {
    refuse("argument", "{.arg {arguments}} cannot be given with {what}.")
  }
}

# NULL while the outcomes cannot support a fit.
unless_unfit <- function(code) {
  tryCatch(code, plgp_error_fit = function(error) NULL)
}

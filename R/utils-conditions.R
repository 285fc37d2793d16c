# Errors, warnings and messages, and the values that they quote.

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

# An error of class `plgp_error_<kind>`. The dots are cli templates: a message
# and its bullets. Users' text must be substituted into them, never pasted, or
# cli would run whatever it has in braces.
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

attempt <- function(code) tryCatch(code, error = identity)

# A function that names some rows for a message, by their `labels`.
row_describer <- function(noun, labels) {
  function(rows, capital = FALSE) {
    shown <- id_text(labels[rows])
    if (noun != "row") {
      shown <- paste0('"', shown, '"')
    }
    nouns <- paste0(noun, if (length(rows) > 1) "s")
    text <- paste(nouns, name_list(shown, quoted_rows))
    if (capital) capitalise(text) else text
  }
}

# How many values a message quotes, and how many characters or digits of each:
# enough to recognise them, in a line or two.
quoted_values <- 5
quoted_width <- 60
quoted_digits <- 7

# Rows are listed at greater length, since the user must look each one up.
quoted_rows <- 100

# The first few distinct values, for a message.
first_few <- function(x) {
  x <- unique(x)
  text <- id_text(x[seq_len(min(length(x), quoted_values))])
  substr(with_bytes_shown(text), 1, quoted_width)
}

# In UTF-8, with any bytes that are not text written out, as in "<fc>".
with_bytes_shown <- function(text) {
  broken <- which(!utf8::utf8_valid(text))
  text[broken] <- iconv(text[broken], "ASCII", "UTF-8", sub = "byte")
  utf8::as_utf8(text)
}

describe <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (is.atomic(x) && length(x) == 1 && !is.object(x)) {
    substr(deparse1(unname(x)), 1, quoted_width)
  } else {
    paste0("<", class(x)[1], "> of length ", length(x))
  }
}

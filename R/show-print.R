# Printing, to the console and in R Markdown.

# What an object shows, as a list of paragraphs and data frames. A class needs
# only this method, and to inherit from "plgp_object", to print and to knit.
document <- function(x) UseMethod("document")

# Plain text, such as the methods paragraph.
#' @export
document.character <- function(x) list(as.vector(x))

#' @export
document.plgp_table <- function(x) list(as.data.frame(x))

#' @export
document.plgp_audit <- function(x) {
  verdict <- if (x$ok) {
    paste0(
      "The audit passes: the replay gives the ",
      count_of(x$arms, "arm"),
      " drawn."
    )
  } else {
    paste0(
      "The audit fails at event ",
      x$event,
      " of the log: ",
      x$problem,
      "."
    )
  }
  list(c(verdict, x$notes))
}

#' @export
print.plgp_object <- function(x, digits = 3, ...) {
  checked(rlang::check_dots_empty())
  lines <- lapply(document(x), function(part) {
    if (is.data.frame(part)) {
      table <- format_table(part, digits)
      c(utils::capture.output(print(table, row.names = FALSE)), "")
    } else {
      # A heading stays next to its table.
      c(strwrap(part, exdent = 2), if (!any(endsWith(part, ":"))) "")
    }
  })
  writeLines(utils::head(unlist(lines), -1))
  invisible(x)
}

#' @exportS3Method knitr::knit_print
# nolint start: object_name_linter.
knit_print.plgp_object <- function(x, ...) {
  # nolint end
  parts <- lapply(document(x), function(part) {
    if (!is.data.frame(part)) {
      return(paste(escape_markdown(part), collapse = "  \n"))
    }
    table <- format_table(part, 3)
    table[] <- lapply(table, function(column) escape_markdown(trimws(column)))
    paste(
      collapse = "\n",
      knitr::kable(
        table,
        "pipe",
        row.names = FALSE,
        col.names = escape_markdown(names(part)),
        align = ifelse(vapply(part, is.numeric, NA), "r", "l")
      )
    )
  })
  knitr::asis_output(paste0("\n\n", parts, "\n\n", collapse = ""))
}

# Users' text must not be read as markup, nor have its quotes, dashes and dots
# restyled by pandoc. HTML character references prevent both, in every format.
escape_markdown <- function(text) {
  text <- gsub("[\r\n]+", " ", text)
  special <- gregexpr(
    "[][\\\\`*_{}<>#|$~^@&!'\"]|-(?=-)|[.](?=[.])",
    text,
    perl = TRUE
  )
  regmatches(text, special) <- lapply(regmatches(text, special), function(x) {
    sprintf("&#%d;", vapply(x, utf8ToInt, 0L))
  })
  text
}

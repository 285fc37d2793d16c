# Text as users type it.

is_text <- function(x) is.character(x) || is.factor(x)

is_blank <- function(x) is.na(if (is_text(x)) clean_text(x) else x)

# Text in UTF-8, without padding, and NA where it is blank. Bytes that are not
# text are refused if the column's `name` is given, and otherwise written out.
clean_text <- function(x, name = NULL) {
  x <- as.character(x)
  values <- unique(x)
  # Most text is printable ASCII with no padding, and needs only to be copied.
  plain <- "^[!-~]([ -~]*[!-~])?$"
  if (all(grepl(plain, values, useBytes = TRUE, perl = TRUE))) {
    return(x[seq_along(x)])
  }
  clean <- values
  not_ascii <- grepl("[^ -~]", values, useBytes = TRUE, perl = TRUE)
  if (any(not_ascii)) {
    clean[not_ascii] <- clean_unicode(values[not_ascii], name)
  }
  trimmed <- gsub("^[\\h\\v]+|[\\h\\v]+$", "", clean, perl = TRUE)
  # `read.csv()` has left " NA" as text only because it was padded.
  trimmed[!nzchar(trimmed) | (trimmed == "NA" & clean != "NA")] <- NA
  trimmed[match(x, values)]
}

clean_unicode <- function(text, name) {
  broken <- which(!utf8::utf8_valid(text))
  if (length(broken) > 0 && !is.null(name)) {
    refuse(
      "data",
      "{.field {name}} has bytes that are not text in this encoding:
       {.val {first_few(text[broken])}}.",
      i = "Read the file again with its own encoding; {.fn read.csv} has
       {.arg fileEncoding}."
    )
  }
  # East Asian keyboards type ASCII's letters and digits in full-width forms.
  chartr("\uff01-\uff5e", "!-~", utf8::utf8_normalize(with_bytes_shown(text)))
}

# Values of any type as the names of levels.
level_text <- function(x, name) {
  if (is.numeric(x)) id_text(x) else clean_text(x, name)
}

# NA where the text is not a number. Typeset text has its own minus sign.
as_number <- function(text) {
  suppressWarnings(as.numeric(sub("\u2212", "-", text, fixed = TRUE)))
}

# Equal for two spellings that saving and reading a file can turn into each
# other: "01" and "1.0", "F" and "FALSE", or one word in two encodings.
spelling_key <- function(text) {
  not_ascii <- which(Encoding(text) == "UTF-8")
  if (length(not_ascii) > 0) {
    text[not_ascii] <- encoding_key(text[not_ascii])
  }
  text <- sub("^0*([0-9]+)([.]0+)?$", "\\1", text, perl = TRUE)
  truth <- as.logical(text)
  replace(text, !is.na(truth), ifelse(truth, "T", "F")[!is.na(truth)])
}

# Equal for text that Unicode counts as the same (NFKC), and for the same UTF-8
# bytes whether or not Windows read them as Latin-1.
encoding_key <- function(text) {
  bytes <- iconv(text, "UTF-8", "CP1252")
  Encoding(bytes) <- "UTF-8"
  utf8::utf8_normalize(
    ifelse(!is.na(bytes) & validUTF8(bytes), bytes, text),
    map_compat = TRUE,
    map_quote = TRUE,
    remove_ignorable = TRUE
  )
}

# As `spelling_key()`, but also ignoring case, spacing and a final point.
loose_key <- function(text) {
  key <- utf8::utf8_normalize(spelling_key(text), map_case = TRUE)
  gsub("\\s+", " ", sub("(.)[.]$", "\\1", key, perl = TRUE), perl = TRUE)
}

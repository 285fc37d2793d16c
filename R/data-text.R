# Text as users type it.

is_text <- function(x) is.character(x) || is.factor(x)

# Without padding, and with blanks missing. The characters stay as typed, in
# one encoding. Bytes that are not text are shown as such, or refused if the
# column's `name` is given.
clean_text <- function(x, name = NULL) {
  x <- as.character(x)
  values <- unique(x)
  # Most text is printable ASCII with no padding.
  if (
    all(grepl("^[!-~]([ -~]*[!-~])?$", values, useBytes = TRUE, perl = TRUE))
  ) {
    return(x[seq_along(x)])
  }
  clean <- values
  wide <- grepl("[^ -~]", values, useBytes = TRUE, perl = TRUE)
  if (any(wide)) {
    clean[wide] <- clean_unicode(values[wide], name)
  }
  trimmed <- gsub("^[\\h\\v]+|[\\h\\v]+$", "", clean, perl = TRUE)
  # A reader takes NA for missing only if it is not padded.
  trimmed[!nzchar(trimmed) | (trimmed == "NA" & clean != "NA")] <- NA
  trimmed[match(x, values)]
}

# Values of any type as the names of levels.
level_text <- function(x, name) {
  if (is.numeric(x)) id_text(x) else clean_text(x, name)
}

clean_unicode <- function(text, name) {
  valid <- is.na(text) | utf8::utf8_valid(text)
  text[!valid] <- iconv(text[!valid], "ASCII", "UTF-8", sub = "byte")
  if (!all(valid) && !is.null(name)) {
    refuse(
      "data",
      "{.field {name}} has bytes that are not text in this encoding:
       {.val {first_few(text[!valid])}}.",
      i = "Read the file again with its own encoding; {.fn read.csv} has
       {.arg fileEncoding}."
    )
  }
  # Full-width forms are the same letters and digits, from another keyboard.
  text <- utf8::utf8_normalize(text)
  for (i in which(grepl("[\uff01-\uff5e]", text, perl = TRUE))) {
    code <- utf8ToInt(text[i])
    text[i] <- intToUtf8(code - 0xFEE0 * (code >= 0xFF01 & code <= 0xFF5E))
  }
  text
}

# Equal for two spellings that a file or its reader can turn into each other.
spelling_key <- function(text) {
  wide <- which(Encoding(text) == "UTF-8")
  if (length(wide) > 0) {
    # UTF-8 that was read as Latin-1.
    bytes <- iconv(text[wide], "UTF-8", "CP1252")
    Encoding(bytes) <- "UTF-8"
    meant <- ifelse(!is.na(bytes) & validUTF8(bytes), bytes, text[wide])
    text[wide] <- utf8::utf8_normalize(
      meant,
      map_compat = TRUE,
      map_quote = TRUE,
      remove_ignorable = TRUE
    )
  }
  text <- sub("^0*([0-9]+)([.]0+)?$", "\\1", text, perl = TRUE)
  flag <- as.logical(text)
  replace(text, !is.na(flag), ifelse(flag, "T", "F")[!is.na(flag)])
}

# The same, whatever the case, the spacing or a final point.
loose_key <- function(text) {
  key <- utf8::utf8_normalize(spelling_key(text), map_case = TRUE)
  gsub("\\s+", " ", sub("(.)[.]$", "\\1", key, perl = TRUE), perl = TRUE)
}

# NA where the text is not a number.
as_number <- function(text) {
  suppressWarnings(as.numeric(sub("\u2212", "-", text, fixed = TRUE)))
}

is_blank <- function(x) {
  if (is_text(x)) is.na(clean_text(x)) else is.na(x)
}

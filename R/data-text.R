# Text as users type it.

is_text <- function(x) is.character(x) || is.factor(x)

# Without padding, and with blanks missing. Bytes that are not valid text are
# shown as such.
clean_text <- function(x) {
  x <- as.character(x)
  values <- unique(x)
  clean <- iconv(enc2utf8(values), "UTF-8", "UTF-8", sub = "byte")
  # Accents and full-width letters have several encodings.
  wide <- Encoding(clean) == "UTF-8"
  if (any(wide)) {
    clean[wide] <- utf8::utf8_normalize(clean[wide], map_compat = TRUE)
  }
  clean <- gsub("^[\\h\\v]+|[\\h\\v]+$", "", clean, perl = TRUE)
  clean[!nzchar(clean)] <- NA
  clean[match(x, values)]
}

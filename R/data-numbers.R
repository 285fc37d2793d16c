# Numbers that come as text.

# Text for a column that holds numbers or, with `flags`, logicals.
parse_numbers <- function(x, name, flags = FALSE) {
  text <- clean_text(x, name)
  value <- if (flags) {
    as.logical(sub("^0$", "F", sub("^1$", "T", text)))
  } else {
    as_number(text)
  }
  wrong <- !is.na(text) & text != "NA" & is.na(value)
  if (any(wrong)) {
    refuse(
      "data",
      "Column {.field {name}} must hold {describe_kind(value)}, not text such as
       {.val {first_few(text[wrong])}}.",
      i = number_advice(text[wrong])
    )
  }
  value
}

number_advice <- function(text) {
  if (any(grepl("[0-9][,' ][0-9]", text))) {
    "Write decimals with a point and no thousands mark; {.fn read.csv} has
     {.arg dec}."
  } else if (any(is_placeholder(text))) {
    "Write what is missing as `NA` or a blank; {.fn read.csv} has
     {.arg na.strings}."
  } else if (any(grepl("[0-9]", text))) {
    "Write each as a plain number, with no unit, power or other sign."
  } else {
    "Check that this is the right column."
  }
}

# What people write where a value is missing.
is_placeholder <- function(text) {
  short <- "[-.?*]+|#.*|n/?a|n/?d|nk|unk|null"
  long <- "unknown|missing|pending|not (done|known|recorded)"
  grepl(paste0("^(", short, "|", long, ")$"), tolower(text))
}

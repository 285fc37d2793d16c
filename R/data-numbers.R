# Numbers that come as text.

# Text for a column that holds numbers or, if `logical`, TRUE and FALSE.
parse_numbers <- function(x, name, logical = FALSE) {
  text <- clean_text(x, name)
  value <- if (logical) {
    as.logical(sub("^0$", "F", sub("^1$", "T", text)))
  } else {
    as_number(text)
  }
  wrong <- text[!is.na(text) & text != "NA" & is.na(value)]
  if (length(wrong) > 0) {
    refuse(
      "data",
      "Column {.field {name}} must hold {describe_kind(value)}, not text such as
       {.val {first_few(wrong)}}.",
      i = number_advice(wrong)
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

# What people write where a value is missing. It is never read as missing: it
# only chooses a refusal, or its advice.
is_placeholder <- function(text) {
  short <- "[-.?*]+|#.*|n/?a|n/?d|nk|unk|null"
  long <- "unknown|missing|pending|not (done|known|recorded)"
  grepl(paste0("^(", short, "|", long, ")$"), tolower(text))
}

# Answers on a questionnaire are seldom coded with more numbers than this.
most_codes <- 10

# One stray character makes a reader take a whole column of measurements for
# text. `x` is that text as a factor.
check_not_numbers <- function(x, name, was_factor) {
  others <- levels(x)[is.na(as_number(levels(x)))]
  mistyped <- grepl("^[-+$]? ?[0-9][0-9.,' ]*%?$|^[.]$", others)
  # "<5" is a measurement beside real numbers, and a band if there are none.
  bounds <- grepl("^[<>]", others) & length(others) < nlevels(x)
  mostly_numbers <- sum(!mistyped & !bounds) < nlevels(x) / 2
  if (mostly_numbers && !looks_coded(x, others, was_factor)) {
    refuse(
      "data",
      "Column {.field {name}} is text, but its values are mostly numbers.",
      x = if (length(others) > 0) "These are not: {.val {first_few(others)}}.",
      i = paste(
        "If it is a measurement, make it numeric.",
        if (length(others) > 0) number_advice(others)
      ),
      i = "If it is a category, wrap it in {.fn factor} in the formula."
    )
  }
}

# Whether the numbers in a factor are codes for categories. `others` are its
# levels that are not numbers.
looks_coded <- function(x, others, was_factor) {
  few <- nlevels(x) <= most_codes
  if (was_factor) {
    # The user chose a factor, unless a reader did for a "." or a "1,5".
    stray <- grepl("^[^[:alnum:]]+$|[0-9],[0-9]", others)
    return(length(others) == 0 || (few && !any(stray)))
  }
  repeated <- nlevels(x) <= sum(!is.na(x)) / 2
  zero_padded <- any(grepl("^0[0-9]", levels(x)))
  ((few && repeated) || zero_padded) && all(grepl("^[0-9]+$", levels(x)))
}

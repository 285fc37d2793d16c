# Dates and times, whichever reader brought them.

seconds_a_day <- 86400

is_dated <- function(x) inherits(x, c("Date", "POSIXct"))

time_zone <- function(x) attr(x, "tzone")[1] %||% ""

# A Date or a POSIXct with no subclass. Times that are all midnight are Dates.
plain_dates <- function(x) {
  number <- as.numeric(unclass(x))
  if (inherits(x, "Date")) {
    return(.Date(number))
  }
  time <- .POSIXct(number, time_zone(x))
  days <- as_days(time)
  if (all(unclass(days) %% 1 == 0, na.rm = TRUE)) days else time
}

# The local date, with the time of day as a fraction.
as_days <- function(time) {
  clock <- as.POSIXlt(time)
  seconds <- 3600 * clock$hour + 60 * clock$min + clock$sec
  as.Date(clock) + seconds / seconds_a_day
}

# Plain dates or times, in the class of `like`.
dates_like <- function(x, like) {
  if (inherits(like, "Date")) {
    return(if (inherits(x, "Date")) x else as_days(x))
  }
  if (inherits(x, "Date")) {
    midnight <- as.POSIXct(format(x), time_zone(like), "%Y-%m-%d")
    x <- midnight + seconds_a_day * (unclass(x) %% 1)
  }
  .POSIXct(as.numeric(x), time_zone(like))
}

# Whether half the text or more looks like dates, in any order of day and month.
# `parse_dates()` then reads all of it, or refuses it.
looks_dated <- function(text) {
  dated <- grepl("^[0-9]{1,4}([-/.])[0-9]{1,2}\\1[0-9]{1,4}($|[ T][0-9])", text)
  any(dated) && 2 * sum(dated) >= length(text)
}

# Year first only: any other order of day and month would be a guess. A time
# with no Z is in `zone`.
parse_dates <- function(x, name, zone = "UTC") {
  text <- sub("^([0-9]{4})/([0-9]+)/", "\\1-\\2-", clean_text(x, name))
  day <- "([0-9]{4}-[0-9]{1,2}-[0-9]{1,2})"
  time <- "([0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]+)?)?)"
  pattern <- paste0("^", day, "(?:[ T]", time, "Z?)?$")
  full <- sub(pattern, "\\1 \\2", text, perl = TRUE)
  full[!grepl(pattern, text, perl = TRUE)] <- NA
  full <- sub("( [0-9:]{5})$", "\\1:00", sub(" $", " 00:00", full))
  read <- function(zone) {
    as.numeric(as.POSIXct(full, zone, "%Y-%m-%d %H:%M:%OS"))
  }
  seconds <- ifelse(grepl("Z$", text), read("UTC"), read(zone))
  wrong <- !is.na(text) & is.na(seconds)
  if (any(wrong)) {
    refuse(
      "data",
      "Column {.field {name}} must hold Dates, not text such as
       {.val {first_few(text[wrong])}}.",
      i = "Write dates as 2026-12-31 and times as 2026-12-31 23:59, or convert
       them with {.fn as.Date}."
    )
  }
  plain_dates(.POSIXct(seconds, zone))
}

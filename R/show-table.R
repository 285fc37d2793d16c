# A table's numbers as text.

format_table <- function(table, digits) {
  decimals <- estimate_decimals(table, digits)
  new_table(Map(
    function(column, name) {
      text <- if (!is.double(column)) {
        as.character(column)
      } else if (
        !is.null(decimals) && name %in% c(interval_fields, "std.error")
      ) {
        ifelse(
          is.na(decimals),
          format_number(column, digits),
          sprintf("%.*f", replace(decimals, is.na(decimals), 0L), column)
        )
      } else if (name == "p.value") {
        ifelse(column < 0.001, "<0.001", format_number(column, digits - 1))
      } else {
        format_number(column, digits)
      }
      text[is.na(column)] <- ""
      if (is.numeric(column)) text else format(text)
    },
    as.list(table),
    names(table)
  ))
}

# An estimate and its limits share the decimals that the interval's width
# warrants. NA where significant digits serve better, and NULL with no interval.
estimate_decimals <- function(table, digits) {
  if (!all(interval_fields %in% names(table)) || !is.numeric(table$conf.low)) {
    return(NULL)
  }
  margin <- pmin(
    table$conf.high - table$estimate,
    table$estimate - table$conf.low
  )
  margin <- ifelse(margin > 0, margin, table$conf.high - table$conf.low)
  decimals <- digits - 2 - floor(log10(margin / 2))
  as.integer(ifelse(abs(decimals) <= 8, pmax(decimals, 0), NA))
}

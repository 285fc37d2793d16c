# Keeps the figures in docs/ equal to the last run.

markdown_table <- function(table) {
  row <- function(cells) paste0("| ", paste(cells, collapse = " | "), " |")
  c(row(names(table)), row(rep("---", ncol(table))), apply(table, 1, row))
}

# Replaces what stands between <!-- name --> and <!-- /name -->.
fill_in <- function(file, name, lines) {
  text <- readLines(file)
  first <- match(sprintf("<!-- %s -->", name), text)
  last <- match(sprintf("<!-- /%s -->", name), text)
  writeLines(c(text[1:first], unname(lines), text[last:length(text)]), file)
}

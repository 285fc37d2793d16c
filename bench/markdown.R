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

percent <- function(hits) {
  sprintf(
    "%.1f%% (%.1f)",
    100 * mean(hits),
    100 * stats::sd(hits) / sqrt(length(hits))
  )
}

# How far the truth is from an interval's middle, in half-widths.
miss <- function(low, high, truth) abs(low + high - 2 * truth) / (high - low)

# The width over what is needed: intervals divided by it would cover exactly 95%
# of the time.
over_needed <- function(misses) {
  1 / stats::quantile(misses, 0.95, names = FALSE)
}

coverage_cell <- function(misses) {
  misses <- misses[!is.na(misses)]
  sprintf("%s, %.2f", percent(misses <= 1), over_needed(misses))
}

# Each case has a seed of its own, so the cores may share them out.
by_row <- function(cases, measure) {
  rows <- parallel::mclapply(
    seq_along(cases),
    function(i) {
      set.seed(2027 + i)
      data.frame(
        Case = names(cases)[i],
        measure(cases[[i]]),
        check.names = FALSE
      )
    },
    mc.cores = 2,
    mc.preschedule = FALSE
  )
  do.call(rbind, rows)
}

# PLGP_BENCH_SCALE = 0.1 runs a tenth of the replicates, for a quick look.
scaled <- function(reps) {
  ceiling(reps * as.numeric(Sys.getenv("PLGP_BENCH_SCALE", "1")))
}

# Runs the `parts` that are `asked` for, or all, and fills in their tables.
write_parts <- function(file, parts, asked) {
  for (name in if (length(asked) > 0) asked else names(parts)) {
    set.seed(2027)
    table <- markdown_table(parts[[name]]())
    writeLines(table)
    fill_in(file, name, table)
  }
}

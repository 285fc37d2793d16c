# What the rule selected or stratified on is adjusted for, whether or not the
# formula names it.

# The design's `covariates` and `columns`, with the rule's among them. Those
# that were `added` need not be in a later table.
with_rule_covariates <- function(design) {
  protocol <- design$protocol
  covariates <- protocol$covariates
  columns <- design$units %||% new_table(list(), 0)
  named <- c(
    covariates$labels,
    sub("^(as[.])?factor[(](.*)[)]$", "\\2", covariates$labels)
  )
  added <- setdiff(selection_columns(protocol), named)
  if (!is_robust(protocol$analysis) || nrow(columns) == 0) {
    added <- NULL
  }
  # Strata as fine as matched pairs are too many to adjust for.
  added <- Filter(function(name) nlevels(columns[[name]]) <= most_levels, added)
  if (length(added) > 0) {
    absent <- Filter(
      function(name) {
        all_missing(columns[[name]][role_rows(design, "population")])
      },
      added
    )
    columns <- borrow_values(
      columns,
      absent,
      covariates$labels,
      role_rows(design, "population")
    )
    covariates$optional <- setdiff(added, covariates$variables)
    covariates$expressions[added] <- lapply(added, as.name)
    covariates$labels <- c(covariates$labels, added)
    covariates$variables <- union(covariates$variables, added)
  }
  kept <- unique(c(
    covariates$variables,
    covariates$labels,
    protocol$size$column
  ))
  list(
    covariates = covariates,
    columns = take_columns(columns, intersect(kept, names(columns)))
  )
}

# A population need not have costs or strata. Each of its `rows` then takes
# those of the other unit that is most like it in the covariates `by`.
borrow_values <- function(columns, names, by, rows) {
  donors <- thin_rows(without(seq_len(nrow(columns)), rows), 2000)
  if (length(names) == 0 || length(rows) == 0 || length(donors) == 0) {
    return(columns)
  }
  encoder <- new_encoder(
    take_columns(columns, by),
    settle_model(plgp_model(kernel_dot()))
  )
  z <- encode(encoder, donors)
  nearest <- with_seed(
    1,
    lapply(chunks(length(rows), 2000), function(part) {
      closeness <- tcrossprod(
        cbind(encode(encoder, rows[part]), 1),
        cbind(z, -rowSums(z^2) / 2)
      )
      # Ties are shared out, or one unit would lend its values to a whole level.
      max.col(closeness + 1e-11 * stats::runif(length(closeness)), "first")
    })
  )
  for (name in names) {
    columns[[name]][rows] <- columns[[name]][donors[unlist(nearest)]]
  }
  columns
}

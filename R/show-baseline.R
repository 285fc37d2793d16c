#' Describe the arms
#'
#' The table of baseline characteristics that journals ask for, over the units
#' that have an arm: a number's mean and SD, a category's counts and
#' percentages, a date's median and range, and how many values are missing.
#' Percentages are of the known values. A 0/1 column counts as a category.
#'
#' @param design A [plgp_design()].
#' @param blind A flag. `TRUE` gives the total alone.
#' @param of A string: `"covariates"`, with the strata; or `"outcomes"`, to
#'   describe those alike. A censored time's mean is that of the follow-up.
#' @return A data frame of text, with the `variable`, the `statistic`, a column
#'   per arm and the `total`. It knits as a table.
#' @examples
#' trial <- plgp_design(y ~ bw + momage + sex, ihdp, n = 40, seed = 1)
#' plgp_baseline(trial)
#' @export
plgp_baseline <- function(
  design,
  blind = FALSE,
  of = c("covariates", "outcomes")
) {
  design <- check_design(design)
  check_flag(blind)
  of <- check_choice(of, c("covariates", "outcomes"))
  protocol <- design$protocol
  history <- trial_at(design)
  everyone <- seq_along(history$unit)
  columns <- if (length(everyone) == 0) {
    list()
  } else if (of == "outcomes") {
    outcome_columns(design, history, everyone)
  } else {
    names <- union(protocol$covariates$variables, protocol$rule$strata)
    lapply(.subset(design$units, names), `[`, history$unit)
  }
  arm <- arm_factor(history$arm, protocol$arms)
  groups <- if (blind) list() else split(everyone, arm)
  names(groups) <- avoid_names(
    names(groups),
    c("variable", "statistic", "total")
  )
  groups <- c(groups, list(total = everyone))
  rows <- c(
    list(c("Units", "n", with_commas(lengths(groups)))),
    Map(describe_column, columns, names(columns), list(groups))
  )
  table <- as.data.frame(trimws(unname(do.call(rbind, rows))))
  names(table) <- c("variable", "statistic", names(groups))
  class(table) <- c("plgp_table", "plgp_object", "data.frame")
  table
}

# A matrix of text, with a row per statistic.
describe_column <- function(x, name, groups) {
  known <- x[!is.na(x)]
  if (is.logical(x) || (!is.object(x) && all(known %in% 0:1))) {
    x <- factor(x)
  }
  cells <- lapply(groups, function(rows) {
    values <- x[rows]
    c(
      if (length(known) > 0) describe_values(values[!is.na(values)]),
      if (anyNA(x)) c(missing = as.character(sum(is.na(values))))
    )
  })
  cbind(name, names(cells[[1]]), do.call(cbind, cells))
}

describe_values <- function(x) {
  shown <- function(text) if (length(x) > 0) text else rep("", length(text))
  if (is.factor(x)) {
    count <- tabulate(x, nlevels(x))
    text <- sprintf("%d (%.0f%%)", count, 100 * count / length(x))
    return(stats::setNames(shown(text), paste0(levels(x), ", n (%)")))
  }
  if (is_dated(x)) {
    dates <- if (length(x) > 0) {
      format(c(stats::median(x), range(x)))
    } else {
      character(3)
    }
    return(c(
      `median (range)` = shown(sprintf(
        "%s (%s to %s)",
        dates[1],
        dates[2],
        dates[3]
      ))
    ))
  }
  numbers <- format_number(c(mean(as.numeric(x)), stats::sd(as.numeric(x))))
  c(`mean (SD)` = shown(sprintf("%s (%s)", numbers[1], numbers[2])))
}

# Imagined continuations of a trial, for planning.

arrival_source <- function(design) {
  if (length(candidate_rows(design)) > 0) {
    "pool"
  } else if (anyNA(design$ids)) {
    "population"
  } else if (length(design$ids) >= 10) {
    "units"
  } else {
    "normal"
  }
}

# The design with `n` more units, of the kind that might arrive.
imagine_arrivals <- function(design, n) {
  source <- arrival_source(design)
  known <- length(design$ids)
  if (source == "normal") {
    labels <- design$covariates$labels %||% names(design$covariates$expressions)
    design$covariates$labels <- labels
    design$rule$strata <- design$rule$cost$unit <- NULL
    columns <- lapply(stats::setNames(nm = labels), function(label) {
      stats::rnorm(known + n)
    })
    design$units <- new_table(as.list(columns), known + n)
  } else if (source == "population") {
    rows <- separate_rows(design)
    rows <- rows[sample.int(length(rows), n, replace = n > length(rows))]
    design$rule$cost$unit <- NULL
    design$units <- take_rows(design$units, c(seq_len(known), rows))
  } else {
    # Column by column, since exact copies of units would be too easy to match.
    design$units <- new_table(
      lapply(design$units, function(column) {
        column[c(seq_len(known), sample.int(known, n, replace = TRUE))]
      }),
      known + n
    )
  }
  design$ids <- c(design$ids, -seq_len(n))
  design
}

# The engine's state once the trial has `size` units.
allocate_up_to <- function(design, size) {
  history <- read_log(design)
  n <- size - length(history$unit)
  if (n == 0) {
    return(trial_state(design, history))
  }
  uniforms <- step_uniforms(design$seed, "assign", seq_len(n))
  if (arrival_source(design) == "pool") {
    state <- trial_state(design, history)
    return(pick_units(state, n, c(history$invited, state$free), uniforms))
  }
  rows <- length(design$ids) + seq_len(n)
  design <- with_seed(design$seed, imagine_arrivals(design, n))
  assign_units(trial_state(design, history), rows, uniforms[, 2, drop = FALSE])
}

# At each size up to `size`: the number of `outcomes`, and each effect's
# posterior `variance`, which does not depend on their values.
continue_trial <- function(design, size, truth, dropout) {
  state <- allocate_up_to(design, size)
  recorded <- !is.na(read_log(design)$y[seq_len(size)])
  stays <- with_seed(design$seed, stats::runif(size)) >= dropout
  state$live <- state$live & (recorded | stays)
  state$policy$uses_gain <- TRUE
  encoder <- state$encoder_for(state$unit)
  state$values <- truth$values(parameter_table(
    design$model,
    length(design$arms),
    encoder$columns
  ))
  problem <- allocation_problem(state, integer(), state$unit)$problem
  posterior <- in_core(cpp_posterior(
    problem,
    by_size = TRUE,
    numeric(sum(state$live)),
    FALSE
  ))
  outcomes <- cumsum(state$live)
  rows <- diagonal_rows(length(design$arms) - 1)
  list(
    variance = posterior$variance[rows, outcomes + 1] * truth$scale^2,
    outcomes = outcomes
  )
}

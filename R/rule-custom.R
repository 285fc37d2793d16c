# Running a user's rule. The state also needs `describe(rows)`, a data frame of
# ids and covariates, and `enrolled(state)`, what the rule is told so far.

apply_custom_rule <- function(state, n, free) {
  last <- length(state$unit) + n
  while ((done <- length(state$unit)) < last) {
    candidates <- state$describe(free)
    enrolled <- state$enrolled(state)
    answer <- with_seed(
      stream_seed(state$seed, "custom", done),
      from_user(state$rule$fun(enrolled, candidates), "The custom rule")
    )
    picks <- read_custom_picks(answer, candidates$id, state$arms, last - done)
    picks$unit[] <- free[picks$unit]
    weight <- state$policy$weight
    if (nrow(weight) > 1 && any(weight[cbind(picks$unit, picks$arm)] == 0)) {
      refuse(
        "user_code",
        "The custom rule gave a unit an arm that is not available to it."
      )
    }
    state <- add_picks(state, picks)
    free <- setdiff(free, picks$unit)
  }
  state
}

custom_fields <- function(answer) {
  fields <- c(id = "id", arm = "arm", probability = "probability")
  answer <- if (is.list(answer)) lapply(fields, function(name) answer[[name]])
  count <- length(answer$id)
  sound <- all(
    count > 0,
    vapply(answer, is.atomic, NA),
    length(answer$arm) == count,
    length(answer$probability) %in% c(1, count)
  )
  if (!sound) {
    refuse(
      "user_code",
      "The custom rule must return {.field {fields}}, of equal length."
    )
  }
  answer
}

read_custom_picks <- function(answer, ids, arms, most) {
  answer <- custom_fields(answer)
  count <- length(answer$id)
  unit <- find_ids(answer$id, ids)
  wrong <- is.na(unit) | duplicated(unit)
  if (any(wrong)) {
    refuse(
      "user_code",
      "The custom rule must pick candidates, once each, not
       {.val {first_few(answer$id[wrong])}}."
    )
  }
  arm <- match(as.character(answer$arm), arms)
  if (anyNA(arm)) {
    refuse(
      "user_code",
      "The custom rule's {.field arm} must be one of {.val {arms}}, not
       {.val {first_few(answer$arm[is.na(arm)])}}."
    )
  }
  probability <- answer$probability
  if (
    !(is.numeric(probability) || all(is.na(probability))) ||
      any(probability <= 0 | probability > 1, na.rm = TRUE)
  ) {
    refuse(
      "user_code",
      "The custom rule's {.field probability} must be above 0 and at most 1, or
       `NA`."
    )
  }
  kept <- seq_len(min(count, most))
  picks <- list(
    unit = unit,
    arm = arm,
    probability = rep_len(as.numeric(probability), count),
    gain = rep(NA_real_, count)
  )
  lapply(picks, function(column) matrix(column[kept]))
}

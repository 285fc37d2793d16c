# A trial's progress when its outcomes are in a table of its clusters' members,
# which the trial does not keep.

# The frame of the planned analysis, or NULL if there are no `members`. Warnings
# about their covariates are left to the fit, as they depend on the arms.
members_frame <- function(design, members) {
  if (!is.null(members)) {
    analysis <- trial_analysis(design$protocol, list(members = members))
    suppressWarnings(as_frame(design, analysis), classes = "plgp_warning")
  }
}

# The trial's history, as if each cluster in a `members_frame()` had its
# members' mean outcome recorded, and no other had any.
history_with <- function(design, frame) {
  history <- trial_at(design)
  if (!is.null(frame)) {
    means <- c(rowsum(frame$outcome$y, frame$place)) / frame$size
    history$y <- means[match(history$unit, frame$unit)]
    history$live <- !is.na(history$y) | !history$unit %in% history$dropped
  }
  history
}

# The cluster of each member who has the outcome `label`. NULL if the table has
# no such outcome, which may then be recorded for whole clusters.
clusters_with <- function(design, members, label) {
  given <- member_rows(design, members)
  columns <- leading_columns(design$protocol, label)
  if (all(columns %in% names(given$table))) {
    blank <- lapply(columns, function(name) {
      is_blank(plain_values(get_column(given$table, name, "members")))
    })
    given$row[!Reduce(`|`, blank)]
  }
}

members_text <- function(design, frame) {
  if (!is.null(frame)) {
    sprintf(
      "Members: %s with outcomes, in %s.",
      with_commas(length(frame$place)),
      count_of(length(frame$unit), "cluster")
    )
  } else if (expects_members(design)) {
    paste0(
      "Members: the trial does not keep their outcomes. Give `members` to ",
      "summary() or plgp_report() to count them",
      if (is_running(design)) ", and to see when a look is due",
      "."
    )
  }
}

# How well each arm covers the population, in a table and in words.

coverage_table <- function(fit) {
  frame <- fit$frame
  arms <- seq_along(frame$arms)
  balance <- covariate_balance(
    covariate_table(frame),
    frame$unit,
    arm_factor(frame$arm, frame$arms),
    thin_rows(frame$population$rows, overlap_constants$sample_size)
  )
  # Arm by covariate, with a blank one in case there is no other.
  gaps <- cbind(t(balance$from_population), NA)
  worst <- max.col(replace(abs(gaps), is.na(gaps), -1), "first")
  gap <- as.numeric(gaps[cbind(arms, worst)])
  weights <- fit$means$influence$weights
  user_table(list(
    arm = frame$arms,
    outcomes = tabulate(frame$arm, length(arms)),
    effective = if (is.null(weights)) {
      NA_real_ * arms
    } else {
      1 / colSums(weights^2)
    },
    covariate = replace(balance$covariate[worst], is.na(gap), NA),
    gap = gap
  ))
}

# A gate that is barely open changes little, and is often chance.
overlap_concern <- function(fit) {
  overlap <- fit$overlap
  if (is.null(overlap)) {
    return(NULL)
  }
  lopsided <- names(overlap$blocks)[lopsided_covariates(overlap, 0.5)]
  if (length(lopsided) == 0 && overlap$together$gate <= 0.5) {
    return(NULL)
  }
  c(
    paste0(
      "The units are lopsided in ",
      if (length(lopsided) > 0) {
        name_list(lopsided)
      } else {
        "the covariates together"
      },
      ": an arm differs from the population, or from another, by more than ",
      "chance. The interval allows for that."
    ),
    utils::head(unlist(lapply(lopsided, uncovered_part, fit)), 3) %||%
      if (sum(overlap$gaps$alone) > 0.1 * length(overlap$gaps$alone)) {
        sprintf(
          "In those together, %.0f%% of the population has no unit near it.",
          100 * mean(overlap$gaps$alone)
        )
      }
  )
}

# The part of the population that is beyond every unit of some arm, if it is
# too large for chance.
uncovered_part <- function(name, fit) {
  x <- fit$frame$columns[[name]]
  frame <- fit$frame
  everyone <- x[frame$population$rows]
  groups <- c(list(frame$unit), split(frame$unit, frame$arm))
  whose <- c("", paste(" in", fit$frame$arms))
  for (i in seq_along(groups)) {
    seen <- x[groups[[i]]]
    part <- beyond(everyone, seen)
    if (part$share > max(0.05, 5 / length(seen))) {
      return(sprintf(
        "No outcome%s is from a unit with %s %s: %.0f%% of the population.",
        whose[i],
        name,
        part$text,
        100 * part$share
      ))
    }
  }
}

beyond <- function(everyone, seen) {
  if (!is.numeric(seen) && !is_dated(seen) || all_missing(seen)) {
    out <- !everyone %in% seen
    levels <- as.character(sort(unique(everyone[out]), na.last = TRUE))
    return(list(share = mean(out), text = paste("=", name_list(levels, 5))))
  }
  ends <- range(seen, na.rm = TRUE)
  shares <- c(
    sum(everyone < ends[1], na.rm = TRUE),
    sum(everyone > ends[2], na.rm = TRUE)
  ) /
    length(everyone)
  text <- paste(
    c("below", "above"),
    if (is_dated(ends)) format(ends) else signif(ends, 3)
  )
  large <- shares > max(shares) / 3
  list(share = sum(shares[large]), text = paste(text[large], collapse = " or "))
}

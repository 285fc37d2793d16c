# The frame of a formula and its data.

# `asked` has the other arguments of `plgp_fit()`.
data_sample <- function(formula, data, asked) {
  arm_column <- check_string(asked$arm_column, "arm_column")
  data <- as_table(data, "data")
  check_rows(data, "data")
  terms <- split_formula(formula)
  cluster <- declared_cluster(asked$cluster, terms$cluster, asked$population)
  label <- expression_label(formula[[2]])
  parts <- outcome_parts(formula[[2]], terms$offset)
  env <- environment(formula) %||% globalenv()
  outcome <- read_outcome(parts, label, data, "data", env, asked$event)
  known <- which(!is.na(outcome$y))
  if (is.null(cluster)) {
    check_limit(length(known), "enrolled")
  }
  arm <- read_arms(
    get_column(data, arm_column, "data"),
    arm_column,
    asked$control
  )
  if (anyNA(arm[known])) {
    refuse(
      "data",
      "Row {known[is.na(arm[known])][1]} of {.arg data} has an outcome but no
       {.field {arm_column}}."
    )
  }
  outcomes <- unlist(lapply(parts, all.vars))
  # A change from baseline may be adjusted for the baseline, and units that are
  # numbered within centres for the centre.
  covariates <- read_formula(
    terms$formula,
    data,
    c(label, if (length(cluster) == 1) cluster, arm = arm_column),
    asked$model,
    skipped = c("id", cluster, outcomes)
  )
  ids <- if (!is.null(cluster)) cluster_ids(data, cluster)
  if (is.null(cluster)) {
    check_one_row_each(data, "data", covariates)
  }
  # Clusters may themselves lie within those that were given the arms.
  counted <- if (is.null(ids)) known else known[!duplicated(ids[known])]
  check_arms_by_row(data, counted, as.integer(arm)[counted], outcomes, "data")
  read <- extend_columns(covariates, NULL, data, "data")
  describe_rows <- row_describer("row", attr(data, "rows"))
  flag_wild_covariates(read$covariates, read$columns, 0, describe_rows)
  advice <- "Check for slips, and set missing-value codes to `NA`."
  flag_wild(outcome$y, NULL, label, "outcome", describe_rows, advice)
  given <- !is.null(asked$population)
  if (given) {
    read <- add_rows(
      read$covariates,
      read$columns,
      asked$population,
      "population"
    )
    check_rows(read$table, "population")
  }
  sample <- new_sample(
    arms = levels(arm),
    covariates = read$covariates,
    columns = read$columns,
    cases = new_cases(
      known,
      as.integer(arm)[known],
      take_outcome(outcome, known),
      read$rows %||% seq_len(nrow(data)),
      sampled = !given
    ),
    ids = list(.row = attr(data, "rows")[known]),
    missing = sum(is.na(outcome$y) & !is.na(arm)),
    whom = if (given) "of the given population" else "of the data",
    arm_column = arm_column
  )
  screen_sample(sample, sample$covariates$swept)
  if (is.null(cluster)) {
    return(sample)
  }
  name <- paste(cluster, collapse = ":")
  cluster_sample(sample, ids, as.integer(arm), name, asked$average)
}

# The columns that together tell a row's cluster, or NULL.
declared_cluster <- function(argument, term, population) {
  named <- c(as.list(check_column_names(argument, "cluster")), list(term))
  named <- unique(named[lengths(named) > 0])
  if (length(named) > 1) {
    refuse(
      "argument",
      "Units can have one cluster, not {.field {unique(unlist(named))}}.",
      i = nested_cluster_advice(unlist(named))
    )
  }
  if (length(named) == 1 && !is.null(population)) {
    refuse(
      "argument",
      "With a {.arg cluster}, the population is the one that the clusters came
       from.",
      i = "For another, make a design whose units are the clusters, and give its
       fit {.arg members}."
    )
  }
  unlist(named)
}

# An id for each row's cluster, from the one or more columns that tell it.
cluster_ids <- function(data, names) {
  parts <- lapply(names, function(name) {
    ids <- get_column(data, name, "data")
    clean_ids(if (is.logical(ids)) as.character(ids) else ids, name)
  })
  if (length(parts) == 1) {
    return(parts[[1]])
  }
  group <- group_numbers(parts)
  firsts <- lapply(parts, function(ids) id_text(ids[!duplicated(group)]))
  # Ids that have colons of their own could join up alike.
  make.unique(do.call(paste, c(firsts, sep = ":")))[group]
}

# A formula's `sample`, with its rows gathered into clusters. `cluster` has a
# value for each row, and `arm` an arm.
cluster_sample <- function(sample, cluster, arm, name, average) {
  ids <- unique(cluster)
  row <- match(cluster, ids)
  known <- sample$cases$unit
  check_one_arm_each(row, arm, ids, name)
  whole <- vapply(sample$columns, is_cluster_level, NA, row)
  covariates <- sample$covariates
  varying <- intersect(covariates$labels, names(which(!whole)))
  unit <- unique(row[known])
  members <- new_members(
    match(row[known], unit),
    take_rows(take_columns(sample$columns, varying), known)
  )
  sample$columns <- take_rows(sample$columns[whole], match(ids, cluster))
  sample$covariates$labels <- setdiff(covariates$labels, varying)
  sample$covariates$variables <- intersect(
    covariates$variables,
    names(sample$columns)
  )
  sample$covariates$of_members <- names(which(!whole))
  sample$ids <- stats::setNames(list(ids[unit]), name)
  sample$cases <- new_cases(
    unit,
    sample$cases$arm[match(unit, row[known])],
    sample$cases$data,
    seq_along(ids),
    sampled = TRUE,
    members = members,
    weight = if (average == "members") tabulate(row)
  )
  sample
}

check_one_arm_each <- function(row, arm, ids, name) {
  given <- which(!is.na(arm))
  first <- given[match(row[given], row[given])]
  mixed <- first_few(ids[row[given][arm[given] != arm[first]]])
  if (length(mixed) > 0) {
    single <- !grepl(":", name, fixed = TRUE)
    refuse(
      "data",
      "The arm varies within {.field {name}} {.val {mixed}}, so arms were not
       given by cluster.",
      i = if (single) {
        "If {.field {name}} is numbered within another column, such as a centre,
         name both in the formula: {.code (1 | centre:{name})}."
      },
      i = if (single && !is_person_id(name)) {
        "If units were given their arms one by one, name no cluster, and adjust
         for {.code factor({name})}."
      } else {
        "A unit can have only one arm, so a crossover trial cannot be fitted."
      }
    )
  }
}

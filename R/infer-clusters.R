# Clusters are the units, and each has the mean of its members' outcomes. So the
# interval rests on the number of clusters.

# `case` numbers each member's cluster, and `columns` are the covariates that
# vary within clusters. Keeps what a ridge regression within clusters needs.
new_members <- function(case, columns) {
  if (length(columns) == 0) {
    return(list(case = case, covariates = character()))
  }
  check_memory(30 * nrow(columns) * length(columns))
  model <- settle_model(plgp_model())
  encoder <- analysis_encoder(columns, model, seq_along(case), NULL)
  x <- encode(encoder, seq_along(case))
  # Curves get a third of the prior SD that lines do.
  curves <- -seq_along(encoder$features$names)
  x[, curves] <- x[, curves] / 3
  means <- rowsum(x, case) / tabulate(case)
  within <- x - means[case, , drop = FALSE]
  split <- eigen(crossprod(within), symmetric = TRUE)
  list(
    case = case,
    covariates = names(columns),
    within = within %*% split$vectors,
    squares = pmax(split$values, 0),
    means = sweep(means, 2, colMeans(x)) %*% split$vectors
  )
}

# What its members' covariates add to each cluster's mean. The slopes come from
# differences within clusters, so they cost none of the few degrees of freedom
# between them. The penalty maximises the marginal likelihood.
member_scores <- function(members, values) {
  case <- members$case
  spare <- length(case) - max(case)
  total <- sum((values - stats::ave(values, case))^2)
  if (is.null(members$within) || total == 0) {
    return(numeric(max(case)))
  }
  products <- drop(crossprod(members$within, values))
  deviance <- function(penalty) {
    left <- total - sum(products^2 / (members$squares + penalty))
    spare * log(max(left, 1e-300)) + sum(log1p(members$squares / penalty))
  }
  penalties <- 10^seq(-2, 6, 0.25)
  penalty <- penalties[which.min(vapply(penalties, deviance, 0))]
  drop(members$means %*% (products / (members$squares + penalty)))
}

# Whether a column has one value in each cluster.
is_cluster_level <- function(x, cluster) {
  key <- match(x, x)
  all(key == key[match(cluster, cluster)])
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

# A design's members: their `case` among the assigned units, their outcome
# `data`, and the protocol's `member_covariates`. An export's other columns may
# have been measured after the arms were given, so they are not read.
read_members <- function(design, history, table, label, event) {
  protocol <- design$protocol
  table <- as_table(table, "members")
  check_rows(table, "members")
  row <- match_ids(
    get_column(table, protocol$id, "members"),
    design$ids,
    "members"
  )
  parts <- outcome_expressions(protocol, label)
  env <- outcome_environment(protocol, label)
  data <- read_outcome(parts, label, table, "members", env, event)
  known <- which(!is.na(data$y))
  check_assigned(design, history, row[known])
  check_sheet_arms(design, row, table, "members")
  covariates <- protocol$member_covariates %||% list(expressions = list())
  read <- extend_columns(covariates, NULL, table, "members")
  describe_rows <- row_describer("row", attr(table, "rows"))
  flag_wild_covariates(read$covariates, read$columns, 0, describe_rows)
  columns <- take_rows(
    take_columns(read$columns, read$covariates$labels),
    known
  )
  data <- take_outcome(data, known)
  flag_giveaways(
    columns,
    data$y,
    history$arm[match(row[known], history$unit)],
    label,
    refusable = NULL
  )
  unit <- unique(row[known])
  case <- match(row[known], unit)
  varying <- !vapply(columns, is_cluster_level, NA, case)
  flag_cluster_level(names(columns)[!varying])
  list(
    unit = unit,
    data = data,
    members = new_members(case, columns[varying]),
    counts = tabulate(row, length(design$ids)),
    missing = length(row) - length(known),
    awaited = unique(row[is.na(match(seq_along(row), known))])
  )
}

flag_cluster_level <- function(names) {
  if (length(names) > 0) {
    caution(
      "constant",
      "{.field {names}} in {.arg member_covariates} {?does/do} not vary within
       clusters, and adjust{?s/} for nothing.",
      i = "A cluster's own covariates belong in the design's formula."
    )
  }
}

# The members' part in each cluster's mean may also act on the whole cluster, so
# it is a covariate too where every cluster of the population has it.
with_member_score <- function(sample, measure) {
  cases <- sample$cases
  if (is.null(cases$members$within) || !all(cases$population %in% cases$unit)) {
    return(sample)
  }
  name <- "members' covariates"
  score <- member_scores(cases$members, working_outcome(measure, cases$data))
  sample$columns[[name]] <- replace(
    numeric(nrow(sample$columns)),
    cases$unit,
    score
  )
  sample$covariates$labels <- c(sample$covariates$labels, name)
  sample
}

# Noise in inverse proportion to a cluster's weight makes its weight in the
# estimate right even with no covariate.
case_noise <- function(cases, n) {
  if (!is.null(cases$weight)) {
    weight <- cases$weight[cases$unit]
    replace(rep(1, n), cases$unit, mean(weight) / weight)
  }
}

# Real pools for the field benchmark. Treatment raises each unit's recorded
# outcome by a tenth, so that an effect seen in small units misleads about large
# ones. The pools marked `held_out` were chosen before any method was tried.

field_lift <- 0.1

dataset <- function(name, package) {
  place <- new.env()
  utils::data(list = name, package = package, envir = place)
  as.data.frame(place[[if (name == "api") "apipop" else name]])
}

# `formula` has the outcome, and then the covariates with the most telling
# first. `scale` names the one that the outcome grows with. A trial takes `n`
# units; or, where each has a `price`, what `n` average ones would cost.
# `members`, if the units are clusters, has each member's cluster `id` and `y`.
# A larger table is thinned to `most` rows, evenly.
field_pool <- function(
  formula,
  data,
  n,
  scale = NULL,
  price = NULL,
  members = NULL,
  most = 1500,
  held_out = FALSE
) {
  frame <- stats::model.frame(formula, data, na.action = stats::na.pass)
  rows <- which(stats::complete.cases(frame))
  rows <- rows[round(seq(1, length(rows), len = min(most, length(rows))))]
  units <- droplevels(frame[rows, -1, drop = FALSE])
  y <- frame[rows, 1]
  size <- if (!is.null(members)) tabulate(members$id)
  list(
    units = data.frame(units, row.names = NULL),
    y = y,
    n = min(n, length(rows)),
    scale = scale,
    price = price[rows],
    budget = if (!is.null(price)) n * mean(price[rows]),
    members = members,
    size = size,
    truth = field_lift * mean(members$y %||% y),
    held_out = held_out
  )
}

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

# A pool of the clusters that `formula`'s members are in, described by their
# members' means.
cluster_pool <- function(formula, data, cluster, n, prices = NULL, ...) {
  id <- match(cluster, unique(cluster))
  frame <- data.matrix(stats::model.frame(formula, data))
  size <- tabulate(id)
  field_pool(
    formula,
    as.data.frame(rowsum(frame, id) / size),
    n,
    price = if (!is.null(prices)) prices[1] + prices[2] * size,
    members = data.frame(id, y = frame[, 1], row.names = NULL),
    ...
  )
}

texan_cities <- function() {
  months <- dataset("txhousing", "ggplot2")
  sales <- tapply(months$volume, months[c("city", "year")], sum) / 1e6
  data.frame(
    sales = sales[, "2014"],
    before = sales[, "2013"],
    growth = sales[, "2013"] / sales[, "2012"]
  )
}

earners <- function() {
  years <- dataset("PSID7682", "AER")
  last <- years[years$year == 1982, ]
  last$before <- years$wage[years$year == 1981]
  last
}

sized_pools <- function() {
  diamonds <- dataset("diamonds", "ggplot2")
  grades <- c("color", "clarity")
  diamonds[grades] <- lapply(diamonds[grades], as.integer)
  list(
    `Midwestern counties, poor residents` = field_pool(
      poppovertyknown * percbelowpoverty / 100 ~ poptotal +
        percollege +
        inmetro,
      dataset("midwest", "ggplot2"),
      80,
      "poptotal"
    ),
    `School districts, computers` = field_pool(
      computer ~ students + income + lunch,
      dataset("CASchools", "AER"),
      80,
      "students"
    ),
    `Texan cities, house sales` = field_pool(
      sales ~ before + growth,
      texan_cities(),
      30,
      "before"
    ),
    `Swiss municipalities, built area` = field_pool(
      Airbat ~ POPTOT + HApoly + Surfacescult,
      dataset("swissmunicipalities", "sampling"),
      100,
      "POPTOT"
    ),
    `Belgian firms, value added` = field_pool(
      output ~ labour + capital + wage,
      dataset("Labour", "Ecdat"),
      80,
      "labour"
    ),
    `Diamonds, price` = field_pool(
      price ~ carat + color + clarity,
      diamonds,
      80,
      "carat"
    ),
    `Belgian municipalities, tax` = field_pool(
      Totaltaxation ~ Tot03 + medianincome,
      dataset("belgianmunicipalities", "sampling"),
      80,
      "Tot03",
      held_out = TRUE
    ),
    `Swedish municipalities, staff` = field_pool(
      ME84 ~ P75 + CS82 + SS82,
      dataset("MU284", "sampling"),
      60,
      "P75",
      held_out = TRUE
    ),
    `Dutch clothes shops, sales` = field_pool(
      tsales ~ ssize + hoursw + margin,
      dataset("Clothing", "Ecdat"),
      80,
      "ssize",
      held_out = TRUE
    )
  )
}

budget_pools <- function() {
  districts <- dataset("CASchools", "AER")
  counties <- dataset("midwest", "ggplot2")
  precincts <- dataset("election", "survey")
  precincts <- precincts[which(precincts$TotPrecincts > 0), ]
  list(
    `School districts, scores, on a budget` = field_pool(
      math ~ lunch + income + english,
      districts,
      30,
      price = 500 + districts$students
    ),
    `Midwestern counties, graduates, on a budget` = field_pool(
      popadults * percollege / 100 ~ poptotal + percbelowpoverty + inmetro,
      counties,
      100,
      "poptotal",
      price = 2000 + counties$poptotal / 100
    ),
    `US counties, votes, on a budget` = field_pool(
      votes ~ TotPrecincts,
      precincts,
      120,
      "TotPrecincts",
      price = 500 + 10 * precincts$TotPrecincts,
      held_out = TRUE
    )
  )
}

other_pools <- function() {
  pupils <- merge(
    dataset("MathAchieve", "nlme"),
    dataset("MathAchSchool", "nlme")[c("School", "Sector")]
  )
  classes <- dataset("nlschools", "MASS")
  list(
    `Californian schools, scores` = field_pool(
      api00 ~ api99 + meals + ell + stype,
      dataset("api", "survey"),
      80
    ),
    `US men, wages` = field_pool(
      wage ~ education + experience + parttime + smsa,
      dataset("CPS1988", "AER"),
      100
    ),
    `US pupils, by school` = cluster_pool(
      MathAch ~ SES + Minority + Sector,
      pupils,
      pupils$School,
      40
    ),
    `Dutch pupils, by class, on a budget` = cluster_pool(
      lang ~ IQ + SES,
      classes,
      classes$class,
      40,
      prices = c(500, 20),
      held_out = TRUE
    ),
    `A/B test of all firms, patents` = field_pool(
      patent.1990 ~ patent.1989 + patent.1988 + rdexp.1989,
      stats::reshape(
        dataset("PatentsRD", "Ecdat")[c("fi", "year", "patent", "rdexp")],
        direction = "wide",
        idvar = "fi",
        timevar = "year"
      ),
      Inf
    ),
    `A/B test of all earners, wages` = field_pool(
      wage ~ before + education + experience,
      earners(),
      Inf,
      most = 200,
      held_out = TRUE
    )
  )
}

field_pools <- function() c(sized_pools(), budget_pools(), other_pools())

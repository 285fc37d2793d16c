# Real trials with other outcomes than a number, against the standard analyses.
# Writes docs/outcomes.md. From the package's root:
#   Rscript bench/real-outcomes.R <folder of RCT Bench's cluster trials> [part
#   ...]
# Needs RobinCar2, survRM2, clubSandwich and medicaldata.
library(plgpdesign)
library(survival)
for (file in c("real-data", "markdown", "measure")) {
  source(file.path("bench", paste0(file, ".R")))
}
quietly <- function(code) suppressMessages(suppressWarnings(code))

# `y` is the left side, `x` the covariates, and `treated` is 0 or 1.
real_case <- function(data, treated, y, x, ..., offset = NULL) {
  data <- as.data.frame(data)
  data$treated <- as.numeric(treated)
  data <- droplevels(data[stats::complete.cases(data[c(x, all.vars(y))]), ])
  list(data = data, y = y, x = x, offset = offset, arguments = list(...))
}

real_cases <- function() {
  indo <- medicaldata::indo_rct
  indo$pancreatitis <- as.numeric(indo$outcome == "1_yes")
  strep <- medicaldata::strep_tb
  strep$rank <- ordered(strep$rad_num)
  deaths <- survival::colon[
    survival::colon$etype == 2 & survival::colon$rx != "Lev",
  ]
  cgd <- survival::cgd0
  cgd$infections <- rowSums(!is.na(cgd[paste0("etime", 1:7)]))
  actg <- cran_data("speff2trial", "ACTG175")
  colon_x <- c("age", "sex", "obstruct", "nodes", "differ", "extent", "surg")
  actg_x <- c("age", "wtkg", "karnof", "preanti", "symptom", "cd40", "cd80")
  list(
    `indo_rct, risk ratio` = real_case(
      indo,
      indo$rx == "1_indomethacin",
      quote(pancreatitis),
      c("age", "risk", "gender", "pep", "sod"),
      measure = "ratio"
    ),
    `strep_tb, win probability` = real_case(
      strep,
      strep$arm == "Streptomycin",
      quote(rank),
      c("gender", "baseline_condition", "baseline_temp", "baseline_cavitation")
    ),
    `colon, hazard ratio` = real_case(
      deaths,
      deaths$rx != "Obs",
      quote(Surv(time, status)),
      colon_x
    ),
    `colon, 5-year restricted mean` = real_case(
      deaths,
      deaths$rx != "Obs",
      quote(Surv(time, status)),
      colon_x,
      measure = "rmst",
      horizon = 1826
    ),
    `cgd0, rate ratio` = real_case(
      cgd,
      cgd$treat,
      quote(infections),
      c("age", "sex", "inherit", "steroids", "propylac"),
      offset = "offset(log(futime))"
    ),
    `ACTG 175, hazard ratio` = real_case(
      actg,
      actg$treat,
      quote(Surv(days, cens)),
      actg_x
    )
  )
}

ours <- function(case, data, x = case$x) {
  formula <- stats::reformulate(c("1", x, case$offset), case$y)
  fit <- quietly(do.call(
    plgp_fit,
    c(list(formula, data, "treated"), case$arguments)
  ))
  c(stats::coef(fit), sqrt(stats::vcov(fit)))
}

# The standard covariate-adjusted analysis of the same marginal measure.
standard <- function(case, data) {
  data$arm <- factor(data$treated)
  formula <- stats::reformulate(c("arm", case$x), case$y)
  quietly(
    if (identical(case$arguments$measure, "rmst")) {
      result <- survRM2::rmst2(
        data$time,
        data$status,
        data$treated,
        case$arguments$horizon,
        data[case$x]
      )
      unlist(result$RMST.difference.adjusted["arm", 1:2])
    } else if (is.call(case$y)) {
      result <- RobinCar2::robin_surv(
        stats::reformulate(case$x, case$y),
        data,
        arm ~ sr(1)
      )
      result$log_hr_coef_mat[1, 1:2]
    } else if (identical(case$arguments$measure, "ratio")) {
      result <- RobinCar2::robin_glm(
        formula,
        data,
        arm ~ sr(1),
        contrast = "log_risk_ratio",
        family = stats::binomial()
      )
      result$contrast$contrast_mat[1, 1:2]
    } else if (is.null(case$offset)) {
      adjusted_ranks(case, data)
    } else {
      fit <- stats::glm(
        stats::reformulate(c("arm", case$x, case$offset), case$y),
        stats::poisson,
        data
      )
      c(stats::coef(fit)[2], sqrt(sandwich::vcovHC(fit, "HC2")[2, 2]))
    }
  )
}

# Least squares on each unit's share of the other arm, with the HC2 variance.
adjusted_ranks <- function(case, data) {
  y <- as.numeric(data[[as.character(case$y)]])
  treated <- data$treated == 1
  share <- (rank(y) - stats::ave(y, treated, FUN = rank)) /
    ifelse(treated, sum(!treated), sum(treated))
  data$share <- share - (!treated) * mean(share[!treated])
  fit <- stats::lm(stats::reformulate(c("arm", case$x), "share"), data)
  c(stats::coef(fit)[2], sqrt(sandwich::vcovHC(fit, "HC2")[2, 2]))
}

shown <- function(result) sprintf("%.3g (%.3g)", result[1], result[2])

# Subsamples whose arms are shuffled, so that each method's spread is its error.
subjects_needed <- function(case, n = 150, reps = 200) {
  estimates <- replicate(reps, {
    data <- case$data[sample.int(nrow(case$data), min(n, nrow(case$data))), ]
    data$treated <- sample(rep_len(0:1, nrow(data)))
    tryCatch(
      c(ours(case, data), standard(case, data)),
      error = function(error) rep(NA, 4)
    )
  })
  spread <- apply(estimates, 1, stats::sd, na.rm = TRUE)
  sprintf("%.2f", (spread[3] / spread[1])^2)
}

individual_table <- function() {
  cases <- real_cases()
  rows <- lapply(names(cases), function(name) {
    case <- cases[[name]]
    data.frame(
      Trial = name,
      Unadjusted = shown(ours(case, case$data, NULL)),
      Standard = shown(standard(case, case$data)),
      Ours = shown(ours(case, case$data)),
      `Subjects: standard over ours` = subjects_needed(case),
      check.names = FALSE
    )
  })
  do.call(rbind, rows)
}

# The same ratio on made-up trials of 200 whose covariates act through a curve
# and a product. The ceiling is the standard analysis, told the true curve.
nonlinear_row <- function(name) {
  case <- measure_cases[[name]]
  offset <- if (is.call(case[[1]][[3]])) deparse(case[[1]][[3]])
  estimates <- replicate(150, {
    x <- as.data.frame(matrix(stats::rnorm(600), 200))
    treated <- sample(rep(0:1, 100))
    curved <- data.frame(
      V1 = 3 * cos(1.5 * x$V1) + 1.5 * tanh(x$V2 * x$V3) - 1,
      V2 = 1
    )
    data <- cbind(x, draw_outcomes(curved, 0 * treated))
    data$status <- data$died <- as.numeric(data$died)
    data$event <- as.numeric(data$event)
    made <- do.call(
      real_case,
      c(
        list(data, treated, case[[1]][[2]], names(x), offset = offset),
        case[-1]
      ),
      quote = TRUE
    )
    told <- utils::modifyList(made, list(x = "curve"))
    c(
      ours(made, made$data),
      standard(made, made$data),
      standard(told, cbind(made$data, curve = curved$V1))
    )
  })
  spread <- apply(estimates, 1, stats::sd)
  data.frame(
    Measure = name,
    `Subjects: standard over ours` = sprintf("%.2f", (spread[3] / spread[1])^2),
    Ceiling = sprintf("%.2f", (spread[3] / spread[5])^2),
    check.names = FALSE
  )
}

cluster_row <- function(file) {
  data <- as.data.frame(readRDS(file))
  primary <- Filter(is.numeric, data[startsWith(names(data), "YP_")])[1]
  data <- data.frame(
    y = primary[[1]],
    data[c("Treatment", "ClusterID")],
    data[startsWith(names(data), "X_")]
  )
  data <- droplevels(data[!is.na(data$y), ])
  x <- data[-(1:3)]
  filled <- cbind(data[1:2], Filter(is_usable, lapply(x, fill_gaps)))
  least_squares <- function(formula) {
    test <- clubSandwich::coef_test(
      stats::lm(formula, filled),
      "CR2",
      cluster = data$ClusterID
    )[2, ]
    with_width(
      c(test$beta, test$SE),
      2 * stats::qt(0.975, test$df_Satt) * test$SE
    )
  }
  gaussian_process <- function(terms) {
    fit <- quietly(plgp_fit(
      stats::reformulate(terms, "y"),
      data,
      "Treatment",
      cluster = "ClusterID"
    ))
    with_width(
      c(stats::coef(fit), sqrt(stats::vcov(fit))),
      diff(c(stats::confint(fit)))
    )
  }
  data.frame(
    Trial = paste0(sub("_.*", "", basename(file)), ": ", names(primary)),
    Clusters = length(unique(data$ClusterID)),
    `CR2, unadjusted` = least_squares(y ~ Treatment),
    `Ours, unadjusted` = gaussian_process("1"),
    `CR2, adjusted` = least_squares(y ~ .),
    `Ours, adjusted` = gaussian_process(names(x)),
    check.names = FALSE
  )
}

with_width <- function(result, width) sprintf("%s, %.3g", shown(result), width)

# The time of each measure's fit over that of a number's, on the same units.
time_table <- function(n) {
  x <- as.data.frame(matrix(stats::rnorm(n * 5), n))
  data <- cbind(x, draw_outcomes(x, rep_len(0:1, n)), arm = rep_len(0:1, n))
  time <- function(case) {
    case <- with_covariates(case, quote(V1 + V2 + V3 + V4 + V5))
    seconds(quietly(do.call(plgp_fit, c(case, list(data = data)))), 0.5)
  }
  sprintf("%.2f", vapply(measure_cases, time, 0) / time(list(amount ~ 1)))
}

for (file in c("walk-ins", "validity-measures")) {
  source(file.path("bench", paste0(file, ".R")))
}
files <- Sys.glob(file.path(commandArgs(trailingOnly = TRUE)[1], "*.rds"))
compared <- c(
  "Risk ratio",
  "Rate ratio",
  "Win probability, ordered",
  "Hazard ratio",
  "Restricted mean"
)
parts <- list(
  individual = individual_table,
  nonlinear = function() do.call(rbind, lapply(compared, nonlinear_row)),
  clusters = function() do.call(rbind, lapply(files, cluster_row)),
  times = function() {
    data.frame(
      Measure = names(measure_cases),
      `n = 100` = time_table(100),
      `n = 500` = time_table(500),
      check.names = FALSE
    )
  }
)
wanted <- commandArgs(trailingOnly = TRUE)[-1]
for (name in if (length(wanted) > 0) wanted else names(parts)) {
  set.seed(2027)
  table <- markdown_table(parts[[name]]())
  writeLines(table)
  fill_in(file.path("docs", "outcomes.md"), name, table)
}

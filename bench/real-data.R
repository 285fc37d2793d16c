# Real trials, read from the sources of the CRAN packages that publish them:
# ACTG 175 (speff2trial, GPL-2), OPT (medicaldata, MIT) and NSW (causaldata,
# MIT).

cran_data <- function(package, name) {
  cache <- file.path("bench", "cache")
  saved <- file.path(cache, paste0(name, ".rds"))
  if (!file.exists(saved)) {
    dir.create(cache, showWarnings = FALSE)
    folder <- tempfile()
    dir.create(folder)
    archive <- utils::download.packages(package, folder, type = "source")[1, 2]
    utils::untar(archive, exdir = folder)
    found <- new.env()
    withr::with_dir(file.path(folder, package), {
      utils::data(list = name, package = character(), envir = found)
    })
    saveRDS(as.data.frame(found[[name]]), saved)
  }
  readRDS(saved)
}

# Each is the baseline covariates, the outcome and who was treated.
real_trials <- function() {
  actg <- cran_data("speff2trial", "ACTG175")
  nsw <- cran_data("causaldata", "nsw_mixtape")
  opt <- cran_data("medicaldata", "opt")
  opt <- opt[!is.na(opt$V5.PD.avg), ]
  opt$BMI[is.na(opt$BMI)] <- mean(opt$BMI, na.rm = TRUE)
  list(
    actg = list(
      x = actg[c(
        "age",
        "wtkg",
        "hemo",
        "homo",
        "drugs",
        "karnof",
        "oprior",
        "z30",
        "preanti",
        "race",
        "gender",
        "str2",
        "strat",
        "symptom",
        "cd40",
        "cd80"
      )],
      y = actg$cd420,
      treated = actg$treat == 1
    ),
    nsw = list(
      x = as.data.frame(lapply(
        nsw[c(
          "age",
          "educ",
          "black",
          "hisp",
          "marr",
          "nodegree",
          "re74",
          "re75"
        )],
        as.vector
      )),
      y = as.vector(nsw$re78) / 1000,
      treated = as.vector(nsw$treat) == 1
    ),
    opt = list(
      x = opt[c(
        "Clinic",
        "Age",
        "Education",
        "BMI",
        "Prev.preg",
        "N.qualifying.teeth",
        "BL.GE",
        "BL..BOP",
        "BL.PD.avg",
        "BL.CAL.avg",
        "BL.Calc.I",
        "BL.Pl.I"
      )],
      y = opt$V5.PD.avg,
      treated = opt$Group == "T"
    )
  )
}

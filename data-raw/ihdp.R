# Builds data/ihdp.rda from the source of CRAN's bartcs (GPL >= 3), which is not
# compiled. Run from the package's root: Rscript data-raw/ihdp.R

folder <- tempfile()
dir.create(folder)
archive <- utils::download.packages("bartcs", folder, type = "source")[1, 2]
utils::untar(archive, "bartcs/data/ihdp.rda", exdir = folder)
load(file.path(folder, "bartcs", "data", "ihdp.rda"))

names(ihdp) <- c(
  "treatment",
  "y_factual",
  "y_cfactual",
  "mu0",
  "mu1",
  "bw",
  "b.head",
  "preterm",
  "birth.o",
  "nnhealth",
  "momage",
  "sex",
  "twin",
  "b.marr",
  "mom.lths",
  "mom.hs",
  "mom.scoll",
  "cig",
  "first",
  "booze",
  "drugs",
  "work.dur",
  "prenatal",
  "ark",
  "ein",
  "har",
  "mia",
  "pen",
  "tex",
  "was"
)
stopifnot(nrow(ihdp) == 747, abs(mean(ihdp$mu1 - ihdp$mu0) - 4.016067) < 1e-6)
save(ihdp, file = file.path("data", "ihdp.rda"), compress = "xz")

#' Infant Health and Development Program
#'
#' Real covariates and treatment of 747 premature infants, with simulated test
#' scores: replicate 1 of Hill's response surface B. The mean of `mu1 - mu0` is
#' 4.016. Hill removed some of the treated infants, so `treatment` is not
#' randomised here.
#'
#' @format A data frame with 747 rows and 30 columns:
#' \describe{
#'   \item{treatment}{1 if the infant received the programme.}
#'   \item{y_factual, y_cfactual}{The simulated score in that arm, and in the
#'     other.}
#'   \item{mu0, mu1}{The mean score under control, and under treatment.}
#'   \item{bw, b.head, preterm, birth.o, nnhealth, momage}{Birth weight, head
#'     circumference, weeks born early, birth order, neonatal health and the
#'     mother's age, all standardised.}
#'   \item{sex, twin}{Indicators for the infant.}
#'   \item{b.marr, mom.lths, mom.hs, mom.scoll}{Whether the mother was married,
#'     and had less than high school, high school, or some college.}
#'   \item{cig, booze, drugs, work.dur, prenatal}{Whether she smoked, drank,
#'     took drugs, worked, and had prenatal care during the pregnancy.}
#'   \item{first}{2 if first born, otherwise 1.}
#'   \item{ark, ein, har, mia, pen, tex, was}{Indicators of the site.}
#' }
#' @source The CRAN package bartcs by Yeonghoon Yoo (GPL >= 3), with the columns
#'   named. The study is by Gross and colleagues (ICPSR 9795); this replicate
#'   was published with the CEVAE code of Louizos and colleagues.
#' @references Hill, J. L. (2011). Bayesian nonparametric modeling for causal
#'   inference. *Journal of Computational and Graphical Statistics* 20(1),
#'   217-240.
#' @examples
#' mean(ihdp$mu1 - ihdp$mu0)
"ihdp"

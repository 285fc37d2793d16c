#' Report to a monitoring committee
#'
#' `plgp_report()` knits the flow of units, covariate balance, the estimate, its
#' diagnostics and a methods paragraph. It needs the rmarkdown package and
#' pandoc. To adapt the report, start from its template with
#' `rmarkdown::draft("report.Rmd", "monitoring-report", "plgpdesign")`.
#'
#' `plgp_methods()` writes that paragraph from the trial's settings.
#'
#' @param design A [plgp_design()].
#' @param file A string: the path to write. Its ending chooses the format:
#'   `.html`, `.docx` or `.pdf` (which needs LaTeX).
#' @param blind A flag. `TRUE` reports nothing by arm, and no estimate.
#' @param overwrite A flag: whether an existing `file` may be replaced.
#' @return `plgp_report()`: the file's path, invisibly. `plgp_methods()`: a
#'   string, which prints and knits as a paragraph.
#' @examples
#' trial <- plgp_design(y ~ bw + momage, ihdp, n = 30, seed = 1)
#' ids <- plgp_pending(trial)$id
#' trial <- plgp_record(trial, setNames(ihdp$y_factual[ids], ids))
#' plgp_methods(trial)
#'
#' if (requireNamespace("rmarkdown") && rmarkdown::pandoc_available()) {
#'   plgp_report(trial, tempfile(fileext = ".html"), blind = TRUE)
#' }
#' @export
plgp_report <- function(design, file, blind = FALSE, overwrite = FALSE) {
  design <- check_design(design)
  check_string(file)
  check_flag(blind)
  check_flag(overwrite)
  formats <- c(
    html = "html_document",
    docx = "word_document",
    pdf = "pdf_document"
  )
  ending <- tolower(sub(".*[.]", "", file))
  require_that(
    ending %in% names(formats) && dir.exists(dirname(file)),
    file,
    "file",
    "a path in an existing folder, ending in .html, .docx or .pdf"
  )
  if (file.exists(file) && !overwrite) {
    refuse(
      "argument",
      "{.val {file}} exists. To replace it, call again with
       {.code overwrite = TRUE}."
    )
  }
  rlang::check_installed("rmarkdown", "to write a report.")
  # Knitting writes beside its input, and the installed template is read-only.
  folder <- withr::local_tempdir()
  input <- file.path(folder, "report.Rmd")
  file.copy(
    copy.mode = FALSE,
    to = input,
    system.file(
      "rmarkdown",
      "templates",
      "monitoring-report",
      "skeleton",
      "skeleton.Rmd",
      package = "plgpdesign"
    )
  )
  trial <- file.path(folder, "trial.rds")
  saveRDS(design, trial, compress = FALSE)
  output <- rmarkdown::render(
    input,
    formats[[ending]],
    params = list(trial = trial, blind = blind),
    envir = new.env(parent = globalenv()),
    quiet = TRUE
  )
  if (!file.copy(output, file, overwrite = TRUE)) {
    refuse("argument", "{.val {file}} could not be written.")
  }
  invisible(file)
}

#' @rdname plgp_report
#' @export
plgp_methods <- function(design) {
  design <- check_design(design)
  covariates <- names(design$protocol$covariates$expressions)
  text <- c(
    sprintf(
      "Units were allocated to %s with the R package plgpdesign.",
      paste(design$protocol$arms, collapse = " or ")
    ),
    describe_recruitment(design),
    describe_rule(design),
    paste0("The covariates were: ", name_list(covariates, Inf), "."),
    sprintf(
      "The %s %s is estimated by %s, with units in the arm assigned.",
      planned_title(design),
      design$protocol$outcome,
      format(design$protocol$model)
    ),
    if (length(design$protocol$outcomes) > 1) {
      paste0(
        "The secondary outcomes are: ",
        name_list(names(design$protocol$outcomes)[-1], Inf),
        "."
      )
    },
    interval_methods[[design$protocol$model$interval]]$text
  )
  new_text(gsub("\n +", " ", paste(text, collapse = " ")))
}

planned_title <- function(design) {
  protocol <- design$protocol
  event <- any_event(design, protocol$outcome)
  data <- recorded_outcome(
    design,
    trial_at(design),
    protocol$outcome,
    event
  )$data
  name <- protocol$measure %||% default_measures[[data$type]]
  traits_for(bare_measure(name, protocol$horizon), data)$title
}

describe_recruitment <- function(design) {
  history <- trial_at(design)
  observed <- sum(!history$drawn)
  c(
    if (observed > 0) {
      paste0(
        "The arms of ",
        count_of(observed, "unit"),
        " were set beforehand."
      )
    },
    if (has_pool(design)) {
      paste0(
        "The pool had ",
        count_of(length(candidate_rows(design, history)), "candidate"),
        "."
      )
    } else {
      "Units were allocated as they arrived."
    },
    if (length(history$invitations) > 0) {
      "Invited units had no arm until they accepted."
    }
  )
}

describe_rule <- function(design) {
  rule <- design$protocol$rule
  c(
    paste0("The rule was ", format(rule), "."),
    explain(rule),
    if (rule$learn) {
      "The criterion's hyperparameters were learned from outcomes, pooled over
       arms."
    } else if (rule$replayable) {
      "Allocation never read an outcome."
    }
  )
}

# One trial's tables, through every common format.

local_quiet()

through <- function(write, read, ending) {
  function(table) {
    file <- withr::local_tempfile(fileext = ending)
    write(table, file)
    read(file)
  }
}

formats <- function() {
  for (package in c("readr", "data.table", "haven")) {
    skip_if_not_installed(package)
  }
  csv <- function(table, file) write.csv(table, file, row.names = FALSE)
  quiet_csv <- function(file) {
    readr::read_csv(file, show_col_types = FALSE, lazy = FALSE)
  }
  # This format has no labels of its own, so factors travel as their text.
  transport <- function(table, file) {
    haven::write_xpt(
      rapply(table, as.character, "factor", how = "replace"),
      file
    )
  }
  list(
    base = through(csv, read.csv, ".csv"),
    readr = through(readr::write_csv, quiet_csv, ".csv"),
    fread = through(data.table::fwrite, data.table::fread, ".csv"),
    stata = through(haven::write_dta, haven::read_dta, ".dta"),
    spss = through(haven::write_sav, haven::read_sav, ".sav"),
    sas = through(transport, haven::read_xpt, ".xpt")
  )
}

random_tables <- function(n = 30) {
  pick <- function(...) sample(c(...), n, TRUE)
  ids <- list(sprintf("%03d", 1:n), paste0("P-", 1:n), 1e5 * (1:n), paste(1:n))
  data.frame(
    id = sample(one_of(ids)),
    age = replace(round(rnorm(n, 60, 9), 1), sample(n, 2), NA),
    sex = pick("F", "M"),
    site = pick(one_of(list(
      c("01", "02", "10"),
      c("Leeds", "Z\u00fcrich"),
      1:3
    ))),
    stage = one_of(list(identity, factor))(pick("<2", "2-4", ">4", NA)),
    smoker = pick(TRUE, FALSE),
    seen = as.Date("2025-06-01") + sample(300, n)
  )
}

# `pass` takes a table through a file. The first `pooled` units are the pool,
# and the rest walk in, together or `singly`.
run_through <- function(units, pass, pooled, singly, words) {
  batches <- function(table) {
    lapply(
      if (singly) split(table, seq_len(nrow(table))) else list(table),
      pass
    )
  }
  trial <- plgp_design(
    y ~ age + sex + site + stage + smoker + seen,
    if (pooled > 0) pass(units[seq_len(pooled), ]),
    n = pooled / 2,
    id = "id",
    arms = c("C", "T"),
    rule = plgp_rule(strata = c("sex", "site")),
    seed = 1
  )
  trial <- Reduce(
    plgp_assign,
    batches(units[seq_len(nrow(units)) > pooled, ]),
    trial
  )
  sheet <- plgp_pending(trial)[c("id", "arm")]
  sheet$arm <- as.character(sheet$arm)
  row <- match(id_key(sheet$id), id_key(units$id))
  sheet$y <- round(sin(row) + (sheet$arm == "T"), 2)
  if (words) {
    sheet$y <- ifelse(sheet$y > 0.5, "Y", "N")
  }
  trial <- Reduce(plgp_record, batches(sheet), trial)
  list(row = row, arm = sheet$arm, interval = confint(plgp_fit(trial)))
}

test_that("a trip through a file gives the same trial, or one of our errors", {
  formats <- formats()
  same <- refused <- 0
  for (seed in seq_len(test_size(3, 60))) {
    units <- withr::with_seed(seed, random_tables())
    run <- function(pass, singly) {
      run_through(units, pass, 16 * (seed %% 2), singly, seed %% 3 == 0)
    }
    expected <- run(identity, FALSE)
    for (name in names(formats)) {
      for (singly in c(FALSE, TRUE)) {
        result <- tryCatch(
          run(formats[[name]], singly),
          plgp_error = function(error) NULL
        )
        refused <- refused + is.null(result)
        if (!is.null(result)) {
          expect_equal(
            result,
            expected,
            tolerance = 1e-6,
            label = paste(seed, name, singly)
          )
          same <- same + 1
        }
      }
    }
  }
  expect_gt(same, 3 * refused)
})

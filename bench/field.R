# Runs field experiments on real pools, against the textbooks' methods. From the
# package's root:
#   Rscript bench/field.R                   # the open pools; prints the tables
#   Rscript bench/field.R held-out          # all pools; writes docs/field.md
#   Rscript bench/field.R earlier held-out  # with an earlier version installed
# The last only keeps that version's results, to compare with. They and the
# peers' are read from bench/cache/ if they are there. Ours are run afresh,
# unless `cached` is asked for.
library(plgpdesign)
for (file in c("markdown", "field-pools", "field-peers")) {
  source(file.path("bench", paste0(file, ".R")))
}
options(plgp.threads = 1)

our_reps <- 400
peer_reps <- 1000
least_coverage <- 0.93
can_declare_scale <- "scale" %in% names(formals(plgp_model))

our_design <- function(pool, model) {
  units <- pool$units
  units$price <- pool$price
  units$members <- pool$size
  trial <- plgp_design(
    stats::reformulate(names(pool$units), "y"),
    cbind(id = seq_len(nrow(units)), units),
    model = model,
    rule = plgp_rule(cost = if (!is.null(pool$price)) "price"),
    size = if (!is.null(pool$size)) "members"
  )
  if (is.null(pool$budget)) {
    plgp_next(trial, pool$n)
  } else {
    plgp_next(trial, budget = pool$budget)
  }
}

our_trial <- function(pool, model) {
  trial <- our_design(pool, model)
  units <- plgp_pending(trial)
  seen <- pool$members %||% data.frame(id = seq_along(pool$y), y = pool$y)
  seen <- seen[seen$id %in% units$id, ]
  seen$y <- lifted(seen$y, units$arm[match(seen$id, units$id)] == "treatment")
  fit <- if (is.null(pool$members)) {
    plgp_fit(plgp_record(trial, seen))
  } else {
    plgp_fit(trial, members = seen)
  }
  unname(c(stats::coef(fit), stats::confint(fit)))
}

# Like a peer, this has a row for each way of running the trial.
ours <- function(pool, survey) {
  models <- list(default = plgp_model())
  if (can_declare_scale && !is.null(pool$scale)) {
    models$declared <- plgp_model(scale = pool$scale)
  }
  suppressMessages(suppressWarnings(t(vapply(
    models,
    our_trial,
    numeric(3),
    pool = pool
  ))))
}

all_peers <- function(pool, survey) {
  rows <- lapply(names(field_peers), function(name) {
    result <- field_peers[[name]](pool, survey)
    `rownames<-`(result, paste0(name, ", ", rownames(result)))
  })
  do.call(rbind, rows)
}

# For each pool, an array of analysis by estimate and limits by replicate, as
# errors in units of the true effect. It is kept in the cache's `folder`.
run_pools <- function(pools, method, reps, folder, afresh = FALSE) {
  folder <- file.path("bench", "cache", "field", folder)
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  run <- function(name) {
    file <- file.path(folder, paste0(make.names(name), ".", reps, ".rds"))
    if (afresh || !file.exists(file)) {
      pool <- pools[[name]]
      survey <- as_survey(pool)
      set.seed(2027)
      saveRDS(replicate(reps, method(pool, survey)) / pool$truth - 1, file)
    }
    readRDS(file)
  }
  names <- stats::setNames(nm = names(pools))
  parallel::mclapply(names, run, mc.cores = 2, mc.preschedule = FALSE)
}

# A row for each analysis. `excess` is the width over what is needed.
score <- function(errors) {
  as.data.frame(t(apply(errors, 1, function(error) {
    misses <- miss(error[2, ], error[3, ], 0)
    c(
      width = mean(error[3, ] - error[2, ]),
      coverage = mean(misses <= 1),
      error = sqrt(mean(error[1, ]^2)),
      excess = over_needed(misses)
    )
  })))
}

# The narrowest that covers. If none does, each is first widened until it does.
best_peer <- function(scores) {
  if (all(scores$coverage < least_coverage)) {
    scores$width <- scores$width / scores$excess
    scores[c("coverage", "excess")] <- list(0.95, 1)
    rownames(scores) <- paste0(rownames(scores), ", widened")
  }
  scores <- scores[scores$coverage >= least_coverage, ]
  scores[which.min(scores$width), ]
}

# Each pool's row of `scores` for a `way` of running it, or else its default.
pick_scores <- function(scores, way = "default") {
  do.call(
    rbind,
    lapply(scores, function(s) s[match(way, rownames(s), nomatch = 1), ])
  )
}

score_columns <- function(scores) {
  list(
    Width = sprintf("%.3g", scores$width),
    Coverage = sprintf("%.1f%%", 100 * scores$coverage),
    `Over needed` = sprintf("%.2f", scores$excess),
    Error = sprintf("%.3g", scores$error)
  )
}

field_tables <- function(pools, peers, now, earlier) {
  best <- lapply(peers, best_peer)
  peer <- do.call(rbind, best)
  held_out <- vapply(pools, `[[`, NA, "held_out")
  sized <- !vapply(pools, function(pool) is.null(pool$scale), NA)
  label <- paste0(names(pools), ifelse(held_out, " (held out)", ""))
  ways <- list(
    ours = pick_scores(now, "declared"),
    undeclared = pick_scores(now),
    earlier = pick_scores(earlier)
  )
  savings <- lapply(ways, function(scores) (peer$width / scores$width)^2)
  listing <- function(scores, ...) {
    data.frame(Pool = label, ..., score_columns(scores), check.names = FALSE)
  }
  tables <- Map(
    function(scores, saving) listing(scores, Saving = sprintf("%.2f", saving)),
    ways,
    savings
  )
  tables$undeclared <- tables$undeclared[sized, ]
  tables$peers <- listing(peer, Peer = vapply(best, rownames, ""))
  groups <- Filter(
    any,
    list(All = sized | TRUE, `Held out` = held_out, `Differ in size` = sized)
  )
  summarise <- function(saving) {
    vapply(
      groups,
      function(is) {
        sprintf("%.2f (%.2f)", exp(mean(log(saving[is]))), min(saving[is]))
      },
      ""
    )
  }
  tables$summary <- data.frame(
    Pools = sprintf("%s (%d)", names(groups), vapply(groups, sum, 0L)),
    Ours = summarise(savings$ours),
    `No scale declared` = summarise(savings$undeclared),
    `Earlier version` = summarise(savings$earlier),
    check.names = FALSE
  )
  tables
}

# The latest earlier version in the cache.
earlier_folder <- function() {
  folders <- dir(file.path("bench", "cache", "field"), "^earlier-")
  if (length(folders) == 0) {
    stop("First run `bench/field.R earlier` with an earlier version installed.")
  }
  paste0("earlier-", max(package_version(sub("earlier-", "", folders))))
}

run_field <- function(asked) {
  pools <- Filter(
    function(pool) !pool$held_out || "held-out" %in% asked,
    field_pools()
  )
  version <- utils::packageVersion("plgpdesign")
  reps <- scaled(our_reps)
  if ("earlier" %in% asked) {
    run_pools(pools, ours, reps, paste0("earlier-", version))
    return(invisible())
  }
  not_run <- function(...) stop("The earlier version was not run on this pool.")
  results <- list(
    peers = run_pools(pools, all_peers, peer_reps, "peers"),
    earlier = run_pools(pools, not_run, our_reps, earlier_folder()),
    now = run_pools(pools, ours, reps, version, !"cached" %in% asked)
  )
  scores <- lapply(results, lapply, score)
  tables <- field_tables(pools, scores$peers, scores$now, scores$earlier)
  for (name in names(tables)) {
    lines <- markdown_table(tables[[name]])
    writeLines(c(name, lines, ""))
    if ("held-out" %in% asked) {
      fill_in(file.path("docs", "field.md"), name, lines)
    }
  }
}

if (sys.nframe() == 0) {
  run_field(commandArgs(TRUE))
}

# The layout of the value that users hold.

# The version of the layout. A change to it needs a migration in
# R/trial-upgrade.R, and new fixtures in the tests.
design_format <- 3L

# `ids` and `units` have a row for every unit, in the order that they came.
# `roles` says how they came, run-length encoded. For each outcome column,
# `outcome_levels` has the labels of its codes and `outcome_units` its unit of
# time. `read_inputs()` may add `outcome_inputs`.
new_design <- function(protocol, ids = logical(), units = NULL, log = NULL) {
  design <- list(
    format = design_format,
    protocol = protocol,
    ids = ids,
    units = units,
    roles = list(role = character(), count = integer()),
    outcome_levels = list(),
    outcome_units = list(),
    log = log
  )
  class(design) <- c("plgp_design", "plgp_object")
  design
}

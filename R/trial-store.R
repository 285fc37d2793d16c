# Opening a design. It may come from a file, and C++ trusts its indices.

# The design in today's format, checked. Every verb starts here.
check_design <- function(design) {
  check_class(design, "plgp_design")
  format <- design[["format"]]
  if (is_number(format) && format > design_format) {
    refuse(
      "format",
      "This trial was saved in format {format}, by a newer plgpdesign. This one
       reads up to format {design_format}.",
      i = "Update the package."
    )
  }
  if (identical(format, 1L)) {
    design <- unless_damaged(upgrade_format_1(design), "layout")
  }
  if (identical(design[["format"]], 2L)) {
    design <- unless_damaged(upgrade_format_2(design), "layout")
  }
  check_protocol(design$protocol)
  check_part(identical(design$format, design_format), "format")
  check_part(sound_units(design), "units")
  check_part(sound_log(design), "log")
  mend_rule(design)
}

# A protocol comes back unchanged call after call, and checking it takes longer
# than recording an outcome. So the `hash` of the last sound one is kept. That
# holds none of the trial's data.
last_sound <- new.env(parent = emptyenv())

check_protocol <- function(protocol) {
  # Users' functions may enclose much data, which the check never reads.
  bytes <- serialize(protocol, NULL, xdr = FALSE, refhook = function(env) "")
  hash <- rlang::hash(bytes)
  if (!identical(hash, last_sound$hash)) {
    check_part(sound_protocol(protocol), "protocol")
    last_sound$hash <- hash
  }
}

check_part <- function(sound, part) {
  unless_damaged(if (!sound) stop("unsound"), part)
}

unless_damaged <- function(code, part) {
  damaged <- function(condition) {
    refuse(
      "format",
      "This trial is damaged: the fault is in its {part}.",
      i = "Open an earlier saved copy. Change a trial only through the
       package's functions."
    )
  }
  withCallingHandlers(code, error = damaged, warning = damaged)
}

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
  # A trial's protocol comes back unchanged call after call, and checking it
  # costs as much as recording an outcome.
  if (!identical(design$protocol, last_sound$protocol)) {
    check_part(sound_protocol(design$protocol), "protocol")
    last_sound$protocol <- design$protocol
  }
  check_part(identical(design$format, design_format), "format")
  check_part(sound_units(design), "units")
  check_part(sound_log(design), "log")
  mend_rule(design)
}

last_sound <- list2env(list(protocol = new.env()))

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

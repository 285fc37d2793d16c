# Draws the README's picture from the benchmark's results.
source(file.path("vignettes", "savings-tables.R"))
savings <- utils::read.csv(file.path("vignettes", "savings.csv"))

kinds <- c(
  `real numeric` = "Real trials,\nnumeric outcome",
  `real binary` = "Real trials,\nbinary outcome",
  other = "Made-up,\nnear linear",
  nonlinear = "Made-up,\nnonlinear"
)
data <- do.call(
  rbind,
  lapply(names(kinds), function(kind) {
    width <- function(method) rows_of(savings, method, kind)$width
    data.frame(
      kind = kinds[[kind]],
      ratio = (width("atkinson ancova") / width("default"))^2
    )
  })
)
data$kind <- factor(data$kind, rev(kinds))
plot <- plgpdesign:::new_plot(
  data,
  ggplot2::aes(.data$ratio, .data$kind),
  "Subjects that Atkinson's coin with ANCOVA needs for our width, over ours",
  NULL
) +
  ggplot2::geom_vline(xintercept = 1, colour = "grey50", linetype = 2) +
  ggplot2::geom_point(
    position = ggplot2::position_jitter(0, 0.15, seed = 1),
    colour = "#0072B2",
    alpha = 0.7
  ) +
  ggplot2::scale_x_log10()
ggplot2::ggsave(
  file.path("man", "figures", "savings.png"),
  plot,
  width = 7.5,
  height = 3,
  dpi = 110
)

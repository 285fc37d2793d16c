# Draws the README's picture from the benchmark's results.
source(file.path("vignettes", "savings-tables.R"))
savings <- utils::read.csv(file.path("vignettes", "savings.csv"))

baseline <- rows_of(savings, "random ancova", 100)
shown <- c("default", "atkinson ancova", "mgcv gam")
data <- do.call(
  rbind,
  lapply(shown, function(method) {
    ratio <- rows_of(savings, method, 100)$rmse / baseline$rmse
    data.frame(
      label = baseline$scenario,
      x = ratio,
      group = method_names[[method]]
    )
  })
)
data <- data[
  rep(order(data$x[data$group == "Default"]), 3) +
    rep(0:2, each = nrow(baseline)) * nrow(baseline),
]
plot <- plgpdesign:::row_plot(
  data,
  "RMSE over that of random sampling with ANCOVA, at 100 units",
  reference = 1
)
ggplot2::ggsave(
  file.path("man", "figures", "savings.png"),
  plot + ggplot2::expand_limits(x = 0),
  width = 7.5,
  height = 6,
  dpi = 110
)

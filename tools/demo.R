# Installs the package and runs the README's example: Rscript tools/demo.R
source(file.path("tools", "setup.R"))

readme <- readLines("README.md")
first <- which(readme == "```r")[1]
last <- first + which(readme[-seq_len(first)] == "```")[1]
code <- readme[(first + 1):(last - 1)]
source(exprs = parse(text = code), echo = TRUE, max.deparse.length = Inf)

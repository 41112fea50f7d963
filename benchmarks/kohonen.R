# R's side of kohonen.py: Rscript kohonen.R JOB FOLDER ROWS COLUMNS [ARGUMENT]
# It reads x.csv from the folder, and writes the seconds and then its answers to out.txt there.
arguments <- commandArgs(TRUE)
job <- arguments[1]
folder <- arguments[2]
shape <- as.integer(arguments[3:4])
option <- arguments[5]
x <- read.csv(file.path(folder, "x.csv"), stringsAsFactors = TRUE, na.strings = "")
set.seed(1)
timed <- function(work) system.time(work)[[3]]

if (job == "relational") {
  suppressMessages(library(SOMbrero))
  x <- as.matrix(x)
  rownames(x) <- colnames(x)
  seconds <- timed(map <- trainSOM(x, type = "relational", dimension = rev(shape)))
  out <- c(seconds, map$clustering - 1, map$parameters$the.grid$coord)
} else {
  library(kohonen)
  grid <- somgrid(shape[2], shape[1], "hexagonal")
}

if (job == "layers") {
  # Columns are named layer.column. The layers in `option` are predicted for the rows that are not `train`.
  train <- x$train == 1
  x$train <- NULL
  prefixes <- sub("[.].*", "", names(x))
  layers <- lapply(split.default(x, factor(prefixes, unique(prefixes))), function(layer) {
    if (is.factor(layer[[1]])) layer[[1]] else as.matrix(layer)
  })
  some <- function(layers, rows) lapply(layers, function(l) if (is.factor(l)) l[rows] else l[rows, , drop = FALSE])
  wanted <- strsplit(option, ",")[[1]]
  given <- setdiff(names(layers), wanted)
  seconds <- timed(map <- supersom(some(layers, train), grid, maxNA.fraction = 0.9999))
  said <- predict(map, some(layers[given], !train), whatmap = given)$predictions[wanted]
  out <- c(seconds, unlist(lapply(said, function(l) if (is.factor(l)) as.integer(l) - 1 else c(l))))
}

if (job == "distance") {
  # kohonen takes any distance beyond its own four as a C++ function.
  bodies <- c(
    braycurtis = "double a = 0, b = 0;
      for (int i = 0; i < n; i++) { a += std::abs(x[i] - w[i]); b += x[i] + w[i]; }
      return a / b;",
    correlation = "double a = 0, b = 0, aa = 0, bb = 0, ab = 0;
      for (int i = 0; i < n; i++) { a += x[i]; b += w[i]; aa += x[i] * x[i]; bb += w[i] * w[i]; ab += x[i] * w[i]; }
      return 1 - (ab - a * b / n) / std::sqrt((aa - a * a / n) * (bb - b * b / n));"
  )
  if (option %in% names(bodies)) {
    Rcpp::sourceCpp(code = sprintf("#include <Rcpp.h>
      typedef double (*Distance)(double *, double *, int, int);
      double measure(double *x, double *w, int n, int missing) { %s }
      // [[Rcpp::export]]
      Rcpp::XPtr<Distance> %s() { return Rcpp::XPtr<Distance>(new Distance(&measure)); }", bodies[option], option))
  }
  train <- function(mode) supersom(as.matrix(x), grid, dist.fcts = option, mode = mode, cores = 2)
  seconds <- timed(map <- train(arguments[6]))
  out <- c(seconds, t(map$codes[[1]]))
}

write(format(out, digits = 10), file.path(folder, "out.txt"))

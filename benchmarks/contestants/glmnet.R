# The process that times glmnet, inside R. benchmarks/worker.py describes the protocol.
# X is loaded in R's own column order, and that conversion is not timed.

pipes <- file.path("/dev/fd", commandArgs(trailingOnly = TRUE))
requests <- file(pipes[1], "r", raw = TRUE)
replies <- file(pipes[2], "w", raw = TRUE)

reply <- function(...) {
  writeLines(paste(..., sep = "\t"), replies)
  flush(replies)
}

if (!suppressMessages(require(glmnet, quietly = TRUE))) {
  reply("absent", "not installed")
  quit()
}
# cv.glmnet can use every core only through a foreach back end.
parallel_folds <- requireNamespace("doMC", quietly = TRUE)
if (parallel_folds) doMC::registerDoMC(parallel::detectCores())
# By default a path ends early once the deviance stops falling.
glmnet.control(fdev = 0, devmax = 1)

read_npy <- function(path) {
  connection <- file(path, "rb")
  on.exit(close(connection))
  readBin(connection, "raw", 8)
  header <- rawToChar(readBin(connection, "raw", readBin(connection, "integer", size = 2)))
  numbers <- as.numeric(regmatches(header, gregexpr("[0-9]+", header))[[1]])
  shape <- numbers[-1]  # The first number is the size of an item.
  type <- if (grepl("'<f", header)) "double" else "integer"
  values <- readBin(connection, type, prod(shape), size = numbers[1])
  if (length(shape) < 2) return(values)
  if (grepl("True", header)) matrix(values, shape[1]) else t(matrix(values, shape[2]))
}

load_problem <- function(folder) {
  files <- list.files(folder, "[.]npy$")
  problem <- lapply(file.path(folder, files), read_npy)
  names(problem) <- sub("[.]npy$", "", files)
  problem$loss <- readLines(file.path(folder, "loss.txt"))
  if (is.null(problem$X)) {
    problem$X <- with(problem, new("dgCMatrix", i = indices, p = indptr, x = data, Dim = shape))
  }
  problem
}

# With squared loss glmnet's L2 weight is lambda (1 - mix) / sd(y), so each alpha is converted.
squared_arguments <- function(problem) {
  X <- problem$X
  y <- problem$y
  weights <- if (is.null(problem$weights)) rep(1, length(y)) else problem$weights
  deviation <- sqrt(weighted.mean((y - weighted.mean(y, weights))^2, weights))
  factor <- problem$l1_ratio + (1 - problem$l1_ratio) * deviation
  type <- if (is.matrix(X) && nrow(X) >= ncol(X)) "covariance" else "naive"
  list(
    weights = weights, lambda = problem$alphas * factor, alpha = problem$l1_ratio / factor,
    type.gaussian = type
  )
}

likelihood_arguments <- function(problem) {
  family <- if (problem$loss == "logistic") "binomial" else problem$loss
  arguments <- list(family = family, lambda = problem$alphas, alpha = problem$l1_ratio)
  arguments$offset <- problem$offset
  if (family == "cox" && "cox.ties" %in% names(formals(glmnet))) arguments$cox.ties <- "breslow"
  arguments
}

# glmnet refuses a time of 0. It keeps a censored row at risk of deaths at the same time by adding
# 100 epsilons, which a large time rounds away. Ranks mend both, and leave the likelihood as it is.
survival_response <- function(y) {
  status <- y[, 2]
  cbind(time = rank(y[, 1], ties.method = "min") + (1 - status) / 2, status = status)
}

fit <- function(method, problem, tol, ...) {
  X <- problem$X
  y <- if (problem$loss == "cox") survival_response(problem$y) else problem$y
  of_loss <- if (problem$loss == "squared") squared_arguments else likelihood_arguments
  stopping <- list(thresh = tol, maxit = 1e8)
  if ("control" %in% names(formals(glmnet))) stopping <- list(control = stopping)
  do.call(method, c(alist(X, y, standardize = FALSE), of_loss(problem), stopping, list(...)))
}

# If the path ends early, its last fit stands for the remaining alphas.
path <- function(problem, tol) {
  model <- fit("glmnet", problem, tol)
  places <- seq_along(problem$alphas)
  list(model = model, places = places, fits = pmin(places, length(model$lambda)))
}

lasso_cv <- function(problem, tol) {
  curve <- fit("cv.glmnet", problem, tol, foldid = problem$folds + 1, parallel = parallel_folds)
  best <- which.min(curve$cvm)
  list(model = curve$glmnet.fit, places = best, fits = best)
}

save_answer <- function(answer, problem, folder) {
  by_class <- coef(answer$model)
  if (!is.list(by_class)) by_class <- list(by_class)
  blocks <- lapply(by_class, function(coefs) {
    if (problem$loss == "cox") coefs <- rbind(0, coefs)
    rbind(problem$alphas[answer$places], as.matrix(coefs[, answer$fits, drop = FALSE]))
  })
  writeBin(c(do.call(rbind, blocks)), file.path(folder, "answer.bin"))
}

# As in server.py, a run is the best of the calls that fit in this many seconds.
shortest_run <- 0.04

serve <- function() {
  loaded <- ""
  while (length(line <- readLines(requests, 1))) {
    request <- strsplit(line, "\t")[[1]]
    tryCatch({
      if (request[2] != loaded) problem <- load_problem(request[2])
      loaded <- request[2]
      reply("started")
      seconds <- c()
      while (sum(seconds) < shortest_run) {
        start <- Sys.time()
        answer <- get(request[1])(problem, as.numeric(request[3]))
        seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
      }
      reply("ended")
      if (request[4] == "answer") save_answer(answer, problem, loaded)
      reply("done", min(seconds))
    }, error = function(error) reply("error", gsub("\\s+", " ", conditionMessage(error))))
  }
  TRUE
}

# R looks up methods and loads code on first use. Each forked child should find that done.
X <- matrix(rnorm(200), 20)
for (columns in list(X, as(X, "CsparseMatrix"))) {
  for (loss in c("squared", "logistic", "poisson", "multinomial")) {
    y <- rep(0:1, 10)
    path(list(X = columns, y = y, alphas = c(0.1, 0.01), l1_ratio = 1, loss = loss), 1e-7)
  }
}

reply("ready", paste0(packageVersion("glmnet"), " (R ", getRversion(), ")"))
while (!isTRUE(suppressWarnings(parallel::mccollect(parallel::mcparallel(serve())))[[1]])) {
  reply("stopped")
}

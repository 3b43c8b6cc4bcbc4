# Rscript glmnet.R FOLDER: ridge Cox on the patients marked for training.
# Reads genes.bin (doubles, gene by gene) and outcome.tsv; writes the fit's seconds, then the scores.
suppressMessages(library(glmnet))
folder <- commandArgs(trailingOnly = TRUE)[1]
outcome <- read.delim(file.path(folder, "outcome.tsv"))
genes <- file.path(folder, "genes.bin")
x <- matrix(readBin(genes, "double", file.size(genes) / 8), nrow = nrow(outcome))
y <- survival::Surv(outcome$time, outcome$event)

results <- sapply(outcome[startsWith(names(outcome), "train")], function(train) {
  train <- train == 1
  known <- x[train, ]
  known_y <- y[train]
  if (!is.null(outcome$stratum)) known_y <- stratifySurv(known_y, outcome$stratum[train])
  set.seed(1)
  seconds <- system.time(
    fit <- cv.glmnet(known, known_y, family = "cox", alpha = 0, nfolds = 5, nlambda = 30)
  )[["elapsed"]]
  c(seconds, predict(fit, x, s = "lambda.min"))
})
write.table(results, file.path(folder, "results.tsv"), row.names = FALSE, col.names = FALSE)

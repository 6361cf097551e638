# Time R's peers in process. Prints the best run in seconds, then a figure to check.
#   Rscript peers.R words FASTA WIDTH STEP
#   Rscript peers.R loo TABLE lda|qda
arguments <- commandArgs(trailingOnly = TRUE)

report <- function(job, figure) {
  seconds <- c()
  while (length(seconds) < 5 || sum(seconds) < 2) {
    seconds <- c(seconds, system.time(result <- job())[["elapsed"]])
  }
  cat(sprintf("%.17g %.17g", min(seconds), figure(result)))
}

if (arguments[1] == "words") {
  suppressMessages(library(Biostrings))
  sequences <- readDNAStringSet(arguments[2])
  report(
    function() {
      oligonucleotideFrequency(
        sequences, as.integer(arguments[3]), as.integer(arguments[4]), as.prob = TRUE
      )
    },
    function(frequencies) sum(frequencies^2)
  )
} else {
  table <- read.delim(arguments[2])
  rows <- as.matrix(table[-1])
  labels <- factor(table[[1]])
  prior <- rep(1 / nlevels(labels), nlevels(labels))
  rule <- getExportedValue("MASS", arguments[3])
  report(
    function() rule(rows, labels, prior = prior, CV = TRUE),
    function(fit) sum(max.col(fit$posterior, "first") != as.integer(labels), na.rm = TRUE)
  )
}

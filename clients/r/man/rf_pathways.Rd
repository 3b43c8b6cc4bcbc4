\name{rf_pathways}
\alias{rf_compare}
\alias{rf_ifr}
\alias{rf_pathways}
\title{Compare Methods, Remove Features or Rank Pathways}
\description{
\code{rf_compare} runs linear PLS, kernel PLS and the SVM on the same folds. \code{rf_ifr} runs iterative
feature removal. \code{rf_pathways} ranks gene sets, and pairs of them, as classifiers.
}
\usage{
rf_compare(service, expression, clinical = NULL, ...)
rf_ifr(service, expression, clinical = NULL, ..., c = NULL)
rf_pathways(service, expression, clinical = NULL, ..., c = NULL)
}
\arguments{
  \item{service}{From \code{\link{rf_connect}}.}
  \item{expression, clinical}{Tables as for \code{\link{rf_upload}}, or a stored cohort or its id.}
  \item{\dots}{As for \code{\link{rf_train}}. \code{test} is a stored cohort,
    \code{list(expression, clinical)}, or \code{list(where = list(split = "test"))} for other samples
    of the same cohort. \code{gene_sets} is \code{"hallmark"}, \code{"reactome"}, an id or a GMT file.}
  \item{c}{The cost of an error in the sparse classifier.}
}
\value{
The finished job, with the result's fields as elements, as in \code{job$single$ranking}.
}

# The API's answers as R values.

# An object becomes a record, an array of values a vector, and an array of objects a data frame.
as_value <- function(json) {
  if (!is.list(json)) {
    json
  } else if (!is.null(names(json))) {
    structure(lapply(json, as_value), class = "riskfold_record")
  } else if (!length(json)) {
    NULL
  } else if (is_flat(json)) {
    as_vector(json)
  } else if (all(vapply(json, function(item) !is.null(names(item)), NA))) {
    as_frame(json, nested = TRUE)
  } else {
    lapply(json, as_value)
  }
}

is_flat <- function(cells) !any(vapply(cells, is.list, NA))

as_vector <- function(cells) unlist(lapply(cells, `%||%`, NA), use.names = FALSE)

# A row for each object. An interval becomes two columns, and a list of words one text. Fields that
# hold further objects become list columns if `nested`, and are otherwise left out.
as_frame <- function(items, nested = FALSE) {
  columns <- list()
  for (name in unique(unlist(lapply(items, names)))) {
    cells <- lapply(items, `[[`, name)
    is_words <- function(cell) is.null(names(cell)) && all(vapply(cell, is.character, NA))
    if (endsWith(name, "_ci")) {
      ends <- vapply(cells, function(cell) as.numeric(as_vector(cell) %||% c(NA, NA)), c(0, 0))
      columns[paste0(sub("ci$", "", name), c("lower", "upper"))] <- list(ends[1, ], ends[2, ])
    } else if (is_flat(cells)) {
      columns[[name]] <- as_vector(cells)
    } else if (!name %in% TABLES && all(vapply(cells, is_words, NA))) {
      columns[[name]] <- vapply(cells, function(cell) paste(unlist(cell), collapse = "; "), "")
    } else if (nested) {
      columns[[name]] <- lapply(cells, as_value)
    }
  }
  list2DF(columns, length(items))
}

# Arrays of objects that may be empty in every row, and would then pass for lists of words.
TABLES <- c("drivers", "findings", "risk_by_time")

# No partial matching: `evidence$p_value` must not give `p_value_floor`.
`$.riskfold_record` <- function(x, name) .subset2(x, name)

print.riskfold_record <- function(x, ...) {
  print_verdict(x)
  utils::str(c(unclass(x)), max.level = 1, give.attr = FALSE, give.head = FALSE, no.list = TRUE)
  invisible(x)
}

print.riskfold_stored <- function(x, ...) {
  kind <- sub("riskfold_", "", class(x)[1])
  say("Riskfold ", kind, " ", x$id, if (!is.null(x$name)) sprintf(" \"%s\"", x$name))
  if (kind == "cohort") say(size_of(x), ", assay ", x$assay)
  if (kind == "job") say(x$kind, ": ", x$status, ". ", x$error$detail)
  print_verdict(if (is.null(x$evidence)) x else x$evidence)
  invisible(x)
}

# Each finding has a line of its own, and is not said again in the verdict.
print_verdict <- function(x) {
  verdict <- if (is.list(x$verdict)) x$verdict$summary else x$verdict
  for (text in x$findings$text) verdict <- sub(paste0(" ", text), "", verdict, fixed = TRUE)
  if (length(verdict) && !any(grepl(verdict, x$findings$text, fixed = TRUE))) say(verdict)
  for (k in seq_len(NROW(x$findings))) {
    say(if (x$findings$level[k] == "warning") "Warning: " else "Note: ", x$findings$text[k])
  }
}

say <- function(...) writeLines(strwrap(printable(paste0(...)), exdent = 2))

size_of <- function(cohort) {
  paste(counted(cohort$n_samples, "sample"), "and", counted(cohort$n_features, "feature"))
}

counted <- function(n, noun) {
  paste0(format(n, big.mark = ",", decimal.mark = "."), " ", noun, if (n != 1) "s")
}

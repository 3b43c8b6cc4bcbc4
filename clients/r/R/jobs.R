# Uploading cohorts, and the calls that run on them.

# As text, which options(OutDec = ",") leaves alone.
POLL_SECONDS <- "0.5"
UPLOAD <- c(FILES, READING)
OF_SAMPLES <- c(UPLOAD, OUTCOME, "outcome", "where")

is_stored <- function(table) inherits(table, "riskfold_cohort") || is_id(table, "cohort")

rf_upload <- function(service, expression, clinical = NULL, ...) {
  upload(service_of(service, "service"), expression, clinical, given(list(...), c(UPLOAD, "name")))
}

upload <- function(service, expression, clinical, options) {
  if (is_stored(expression)) {
    if (!is.null(clinical) || length(options)) {
      fail("invalid_request", "A stored cohort stays as it was read. To change that, upload its files again.")
    }
    return(if (is.character(expression)) rf_get(service, expression) else expression)
  }
  tables <- as_tables(service, expression, clinical, options)
  response <- send_form(service, "/v1/cohorts?reuse=true", tables, repeatable = TRUE)
  cohort <- stored(service, "cohort", parsed(response))
  for (notice in cohort$notices) note(service, "Note: ", notice)
  again <- if (httr::status_code(response) != 201) ", already stored"
  note(service, "Read ", size_of(cohort), again, " as ", cohort$id, ".")
  cohort
}

# The samples as a request names them. A table that is not stored is uploaded.
data_of <- function(service, expression, clinical, options) {
  where <- where_of(options)
  given(list(cohort = upload(service, expression, clinical, only(options, UPLOAD))$id, where = where))
}

is_plain_list <- function(x) is.list(x) && !is.object(x)

# For each cohort a list of its `expression`, its `clinical` table and its own `options`.
cohorts_of <- function(expression, clinical) {
  if (!is_plain_list(expression)) {
    return(list(list(expression = expression, clinical = clinical, options = list())))
  }
  if (!is.null(clinical) || !length(expression)) {
    fail("invalid_request", "Give each of several cohorts as list(expression, clinical).")
  }
  one <- function(expression, clinical = NULL, ...) {
    list(expression = expression, clinical = clinical, options = given(list(...), c(OF_SAMPLES, "name")))
  }
  lapply(unname(expression), function(item) if (is_plain_list(item)) do.call(one, item) else one(item))
}

# The `data` of a job. What a cohort does not say for itself is as in `options`.
job_data <- function(service, cohorts, options) {
  are_stored <- vapply(cohorts, function(cohort) is_stored(cohort$expression), NA)
  data <- Map(function(cohort, is_stored) {
    shared <- if (!is_stored || all(are_stored)) only(options, UPLOAD)
    reading <- or_else(only(cohort$options, c(UPLOAD, "name")), shared)
    where <- or_else(where_of(cohort$options), where_of(options))
    id <- upload(service, cohort$expression, cohort$clinical, reading)$id
    given(list(cohort = id, where = where, outcome = outcome_of(cohort$options)))
  }, cohorts, are_stored)
  if (length(data) == 1 && is.null(data[[1]][["outcome"]])) data[[1]] else data
}

# The options that are fields of the job itself.
job_fields <- function(service, options) {
  fields <- without(options, OF_SAMPLES)
  each <- function(value) if (is.vector(value) && !is.object(value)) value else list(value)
  if (length(fields[["compare_with"]])) {
    models <- each(fields[["compare_with"]])
    fields[["compare_with"]] <- lapply(models, id_of, owner = service, kind = "model")
  }
  if (length(fields[["shared_with"]])) {
    cohorts <- each(fields[["shared_with"]])
    fields[["shared_with"]] <- lapply(cohorts, function(table) upload(service, table, NULL, NULL)$id)
  }
  # A bare word, such as "hallmark", names built-in sets.
  sets <- fields[["gene_sets"]]
  if (is_string(sets) && !grepl("^[a-z]+$", sets) && !is_id(sets, "sets")) {
    form <- list(file = httr::upload_file(existing(sets)))
    uploaded <- ask(service, "POST", "/v1/gene-sets", body = form)
    for (notice in uploaded[["notices"]]) note(service, "Note: ", notice)
    fields[["gene_sets"]] <- uploaded[["id"]]
  }
  if (!is.null(fields[["weights"]])) {
    if (is.null(names(fields[["weights"]])) || anyDuplicated(names(fields[["weights"]]))) {
      fail("invalid_request", "Give `weights` as a vector that names each gene once: c(TP53 = 0.31).")
    }
    fields[["weights"]] <- as.list(fields[["weights"]])
  }
  with_arrays(fields)
}

# `c`, the cost of an SVM, is an argument because R would otherwise take it as short for `clinical`.
rf_train <- function(service, expression, clinical = NULL, ..., c = NULL) {
  rf_get(service, learn(service, "train", expression, clinical, list(..., c = c))$model)
}

rf_compare <- function(service, expression, clinical = NULL, ...) {
  learn(service, "compare", expression, clinical, list(...))
}

rf_ifr <- function(service, expression, clinical = NULL, ..., c = NULL) {
  learn(service, "ifr", expression, clinical, list(..., c = c))
}

rf_pathways <- function(service, expression, clinical = NULL, ..., c = NULL) {
  learn(service, "pathways", expression, clinical, list(..., c = c))
}

# Runs a job that learns from cohorts.
learn <- function(service, kind, expression, clinical, options) {
  service <- service_of(service, "service")
  cohorts <- cohorts_of(expression, clinical)
  options <- given(options)
  outcome <- completed(outcome_of(options), outcome_of(cohorts[[1]]$options))
  plan <- or_else(only(options, VALIDATION), options[["validation"]])
  request <- c(
    list(kind = kind, outcome = outcome),
    job_fields(service, without(options, c(VALIDATION, "validation", "test"))),
    if (length(plan)) list(validation = plan),
    list(data = job_data(service, cohorts, options))
  )
  request[["test"]] <- test_data(service, options[["test"]], request$data[["cohort"]], options)
  run(service, request)
}

# The `test` of a job: a cohort as one of several is given, or `list(where = )` in the training cohort.
test_data <- function(service, test, training, options) {
  if (is.null(test)) {
    return(NULL)
  }
  if (is_plain_list(test) && identical(names(test), "where")) test <- c(list(training), test)
  cohorts <- cohorts_of(list(test), NULL)
  job_data(service, cohorts, if (!is_stored(cohorts[[1]]$expression)) only(options, UPLOAD) else list())
}

# What the job's outcome lacks is the first cohort's.
completed <- function(outcome, first) {
  if (is.null(outcome[["horizon"]]) && !is.null(first[["horizon"]])) {
    outcome <- or_else(only(first, c("horizon", "unit")), outcome)
  }
  is_whole <- function() {
    "label" %in% names(outcome) || all(c("time", "event", "horizon") %in% names(outcome))
  }
  if (!is_whole()) outcome <- or_else(outcome, only(first, c("label", "time", "event")))
  if (!is_whole() || all(c("label", "time") %in% names(outcome))) {
    fail("invalid_request", "Give either `time`, `event` and `horizon`, or `label`.")
  }
  outcome
}

rf_validate <- function(model, expression, clinical = NULL, ..., calibration = NULL) {
  service <- service_of(model, "model")
  options <- given(list(...))
  request <- given(c(
    list(kind = "validate", model = model$id, outcome = outcome_of(options)),
    list(calibration = calibration_id(model, calibration)),
    job_fields(service, options),
    list(data = job_data(service, cohorts_of(expression, clinical), options))
  ))
  tryCatch(run(service, request), riskfold_needs_calibration = function(error) {
    if (!is.null(calibration)) stop(error)
    # Even if quiet, since it changes what the result means.
    message(
      "Note: The values are not on the model's scale, so each cohort is aligned on its own ",
      "expression values, without its outcomes."
    )
    run(service, c(request, calibration = "own"))
  })
}

calibration_id <- function(model, wanted) {
  if (is.null(wanted) || identical(wanted, "own")) wanted else id_of(model, wanted, "calibration")
}

rf_calibrate <- function(model, expression, clinical = NULL, ..., same_case_mix = FALSE, name = NULL) {
  service <- service_of(model, "model")
  options <- given(list(...), OF_SAMPLES)
  outcome <- outcome_of(options)
  is_named <- !is.null(outcome)
  # The service completes part of an outcome with times from the model's.
  needs_models <- if (is_named) !is.null(model$outcome$label) && is.null(outcome[["label"]]) else !same_case_mix
  if (needs_models) outcome <- or_else(outcome, outcome_of(list(outcome = model$outcome)))
  request <- list(outcome = outcome, same_case_mix = same_case_mix, name = name)
  # `assay` tells an upload how to read a table, and the calibration how to read a stored one.
  if (is_stored(expression)) {
    request[["assay"]] <- options[["assay"]]
    options[["assay"]] <- NULL
  }
  request[["data"]] <- data_of(service, expression, clinical, options)
  made <- withCallingHandlers(
    ask(service, "POST", path_of(model, "/calibrations"), json = given(request)),
    riskfold_column_not_found = function(error) {
      advice <- " Name the outcome's columns, or state `same_case_mix = TRUE` if there are none."
      if (!is_named) fail(error$code, error$detail, advice, status = error$status)
    }
  )
  stored(service, "calibration", made)
}

# Follows a job to its success, or raises its error. An interrupt cancels it.
run <- function(service, request) {
  job <- ask(service, "POST", "/v1/jobs", json = request, keyed = TRUE)
  path <- paste0("/v1/jobs/", job[["id"]])
  is_running <- function() job[["status"]] %in% c("queued", "running")
  on.exit(if (is_running()) {
    try(send(service, "POST", paste0(path, "/cancel"), pauses = NULL), silent = TRUE)
  })
  bar <- if (interactive() && !service$quiet) utils::txtProgressBar(style = 3, file = stderr())
  if (!is.null(bar)) on.exit(close(bar), add = TRUE)
  repeat {
    job <- ask(service, "GET", path, query = list(wait = POLL_SECONDS))
    if (!is.null(bar)) utils::setTxtProgressBar(bar, job[["progress"]])
    if (!is_running()) break
  }
  if (job[["status"]] == "cancelled") fail("cancelled", "The job was cancelled.", status = 503L)
  if (!is.null(job[["error"]])) fail_with(job[["error"]])
  warn_of_findings(job[["result"]][["findings"]])
  stored(service, "job", job)
}

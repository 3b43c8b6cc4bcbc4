test_that("a model shows its verdict, its samples and its genes", {
  expect_equal(model$evidence$n, 100)
  expect_equal(model$evidence$by_time$time, c(12, 36))
  expect_null(model$evidence$p_value)
  expect_output(print(model), "100 held-out patients")
  expect_output(print(model$evidence), "c_index")
  expect_equal(rf_samples(model)$sample, ids[1:100])
  expect_identical(rf_samples(model)$time, clinical$time[1:100])
  genes <- rf_signature(model)
  by_hand <- attr(genes, "score")$intercept + sum(genes$weight * values[genes$feature, 150])
  expect_equal(unwarned(predict(model, values[, 150]))$score, by_hand, tolerance = 1e-6)
  expect_match(readLines(rf_report(model), 1), "<!doctype html", ignore.case = TRUE)
})

test_that("patients get the same scores in every form", {
  new <- values[, 101:200]
  calls <- unwarned(predict(model, new))
  expect_equal(calls$sample, colnames(new))
  expect_equal(calls$risk_at_36, calls$event_probability)
  expect_false(any(vapply(calls, is.list, NA)))
  expect_equal(unwarned(predict(model, as.data.frame(t(new))))$score, calls$score)
  expect_equal(unwarned(predict(model, t(new)))$score, calls$score)
  expect_equal(unwarned(predict(model, cohort, where = c(site = 2)))$score, calls$score, tolerance = 1e-6)
  one <- unwarned(predict(model, rev(new[, 1]), details = TRUE))
  expect_equal(one$score, calls$score[1])
  expect_named(one$risk_by_time[[1]], c("time", "probability", "probability_lower", "probability_upper"))
  many <- new[, rep_len(1:100, 1001)]
  colnames(many) <- 1:1001
  expect_equal(unwarned(predict(model, many))$score, rep_len(calls$score, 1001))
})

test_that("a refused patient gives a warning, a reason and no score", {
  unwarned(expect_warning(call <- predict(model, 2^values[, 150]), "Refused: 1 of 1"))
  expect_identical(call$score, NA_real_)
  expect_match(call$reason_codes, "wrong_scale")
})

test_that("one covariate is a list of one, and a patient's may be given as a list", {
  adjusted <- train_quickly(
    connect(), cohort,
    time = "time", event = "event", horizon = 36, covariates = "age at entry",
    where = list(arm = clinical$arm[1])
  )
  expect_equal(adjusted$input$covariates$name, "age at entry")
  pair <- unwarned(predict(adjusted, values[, c(2, 4)], clinical))
  alone <- unwarned(predict(adjusted, values[, 2], list(`age at entry` = clinical[2, 3])))
  expect_equal(alone$status, "scored")
  expect_equal(alone$event_probability, pair$event_probability[1])
})

test_that("a class model is trained, calibrated and used", {
  classes <- train_quickly(
    connect(), cohort,
    label = "event", positive = TRUE, weights = c(GENE1 = 1, GENE2 = 1 / 3), where = list(site = 1)
  )
  rf_calibrate(classes, cohort, where = list(site = 2), name = "Site 2")
  expect_equal(rf_list(classes)$name, "Site 2")
  call <- unwarned(predict(classes, values[, 150], calibration = "Site 2"))
  expect_true(call$label %in% c("TRUE", "FALSE"))
  rf_delete(rf_get(classes))
  expect_equal(nrow(rf_list(classes)), 0)
})

test_that("cohorts on another scale are aligned, and it says so", {
  days <- data.frame(id = ids, days = clinical$time * 30.4375, event = clinical$event)
  cohorts <- list(
    list(cohort, where = list(site = 2, arm = "a")),
    list(t(values[, seq(101, 200, 2)]) / 2 - 9, days, time = "days", horizon = 1095.75)
  )
  expect_message(job <- unwarned(rf_validate(model, cohorts)), "aligned on its own")
  expect_equal(job$evidence$cohorts$n, c(50, 50))
  expect_gt(job$evidence$meta_analysis$c_index, 0.6)
  expect_setequal(rf_samples(job)$sample, ids[101:200])
})

test_that("a result's findings are warned of and printed", {
  unwarned(expect_warning(job <- rf_validate(model, cohort, where = list(few = TRUE)), class = "riskfold_warning"))
  expect_output(print(job), "Warning: ")
})

test_that("a finding is printed once, though the verdict ends with it", {
  findings <- data.frame(level = "warning", text = "Few events.")
  printed <- capture.output(riskfold:::print_verdict(list(verdict = "It predicts. Few events.", findings = findings)))
  expect_equal(printed, c("It predicts.", "Warning: Few events."))
})

test_that("methods are compared, features removed and pathways ranked", {
  job <- function(verb, ...) unwarned(verb(connect(), cohort, label = "event", where = list(site = 1), ...))
  compared <- job(rf_compare, folds = 2, splits = 10, tuning_folds = 2)
  expect_setequal(compared$tuned$method, c("pls", "kernel_pls", "svm"))
  expect_output(print(compared), substr(compared$verdict$summary, 1, 20), fixed = TRUE)
  removal <- job(rf_ifr, test = list(where = list(few = TRUE)), iterations = 2, stop_splits = 1, c = 0.2)
  expect_equal(c(removal$setting$training$n, removal$setting$test$n), c(100, 16))
  gmt <- tempfile(fileext = ".gmt")
  writeLines(paste0(c("noise", "signal"), "\t\t", lapply(list(61:75, 1:15), function(k) paste0("GENE", k, collapse = "\t"))), gmt)
  ranked <- job(
    rf_pathways,
    test = list(values[, 101:200], clinical[101:200, ]), gene_sets = gmt, iterations = 2, trials = 6, baselines = FALSE
  )
  expect_equal(ranked$single$ranking$name[1], "signal")
  expect_equal(ranked$setting$test$n, 100)
})

test_that("a model is exported, imported, renamed, listed and deleted", {
  service <- connect()
  copy <- rf_import(service, rf_export(model, tempfile()), name = "Copy")
  expect_equal(copy$hash, model$hash)
  expect_equal(rf_rename(copy, "Zw\u00f6lf")$name, "Zw\u00f6lf")
  expect_equal(rf_get(service, "Zw\u00f6lf")$id, copy$id)
  expect_equal(rf_list(service, limit = 1)$id, copy$id)
  rf_delete(copy)
  expect_error(rf_get(service, copy$id), class = "riskfold_not_found")
})

test_that("an error carries the problem's code, detail and status", {
  error <- expect_error(rf_train(connect(), cohort, label = "absent"), class = "riskfold_error")
  expect_equal(error$code, "column_not_found")
  expect_match(error$detail, "absent")
  expect_equal(error$status, 422)
})

test_that("calls leave the random seed alone, and are not taken for retries after set.seed()", {
  force(model)
  set.seed(2)
  before <- .Random.seed
  first <- unwarned(predict(model, values[, 150]))
  expect_identical(.Random.seed, before)
  expect_false(unwarned(predict(model, values[, 150]))$id == first$id)
})

test_that("a key is needed, and a saved model does not hold it", {
  force(model)
  key <- Sys.getenv("RISKFOLD_TEST_KEY")
  skip_if(!nzchar(key), "The service has no key")
  expect_equal(expect_error(rf_connect(Sys.getenv("RISKFOLD_TEST_URL"), "wrong"))$status, 401)
  expect_length(grepRaw(key, serialize(model, NULL), fixed = TRUE), 0)
})

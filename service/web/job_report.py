"""The report of a job, from its kind's charts and the template named after the kind."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from models.analyses.table import KINDS, parse_request
from service.store import cohorts, jobs, models
from service.store.database import Database
from service.store.records import unless_deleted
from service.web.figures.chart import Chart
from service.web.kinds import compare, feature_removal, pathways, validate
from service.web.model_report import gene_sets_of, model_report
from service.web.report import Report, by_name

# By kind: the figures of a request and its result. A trained model's are in its own report.
CHARTS: dict[str, Callable[[Any, Any], Iterable[Chart]]] = {
    "compare": compare.charts,
    "ifr": feature_removal.charts,
    "pathways": pathways.charts,
    "validate": validate.charts,
}


def job_report(db: Database, job: str) -> Report:
    summary = jobs.succeeded(db, job, "a report")
    request = parse_request(summary.whole_request)
    result = KINDS[summary.kind].result.model_validate(jobs.result(db, job))
    # A job whose result is a model has that model's report, for as long as the model is stored.
    if (model := dict(result).get("model")) and (own := unless_deleted(model_report, db, model)):
        return own
    charts = CHARTS[summary.kind](request, result) if summary.kind in CHARTS else ()
    test = dict(request).get("test")
    context = {
        "job": summary,
        "request": request,
        "result": result,
        "outcome": dict(result).get("outcome_columns") or request.outcome,
        "cohort": unless_deleted(cohorts.get, db, request.inputs()[0]),
        "test_cohort": test and unless_deleted(cohorts.get, db, test.cohort),
        "stored_model": partial(unless_deleted, partial(models.get, db)),
        "gene_sets": gene_sets_of(db, job),
    }
    templates = [f"kinds/{summary.kind}.html", "job.html"]
    scores = partial(jobs.samples, db, job) if summary.kind == "validate" else None
    return Report(f"/v1/jobs/{job}", templates, context, by_name(charts), scores)

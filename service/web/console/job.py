"""A job's page."""

import json

from fastapi import APIRouter, Response

from models.analyses.table import parse_request
from service.api.access import Asker
from service.api.context import Db
from service.store import cohorts, jobs
from service.store.records import unless_deleted
from service.web.pages import page

router = APIRouter(include_in_schema=False)


@router.get("/console/jobs/{job}")
def job_page(db: Db, caller: Asker, job: str) -> Response:
    shown = jobs.get(db, job)
    cohort = unless_deleted(cohorts.get, db, parse_request(shown.request).samples.cohort)
    request = json.dumps(shown.request, indent=2, ensure_ascii=False)
    return page("console/job.html", asker=caller, job=shown, cohort=cohort, request=request)

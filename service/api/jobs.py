"""Jobs of every kind."""

import asyncio
import time
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Body, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from models.analyses.request import JobRequest
from models.analyses.table import ANY_REQUEST, KINDS
from models.evidence.results.sample_predictions import SamplePredictions
from models.fields import Frozen
from service.api import idempotency
from service.api.body import screened
from service.api.context import Db, Dispatch, OfCohort, Paging, Search
from service.api.samples import ALSO_CSV, samples_response
from service.jobs.submission import submit
from service.schemas.problems import ConflictError
from service.store import jobs, models
from service.store.database import Database
from service.store.jobs import JobSummary, Status
from service.store.records import Page

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])
LONGEST_WAIT = 3600

if TYPE_CHECKING:
    AnyRequest = JobRequest
    AnyResult = Frozen
else:
    AnyRequest, AnyResult = ANY_REQUEST, reduce(or_, (kind.result for kind in KINDS.values()))


class JobView(JobSummary):
    result: AnyResult | None


def job_view(db: Database, job: str) -> JobView:
    summary = jobs.get(db, job)
    result = None
    if summary.status == "succeeded":
        result = KINDS[summary.kind].result.model_validate(jobs.result(db, job))
    return JobView(**dict(summary), result=result)


@router.post(
    "",
    status_code=202,
    dependencies=[screened(AnyRequest)],
    openapi_extra={"parameters": [idempotency.PARAMETER]},
)
def start_job(
    db: Db,
    dispatcher: Dispatch,
    request: Annotated[AnyRequest, Body()],
    response: Response,
    retry_key: Annotated[str | None, Depends(idempotency.retry_key)] = None,
) -> JobView:
    """What can be known to be wrong before computing is a 422 here."""
    job = submit(db, dispatcher, request, retry_key)
    response.headers["Location"] = f"{router.prefix}/{job}"
    return job_view(db, job)


@router.get("")
def list_jobs(
    db: Db, paging: Paging, status: Status | None = None, q: Search = None, cohort: OfCohort = None
) -> Page[JobSummary]:
    return jobs.page(db, paging.limit, paging.after, status, q, cohort)


@router.get("/{job}")
async def read_job(
    request: Request, db: Db, job: str, wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT)] = 0
) -> JobView:
    """With `wait`, answer as soon as the job ends or after that many seconds."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < wait:
        pointless = request.app.state.server.should_exit or await request.is_disconnected()
        if pointless or await run_in_threadpool(jobs.has_ended, db, job):
            break
        # Looking less often as time passes adds at most 2% to the wait.
        await asyncio.sleep(min(max(waited / 50, 0.01), 0.5, wait - waited))
    return await run_in_threadpool(job_view, db, job)


@router.get("/{job}/samples", response_model=SamplePredictions, responses=ALSO_CSV)
def read_job_samples(request: Request, db: Db, job: str) -> Response:
    """A validation's scores, or a trained model's held-out ones. Also with `Accept: text/csv`."""
    summary = jobs.succeeded(db, job, "scores")
    if summary.kind == "validate":
        return samples_response(request, job, jobs.samples(db, job))
    if model := jobs.result(db, job).get("model"):
        return samples_response(request, model, models.samples(db, model))
    detail = "Only `validate` and `train` list their samples here. Read this job's result."
    raise ConflictError("no_samples", detail)


@router.post("/{job}/cancel")
def cancel_job(db: Db, job: str) -> JobView:
    """Stop the job. One that has already ended stays as it is."""
    jobs.cancel(db, job)
    return job_view(db, job)


@router.delete("/{job}", status_code=204)
def delete_job(db: Db, job: str) -> None:
    """Its models stay."""
    jobs.remove(db, job)

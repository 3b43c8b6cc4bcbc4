"""Jobs as clients see them. Their tasks are in the ledger."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from pydantic import JsonValue
from sqlalchemy import Connection, Row, delete, exc, func, insert, select, update

from models.evidence.results.sample_predictions import SamplePredictions
from models.fields import Frozen
from service.config import limits
from service.schemas.problems import ConflictError, NotFoundError, Problem, QueueFullError
from service.store import records, stale_copies
from service.store.attempts import Attempt
from service.store.blobs import DISCARDED
from service.store.database import Database
from service.store.tables import Now, blobs, job_holds, job_inputs, jobs, tasks

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ACTIVE = ("queued", "running")
SAMPLES = "sample_predictions"


class JobSummary(Frozen):
    id: str
    name: str | None
    kind: str
    status: Status
    progress: float
    """The share of the job's tasks that are done."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    request: dict[str, JsonValue]
    """As it was sent."""
    request_with_defaults: dict[str, JsonValue] | None
    """As it runs, with the defaults of the day on which it was sent. Null for a job of 0.1.0."""
    error: Problem | None

    @property
    def whole_request(self) -> dict[str, JsonValue]:
        """With its defaults, where those were recorded."""
        return self.request_with_defaults or self.request


@dataclass(frozen=True)
class NewJob:
    kind: str
    request: dict[str, Any]
    request_with_defaults: dict[str, Any]
    inputs: Collection[str]
    """The ids of what its results derive from. Its patients' rows are erased with any such cohort."""
    also_reads: Collection[str] = ()
    """Neither these nor the inputs can be deleted until the job ends."""
    name: str | None = None


_WITHOUT_RESULT = [column for column in jobs.c if column.name != "result"]


def _summary(row: Row[Any]) -> JobSummary:
    columns = {
        name: value for name, value in row._asdict().items() if name in JobSummary.model_fields
    }
    columns["name"] = row.name or row.request.get("name")
    # The plan is the first task and the assembly the last; until the plan is made nothing is done.
    progress = 1.0 if row.status == "succeeded" else max(row.tasks_done - 1, 0) / row.tasks
    return JobSummary(**columns, progress=round(progress, 4))


def add(connection: Connection, new: NewJob) -> str:
    waiting = connection.execute(select(func.count()).where(jobs.c.status.in_(ACTIVE))).scalar_one()
    if waiting >= limits.WAITING_JOBS:
        detail = f"The limit is {limits.WAITING_JOBS:,} unfinished jobs. Wait, or cancel some."
        raise QueueFullError("queue_full", detail)
    job = records.new_id("job")
    requests = {"request": new.request, "request_with_defaults": new.request_with_defaults}
    connection.execute(
        insert(jobs).values(
            id=job, kind=new.kind, name=new.name, status="queued", tasks=1, **requests
        )
    )
    for each in sorted({*new.inputs, *new.also_reads}):
        try:
            connection.execute(insert(job_holds).values(job=job, resource=each))
        except exc.IntegrityError:
            raise NotFoundError(each.partition("_")[0].replace("sets", "gene set"), each) from None
        if each in new.inputs:
            connection.execute(insert(job_inputs).values(job=job, resource=each))
    connection.execute(insert(tasks).values(job=job, position=0, step="plan"))
    return job


def add_once(db: Database, new: NewJob, attempt: Attempt | None) -> str:
    """A new job's id, or that of the job which the same attempt made while this one was checked."""
    with db.writing() as connection:
        job = add(connection, new)
        if attempt and (earlier := attempt.claim(connection, [job])):
            connection.rollback()
            return earlier[0]
    return job


def made_by(db: Database, attempt: Attempt) -> str | None:
    """The job that an earlier request with this Idempotency-Key made."""
    with db.reading() as connection:
        earlier = attempt.earlier(connection)
    return earlier[0] if earlier else None


def get(db: Database, job: str) -> JobSummary:
    return _summary(records.one(db, jobs, job, _WITHOUT_RESULT))


def succeeded(db: Database, job: str, wanted: str) -> JobSummary:
    """The job, refused if it has no result from which to give what is `wanted`, such as "scores"."""
    summary = get(db, job)
    if summary.status != "succeeded":
        detail = f'Only a job that has succeeded has {wanted}; this one is "{summary.status}".'
        raise ConflictError("job_not_succeeded", detail)
    return summary


def has_ended(db: Database, job: str) -> bool:
    return records.one(db, jobs, job, [jobs.c.status]).status not in ACTIVE


def result(db: Database, job: str) -> Any:
    """Without any scores of samples, which `samples` gives."""
    whole = records.one(db, jobs, job, [jobs.c.result]).result
    return whole and {name: value for name, value in whole.items() if name != SAMPLES}


def samples(db: Database, job: str) -> SamplePredictions:
    """The scores of a validation that has succeeded, less those of any cohort since deleted."""
    whole = records.one(db, jobs, job, [jobs.c.result]).result
    found, reason = whole.get(SAMPLES, []), None
    if SAMPLES not in whole:
        reason = "This job is of a release that kept no scores. Run it again."
    elif len(found) < whole["evidence"]["patient_flow"]["analysed"]:
        reason = "The scores of a deleted cohort were erased with it."
    return SamplePredictions(samples=found, left_out=whole["left_out"], reason=reason)


def page(
    db: Database,
    limit: int,
    after: str | None,
    status: Status | None,
    search: str | None = None,
    cohort: str | None = None,
) -> records.Page[JobSummary]:
    # A job of format 1 has its name in its request only.
    name = func.coalesce(jobs.c.name, jobs.c.request["name"].as_string())
    query = records.matching(select(*_WITHOUT_RESULT), search, name)
    if cohort:
        query = query.where(jobs.c.id.in_(select(job_inputs.c.job).filter_by(resource=cohort)))
    query = query.where(jobs.c.status == status) if status else query
    return records.page(db, query, _summary, limit, after)


def counts(db: Database) -> dict[str, int]:
    with db.reading() as connection:
        found = connection.execute(select(jobs.c.status, func.count()).group_by(jobs.c.status))
        return dict.fromkeys(get_args(Status), 0) | dict(found.all())


def end(connection: Connection, job: str, status: Status, **columns: Any) -> None:
    """End a job unless it has ended. Its tasks go, which their workers notice, and its drafts."""
    active = update(jobs).where(jobs.c.id == job, jobs.c.status.in_(ACTIVE))
    connection.execute(active.values(status=status, finished_at=Now(), **columns))
    connection.execute(delete(tasks).where(tasks.c.job == job))
    connection.execute(delete(job_holds).where(job_holds.c.job == job))
    connection.execute(update(blobs).where(blobs.c.job == job).values(DISCARDED))


def cancel(db: Database, job: str) -> None:
    if not has_ended(db, job):
        with db.writing() as connection:
            end(connection, job, "cancelled")


def remove(db: Database, job: str) -> None:
    if not has_ended(db, job):
        raise ConflictError("job_active", "The job has not ended. Cancel it first.")
    with db.writing() as connection:
        connection.execute(delete(jobs).where(jobs.c.id == job))
    stale_copies.overwrite(db)

"""Large values as chunked rows, so that workers need no shared disk.

Chunks are committed one by one and their owner is published last: one long write would block
leases and predictions on SQLite.
"""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from sqlalchemy import Connection, Select, Table, delete, exc, insert, select, update

from models.hashing import content_hash
from service.schemas.problems import ConflictError, NotFoundError
from service.store import records
from service.store.database import OUTAGES, Database
from service.store.tables import Now, blobs, calibrations, chunks, job_holds, jobs, models

CHUNK_BYTES = 4 * 2**20
ABANDONED_SECONDS = 3600
# As if abandoned long ago.
DISCARDED = {"published": False, "created_at": 0, "job": None}


@dataclass(frozen=True)
class Draft:
    """A resource whose chunks are written, and which nobody can see yet."""

    id: str
    table: Table
    row: dict[str, Any]
    dependants: tuple["Draft", ...] = ()
    """Resources that refer to this one, and appear with it."""

    def publish(self, connection: Connection) -> None:
        connection.execute(insert(self.table).values(id=self.id, **self.row))
        own = update(blobs).where(blobs.c.id == self.id)
        connection.execute(own.values(published=True, job=None))
        for each in self.dependants:
            each.publish(connection)


@dataclass(frozen=True)
class Streamed:
    """A part whose chunks are made as they are written, so that it is never held whole."""

    size: int
    chunks: Iterable[memoryview]

    def __len__(self) -> int:
        return self.size


Part = bytes | memoryview | Streamed


def _in_chunks(part: Part) -> Iterable[memoryview]:
    if isinstance(part, Streamed):
        return part.chunks
    return (memoryview(part)[at : at + CHUNK_BYTES] for at in range(0, len(part), CHUNK_BYTES))


def write(db: Database, prefix: str, parts: Mapping[str, Part], job: str | None = None) -> str:
    """The draft of a `job` is kept for as long as the job is unfinished, and then discarded."""
    db.require_room(sum(map(len, parts.values())))
    blob = records.new_id(prefix)
    with db.writing() as connection:
        _require_unfinished(connection, job)
        connection.execute(insert(blobs).values(id=blob, job=job))
    committed = time.monotonic()
    with _discarded_on_failure(db, blob):
        for part, content in parts.items():
            for position, data in enumerate(_in_chunks(content)):
                if position:
                    db.give_way(time.monotonic() - committed)
                with db.writing() as connection:
                    _require_unfinished(connection, job)
                    row = {"blob": blob, "part": part, "position": position, "data": data}
                    connection.execute(insert(chunks), row)
                committed = time.monotonic()
    return blob


def _require_unfinished(connection: Connection, job: str | None) -> None:
    """Once a job has ended, its cohort may be erased, so it must write no more."""
    if job:
        unfinished = select(jobs.c.id).where(jobs.c.id == job, jobs.c.finished_at.is_(None))
        if not connection.scalar(unfinished.with_for_update(read=True)):
            raise NotFoundError("unfinished job", job)


@contextmanager
def _discarded_on_failure(db: Database, blob: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        # If the disk is full, these chunks are what filled it.
        with suppress(*OUTAGES):
            erase_chunks(db, blob)
            with db.writing() as connection:
                connection.execute(update(blobs).where(blobs.c.id == blob).values(DISCARDED))
        raise


def publish(db: Database, draft: Draft) -> str:
    try:
        with db.writing() as connection:
            draft.publish(connection)
    except exc.IntegrityError:
        # The one thing that a resource refers to is a calibration's model.
        with _discarded_on_failure(db, draft.id):
            raise NotFoundError("model", draft.row.get("model", "")) from None
    return draft.id


def add(
    db: Database, table: Table, prefix: str, parts: dict[str, bytes | memoryview], **row: Any
) -> str:
    """Write a resource and publish it, under the hash of all its parts."""
    row["hash"] = content_hash(*parts.values())
    return publish(db, Draft(write(db, prefix, parts), table, row))


def _chunks(blob: str, part: str) -> Select[Any, Any]:
    wanted = (chunks.c.blob == blob, chunks.c.part == part)
    return select(chunks.c.data, chunks.c.position).where(*wanted).execution_options(binary=True)


def read_chunks(db: Database, blob: str, part: str) -> Iterator[bytes]:
    query = _chunks(blob, part)
    for position in count():
        with db.reading() as connection:
            data = connection.scalar(query.where(chunks.c.position == position))
        if data is None:
            return
        yield data


def read(db: Database, blob: str, part: str) -> bytes:
    """All of it or an error, even during an erasure, which begins with the first chunk."""
    with db.reading() as connection:
        rows = connection.execute(_chunks(blob, part).order_by(chunks.c.position)).all()
    if not rows or rows[0].position:
        raise NotFoundError(f"stored {part}", blob)
    return b"".join(row.data for row in rows)


def withdraw(db: Database, table: Table, blob: str) -> list[str]:
    """Unpublish a resource, and a model's calibrations with it. Returns their ids, to be erased."""
    gone = [blob]
    try:
        with db.writing() as connection:
            connection.execute(select(table.c.id).where(table.c.id == blob).with_for_update())
            if table is models:
                own = delete(calibrations).where(calibrations.c.model == blob)
                gone += connection.scalars(own.returning(calibrations.c.id))
            connection.execute(delete(table).where(table.c.id == blob))
            # In the order in which a job takes hold of them, so that the two cannot deadlock.
            for each in sorted(gone):
                connection.execute(update(blobs).where(blobs.c.id == each).values(DISCARDED))
    except exc.IntegrityError:
        with db.reading() as connection:
            job = connection.scalar(select(job_holds.c.job).where(job_holds.c.resource.in_(gone)))
        user = f"Job {job}" if job else "A job"
        raise ConflictError("in_use", f"{user} is using this. Wait for it or cancel it.") from None
    return gone


def discarded(db: Database) -> list[str]:
    """What was deleted, the drafts of jobs that have ended, and uploads that were never finished."""
    old = blobs.c.created_at < Now() - ABANDONED_SECONDS
    query = select(blobs.c.id).where(~blobs.c.published, blobs.c.job.is_(None), old)
    with db.reading() as connection:
        return list(connection.scalars(query))


def erase_chunks(db: Database, blob: str, keep: str = "") -> None:
    """One a transaction, each part from its start, but for the part named `keep`."""
    own = select(chunks.c.part, chunks.c.position).where(
        chunks.c.blob == blob, chunks.c.part != keep
    )
    with db.reading() as connection:
        found = connection.execute(own.order_by(chunks.c.position)).all()
    for part, position in found:
        with db.writing() as connection:
            connection.execute(delete(chunks).filter_by(blob=blob, part=part, position=position))
        db.give_way()

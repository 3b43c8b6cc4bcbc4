"""Stored cohorts."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from sqlalchemy import select

from models.arrays import Floats, row_bytes
from models.data.assay import Assay, infer_assay
from models.data.clinical import describe
from models.data.cohort import Annotation, Cohort, Column
from models.data.read_as import ReadAs
from models.scoring.model_file import cohort_hash, decode, encode
from models.stats.sample_overview import SampleOverview, sample_overview
from service.schemas.problems import NotFoundError, UnreadableError
from service.store import blobs, erasure, models, records, tables
from service.store.database import Database
from service.store.resources import Resource

DOUBLE, SINGLE = np.dtype("<f8"), np.dtype("<f4")
# A cohort has one of these parts. Single precision is used only where it holds every value exactly,
# as it does counts, and halves the time to write and to read them.
MATRIX_PARTS: dict[np.dtype[Any], str] = {DOUBLE: "matrix", SINGLE: "matrix in single precision"}
MOST_FILES = 3
# The samples and features that show what a cohort looks like.
CORNER = 5
_OVERVIEW_LOCK = threading.Lock()


class CohortView(Resource):
    n_samples: int
    n_features: int
    n_patients: int
    n_features_with_symbols: int
    assay: Assay | None = None
    """What the values were taken to be. Null only in a list, for a cohort of an earlier release."""
    housekeepers: list[str] = []
    """Features that the file marks as reference genes."""
    columns: list[Column]
    read_as: ReadAs | None = None
    """What was worked out about the files. Null in cohorts stored before this was recorded."""
    files: list[str] = []
    """The names of those uploaded; of many expression files, the first few."""
    options: dict[str, str] = {}
    """What was said at upload about how to read them."""
    notices: list[str]
    """All that was dropped, merged, repaired or left unmatched."""


@dataclass(frozen=True)
class Source:
    """The names of a cohort's files, and what was said about how to read them."""

    expression: Sequence[str] = ()
    others: Sequence[str] = ()
    options: Mapping[str, str] = field(default_factory=dict)


def add(db: Database, cohort: Cohort, name: str | None, source: Source | None = None) -> CohortView:
    source = source or Source()
    about = cohort.annotation
    summary = {
        "n_samples": len(about.samples),
        "n_features": len(about.features),
        "n_patients": len(set(about.patients or about.samples)),
        "n_features_with_symbols": sum(map(bool, about.symbols.values())),
        "assay": about.assay,
        "housekeepers": list(about.housekeepers),
        "columns": [describe(*column).model_dump() for column in about.clinical.items()],
        "read_as": cohort.read_as.model_dump(),
        "files": [*source.expression[:MOST_FILES], *source.others],
        "options": dict(source.options),
        "notices": list(cohort.notices),
    }
    # The hash is worked out while the writing waits for the disk.
    with ThreadPoolExecutor(1) as beside:
        hashed = beside.submit(cohort_hash, about, cohort.values)
        blob = blobs.write(db, "cohort", {"annotation": encode(about), **_matrix(cohort.values)})
    row = {"name": name, "summary": summary, "hash": hashed.result()}
    return get(db, blobs.publish(db, blobs.Draft(blob, tables.cohorts, row)))


def _matrix(values: Floats) -> dict[str, blobs.Part]:
    dtype = SINGLE if _fits_single_precision(values) else DOUBLE
    chunks = row_bytes(values, dtype, blobs.CHUNK_BYTES)
    return {MATRIX_PARTS[dtype]: blobs.Streamed(values.size * dtype.itemsize, chunks)}


def _fits_single_precision(values: Floats) -> bool:
    # In blocks and in the order of memory, which makes it one quick pass.
    blocks = np.nditer(values, ["external_loop", "buffered", "zerosize_ok"], buffersize=2**16)
    return all(((np.asarray(each, SINGLE) == each) | np.isnan(each)).all() for each in blocks)


def find_same(db: Database, cohort: Cohort, name: str | None) -> CohortView | None:
    """The newest stored cohort with the same values and annotation, and any such `name`."""
    stored, about = tables.cohorts.c, cohort.annotation
    alike = select(stored.id).where(stored.hash == cohort_hash(about, cohort.values))
    alike = alike.where(stored.name == name) if name else alike
    with db.reading() as connection:
        candidates = connection.scalars(alike.order_by(stored.id.desc())).all()
    for candidate in candidates:
        # The hash leaves out some of the annotation, such as the assay.
        with suppress(NotFoundError, UnreadableError):
            if blobs.read(db, candidate, "annotation") == encode(about):
                return get(db, candidate)
    return None


def get(db: Database, cohort: str) -> CohortView:
    view = CohortView.get(db, tables.cohorts, cohort)
    return view if view.assay else view.model_copy(update={"assay": _annotation(db, cohort).assay})


def page(
    db: Database, limit: int, after: str | None, search: str | None = None
) -> records.Page[CohortView]:
    return CohortView.page(db, tables.cohorts, limit, after, search)


def annotation(db: Database, cohort: str) -> Annotation:
    records.require(db, tables.cohorts, cohort)
    return _annotation(db, cohort)


@lru_cache(maxsize=4)
def _annotation(db: Database, cohort: str) -> Annotation:
    about = decode(blobs.read(db, cohort, "annotation"), Annotation)
    # Format 1 did not record the assay.
    return about if about.assay else replace(about, assay=infer_assay(_values(db, cohort, about)))


def values(db: Database, cohort: str, dtype: DTypeLike = DOUBLE) -> Floats:
    """Samples × features."""
    return _values(db, cohort, annotation(db, cohort), dtype)


def _values(db: Database, cohort: str, about: Annotation, dtype: DTypeLike = DOUBLE) -> Floats:
    cells, filled = np.empty(len(about.samples) * len(about.features), dtype), 0
    for part in _matrix_chunks(db, cohort):
        cells[filled : filled + part.size] = part
        filled += part.size
    if filled < cells.size:
        raise NotFoundError("cohort", cohort)
    return cells.reshape(len(about.samples), len(about.features))


def _matrix_chunks(db: Database, cohort: str) -> Iterator[Floats]:
    for dtype, part in MATRIX_PARTS.items():
        for chunk in blobs.read_chunks(db, cohort, part):
            yield np.frombuffer(chunk, dtype)


def corner(db: Database, cohort: str) -> Floats:
    """The first few samples × features, as many as the first chunk holds."""
    about = annotation(db, cohort)
    cells = next(_matrix_chunks(db, cohort), np.empty(0))
    width = len(about.features)
    starts = np.arange(0, cells.size - min(CORNER, width) + 1, width)[:CORNER]
    return cells.take(starts[:, None] + np.arange(min(CORNER, width))).astype(DOUBLE)


def overview(db: Database, cohort: str) -> SampleOverview:
    records.require(db, tables.cohorts, cohort)
    # One at a time, since each holds a whole matrix, and a page asks for its own twice.
    with _OVERVIEW_LOCK:
        return _overview(db, cohort)


@lru_cache(maxsize=16)
def _overview(db: Database, cohort: str) -> SampleOverview:
    return sample_overview(annotation(db, cohort), values(db, cohort, np.float32))


def remove(db: Database, cohort: str) -> None:
    erasure.remove(db, tables.cohorts, cohort)
    models.profiles.cache_clear()
    _annotation.cache_clear()
    _overview.cache_clear()

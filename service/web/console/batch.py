"""A batch of predictions as a page, and predictions as a file."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from service.api.access import Asker, allow
from service.api.context import Db, Search
from service.api.models import read_model
from service.formats.export import as_csv
from service.schemas.predictions import Prediction
from service.store import batches, calibrations, models, predictions
from service.store.database import Database
from service.store.records import unless_deleted
from service.web.console.listing import MOST_CHOICES
from service.web.pages import HEADERS, page

ROWS = 250
CSV_COLUMNS = (
    *("sample", "status", "risk_group", "event_probability", "label", "probability", "score"),
    *("borderline", "reasons", "id", "created_at", "event_probability_low"),
    *("event_probability_high", "findings", "calibration", "calibration_name", "model"),
)
router = APIRouter(prefix="/console", include_in_schema=False)


@router.get("/batches/{prediction}")
@allow("predict")
def batch_page(
    db: Db, caller: Asker, prediction: str, q: Search = None, start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    made = batches.get(db, prediction, caller)
    first, scored = made[0], [each for each in made if each.status == "scored"]
    refused = [each for each in made if each.status == "refused"]
    search = q or ""
    found = [each for each in (*refused, *scored) if _matches(each, search)]
    return page(
        "console/batch.html",
        asker=caller,
        model=read_model(db, first.model),
        first=first,
        scored=scored,
        refused=refused,
        # Said once, above the table.
        common=[
            f
            for f in (scored[0].findings if scored else [])
            if all(f in p.findings for p in scored)
        ],
        search=search,
        n_found=len(found),
        rows=found[start : start + ROWS],
        next_start=start + ROWS if found[start + ROWS :] else None,
        calibration_name=_calibration_name(db, first.model, first.calibration),
        calibrations=calibrations.page(db, first.model, MOST_CHOICES, None).items,
    )


def _matches(prediction: Prediction, search: str) -> bool:
    """Each word is in the sample's name, or is its result."""
    result = prediction.risk_group or prediction.label or prediction.status
    results = [*result.casefold().split(), *["borderline"] * prediction.borderline]
    words = search.casefold().split()
    return all(word in prediction.sample.casefold() or word in results for word in words)


@router.get("/batches/{prediction}/predictions.csv")
@allow("predict")
def batch_csv(db: Db, caller: Asker, prediction: str) -> Response:
    made = batches.get(db, prediction, caller)
    return _csv(db, made[0].model, [made])


@router.get("/models/{model}/predictions.csv")
@allow("predict")
def predictions_csv(db: Db, caller: Asker, model: str) -> Response:
    models.require(db, model)

    def parts() -> Iterator[list[Prediction]]:
        after = None
        while True:
            part = predictions.page(db, caller, ROWS, after, model)
            yield part.items
            if not (after := part.next):
                return

    return _csv(db, model, parts())


def _csv(db: Database, model: str, parts: Iterable[list[Prediction]]) -> Response:
    name_of = cache(partial(_calibration_name, db, model))

    def row(each: Prediction) -> list[object]:
        low, high = each.event_probability_ci or (None, None)
        cells = dict(each) | {
            "reasons": " ".join(each.reasons),
            "event_probability_low": low,
            "event_probability_high": high,
            "findings": " ".join(f"{f.level.capitalize()}: {f.text}" for f in each.findings),
            "calibration_name": name_of(each.calibration),
        }
        return [cells[name] for name in CSV_COLUMNS]

    def lines() -> Iterator[bytes]:
        yield as_csv([CSV_COLUMNS])
        yield from (as_csv(map(row, part)) for part in parts)

    return StreamingResponse(lines(), headers=HEADERS, media_type="text/csv")


def _calibration_name(db: Database, model: str, calibration: str | None) -> str | None:
    found = unless_deleted(calibrations.get, db, model, calibration or "")
    return found.name if found else None

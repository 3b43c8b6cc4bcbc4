"""The audit trail: every prediction as it was answered. It holds no expression vector."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Row, insert, select

from service.schemas.predictions import Prediction
from service.schemas.problems import NotFoundError
from service.schemas.roles import Caller
from service.store import models, records
from service.store.attempts import Attempt
from service.store.database import Database, execute_many
from service.store.tables import cohorts, predictions

_INSERT = insert(predictions)


def _view(row: Row[Any]) -> Prediction:
    return Prediction.model_validate_json(row.record)


def _record(prediction: Prediction) -> str:
    if prediction.training_position is None:
        return prediction.model_dump_json(exclude_defaults=True)
    fields = prediction.model_dump(mode="json", exclude_defaults=True)
    return to_json(fields | {"training_position": prediction.training_position}).decode()


def with_held_out_scores(
    db: Database, made: Sequence[Prediction], caller: Caller
) -> list[Prediction]:
    """They are read from the model's held-out predictions each time, and so are erased with those."""
    scores: dict[str, list[float]] = {}
    if caller.may("analyst"):
        for model in {each.model for each in made if each.training_position is not None}:
            with suppress(NotFoundError):
                held_out = models.samples(db, model).of_training_samples
                scores[model] = [each.score for each in held_out]

    def completed(prediction: Prediction) -> Prediction:
        position, held_out = prediction.training_position, scores.get(prediction.model)
        if position is None or not held_out:
            return prediction
        return prediction.model_copy(update={"held_out_score": held_out[position % len(held_out)]})

    return list(map(completed, made))


def add(
    db: Database, made: list[Prediction], cohort: str | None, attempt: Attempt | None
) -> list[Prediction]:
    """What was stored: these, or those of the first request with this attempt's key."""
    rows = [
        {
            "id": each.id,
            "model": each.model,
            "key": each.key,
            "cohort": cohort,
            "sample": each.sample,
            "record": _record(each),
        }
        for each in made
    ]
    if not (attempt or cohort):
        db.insert(_INSERT, rows)
        return made
    with db.writing() as connection:
        if attempt and (ids := attempt.claim(connection, [each.id for each in made])):
            first = select(predictions).where(predictions.c.id.in_(ids)).order_by(predictions.c.id)
            return [_view(row) for row in connection.execute(first)]
        if cohort:
            # Nothing of a cohort that was deleted meanwhile may be left behind.
            exists = select(cohorts.c.id).where(cohorts.c.id == cohort).with_for_update(read=True)
            if not connection.scalar(exists):
                raise NotFoundError("cohort", cohort)
        execute_many(connection, _INSERT, rows)
    return made


def get(db: Database, prediction: str, caller: Caller) -> Prediction:
    """A key that may only predict sees only its own."""
    row = records.one(db, predictions, prediction)
    if not (caller.may("analyst") or row.key == caller.key):
        raise NotFoundError("prediction", prediction)
    return with_held_out_scores(db, [_view(row)], caller)[0]


def page(
    db: Database,
    caller: Caller,
    limit: int,
    after: str | None,
    model: str | None = None,
    sample: str | None = None,
) -> records.Page[Prediction]:
    wanted = {
        "model": model,
        "sample": sample,
        "key": None if caller.may("analyst") else caller.key,
    }
    query = select(predictions).filter_by(**{k: v for k, v in wanted.items() if v is not None})
    found = records.page(db, query, _view, limit, after)
    return found.model_copy(update={"items": with_held_out_scores(db, found.items, caller)})

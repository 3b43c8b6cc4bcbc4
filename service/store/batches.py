"""Batches: the predictions that one request made. Their ids differ only in the random part."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select

from service.schemas.predictions import Prediction
from service.schemas.roles import Caller
from service.store import predictions, records
from service.store.database import Database
from service.store.tables import predictions as table


@dataclass(frozen=True)
class ScoredBatch:
    size: int
    member: Prediction
    """The last of its predictions, or of those that were searched for."""


def _with(member: Prediction) -> tuple[ColumnElement[bool], ...]:
    together = table.c.id.between(*records.ids_made_with(member.id))
    return together, table.c.model == member.model, table.c.key == member.key


def get(db: Database, prediction: str, caller: Caller) -> list[Prediction]:
    """The batch of this prediction, in the order of its request."""
    query = select(table.c.record).where(*_with(predictions.get(db, prediction, caller)))
    with db.reading() as connection:
        found = connection.scalars(query.order_by(table.c.id)).all()
    made = list(map(Prediction.model_validate_json, found))
    return predictions.with_held_out_scores(db, made, caller)


def page(
    db: Database, caller: Caller, model: str, limit: int, after: str | None, search: str = ""
) -> tuple[list[ScoredBatch], str | None]:
    """A model's batches, newest first, and the `after` of the next page if there is one."""
    own = select(table.c.record).where(table.c.model == model).order_by(table.c.id.desc()).limit(1)
    if not caller.may("analyst"):
        own = own.where(table.c.key == caller.key)
    if search:
        own = own.where(table.c.sample.icontains(search, autoescape=True))
    found: list[ScoredBatch] = []
    with db.reading() as connection:
        while record := connection.scalar(own.where(table.c.id < after) if after else own):
            if len(found) == limit:
                return found, after
            member = Prediction.model_validate_json(record)
            size = connection.execute(select(func.count()).where(*_with(member))).scalar_one()
            found.append(ScoredBatch(size, member))
            after = records.ids_made_with(member.id)[0]
    return found, None

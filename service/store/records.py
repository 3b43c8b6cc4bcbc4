"""What all stored things share: ids, reading one, and listing in pages."""

import logging
import re
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar

from sqlalchemy import ColumnElement, Row, Select, Table, bindparam, or_, select, update

from models.fields import Frozen
from service.schemas.problems import NotFoundError, UnreadableError
from service.store.database import Database

log = logging.getLogger(__name__)
ID_PATTERN = r"^[a-z]+_[0-9a-f]{30}$"
MOST_SEARCH_WORDS = 10
T = TypeVar("T")
P = ParamSpec("P")


class Page(Frozen, Generic[T]):
    items: list[T]
    """Newest first."""
    next: str | None
    """Send this as `after` for the next page; null on the last."""
    unreadable: list[str] = []
    """The ids of any that are damaged, and so are not among `items`. They can be deleted."""


@contextmanager
def reading_stored(wanted: str) -> Iterator[None]:
    """Around the decoding of what is stored under this id, which a parser may fail in any way."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        log.warning("Something stored cannot be read", extra={"id": wanted}, exc_info=error)
        raise UnreadableError(wanted) from None


def new_id(prefix: str) -> str:
    """Ids sort by the time at which they were made."""
    return new_ids(prefix, 1)[0]


def new_ids(prefix: str, count: int) -> list[str]:
    """In order, too."""
    now, tails = time.time_ns() // 1000, secrets.token_hex(8 * count)
    return sorted(f"{prefix}_{now:014x}{tails[k : k + 16]}" for k in range(0, 16 * count, 16))


def ids_made_with(one: str) -> tuple[str, str]:
    """The lowest and the highest id that the same call of `new_ids` could have given."""
    return one[:-16] + "0" * 16, one[:-16] + "f" * 16


def is_id(text: str) -> bool:
    return bool(re.fullmatch(ID_PATTERN, text))


@cache
def _by_id(table: Table, names: tuple[str, ...]) -> Select[Any]:
    """Building a statement takes longer than running it."""
    return select(*[table.c[name] for name in names] or table.c).where(
        table.c.id == bindparam("id")
    )


def require(db: Database, table: Table, wanted: str) -> None:
    one(db, table, wanted, [table.c.id])


def one(
    db: Database, table: Table, wanted: str, columns: Sequence[ColumnElement[Any]] = ()
) -> Row[Any]:
    row = None
    if is_id(wanted):
        query = _by_id(table, tuple(column.name for column in columns))
        with db.reading() as connection:
            row = connection.execute(query, {"id": wanted}).first()
    if row is None:
        raise NotFoundError(table.name.removesuffix("s").replace("_", " "), wanted)
    return row


def unless_deleted(get: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
    """What `get` reads, or None if it was deleted or was never here."""
    with suppress(NotFoundError):
        return get(*args, **kwargs)
    return None


def rename(db: Database, table: Table, wanted: str, name: str) -> None:
    require(db, table, wanted)
    with db.writing() as connection:
        connection.execute(update(table).where(table.c.id == wanted).values(name=name))


def matching(query: Select[Any], search: str | None, *names: ColumnElement[Any]) -> Select[Any]:
    """The rows that have each word of `search` in their id or a name, in either case."""
    columns = (query.selected_columns.id, query.selected_columns.name, *names)
    for word in (search or "").split()[:MOST_SEARCH_WORDS]:
        query = query.where(or_(*(each.icontains(word, autoescape=True) for each in columns)))
    return query


def page(
    db: Database, query: Select[Any], view: Callable[[Row[Any]], T], limit: int, after: str | None
) -> Page[T]:
    key = query.selected_columns.id
    query = query.where(key < after) if after else query
    with db.reading() as connection:
        rows = connection.execute(query.order_by(key.desc()).limit(limit + 1)).all()
    last = rows[limit - 1].id if len(rows) > limit else None
    items, unreadable = [], []
    for row in rows[:limit]:
        try:
            with reading_stored(row.id):
                items.append(view(row))
        except UnreadableError:
            unreadable.append(row.id)
    return Page(items=items, next=last, unreadable=unreadable)

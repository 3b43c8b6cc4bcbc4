"""Requests that carried an Idempotency-Key, and what each made.

The record is written in the transaction that makes the thing. So a repeat, even one that arrives
meanwhile, finds either both or neither, and a request that failed uses up no key.
"""

import json
from dataclasses import dataclass

from sqlalchemy import JSON, Connection, Text, bindparam, cast, delete, literal_column, select
from sqlalchemy.dialects import postgresql, sqlite

from models.errors import InputError
from service.store.database import execute_many
from service.store.tables import Now, attempts

KEPT_SECONDS = 7 * 24 * 3600
# Building these takes several times as long as running them, and a keyed prediction runs two.
_EXPIRE = delete(attempts).where(attempts.c.created_at < Now() - literal_column(str(KEPT_SECONDS)))
_MADE = bindparam("made_json", type_=Text)
_CLAIM = {
    name: dialect.insert(attempts)
    .values(id=bindparam("id"), fingerprint=bindparam("fingerprint"), made=made)
    .inline()
    .on_conflict_do_nothing()
    for name, dialect, made in (
        ("sqlite", sqlite, _MADE),
        ("postgresql", postgresql, cast(_MADE, JSON)),
    )
}


@dataclass(frozen=True)
class Attempt:
    id: str
    """A digest of the caller, the route and the header."""
    fingerprint: str
    """A digest of what was asked."""

    def earlier(self, connection: Connection) -> list[str] | None:
        """The ids that the first such request made."""
        kept = attempts.c.created_at >= Now() - KEPT_SECONDS
        row = connection.execute(select(attempts).where(attempts.c.id == self.id, kept)).first()
        if row and row.fingerprint != self.fingerprint:
            raise InputError(
                "idempotency_key_reused",
                "This Idempotency-Key was used for a different request. Give each its own key.",
            )
        return list(row.made) if row else None

    def claim(self, connection: Connection, made: list[str]) -> list[str] | None:
        """None if this is the first such request, which has now made these; else as `earlier`."""
        execute_many(connection, _EXPIRE, [{}])
        row = {"id": self.id, "fingerprint": self.fingerprint, "made_json": json.dumps(made)}
        first = execute_many(connection, _CLAIM[connection.dialect.name], [row])
        return None if first else self.earlier(connection)

"""Connections and transactions, on SQLite and PostgreSQL."""

import fcntl
import json
import math
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json
from sqlalchemy import (
    URL,
    Connection,
    Delete,
    Insert,
    Select,
    create_engine,
    event,
    exc,
    make_url,
    select,
)
from sqlalchemy.dialects import sqlite

from models.errors import InputError
from service.config.settings import Settings


class DiskFullError(Exception):
    pass


class BusyError(Exception):
    """Another user of the database is in the way."""


# The database is down, full or too busy: nothing is wrong with the request or the task. psycopg files
# a transaction that the server timed out, or a server turned read-only, under `InternalError`.
OUTAGES = (
    exc.OperationalError,
    exc.InterfaceError,
    exc.InternalError,
    exc.TimeoutError,
    sqlite3.OperationalError,
    BusyError,
    DiskFullError,
)

# The first with RETURNING.
OLDEST_SQLITE = (3, 35)
# Between the steps of a long piece of work, enough for a waiting writer to wake and take its turn.
GIVE_WAY_SECONDS = 0.005
# No write of ours takes nearly this long, so a writer that does is frozen.
WRITER_SECONDS = 5
# Those who queued behind a writer that gave up wait only this long, each in turn.
STUCK_WRITER_SECONDS = 0.05
LOCK_POLL_SECONDS = 0.0005
SQLITE_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")
# SQLite's log takes up to 4 MB and one chunk before it is copied into the database.
SQLITE_LOG_BYTES = 9 * 2**20
# Without these, a connection to a host that has vanished waits for hours.
POSTGRESQL_ARGUMENTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}


class Database:
    def __init__(self, settings: Settings, connections: int = 10) -> None:
        """That many connections are kept open; more are opened as needed."""
        url = _url(settings)
        self.sqlite = url.get_backend_name() == "sqlite"
        if self.sqlite:
            _require_recent_sqlite()
            self.path = Path(url.database or "")
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            self._lock_path = self.path.with_suffix(".lock")
            self._own_writers, self._gave_up_at = threading.Lock(), -math.inf
        else:
            query = POSTGRESQL_ARGUMENTS | dict(url.query) | {"client_encoding": "utf8"}
            url = url.set(drivername="postgresql+psycopg", query=query)
        self.engine = create_engine(
            url,
            connect_args={"timeout": WRITER_SECONDS, "isolation_level": None}
            if self.sqlite
            else {},
            pool_pre_ping=not self.sqlite,
            pool_size=connections,
            # An SQLite connection keeps its cached pages only until another one writes.
            pool_use_lifo=self.sqlite,
            hide_parameters=True,
            # SQLite would store a NaN, and PostgreSQL refuse it.
            json_serializer=lambda value: to_json(value, inf_nan_mode="null").decode(),
            json_deserializer=_json_or_none,
        )
        configure = _configure_sqlite if self.sqlite else _configure_postgresql
        event.listen(self.engine, "connect", configure)
        if not self.sqlite:
            # Imported only now, since psycopg would slow the start on SQLite.
            from service.store.postgresql import Server

            event.listen(self.engine, "do_connect", Server().connect, named=True)
            event.listen(self.engine, "before_cursor_execute", _fetch_in_binary, named=True)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement stands alone."""
        with self.engine.connect() as connection:
            yield (
                connection
                if self.sqlite
                else connection.execution_options(isolation_level="AUTOCOMMIT")
            )

    def scalar(self, query: Select[int], **texts: str) -> int | None:
        """A constant query's one number, for the lookups that every prediction makes.

        SQLite answers in less time than SQLAlchemy would add, so it is asked directly.
        """
        if not self.sqlite:
            with self.reading() as connection:
                return connection.scalar(query, texts)
        with closing(self.engine.raw_connection()) as direct:
            rows = direct.execute(_for_sqlite(query), texts).fetchall()
        return int(rows[0][0]) if rows else None

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, committed on leaving."""
        with (
            self.sole_writer() if self.sqlite else nullcontext(),
            self.engine.begin() as connection,
        ):
            if self.sqlite:
                connection.connection.execute("BEGIN IMMEDIATE")
            yield connection

    def insert(self, query: Insert, rows: list[dict[str, Any]]) -> None:
        """`execute_many` as a transaction of its own."""
        if not self.sqlite:
            with self.writing() as connection:
                execute_many(connection, query, rows)
            return
        with self.sole_writer(), closing(self.engine.raw_connection()) as direct:
            direct.execute("BEGIN IMMEDIATE")
            direct.executemany(_for_sqlite(query), rows)
            direct.commit()

    @contextmanager
    def sole_writer(self) -> Iterator[None]:
        """Before SQLite 3.51.3 a checkpoint that races another process's commit can lose pages.

        This lock spans the commit, and so the checkpoint that follows it. It also lets the next
        writer in at once, where SQLite's busy handler would sleep.
        """
        asked = time.monotonic()
        patience = STUCK_WRITER_SECONDS if asked - self._gave_up_at < 1 else WRITER_SECONDS
        with ExitStack() as held:
            if locked := self._own_writers.acquire(timeout=patience):
                held.callback(self._own_writers.release)
                descriptor = os.open(self._lock_path, os.O_CREAT | os.O_RDWR, 0o600)
                held.callback(os.close, descriptor)
                locked = _lock_file(descriptor, asked + patience)
            self._gave_up_at = -math.inf if locked else time.monotonic()
            if not locked:
                raise BusyError("Another writer holds the SQLite database, and may be frozen")
            yield

    def require_room(self, size: int) -> None:
        """On a disk that it has filled, SQLite cannot even delete. So refuse what would fill it."""
        if not self.sqlite:
            return
        room = shutil.disk_usage(self._lock_path.parent).free
        if room < size + SQLITE_LOG_BYTES:
            unused = (
                "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
            )
            with self.reading() as connection:
                reusable = connection.exec_driver_sql(unused).scalar_one()
            if room < max(size - reusable, 0) + min(2 * size, SQLITE_LOG_BYTES):
                raise DiskFullError(f"{size:,} bytes are to be stored, and {room:,} are free")

    def give_way(self, passed: float = 0) -> None:
        """Call this between the transactions of a long piece of work, `passed` seconds after one."""
        time.sleep(max(GIVE_WAY_SECONDS - passed, 0))

    def ping(self) -> None:
        with self.reading() as connection:
            connection.execute(select(1))


def execute_many(connection: Connection, query: Insert | Delete, rows: list[dict[str, Any]]) -> int:
    """A constant statement, for rows that give each of its parameters as text or None.

    Returns how many rows it changed. SQLite is asked directly, as in `Database.scalar`.
    """
    if connection.dialect.name == "sqlite":
        return int(connection.connection.executemany(_for_sqlite(query), rows).rowcount)
    return connection.execute(query, rows, execution_options={"preserve_rowcount": True}).rowcount


@cache
def _for_sqlite(query: Select[int] | Insert | Delete) -> str:
    return str(query.compile(dialect=sqlite.dialect(paramstyle="named")))


def _lock_file(descriptor: int, deadline: float) -> bool:
    """flock cannot wait for a limited time."""
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                return False
            time.sleep(LOCK_POLL_SECONDS)
        else:
            return True


def _url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir.absolute() / "riskfold.db"))
    try:
        return make_url(settings.database_url.get_secret_value())
    except (ValueError, exc.ArgumentError):
        detail = (
            "RISKFOLD_DATABASE_URL is not of the form postgresql://user:password@host:port/name. "
            "Percent-encode any @, : or / in the password."
        )
        raise InputError("unusable_database", detail) from None


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        found, oldest = (
            ".".join(map(str, each)) for each in (sqlite3.sqlite_version_info, OLDEST_SQLITE)
        )
        detail = (
            f"This Python has SQLite {found}, and Riskfold needs {oldest} or later. Use a Python "
            "from uv or conda, or set RISKFOLD_DATABASE_URL to a PostgreSQL database."
        )
        raise InputError("unusable_database", detail)


def _json_or_none(text: str | bytes) -> Any:
    """A damaged value must not fail the query for the rows beside it."""
    try:
        return json.loads(text)
    except ValueError:
        return None


def cause(outage: Exception) -> str:
    """The driver's own words, without the statement or any row that the server quotes after them."""
    return str(getattr(outage, "orig", outage)).partition("\n")[0]


def _configure_postgresql(connection: Any, _record: object) -> None:
    """The server ends the transaction of a frozen client, whose locks would stop everyone else."""
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        detail = (
            f"The PostgreSQL database is encoded in {encoding}, which cannot hold every name. Make one "
            "with `CREATE DATABASE riskfold ENCODING 'UTF8' TEMPLATE template0`."
        )
        raise InputError("unusable_database", detail)
    connection.execute("SET idle_in_transaction_session_timeout = '10s'")
    connection.commit()


def _fetch_in_binary(cursor: Any, context: Any, **_: object) -> None:
    """For queries with the option `binary`: bytes take four times as long as hexadecimal text."""
    if context and context.execution_options.get("binary"):
        cursor.format = 1


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")

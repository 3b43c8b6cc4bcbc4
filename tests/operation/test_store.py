"""The same behaviour of the store and the ledger, on SQLite and on PostgreSQL."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, func, select, text, update

from models.data.cohort import Annotation, Cohort
from models.errors import InputError
from models.scoring.model_file import cohort_hash
from service.config import limits
from service.config.settings import Settings
from service.schemas.problems import ConflictError, NotFoundError, QueueFullError
from service.store import blobs, cohorts, erasure, jobs, ledger, schema, tables
from service.store.attempts import KEPT_SECONDS, Attempt
from service.store.database import OUTAGES, Database
from service.store.migrate import migrate
from tests.support.service import Postgres, until

LAPSED = -1
LONG = 600


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_url(request, tmp_path_factory):
    if request.param == "sqlite":
        return lambda: f"sqlite:///{tmp_path_factory.mktemp('store')}/riskfold.db"
    return request.getfixturevalue("postgres").new_database


@pytest.fixture(scope="module")
def migrated(new_url):
    db = Database(Settings(database_url=new_url()))
    migrate(db)
    yield db
    db.engine.dispose()


@pytest.fixture
def db(migrated):
    change(migrated, delete(tables.jobs), delete(tables.blobs))
    return migrated


def change(db, *statements):
    with db.writing() as connection:
        for statement in statements:
            connection.execute(statement)


def value(db, query):
    with db.reading() as connection:
        return connection.scalar(query)


def accept(db, *uses):
    with db.writing() as connection:
        return jobs.add(connection, jobs.NewJob("train", {}, {"kind": "train"}, uses))


def planned(db, count):
    job = accept(db)
    ledger.add_tasks(db, ledger.claim(db, LONG, job), [b"%d" % k for k in range(count)])
    return job


def draft(db, content, job=None):
    row = {"hash": "", "summary": {}}
    return blobs.Draft(blobs.write(db, "cohort", {"part": content}, job), tables.cohorts, row)


def test_the_migrations_give_the_tables(db):
    with db.reading() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, tables.metadata) == []
        assert schema.is_current(connection)


def test_processes_that_start_together_on_an_empty_database_all_start(new_url):
    script = (
        "import sys; from service.store.migrate import *; from service.config.settings import Settings;"
        "db = Database(Settings(database_url=sys.argv[1])); print(flush=True); input(); migrate(db)"
    )
    command, pipes = (
        [sys.executable, "-c", script, new_url()],
        {"stdin": -1, "stdout": -1, "bufsize": 0},
    )
    starting = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for process in starting:
        process.stdout.readline()
    for process in starting:
        process.stdin.write(b"\n")
    assert [process.wait() for process in starting] == [0, 0, 0]


def test_a_database_of_a_later_version_is_refused_clearly(new_url):
    db = Database(Settings(database_url=new_url()))
    migrate(db)
    change(db, text("UPDATE alembic_version SET version_num = 'later'"))
    with pytest.raises(InputError, match="newer Riskfold"):
        migrate(db)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(st.binary(min_size=1, max_size=40))
def test_a_value_comes_back_whole_however_it_is_chunked(db, monkeypatch, content):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 8)
    blob = blobs.publish(db, draft(db, content))
    assert blobs.read(db, blob, "part") == b"".join(blobs.read_chunks(db, blob, "part")) == content


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("last", "width"), [(7, 4), (np.nan, 4), (0.1, 8), (2**24 + 1, 8)])
def test_a_matrix_takes_single_precision_only_if_nothing_is_lost(
    db, monkeypatch, last, width, order
):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 500)
    values = np.array(np.arange(20 * 9).reshape(20, 9), float, order=order)
    values[-1, -1] = last
    about = Annotation(tuple("abcdefghi"), tuple(map(str, range(20))), assay="log")
    stored = cohorts.add(db, Cohort(about, values), None)
    back = cohorts.values(db, stored.id)
    assert back.tobytes() == values.tobytes()
    assert stored.hash == cohort_hash(about, back)
    assert cohorts.corner(db, stored.id).tolist() == values[:5, :5].tolist()
    size = select(func.sum(func.length(tables.chunks.c.data))).filter_by(blob=stored.id)
    with db.reading() as connection:
        assert connection.scalar(size.where(tables.chunks.c.part != "annotation")) == 180 * width


def test_an_idempotency_key_is_claimed_once_until_it_expires(db):
    def claim(fingerprint, *made):
        with db.writing() as connection:
            return Attempt("key", fingerprint).claim(connection, list(made))

    assert claim("asked", "a", "b") is None
    assert claim("asked", "c") == ["a", "b"]
    with pytest.raises(InputError, match="different request"):
        claim("other", "d")
    change(db, update(tables.attempts).values(created_at=tables.Now() - KEPT_SECONDS - 1))
    assert claim("other", "e") is None
    assert claim("other", "f") == ["e"]


def test_a_value_that_is_being_erased_is_never_read_in_part(db, monkeypatch):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 2)
    blob = draft(db, b"abcdef").id
    change(db, delete(tables.chunks).where(tables.chunks.c.position == 0))
    with pytest.raises(NotFoundError):
        blobs.read(db, blob, "part")


def test_what_a_job_uses_is_erased_only_after_the_job_ends(db):
    blob = blobs.publish(db, draft(db, b"data"))
    job = accept(db, blob)
    with pytest.raises(ConflictError):
        erasure.remove(db, tables.cohorts, blob)
    jobs.cancel(db, job)
    erasure.remove(db, tables.cohorts, blob)
    assert value(db, select(func.count()).select_from(tables.chunks)) == 0


def test_abandoned_chunks_are_erased_unless_a_running_job_may_publish_them(db, monkeypatch):
    monkeypatch.setattr(blobs, "ABANDONED_SECONDS", -1)
    published, job = blobs.publish(db, draft(db, b"kept")), planned(db, 1)
    waiting = draft(db, b"model", job).id
    erasure.sweep(db)
    assert blobs.read(db, waiting, "part") == b"model"
    jobs.cancel(db, job)
    erasure.sweep(db)
    assert value(db, select(func.count()).select_from(tables.chunks)) == 1
    assert blobs.read(db, published, "part") == b"kept"


def test_racing_workers_take_each_task_once_and_the_assembly_comes_last(db):
    job = planned(db, 40)

    def work(_):
        taken = []
        while held := ledger.claim(db, LONG):
            taken.append(held.position)
            if held.step == "run":
                ledger.complete(db, held, held.spec)
            else:
                parts = [int(r) for r in ledger.finished_tasks(db, job)]
                ledger.succeed(db, held, {"parts": parts}, [])
        return taken

    with ThreadPoolExecutor(6) as pool:
        assert sorted(k for taken in pool.map(work, range(6)) for k in taken) == list(range(1, 42))
    assert jobs.result(db, job) == {"parts": list(range(40))}


def test_of_two_attempts_only_the_first_to_finish_is_recorded(db):
    job = accept(db)
    frozen = ledger.claim(db, LAPSED)
    assert ledger.free_lapsed_leases(db) == {job: 1}
    second = ledger.claim(db, LONG)
    assert ledger.succeed(db, second, {"by": "second"}, [draft(db, b"second")]) == 0
    assert not ledger.is_wanted(db, frozen)
    assert ledger.succeed(db, frozen, {"by": "late"}, [draft(db, b"late")]) is None
    assert jobs.result(db, job) == {"by": "second"}
    assert value(db, select(func.count()).select_from(tables.cohorts)) == 1


def test_a_worker_that_could_not_renew_may_still_finish_first(db):
    job = planned(db, 1)
    stalled = ledger.claim(db, LAPSED)
    ledger.free_lapsed_leases(db)
    second = ledger.claim(db, LONG)
    assert ledger.complete(db, stalled, b"first") == 1
    assert ledger.complete(db, second, b"late") is None
    assert ledger.finished_tasks(db, job) == [b"first"]


def test_a_task_fails_its_job_at_the_fifth_death(db):
    job = accept(db)
    for _ in range(ledger.MOST_DEATHS):
        assert jobs.get(db, job).error is None
        ledger.claim(db, LAPSED)
        ledger.free_lapsed_leases(db)
    assert jobs.get(db, job).error.code == "worker_died"


def test_handing_back_and_coming_back_cost_a_task_nothing(db):
    job = accept(db)
    for _ in range(ledger.MOST_DEATHS):
        held = ledger.claim(db, LAPSED)
        assert ledger.free_lapsed_leases(db) == {job: 1}
        ledger.renew(db, held)
        assert ledger.claim(db, LONG) is None
        ledger.release(db, held)
    assert ledger.backlog(db).due == 1


def test_lapses_while_a_stalled_attempt_lives_are_no_deaths(db):
    job, stalled = accept(db), ledger.claim(db, LAPSED)
    for _ in range(ledger.MOST_DEATHS):
        ledger.free_lapsed_leases(db)
        ledger.claim(db, LAPSED)
        ledger.renew(db, stalled)
    assert ledger.free_lapsed_leases(db) == {job: 1}


def test_a_job_whose_tasks_never_finish_does_not_stay_ahead_of_others(db):
    dying, other = planned(db, 20), planned(db, 20)
    assert [ledger.claim(db, LONG).job for _ in range(10)].count(other) == 5
    assert jobs.get(db, dying).status == "running"


def test_a_worker_stays_with_its_job_only_while_others_are_not_far_behind(db):
    first, second = planned(db, 20), accept(db)
    for served, expected in (
        (ledger.LOYALTY_SECONDS / 2, first),
        (ledger.LOYALTY_SECONDS * 2, second),
    ):
        change(
            db, update(tables.jobs).where(tables.jobs.c.id == first).values(service_seconds=served)
        )
        assert ledger.claim(db, LONG, first).job == expected


def test_a_cancelled_job_stays_cancelled(db):
    job, held = accept(db), ledger.claim(db, LONG)
    jobs.cancel(db, job)
    ledger.renew(db, held)
    assert ledger.add_tasks(db, held, [b"more"]) is None
    assert (jobs.get(db, job).status, ledger.claim(db, LONG)) == ("cancelled", None)


def test_nan_is_stored_as_null_and_any_text_as_it_is(db):
    job = accept(db)
    ledger.succeed(db, ledger.claim(db, LONG), {"cells": [float("nan"), "é\0'"]}, [])
    assert jobs.result(db, job) == {"cells": [None, "é\0'"]}


def test_a_full_queue_refuses_jobs_until_one_ends(db, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_JOBS", 1)
    job = accept(db)
    with pytest.raises(QueueFullError):
        accept(db)
    jobs.cancel(db, job)
    assert accept(db)


def test_a_transaction_that_postgresql_times_out_counts_as_an_outage(postgres):
    db = Database(Settings(database_url=postgres.url))
    assert value(db, text("SHOW idle_in_transaction_session_timeout")) == "10s"
    idle = text("SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'")

    def freeze():
        with db.writing() as connection:
            connection.execute(text("SET idle_in_transaction_session_timeout = '10ms'"))
            until(lambda: value(db, idle) == 0)
            connection.execute(select(1))

    with pytest.raises(OUTAGES):
        freeze()
    db.engine.dispose()

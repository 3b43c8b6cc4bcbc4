"""An unusual installation works, or is refused at the start with its cause."""

import os
import subprocess
import sys

import psutil
import psycopg
import pytest

from tests.support.faults import small_job
from tests.support.service import RISKFOLD, Postgres, Redis, Server, Worker, free_port, until
from tests.support.systems import OLD_SQLITE, SPAWNING, system


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as running:
        yield running


def sql(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def refusal(folder, env, command="serve"):
    arguments = ["--port", "0", "--workers", "0"] if command == "serve" else []
    ended = subprocess.run(
        [RISKFOLD, command, *arguments],
        env=os.environ | {"RISKFOLD_DATA_DIR": str(folder), **env},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert ended.returncode == 2, ended.stderr
    assert "Traceback" not in ended.stderr
    return " ".join(ended.stderr.split())


@pytest.mark.slow
def test_a_spawning_worker_beside_another_programs_celery_works_until_the_schema_is_later(
    postgres, simulated, tmp_path
):
    with Redis() as redis:
        url, other = postgres.new_database(), redis.url.removesuffix("0") + "5"
        env = {"RISKFOLD_DATABASE_URL": url, "RISKFOLD_BROKER_URL": redis.url}
        spawning = system(tmp_path, SPAWNING) | {"RISKFOLD_LOG_LEVEL": "debug", "BROKER_URL": other}
        with (
            Worker(env | spawning, log=tmp_path / "log") as worker,
            Server(tmp_path, 0, env | {"CELERY_BROKER_URL": other}) as server,
        ):
            api = server.api
            cohort = api.upload(simulated, slice(60))
            job = api.start(cohort, validation={"folds": 3, "repeats": 1, "permutations": 0})
            assert api.wait(job, 90)["status"] == "succeeded", worker.records()
            ran = {r["process"] for r in worker.records() if r["message"] == "Task recorded"}
            (child,) = (each for each in worker.family() if each.pid in ran)
            assert "spawn_main" in " ".join(child.cmdline())

            sql(url, "UPDATE alembic_version SET version_num = '9999'")
            late = api.start(cohort, **small_job(0))
            until(lambda: worker.process.poll() is not None)
            assert any("newer Riskfold" in record["message"] for record in worker.records())
            assert api.read(f"/v1/jobs/{late}")["status"] == "queued"
        assert "newer Riskfold" in refusal(tmp_path, env, "worker")


@pytest.mark.slow
def test_a_spawned_child_hands_its_task_back_and_ends_with_its_worker(
    postgres, simulated, tmp_path
):
    with Redis() as redis:
        env = {"RISKFOLD_DATABASE_URL": postgres.new_database(), "RISKFOLD_BROKER_URL": redis.url}
        spawning = system(tmp_path, SPAWNING) | {"RISKFOLD_LOG_LEVEL": "debug"}
        with (
            Worker(env | spawning, log=tmp_path / "log") as worker,
            Server(tmp_path, 0, env) as server,
        ):
            server.api.start(server.api.upload(simulated), method="pls", splits=5_000)
            until(lambda: any(record.get("step") == "run" for record in worker.records()))
            family = worker.family()
            worker.process.terminate()
            worker.process.wait(30)
            # billiard's tracker of semaphores ends just after the worker.
            assert psutil.wait_procs(family, 10)[1] == []
    assert any(record["message"] == "Task handed back" for record in worker.records())


def test_postgresql_in_another_encoding_is_refused(postgres, tmp_path):
    sql(postgres.url, "CREATE DATABASE ascii ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    env = {"RISKFOLD_DATABASE_URL": postgres.url.removesuffix("postgres") + "ascii"}
    assert "encoded in SQL_ASCII" in refusal(tmp_path, env)


def test_a_user_who_cannot_create_tables_is_refused(postgres, tmp_path):
    url = postgres.new_database()
    sql(url, "CREATE USER guest", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    said = refusal(tmp_path, {"RISKFOLD_DATABASE_URL": url.replace("//riskfold:", "//guest:")})
    assert "permission denied for schema public" in said


def test_an_old_sqlite_is_refused(tmp_path):
    assert "has SQLite 3.31.1" in refusal(tmp_path, system(tmp_path, OLD_SQLITE))


def test_a_file_that_is_no_database_is_refused_and_kept(tmp_path):
    (tmp_path / "riskfold.db").write_text("Someone's notes. " * 100)
    assert "not a database" in refusal(tmp_path, {})
    assert (tmp_path / "riskfold.db").read_text() == "Someone's notes. " * 100


def test_a_malformed_url_is_refused_without_its_password(tmp_path):
    env = {"RISKFOLD_DATABASE_URL": f"postgresql://me:secret@127.0.0.1:{free_port()}x/name"}
    said = refusal(tmp_path, env)
    assert "RISKFOLD_DATABASE_URL" in said
    assert "secret" not in said


def test_a_data_folder_may_have_any_name(simulated, tmp_path):
    folder = tmp_path / "My%20data? #é"
    with Server(folder, 1) as server:
        cohort = server.api.upload(simulated, slice(60))
        server.api.run(cohort, validation={"folds": 3, "repeats": 1, "permutations": 0})
        assert server.api.delete(f"/v1/cohorts/{cohort}").status_code == 204
    assert list(tmp_path.iterdir()) == [folder]
    assert (folder / "riskfold.db").stat().st_size


def test_windows_is_told_what_to_use():
    code = "import sys; sys.platform = 'win32'; import service.store.database"
    assert b"WSL 2" in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr

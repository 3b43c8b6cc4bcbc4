"""What users see of running jobs, in both ways to run."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from service.store.ledger import MOST_DEATHS
from tests.support.deployment import Embedded, deployed
from tests.support.service import is_alive, until

QUICK = {"validation": {"folds": 3, "repeats": 1, "permutations": 0}}
RANKING_ALL_GENES = {
    "method": "pls",
    "t_test_p": 1,
    "variable_share": 1,
    "depths": list(range(290, 300)),
}
MANY_TASKS = {
    **RANKING_ALL_GENES,
    "splits": 2_000,
    "validation": {"folds": 100, "permutations": 999},
}
SLOW_TASKS = {
    **RANKING_ALL_GENES,
    "splits": 100_000,
    "tuning_folds": 10,
    "validation": {"permutations": 0},
}


def test_a_quick_job_overtakes_a_long_one_which_shows_progress(deployment, simulated):
    api = deployment.api
    cohort = api.upload(simulated)
    long = api.start(cohort, **MANY_TASKS)
    before = until(lambda: api.read(f"/v1/jobs/{long}")["progress"])

    api.run(cohort, **QUICK)

    until(lambda: api.read(f"/v1/jobs/{long}")["progress"] > before)
    job = api.ok(api.post(f"/v1/jobs/{long}/cancel"))
    assert job["status"] == "cancelled"
    assert job["progress"] < 0.5


def test_cancelling_stops_a_task_in_the_middle(deployment, simulated):
    api = deployment.api
    cohort = api.upload(simulated)
    job = api.start(cohort, **SLOW_TASKS)
    _, child = deployment.working(job=job, step="run")

    api.ok(api.post(f"/v1/jobs/{job}/cancel"))

    child.wait(30)
    assert not deployment.records("Task recorded", job=job, step="run")
    assert api.wait(job)["status"] == "cancelled"


@pytest.mark.parametrize(
    ("mode", "stop"),
    [
        ("embedded", lambda pid: os.killpg(pid, signal.SIGINT)),
        ("celery", lambda pid: os.kill(pid, signal.SIGTERM)),
    ],
    ids=["ctrl_c", "sigterm"],
)
def test_shutting_down_hands_the_task_back_and_leaves_no_process(request, simulated, mode, stop):
    deployment = request.getfixturevalue(mode)
    job = deployment.api.start(deployment.api.upload(simulated), **SLOW_TASKS)
    worker, child = deployment.working(job=job, step="run")
    family = worker.family()

    stop(worker.process.pid)

    worker.process.wait(30)
    assert not any(process.is_running() for process in family)
    worker.start()
    deployment.api.ok(deployment.api.post(f"/v1/jobs/{job}/cancel"))
    assert deployment.records("Task handed back", job=job, process=child.pid)
    assert "Traceback" not in worker.log.read_text()


def test_a_task_that_kills_its_process_fails_its_job_and_no_other(celery, simulated):
    api = celery.api
    cohort = api.upload(simulated)
    deadly, killed = api.start(cohort, **SLOW_TASKS), set()

    def kill_whoever_takes_it():
        for record in celery.records("Task started", job=deadly, step="run"):
            if record["process"] not in killed:
                killed.add(record["process"])
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(record["process"]).kill()
        return celery.servers[1].api.read(f"/v1/jobs/{deadly}")["error"]

    with ThreadPoolExecutor() as pool:
        innocent = pool.submit(api.run, cohort, **QUICK)
        error = until(kill_whoever_takes_it)

    assert error["code"] == "worker_died"
    assert len(killed) >= MOST_DEATHS
    assert innocent.result()["model"]


def test_a_task_past_its_deadline_has_its_process_ended(simulated):
    with deployed(Embedded, task_seconds=1) as deployment:
        job = deployment.api.start(deployment.api.upload(simulated), **SLOW_TASKS)
        until(lambda: deployment.records("A worker died"))
        assert not deployment.records("Task recorded", job=job, step="run")


def test_workers_are_forked_from_one_thread_and_end_and_return_with_it(simulated):
    with deployed(Embedded, workers=2) as deployment:
        api = deployment.api
        cohort = api.upload(simulated)
        job = api.start(cohort, **SLOW_TASKS)
        _, child = deployment.working(job=job, step="run")
        parent = child.parent()
        workers = parent.children()
        assert (len(workers), parent.num_threads()) == (2, 1)
        assert not any("riskfold." in file.path for file in parent.open_files())

        parent.kill()

        until(lambda: not any(map(is_alive, workers)))
        assert deployment.records("Task handed back", job=job, process=child.pid)
        api.ok(api.post(f"/v1/jobs/{job}/cancel"))
        api.run(cohort, **QUICK)

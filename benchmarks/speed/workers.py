"""How far more workers can help."""

import time
from datetime import datetime
from operator import itemgetter

import numpy as np

from benchmarks.common import heading, row
from models.data.simulation import simulate
from service.config.settings import Settings
from service.store import cohorts, jobs, ledger
from service.store.database import Database
from tests.support.deployment import Distributed, deployed
from tests.support.service import until

COHORT = (442, 5_000)
JOB = {"method": "pls", "validation": {"permutations": 99}}
WARM_UP = {"method": "pls", "splits": 50, "validation": {"folds": 4, "permutations": 9}}
EMPTY_TASKS, RESULT_BYTES = 500, 20_000


def timed_job(deployment, cohort):
    """Seconds, the model's hash, and the seconds of each task by its step."""
    api, log = deployment.api, deployment.workers[-1].log
    until(log.with_suffix(".alive").exists, what="the last worker")
    api.run(cohort, **WARM_UP)
    job = api.wait(api.start(cohort, **JOB))
    ends = [datetime.fromisoformat(job[name]) for name in ("created_at", "finished_at")]
    until(lambda: deployment.records("Task recorded", job=job["id"], step="assemble"))
    steps = {
        step: [r["seconds"] for r in deployment.records("Task recorded", job=job["id"], step=step)]
        for step in ("plan", "run", "assemble")
    }
    model = api.read(f"/v1/models/{job['result']['model']}")
    return (ends[1] - ends[0]).total_seconds(), model["hash"], steps


def ledger_seconds_a_task(db):
    """Claiming and recording lock the job's row, so for one job they happen one at a time."""
    with db.writing() as connection:
        job = jobs.add(connection, jobs.NewJob("train", {}, {}, []))
    ledger.add_tasks(db, ledger.claim(db, 60), [b"task"] * EMPTY_TASKS)
    result, started = np.random.default_rng(0).bytes(RESULT_BYTES), time.perf_counter()
    for _ in range(EMPTY_TASKS):
        ledger.complete(db, ledger.claim(db, 60), result)
    seconds = (time.perf_counter() - started) / EMPTY_TASKS
    jobs.cancel(db, job)
    return seconds


def workers():
    """One job on one Celery worker and on two, and what its tasks ask of PostgreSQL."""
    with deployed(Distributed, workers=1, servers=1) as deployment:
        cohort = deployment.api.upload(simulate(*COHORT))
        # One, two, two, one, and the better of each pair: so neither gains from coming later.
        first = timed_job(deployment, cohort)
        deployment.add_worker()
        both = [timed_job(deployment, cohort) for _ in range(2)]
        deployment.workers[-1].stop()
        single = [first, timed_job(deployment, cohort)]
        assert len({model for _, model, _ in single + both}) == 1
        (one, _, steps), (two, _, shared) = (
            min(runs, key=itemgetter(0)) for runs in (single, both)
        )
        for worker in deployment.workers:
            worker.kill()
        db = Database(Settings(database_url=deployment.store.url))
        per_task, started = ledger_seconds_a_task(db), time.perf_counter()
        megabytes = cohorts.values(db, cohort).nbytes / 1e6
        rate = megabytes / (time.perf_counter() - started)
    runs = steps["run"]
    rows = {
        "One worker": f"{one:.1f} s",
        "Two workers": f"{two:.1f} s",
        "Ratio": f"{one / two:.2f}",
        # If the ratio is low, these tell idle workers from a machine that slowed down.
        "Time that the two spent in tasks": f"{sum(map(sum, shared.values())) / (2 * two):.0%}",
        "Median task with two workers": f"{np.median(shared['run']):.2f} s",
        "Tasks between plan and assembly": len(runs),
        "Their median and longest": f"{np.median(runs):.2f} s, {max(runs):.2f} s",
        "Plan and assembly": f"{sum(steps['plan'] + steps['assemble']):.2f} s",
        "Claiming and recording a task": f"{per_task * 1e3:.1f} ms",
        "Reading a cohort from PostgreSQL": f"{rate:.0f} MB/s",
    }
    heading(f"`pls` job on {COHORT[0]} × {COHORT[1]:,}", "")
    for cells in rows.items():
        row(*cells)

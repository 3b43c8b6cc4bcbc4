"""Faults in the middle of real jobs, and a drill that checks what became of the jobs.

A fault is a context: the damage is done on entering, and what a supervisor would do on leaving.
"""

import signal
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle

import httpx
import psutil

from models.data.simulation import simulate
from tests.support.deployment import Distributed, Embedded
from tests.support.service import CENSORED, until


@contextmanager
def child_killed(deployment):
    child = deployment.working()[1]
    child.kill()
    child.wait()
    yield


@contextmanager
def _killed(program):
    program.kill()
    yield
    program.start()


def worker_killed(deployment):
    return _killed(deployment.working()[0])


def service_killed(deployment):
    return worker_killed(deployment)


def api_killed(deployment):
    return _killed(deployment.servers[0])


def redis_restarted_empty(deployment):
    return _killed(deployment.redis)


@contextmanager
def frozen(processes):
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


@contextmanager
def worker_frozen(deployment):
    worker, child = deployment.working()
    with frozen([child] if worker in deployment.servers else worker.family()):
        yield
        time.sleep(deployment.lease_seconds + 1.5)


@contextmanager
def postgresql_restarted(deployment):
    # The immediate shutdown: as in a crash, the next start replays the write-ahead log.
    deployment.store.process.send_signal(signal.SIGQUIT)
    deployment.store.process.wait()
    yield
    time.sleep(deployment.lease_seconds + 0.5)
    deployment.store.start()


@contextmanager
def disk_full(deployment):
    store = deployment.store
    with deployment.disk.full(store):
        yield
        time.sleep(deployment.lease_seconds + 0.5)
    # PostgreSQL stops if it cannot write its log.
    until(lambda: store.process.poll() is not None or store.ready(), what="the store")
    if store.process.poll() is not None:
        store.start()


FAULTS = {
    Embedded: [child_killed, worker_frozen, service_killed, disk_full],
    Distributed: [
        *(child_killed, worker_killed, worker_frozen, api_killed),
        *(redis_restarted_empty, postgresql_restarted, disk_full),
    ],
}


@dataclass
class Report:
    accepted: int = 0
    refused: int = 0
    """Jobs posted during a fault that were not answered with 202."""
    wrong: list[str] = field(default_factory=list)
    interrupted: int = 0
    """Attempts that started and were never recorded."""
    redone: int = 0
    """Tasks that were started or recorded again after being recorded."""
    recoveries: list[float] = field(default_factory=list)
    """For each round, the seconds from the end of its last fault until all its jobs had ended."""


def small_job(seed):
    method = {"method": "pls", "keep": 3, "splits": 3_000} if seed % 2 == 0 else {"method": "auto"}
    return {"seed": seed, "validation": {"folds": 3, "repeats": 1, "permutations": 19}, **method}


class JobForms:
    """Requests by seed, in turn: two that train on a cohort, one on a list, and a list's validation."""

    def __init__(self, api):
        self.api, self.people = api, simulate(300, 300)
        self.cohort = api.upload(self.people, slice(100))

    @cached_property
    def others(self):
        parts = slice(100, 200), slice(200, 300)
        return [{"cohort": self.api.upload(self.people, rows)} for rows in parts]

    @cached_property
    def model(self):
        return self.api.run(self.cohort, **small_job(1))["model"]

    def request(self, seed):
        train = {"kind": "train", "outcome": CENSORED, "seed": seed}
        if seed % 4 == 2:
            data = [{"cohort": self.cohort}, *self.others]
            return train | {"data": data, "validation": {"permutations": 19}}
        if seed % 4 == 3:
            return {"kind": "validate", "model": self.model, "data": self.others}
        return train | {"data": {"cohort": self.cohort}} | small_job(seed)


def run(api, request):
    """The result of a job that must succeed."""
    job = api.wait(api.ok(api.post("/v1/jobs", json=request), 202)["id"])
    assert job["status"] == "succeeded", job["error"]
    return job["result"]


def drill(deployment, rounds, jobs_before_a_fault=1, seeds=2):
    """Each round is a list of faults. One more job is posted during each fault."""
    api, report, jobs, turn = deployment.api, Report(), {}, cycle(range(seeds))
    requests = list(map(JobForms(api).request, range(seeds)))

    def outcome(result):
        model = result.get("model")
        return model and api.read(f"/v1/models/{model}")["hash"], result["evidence"]

    def post(seed):
        for server in deployment.servers:
            with suppress(httpx.TransportError):
                answer = server.api.post("/v1/jobs", json=requests[seed])
                if answer.status_code == 202:
                    jobs[answer.json()["id"]] = seed
                    return True
                assert answer.status_code in (503, 507), answer.text
        return False

    undisturbed = [outcome(run(api, request)) for request in requests]
    for faults in rounds:
        for fault in faults:
            for _ in range(jobs_before_a_fault):
                until(lambda: post(next(turn)), what="a job to be accepted")
            deployment.working()
            with fault(deployment):
                report.refused += not post(next(turn))
        healed = time.monotonic()
        ended = {job: api.wait(job, 120) for job in jobs}
        report.recoveries.append(time.monotonic() - healed)

    report.accepted = len(jobs)
    models = Counter(model["job"] for model in api.read("/v1/models", limit=1_000)["items"])
    for job, seed in jobs.items():
        wanted = int(requests[seed]["kind"] == "train")
        if ended[job]["status"] != "succeeded":
            report.wrong.append(f"{job} is {ended[job]['status']}: {ended[job]['error']}")
        elif models[job] != wanted or outcome(ended[job]["result"]) != undisturbed[seed]:
            report.wrong.append(f"{job} has {models[job]} models, or another result")
    _count_attempts([r for r in deployment.records() if r.get("job") in jobs], report)
    return report


def _count_attempts(records, report):
    recorded = set()
    for record in records:
        if record["message"] in ("Task started", "Task recorded"):
            task = record["job"], record["task"]
            report.redone += task in recorded
            report.interrupted += 1 if record["message"] == "Task started" else -1
            if record["message"] == "Task recorded":
                recorded.add(task)

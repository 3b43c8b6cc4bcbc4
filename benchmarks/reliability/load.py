"""Mixed load from 32 paced clients."""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle

import httpx
import numpy as np
import psutil

from benchmarks.common import heading, row
from benchmarks.reliability.faults import MODES
from models.data.simulation import simulate
from tests.support.deployment import deployed
from tests.support.faults import JobForms, run, small_job
from tests.support.service import Api

CLIENTS = 32
MEAN_PAUSE_SECONDS = 1.0
MIX = {"predict": 700, "batch": 40, "browse": 250, "upload": 7, "job": 8, "cancel": 1}
PATIENTS = simulate(200, 2_000)
SMALL_COHORT = simulate(60, 300).as_json()


class Client:
    def __init__(self, number, url, cohort, model, jobs):
        self.jobs = jobs
        self.chance, self.cohort, self.model = random.Random(number), cohort, model
        self.statuses, self.predictions, self.latencies = Counter(), {}, []
        hooks = {"response": [lambda answer: self.statuses.update([answer.status_code])]}
        self.api = Api(base_url=url, timeout=120, trust_env=False, event_hooks=hooks)

    def run(self, until):
        while time.monotonic() < until:
            time.sleep(self.chance.expovariate(1 / MEAN_PAUSE_SECONDS))
            [action] = self.chance.choices(list(MIX), list(MIX.values()))
            try:
                getattr(self, action)()
            except (AssertionError, httpx.TransportError) as error:
                self.statuses["failed"] += 1
                print(action, repr(error), file=sys.stderr)

    def predict(self, count=1):
        rows = self.chance.sample(range(100, 200), count)
        samples = [{"id": f"P{k}", "expression": PATIENTS.values[k].tolist()} for k in rows]
        answer = self.api.post(f"/v1/models/{self.model}/predictions", json={"samples": samples})
        self.predictions |= {
            made["id"]: made["score"] for made in self.api.ok(answer)["predictions"]
        }
        if count == 1:
            self.latencies.append(answer.elapsed.total_seconds())

    def batch(self):
        self.predict(5)

    def browse(self):
        model, cohort = f"/v1/models/{self.model}", f"/v1/cohorts/{self.cohort}"
        path = self.chance.choice(
            [model, f"{model}/samples", cohort, "/v1/jobs", "/readyz", "/metrics"]
        )
        assert self.api.get(path).is_success, path

    def upload(self):
        cohort = self.api.ok(self.api.post("/v1/cohorts", json=SMALL_COHORT))["id"]
        assert self.api.delete(f"/v1/cohorts/{cohort}").is_success

    def job(self):
        run(self.api, next(self.jobs))

    def cancel(self):
        job = self.api.start(self.cohort, method="pls")
        time.sleep(0.5)
        self.api.ok(self.api.post(f"/v1/jobs/{job}/cancel"))


def resident(deployment):
    """Megabytes: the largest API process, and the largest process that runs tasks."""

    def largest(processes):
        return max((p.memory_info().rss / 1e6 for p in processes), default=0)

    children = [child for worker in deployment.workers for child in worker.family()[1:]]
    return largest(server.family()[0] for server in deployment.servers), largest(children)


def stored_scores(api):
    scores, page = {}, {"next": None}
    while not scores or page["next"]:
        after = {"after": page["next"]} if page["next"] else {}
        page = api.read("/v1/predictions", limit=1_000, **after)
        scores |= {made["id"]: made["score"] for made in page["items"]}
    return scores


def measure(name, seconds):
    with deployed(MODES[name], workers=2, log_level="info") as deployment:
        api, servers = deployment.api, deployment.servers
        cohort = api.upload(PATIENTS, slice(100))
        model = api.run(cohort, **small_job(1))["model"]
        jobs = cycle(list(map(JobForms(api).request, range(100)))[::-1])
        clients = [
            Client(k, servers[k % len(servers)].url, cohort, model, jobs) for k in range(CLIENTS)
        ]
        until, memory = time.monotonic() + seconds, []
        with ThreadPoolExecutor(CLIENTS) as pool:
            running = [pool.submit(client.run, until) for client in clients]
            while time.monotonic() < until:
                with suppress(psutil.NoSuchProcess):
                    memory.append(resident(deployment))
                time.sleep(min(2, seconds / 10))
        for finished in running:
            finished.result()
        stored = stored_scores(api)
    statuses = sum((client.statuses for client in clients), Counter())
    failed = statuses.pop("failed", 0)
    made = {key: score for client in clients for key, score in client.predictions.items()}
    lost = sum(key not in stored or stored[key] != score for key, score in made.items())
    errors = sum(count for status, count in statuses.items() if status >= 500)
    fifths = np.array([np.median(part, axis=0) for part in np.array_split(memory, 5)])
    latency = np.percentile([s * 1e3 for client in clients for s in client.latencies], [50, 99])
    counts = (f"{n:,}" for n in (statuses.total(), errors, failed, len(made), lost))
    memory = (", ".join(f"{mb:.0f}" for mb in column) for column in fifths.T)
    row(name, *counts, f"{latency[0]:.0f} / {latency[1]:.0f}", *memory)
    return errors + failed + lost


def load(modes=tuple(MODES), seconds=600.0):
    """Under mixed load, is any answer a 5xx, any prediction lost, or memory growing?"""
    heading(
        *("Mode", "Requests", "5xx", "Other failures", "Predictions", "Lost", "Median / 99% ms"),
        *("API's MB, by fifth of the run", "Worker's MB"),
    )
    return sum(measure(name, seconds) for name in modes)

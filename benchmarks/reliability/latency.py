"""One-patient predictions behind heavy work."""

import json
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.common import heading, row
from benchmarks.reliability.faults import MODES
from models.data.simulation import simulate
from tests.support.deployment import Embedded, deployed
from tests.support.oversized import JSON, cap_memory, memory_watch

SLOWEST_SECONDS = 0.25
PAUSE_SECONDS = 0.02
QUICK = {"folds": 3, "repeats": 1, "permutations": 0}
# The lung cohort's shape, which in this many decimals makes over 172 MB of text.
SAMPLES, GENES, DECIMALS = 442, 22_283, 15
RECORDS, BATCH, MARK = 100_000, 2_000, "ERASE-ME"


def behind(name, requests, predict, server, at_once=None):
    """Prints a row, and returns the heavy requests' answers and whether all went as it should."""
    waits = []
    with memory_watch(server) as resident, ThreadPoolExecutor(at_once or len(requests)) as pool:
        started = time.perf_counter()
        running = [pool.submit(request, timeout=None) for request in requests]
        while not (waits and all(each.done() for each in running)):
            waits.append(predict().raise_for_status().elapsed.total_seconds())
            time.sleep(PAUSE_SECONDS)
        seconds = time.perf_counter() - started
    answers = [each.result() for each in running]
    statuses = Counter(answer.status_code for answer in answers)
    row(
        name,
        ", ".join(f"{n} × {status}" for status, n in statuses.items()),
        *(f"{seconds:.1f}", f"{max(resident) / 1e6:,.0f}", len(waits)),
        *(f"{np.median(waits):.3f}", f"{max(waits):.3f}"),
    )
    return answers, max(waits) < SLOWEST_SECONDS and max(statuses) < 300


def write_uploads(data, folder):
    """The cohort as a table and as JSON."""
    jitter = np.random.default_rng(0).uniform(0, 1e-3, data.values.shape)
    data = replace(data, values=(data.values + jitter).round(DECIMALS))
    table, arrays = folder / "expression.csv", folder / "cohort.json"
    with table.open("wb") as file:
        file.write(f"gene,{','.join(data.samples)}\n".encode())
        for gene, values in zip(data.features, data.values.T, strict=True):
            file.write(msgspec.json.encode([gene, *values.tolist()])[1:-1] + b"\n")
    arrays.write_bytes(msgspec.json.encode(data.as_json()))
    return table, arrays


def upload(api, path, **options):
    with path.open("rb") as file:
        body = {"files": {"expression": file}}
        if path.suffix == ".json":
            body = {"content": file, "headers": JSON}
        return api.post("/v1/cohorts", **body, **options)


def scorer(api, model, **body):
    path = f"/v1/models/{model}/predictions"
    return partial(api.post, path, content=json.dumps(body), headers=JSON)


def measure(deployment, scale, folder):
    api, server, passed = deployment.api, deployment.servers[0], []
    wide, narrow = simulate(max(int(SAMPLES * scale), 60), GENES), simulate(BATCH + 200, 50)
    wide_model, narrow_model = (
        api.run(api.upload(data, rows), validation=QUICK)["model"]
        for data, rows in ((wide, slice(60)), (narrow, slice(BATCH, None)))
    )
    patient = {"id": "new", "expression": wide.values[-1].tolist()}
    predict = scorer(api, wide_model, samples=[patient])
    predict().raise_for_status()
    cap_memory(server)

    def during(name, requests, at_once=None):
        answers, good = behind(name, requests, predict, server, at_once)
        passed.append(good)
        return answers

    for path in write_uploads(wide, folder):
        name = f"Six uploads of {path.stat().st_size / 1e6:.0f} MB, as {path.suffix[1:].upper()}"
        stored = api.ok(during(name, [partial(upload, api, path)] * 6)[0])["id"]
    score = scorer(api, wide_model, data={"cohort": stored})
    during(f"Eight scorings of {len(wide.samples)} × {GENES:,}", [score] * 8)

    marked = replace(narrow, samples=[f"{MARK}-{k}" for k in range(len(narrow.samples))])
    cohort, batches = api.upload(marked, slice(BATCH)), max(int(RECORDS * scale) // BATCH, 1)
    score = scorer(api, narrow_model, data={"cohort": cohort})
    during(f"Scorings of {BATCH:,} × 50, eight at a time", [score] * batches, 8)
    deletion = partial(api.delete, f"/v1/cohorts/{cohort}")
    during(f"Deleting a cohort with {batches * BATCH:,} records", [deletion])
    if isinstance(deployment, Embedded):
        files = deployment.data_dir.glob("riskfold.db*")
        found = subprocess.run(["grep", "-aoh", MARK, *files], capture_output=True).stdout.split()
        print(f"\nIds of the deleted cohort that are left in SQLite's files: {len(found)}")
        passed.append(not found)
    return all(passed)


def latency(mode="embedded", scale=1.0):
    """Does one patient's prediction stay quick behind heavy work, under a cap of 4 GB?

    `--scale` multiplies the uploads' and the deletion's sizes.
    """
    heading("Behind", "Answers", "Seconds", "Peak MB", "Predictions", "Median, s", "Slowest, s")
    with (
        tempfile.TemporaryDirectory() as folder,
        deployed(MODES[mode], workers=1, log_level="warning") as deployment,
    ):
        return not measure(deployment, scale, Path(folder))

"""Whole `train` jobs with default options, each on a fresh service with two workers."""

import io
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import cpu_seconds, heading, median_seconds, row, served, timed
from benchmarks.speed.inputs import (
    LARGE,
    SEED,
    SMALL,
    as_files,
    glmnet_seconds,
    shape,
    shown,
    simulate_counts,
)
from models.data.simulation import simulate
from tests.support.data import ROOT
from tests.support.oversized import high_water
from tests.support.service import until


def wait_until_idle(server):
    """A service answers before its workers have loaded."""

    def is_idle():
        before = cpu_seconds(server)
        time.sleep(0.5)
        return cpu_seconds(server) - before < 0.03

    until(is_idle, what="the service's start")


def upload(server, files):
    # Given bytes, httpx copies all that is left after each write to the socket.
    streamed = {part: (name, io.BytesIO(content)) for part, (name, content) in files.items()}
    return server.api.ok(server.api.post("/v1/cohorts", files=streamed, timeout=600))["id"]


def default(sizes=("100x2000", "240x7399", LARGE)):
    """The default job, as a service's first, beside one `cv.glmnet` ridge Cox fit."""
    heading("Samples × genes", "The job, s", "One `cv.glmnet` fit, s", "Job / glmnet")
    for size in sizes:
        cohort = simulate(*shape(size))
        with served() as server:
            stored = server.api.upload(cohort)
            wait_until_idle(server)
            result, job = timed(server.api.run, stored)
        assert result["evidence"]["permutations"] == 999
        peer = glmnet_seconds(cohort.values, cohort.clinical)
        row(shown(size), f"{job:.1f}", f"{peer:.2f}", f"{job / peer:.2f}")


def counts(size="495x60000", earlier=None):
    """A file of counts to its report, step by step, here and in any earlier checkout."""
    files, totals = as_files(simulate_counts(*shape(size))), []
    heading(shown(size), "Upload, s", "Job, s", "Report, s", "All, s", "× now")
    for name, checkout in {"Now": ROOT, **({"Earlier": earlier} if earlier else {})}.items():
        with served(checkout=checkout) as server:
            wait_until_idle(server)
            cohort, uploading = timed(upload, server, files)
            result, training = timed(server.api.run, cohort)
            report, drawing = timed(server.api.get, f"/v1/models/{result['model']}/report")
        report.raise_for_status()
        assert result["evidence"]["permutations"] == 999
        totals.append(sum(steps := (uploading, training, drawing)))
        row(name, *(f"{each:.1f}" for each in (*steps, totals[-1], totals[-1] / totals[0])))


def growth(sizes=(LARGE, "4420x22283"), method="auto"):
    """The time and the largest process of an upload and of a job, beside those of the first size."""
    heading("Samples × genes", "Upload, s", "Peak MB", "Job, s", "Peak MB")
    first = None
    for size in sizes:
        files = as_files(simulate(*shape(size)))
        with served() as server:
            wait_until_idle(server)
            cohort, uploading = timed(upload, server, files)
            api_peak = high_water(server.process) / 1e6
            training = timed(server.api.run, cohort, method=method)[1]
            worker_peak = max(map(high_water, server.family()[1:])) / 1e6
        found = np.array([uploading, api_peak, training, worker_peak])
        cells = [f"{value:,.{digits}f}" for value, digits in zip(found, (1, 0, 1, 0), strict=True)]
        if first is None:
            first = found
        else:
            cells = [f"{c} ({ratio:.1f}×)" for c, ratio in zip(cells, found / first, strict=True)]
        row(shown(size), *cells)


def whole_job(checkout, cohort, method):
    """Seconds and CPU seconds, after a short job that compiles the method's loops."""
    with served(checkout=checkout) as server:
        stored = server.api.upload(cohort)
        server.api.run(stored, method=method, validation={"folds": 3, "permutations": 19})
        before = cpu_seconds(server)
        return timed(server.api.run, stored, method=method)[1], cpu_seconds(server) - before


def methods(earlier, sizes=(SMALL, LARGE), methods=("kernel_pls", "svm", "sparse_svm")):
    """The jobs of the papers' methods, beside those of an earlier checkout."""
    heading("Samples × genes", "Method", "Earlier, s", "Now, s", "Faster by", "In CPU time")
    for size in sizes:
        cohort = simulate(*shape(size), effect=0.6, seed=SEED)
        for method in methods:
            old, new = (np.array(whole_job(code, cohort, method)) for code in (earlier, ROOT))
            ratios = (f"{ratio:.1f}×" for ratio in old / new)
            row(shown(size), f"`{method}`", f"{old[0]:.1f}", f"{new[0]:.1f}", *ratios)


def command(earlier, repeats=5):
    """The command with no service running, beside that of an earlier checkout, on 120 × 1,000.

    The least job shows what a command spends around one.
    """
    cohort, start = simulate(121, 1_000), "from service.cli.main import app; app()"
    train = "train expression.tsv clinical.csv --time time --event event --horizon 36"
    lines = {
        "`train`, the least job": f"{train} --folds 2 --repeats 1 --permutations 0",
        "`train`": train,
        "`predict`": "predict latest new.tsv",
        "`list`": "list",
    }
    heading("Command", "Earlier, s", "Now, s", "Now / earlier")
    with tempfile.TemporaryDirectory() as folder:
        new = as_files(cohort, slice(120, None))["expression"][1]
        for name, content in (*as_files(cohort, slice(120)).values(), ("new.tsv", new)):
            Path(folder, name).write_bytes(content)

        def run(line, checkout, store):
            env = {"PYTHONPATH": str(checkout.resolve()), "RISKFOLD_DATA_DIR": f"{folder}/{store}"}
            whole = [sys.executable, "-P", "-c", start, *line.split()]
            subprocess.run(whole, cwd=folder, env=os.environ | env, check=True, capture_output=True)

        for name, line in lines.items():
            both = [partial(run, line, earlier, "earlier"), partial(run, line, ROOT, "now")]
            old, new = median_seconds(both, repeats)
            row(name, f"{old:.2f}", f"{new:.2f}", f"{new / old:.2f}")

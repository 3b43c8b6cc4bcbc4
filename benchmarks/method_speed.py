"""The default `train` job of the papers' methods in another copy of the code, and in this one.

Times are CPU seconds. By default each whole job runs on a server with two workers, after a short
job that compiles its loops. With `--folds N`, only the real outcome and one block of permutations
in each of N folds are fitted, in one process, and their times are scaled up to the job's tasks.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.speed.inputs import SEED
from models.data.simulation import HORIZON, simulate
from service.jobs.pool import ONE_THREAD
from tests.support.service import Server

SIZES = {"small": (97, 2_311), "large": (442, 22_283)}
HERE = Path(__file__).resolve().parents[1]
METHODS = ["kernel_pls", "svm", "sparse_svm"]


def whole_job(code, cohort, method, folder):
    with Server(folder, env={"PYTHONPATH": str(code), **ONE_THREAD}, cwd=code) as server:

        def seconds():
            return sum(sum(process.cpu_times()[:2]) for process in server.family())

        stored = server.api.upload(cohort)
        server.api.run(stored, method=method, validation={"folds": 3, "permutations": 19})
        before = seconds()
        server.api.run(stored, method=method)
        return seconds() - before


def sampled_tasks(code, cohort, method, folder, folds):
    path = Path(folder) / "cohort.npz"
    time, event = (np.array([row[key] for row in cohort.clinical]) for key in ("time", "event"))
    np.savez(path, values=cohort.values.astype("f4"), time=time, event=event == 1, horizon=HORIZON)
    command = [sys.executable, "-P", HERE / "benchmarks/method_speed_tasks.py"]
    env = {**os.environ, "PYTHONPATH": str(code), **ONE_THREAD}
    return sum(json.loads(subprocess.check_output([*command, path, method, str(folds)], env=env)))


def measure(code, cohort, method, folds):
    with tempfile.TemporaryDirectory() as folder:
        given = code, cohort, method, folder
        return sampled_tasks(*given, folds) if folds else whole_job(*given)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout to compare with, such as a release")
    parser.add_argument("--folds", type=int, choices=range(1, 11))
    parser.add_argument("--sizes", nargs="+", default=["small", "large"], choices=SIZES)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    arguments = parser.parse_args()
    print("| Samples × genes | Method | Other copy, s | This copy, s | Faster by |")
    print("|---|---|---|---|---|")
    for samples, features, *_ in (SIZES[size] for size in arguments.sizes):
        cohort = simulate(samples, features, effect=0.6, seed=SEED)
        for method in arguments.methods:
            other, ours = (
                measure(code, cohort, method, arguments.folds)
                for code in (arguments.other.resolve(), HERE)
            )
            cells = f"`{method}` | {other:.1f} | {ours:.1f} | {other / ours:.1f}×"
            print(f"| {samples} × {features:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

"""Predictions on 22,283 features, with Riskfold's checks and stored record included.

Bodies are encoded beforehand, and the two servers take turns.
"""

import http.client
import json
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.common import heading, row, served
from models.data.simulation import simulate
from service.jobs.pool import ONE_THREAD
from tests.lab.cohorts import QUICK, npy
from tests.support.service import Process, free_port, until

FEATURES, TRAINING, BATCH = 22_283, 100, 100
JSON, NPY = "application/json", "application/x-npy"
FIT = """
import joblib, numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
x = np.load("training.npy")
fitted = make_pipeline(StandardScaler(), LogisticRegression()).fit(x, np.arange(len(x)) % 2)
joblib.dump(fitted, "model.joblib")
"""


class MlServer(Process):
    def __init__(self, environment, folder, training):
        self.port = free_port()
        np.save(folder / "training.npy", training)
        subprocess.run([environment / "bin/python", "-c", FIT], cwd=folder, check=True)
        ports = {"http_port": self.port, "grpc_port": free_port(), "host": "127.0.0.1"}
        fastest = {
            "parallel_workers": 0,
            "debug": False,
            "metrics_endpoint": None,
            "gzip_enabled": False,
        }
        model = {"name": "risk", "implementation": "mlserver_sklearn.SKLearnModel"}
        (folder / "settings.json").write_text(json.dumps(ports | fastest))
        (folder / "model-settings.json").write_text(json.dumps(model))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        super().__init__(
            [environment / "bin/mlserver", "start", "."], ONE_THREAD, cwd=folder, **quiet
        )

    def ready(self):
        with suppress(OSError):
            connection = http.client.HTTPConnection("127.0.0.1", self.port)
            connection.request("GET", "/v2/models/risk/ready")
            return connection.getresponse().status == 200


def milliseconds(port, path, body, kind, count):
    connection, times = http.client.HTTPConnection("127.0.0.1", port), []
    for _ in range(count + 1):
        started = time.perf_counter()
        connection.request("POST", path, body, {"Content-Type": kind})
        response = connection.getresponse()
        answer = response.read()
        times.append(1e3 * (time.perf_counter() - started))
        assert response.status == 200, answer[:300]
        assert b'"refused"' not in answer
    connection.close()
    return times[1:]


def as_json(values):
    samples = [{"id": f"N{k}", "expression": row} for k, row in enumerate(values.tolist())]
    return json.dumps({"samples": samples}).encode()


def as_tensor(values):
    tensor = {
        "name": "x",
        "shape": values.shape,
        "datatype": "FP64",
        "data": values.ravel().tolist(),
    }
    return json.dumps({"inputs": [tensor]}).encode()


def compare(ours, theirs, new):
    heading("Request", "Riskfold, ms", "MLServer (JSON), ms", "Faster by")
    cases = {
        "1 patient, JSON": (new[:1], as_json(new[:1]), JSON, 30),
        f"{BATCH} patients, JSON": (new, as_json(new), JSON, 2),
        f"{BATCH} patients, `.npy`": (new, npy(new), NPY, 2),
    }
    for name, (values, body, kind, count) in cases.items():
        tensor, own, peer = as_tensor(values), [], []
        for _ in range(5):
            peer += milliseconds(*theirs, tensor, JSON, count)
            own += milliseconds(*ours, body, kind, count)
        own, peer = np.median(own), np.median(peer)
        row(name, f"{own:.2f}", f"{peer:.2f}", f"{peer / own:.1f}×")


def under_load(api, cohort, ours, body):
    idle = milliseconds(*ours, body, JSON, 300)
    job = api.start(cohort, method="pls", validation={"permutations": 999})
    until(lambda: api.read(f"/v1/jobs/{job}")["progress"] > 0, what="the job's first task")
    loaded = milliseconds(*ours, body, JSON, 1_000)
    assert api.post(f"/v1/jobs/{job}/cancel").json()["status"] == "cancelled", (
        "the job ended too soon"
    )
    heading("One patient", "Median, ms", "99th percentile, ms")
    for name, times in (("Idle", idle), ("While a job runs on both cores", loaded)):
        row(name, *(f"{ms:.2f}" for ms in np.percentile(times, [50, 99])))


def trained_route(server, data):
    """The stored cohort, and the port and path of a default model's predictions."""
    cohort = server.api.upload(data, slice(TRAINING))
    model = server.api.run(cohort, validation=QUICK)["model"]
    return cohort, (server.api.base_url.port, f"/v1/models/{model}/predictions")


def prediction(mlserver):
    """Predictions beside MLServer, and while a job runs.

    MLServer's pins conflict with the project's, so give it a virtual environment of its own, with
    `mlserver` and `mlserver-sklearn`. It serves a scikit-learn scaler and logistic regression in
    its fastest setting: in its own process, with one BLAS thread and no metrics or access log.
    """
    data = simulate(TRAINING + BATCH, FEATURES)
    with (
        served() as server,
        tempfile.TemporaryDirectory() as folder,
        MlServer(mlserver.absolute(), Path(folder), data.values[:TRAINING]) as peer,
    ):
        cohort, ours = trained_route(server, data)
        compare(ours, (peer.port, "/v2/models/risk/infer"), data.values[TRAINING:])
        under_load(server.api, cohort, ours, as_json(data.values[-1:]))


def prediction_earlier(earlier, turns=10):
    """One patient's prediction beside that of an earlier checkout."""
    data = simulate(TRAINING + 1, FEATURES)
    body, times = as_json(data.values[-1:]), {"Earlier": [], "Now": []}
    with served(1, earlier) as old, served(1) as new:
        routes = [trained_route(server, data)[1] for server in (old, new)]
        for _ in range(turns):
            for route, own in zip(routes, times.values(), strict=True):
                own += milliseconds(*route, body, JSON, 100)
    heading("One patient", "Median, ms")
    for name, own in times.items():
        row(name, f"{np.median(own):.2f}")

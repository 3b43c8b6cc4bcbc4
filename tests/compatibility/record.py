"""Record what today's Riskfold stores, from simulated data, for every later version to open.

python -m tests.compatibility.record NAME

Run it once when a release changes a table or the model file. Never replace an earlier folder.
"""

import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from models.data.simulation import simulate
from tests.support.service import CENSORED, RISKFOLD, Server

QUICK = {"folds": 3, "repeats": 1, "permutations": 19}
CLASSES = {"label": "subtype"}


def fill(api):
    """One of everything. Returns the models that are to be exported, and a patient for them."""
    simulated = simulate(80, 24, effect=1.5)
    cohort, other = api.upload(simulated, slice(50)), api.upload(simulated, slice(50, 79))
    gmt = "\n".join(f"set {k}\t\t" + "\t".join(simulated.features[k::3]) for k in range(3))
    sets = api.ok(api.post("/v1/gene-sets", files={"file": ("sets.gmt", gmt)}))["id"]
    kernel = {"method": "kernel_pls", "kernel": "gaussian", "selection": "none", "generations": 1}
    models = {
        "linear": api.run(cohort, covariates=["age", "stage"], validation=QUICK)["model"],
        "kernel": api.run(cohort, outcome=CLASSES, validation=QUICK, **kernel)["model"],
    }
    reference = {"data": {"cohort": other}, "same_case_mix": True}
    api.ok(api.post(f"/v1/models/{models['linear']}/calibrations", json=reference))
    api.run(other, "validate", model=models["linear"])
    api.run(other, "validate", model=models["linear"], calibration="own")
    # Counts are stored in single precision, and several cohorts give a model calibrations.
    counts = replace(simulated, values=np.exp2(simulated.values).round())
    pooled = [{"cohort": cohort}, {"cohort": api.upload(counts, slice(50, 79))}]
    request = {"kind": "train", "data": pooled, "outcome": CENSORED, "validation": QUICK}
    assert api.wait(api.ok(api.post("/v1/jobs", json=request))["id"])["status"] == "succeeded"
    api.run(cohort, "compare", validation={"folds": 2}, splits=20)
    api.run(cohort, "ifr", CLASSES, iterations=2)
    api.run(cohort, "pathways", CLASSES, gene_sets=sets, iterations=2, trials=2)
    covariates = {"age": 60, "stage": "II"}
    return models, {
        "id": "new",
        "expression": simulated.values[79].tolist(),
        "covariates": covariates,
    }


def answers(api):
    paths = []
    for kind in ("cohorts", "gene-sets", "jobs", "models", "predictions"):
        paths += [f"/v1/{kind}/{item['id']}" for item in api.read(f"/v1/{kind}")["items"]]
    parts = {
        "cohorts": ("expression", "clinical"),
        "models": ("signature", "samples", "calibrations"),
    }
    paths += [f"{path}/{part}" for path in paths for part in parts.get(path.split("/")[2], ())]
    return {path: answer(api, path) for path in paths}


def answer(api, path):
    response = api.get(path).raise_for_status()
    return response.json() if "json" in response.headers["content-type"] else response.text


def main(name):
    target = Path(__file__).with_name(name)
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            models, patient = fill(server.api)
            scores = {}
            for kind, model in models.items():
                exported = server.api.get(f"/v1/models/{model}/export").raise_for_status()
                (target / f"{kind}.riskfold").write_bytes(exported.content)
                call = server.api.predict(model, [patient])["predictions"][0]
                scores[kind] = {"model": model, "score": call["score"]}
            expected = {"patient": patient, "scores": scores, "answers": answers(server.api)}
        create = [RISKFOLD, "keys", "create", "A lab", "--data-dir", folder]
        subprocess.run(create, check=True, capture_output=True)
        with closing(sqlite3.connect(Path(folder, "riskfold.db"))) as db:
            db.execute("VACUUM INTO ?", [f"{folder}/copy.db"])
        (target / "riskfold.db.gz").write_bytes(gzip.compress(Path(folder, "copy.db").read_bytes()))
    (target / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))


if __name__ == "__main__":
    main(sys.argv[1])

"""Examples for the API's description. They run as they stand, on a small simulated cohort."""

import re
from dataclasses import replace
from typing import Any

from models.analyses.table import KINDS
from models.data.simulation import HORIZON, simulate
from service.web import wording
from service.web.forms import STORED_THINGS, variants

PATIENTS = 60
# The values are simulated. Enrichment needs human genes, at least ten, and five of one set.
GENES = ["MKI67", "TOP2A", "AURKA", "BIRC5", "PLK1", "IRF7", "MX1", "ISG15", "OAS2", "IFIT1"]
OUTCOME = {"time": "time", "event": "event", "horizon": HORIZON, "unit": "months"}
# Path parameters whose names are not those of their ids.
STANDS_FOR = {"sets": "GENE_SETS_ID", "form": "svg"}
FIGURES = {
    "cohorts": "components",
    "models": "kaplan-meier",
    "jobs": "kaplan-meier",
    "predictions": "place",
}
FIRST_TAGS = ("cohorts", "gene sets", "jobs", "models", "predictions", "calibrations", "reports")
HOW_TO = (
    "\n\nThe examples use a small simulated cohort. At `/docs`, an id in capitals, such as "
    "`MODEL_ID`, stands for the last one made on that page; if there is none, the example that makes "
    "one runs first, and what it stores stays until you delete it. Where you "
    "choose no file, an example stands in. Elsewhere, put in your own id."
)


def _samples(part: str) -> dict[str, Any]:
    return {"cohort": "COHORT_ID", "where": {"split": [part]}}


def _job(kind: str) -> dict[str, Any]:
    """Little more than a kind needs. One that takes a model needs patients who are new to it."""
    schema = variants(KINDS[kind].request)[0]
    # Two gene sets answer sooner than a built-in collection.
    needed = {*schema["required"], "gene_sets"} & schema["properties"].keys()
    stored = {name: f"{name.upper()}_ID" for name in STORED_THINGS if name in needed}
    data = _samples("test" if "model" in stored else "train")
    # Three folds are enough to show the form, and answer sooner.
    quick = {"validation": {"folds": 3}} if "validation" in schema["properties"] else {}
    return {"kind": kind, "name": "Example", "data": data, "outcome": OUTCOME, **stored, **quick}


def _bodies() -> dict[str, dict[str, Any]]:
    people = replace(simulate(PATIENTS + 1, len(GENES), effect=1.5), features=GENES)
    cohort = people.as_json(slice(PATIENTS), "Simulated example cohort")
    for number, sample in enumerate(cohort["samples"]):
        sample["clinical"]["split"] = "train" if number % 3 else "test"
    patient = dict(zip(people.features, people.values[-1].tolist(), strict=True))
    return {
        "/v1/cohorts": {"A simulated cohort": cohort},
        "/v1/cohorts/{cohort}/outcome": {"A time to an event": {"outcome": OUTCOME}},
        "/v1/jobs": {
            **{wording.words(kind): _job(kind) for kind in KINDS},
            "Train on classes": _job("train") | {"outcome": {"label": "subtype"}},
            "Train with covariates": _job("train") | {"covariates": ["age", "stage"]},
        },
        "/v1/models/{model}/predictions": {
            "One patient": {"samples": [{"id": "P-17", "expression": patient}]},
            "A stored cohort": {"data": _samples("test")},
        },
        "/v1/models/{model}/calibrations": {
            "With outcomes": {"data": _samples("test"), "outcome": OUTCOME, "assay": "log"}
        },
    }


def add_examples(schema: dict[str, Any]) -> None:
    schema["info"]["description"] += HOW_TO
    schema["tags"] = [{"name": name} for name in FIRST_TAGS]
    for path, bodies in _bodies().items():
        body = schema["paths"][path]["post"]["requestBody"]
        examples = {name: {"summary": name, "value": value} for name, value in bodies.items()}
        # The first media type is the one that a reader is shown.
        as_json = body["content"].pop("application/json") | {"examples": examples}
        body["content"] = {"application/json": as_json, **body["content"]}
    for path, operations in schema["paths"].items():
        if renaming := operations.get("patch"):
            renaming["requestBody"]["content"]["application/json"]["example"] = {"name": "Renamed"}
        known = STANDS_FOR | {"figure": FIGURES.get(re.sub(r"/v1/(\w+).*", r"\1", path))}
        for parameter in (p for each in operations.values() for p in each.get("parameters", ())):
            if parameter["in"] == "path":
                name = parameter["name"]
                parameter["example"] = known.get(name, f"{name.upper()}_ID")

"""Every output shows the same findings, and the methods paragraph says what ran."""

import re

import numpy as np
import pytest

from models.data.simulation import simulate
from service.cli import results
from tests.web.test_reports import QUICK, text_of

FHIR = {"Accept": "application/fhir+json"}
CLASSES = {"label": "subtype"}


def methods_of(api, route):
    return re.split("Reporting checklist| Record ", text_of(api, route).partition(" Methods ")[2])[
        0
    ]


def colour_of(api, route):
    return re.search(r'class="verdict (\w*)', api.get(f"{route}/report").text)[1]


def test_a_warning_changes_the_verdicts_colour(api, trained):
    assert colour_of(api, f"/v1/models/{trained['model']}") == "good"
    leaky = simulate(60, 20)
    leaky.values[:, 0] = [np.log2(1 + cells["time"]) for cells in leaky.clinical]
    result = api.run(api.upload(leaky), validation=QUICK)
    route = f"/v1/models/{result['model']}"
    assert result["evidence"]["significant"]
    assert "copies_outcome" in [each["code"] for each in result["findings"]]
    assert colour_of(api, route) == "caution"
    assert re.search(r'pill caution">\d warning', api.get("/").text)
    assert result["evidence"]["verdict"] in text_of(api, route)


def test_a_deleted_model_keeps_its_warnings_and_counts_as_tried(api, capsys):
    noise = simulate(61, 30, effect=0, seed=5)
    cohort = api.upload(noise, slice(60))
    result = api.run(cohort, validation=QUICK)
    route, warning = f"/v1/models/{result['model']}", result["findings"][0]
    assert warning["code"] == "no_evidence"
    assert api.read(route)["evidence"]["findings"] == result["findings"]
    assert text_of(api, route).count(warning["text"]) == 1
    answer = api.predict(result["model"], [{"id": "new", "expression": noise.values[60].tolist()}])
    results.show_predictions(answer)
    assert f"Warning: {warning['text']}" in capsys.readouterr().out

    record = f"/v1/predictions/{answer['predictions'][0]['id']}"
    assert text_of(api, record).count("There is no evidence") == 1

    assert api.delete(route).is_success
    assert warning in api.read(record)["findings"]
    assert "Warning: Do not rely on this result" in text_of(api, record)
    first = api.get(record, headers=FHIR).json()["note"][0]
    assert first["text"] == f"Warning: {warning['text']}"
    assert first["extension"][0]["valueCoding"]["code"] == "no_evidence"

    again = api.run(cohort, validation=QUICK, seed=1)["model"]
    assert api.read(f"/v1/models/{again}")["models_on_this_outcome"] == 2


def test_a_status_column_is_not_taken_for_the_name_of_the_event(api, capsys):
    drawn = simulate(61, 20)
    for cells in drawn.clinical:
        cells["OS_STATUS"] = cells.pop("event")
    outcome = {"time": "time", "event": "OS_STATUS", "horizon": 36, "unit": "months"}
    model = api.run(api.upload(drawn, slice(60)), outcome=outcome, validation=QUICK)["model"]
    answer = api.predict(model, [{"id": "new", "expression": drawn.values[60].tolist()}])
    results.show_predictions(answer)
    assert "P(event by 36 months)" in capsys.readouterr().out
    record, words = (
        f"/v1/predictions/{answer['predictions'][0]['id']}",
        "Event in “OS_STATUS” by 36 months",
    )
    assert words in text_of(api, record)
    assert api.get(record, headers=FHIR).json()["prediction"][0]["outcome"]["text"] == words


def test_the_methods_paragraph_gives_the_selection_that_ran(api):
    cohort = api.upload(simulate(80, 400, effect=1.5))
    options = {"method": "kernel_pls", "kernel": "linear", "selection": "coarse"}
    result = api.run(cohort, outcome=CLASSES, validation={"folds": 2, "permutations": 0}, **options)
    ran, text = result["chosen"]["selection"], methods_of(api, f"/v1/models/{result['model']}")
    assert 20 == ran["filter_kept"] < ran["t_test_passed"] < 80
    assert f"{ran['t_test_passed']} genes had p < 0.05" in text
    assert "20 of them were kept" in text
    assert "25%" not in text
    assert "through a curve" not in text


@pytest.mark.parametrize("kind", ["compare", "ifr", "pathways"])
def test_every_report_gives_the_filter_and_who_was_left_out(api, kind):
    drawn = simulate(90, 20, effect=1.5)
    for k, cells in enumerate(drawn.clinical):
        cells["arm"] = "treated" if k < 20 else "control"
        cells["subtype"] = None if k >= 87 else cells["subtype"]
    options = {"validation": {"folds": 2}, "splits": 10, "tuning_folds": 2}
    if kind != "compare":
        options = {"iterations": 2}
    if kind == "pathways":
        gmt = "\n".join(f"set {k}\t\t" + "\t".join(drawn.features[k::2]) for k in range(2))
        form = {"files": {"file": ("sets.gmt", gmt)}, "data": {"name": "Two halves"}}
        options |= {"gene_sets": api.ok(api.post("/v1/gene-sets", **form))["id"], "trials": 2}
    data = {"cohort": api.upload(drawn), "where": {"arm": ["control"]}}
    job = api.wait(api.start(data, kind, CLASSES, **options))
    text = methods_of(api, f"/v1/jobs/{job['id']}")
    assert "Only samples with control in “arm”" in text
    assert "20 (not selected); 3 (" in text
    assert "used on the scale uploaded" in text
    assert ("collection “Two halves”" in text) == (kind == "pathways")


def test_a_widened_interval_is_called_so_on_its_figure(api, trained):
    assert trained["evidence"]["se_inflation"] > 1.01
    for figure in ("kaplan-meier", "hazard-ratios", "roc"):
        assert (
            "widened 95% CI" in api.get(f"/v1/models/{trained['model']}/figures/{figure}.svg").text
        )

"""A model's record of its validations, good or bad."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.service import CENSORED


@pytest.fixture
def model(api, cohort):
    return api.run(cohort, validation={"folds": 3, "repeats": 1, "permutations": 0})["model"]


def validated(api, model, people, name, rows=slice(120, None)):
    cohort = api.ok(api.post("/v1/cohorts", json=people.as_json(rows, name)), 201)["id"]
    return cohort, api.wait(api.start(cohort, "validate", CENSORED, model=model))


def predicted(api, model, simulated):
    return api.predict(model, [{"id": "new", "expression": simulated.values[-1].tolist()}])


def test_a_bad_validation_outlives_its_job_and_cohort(api, model, simulated):
    before = predicted(api, model, simulated)["cohort"]
    assert (api.read(f"/v1/models/{model}")["validations"], before["external_validation"]) == (
        [],
        None,
    )

    unrelated = replace(simulated, clinical=simulated.clinical[::-1])
    cohort, bad = validated(api, model, unrelated, "<b>Unlucky</b>")
    api.delete(f"/v1/jobs/{bad['id']}").raise_for_status()
    api.delete(f"/v1/cohorts/{cohort}").raise_for_status()
    answer = predicted(api, model, simulated)
    assert answer["cohort"] | {"external_validation": None} == before
    assert "did not confirm" in answer["cohort"]["external_validation"]["text"]
    assert "not_confirmed" in [each["code"] for each in answer["predictions"][0]["findings"]]

    _, good = validated(api, model, simulated, "Lucky")
    view, answer = api.read(f"/v1/models/{model}"), predicted(api, model, simulated)
    for entry, job in zip(view["validations"], (bad, good), strict=True):
        evidence = job["result"]["evidence"]
        assert (entry["job"], entry["job_deleted"]) == (job["id"], job is bad)
        assert entry["significant"] is (job is good)
        assert (entry["verdict"], entry["c_index"]) == (evidence["verdict"], evidence["c_index"])
    outside = answer["cohort"]["external_validation"]
    assert (outside["validations"], outside["significant"], outside["cohorts"]) == (2, 1, 2)
    assert answer["cohort"] == view["evidence"]
    assert "warning" not in outside["text"]
    assert "not_confirmed" not in [each["code"] for each in answer["predictions"][0]["findings"]]
    for page in (f"/console/models/{model}", f"/v1/models/{model}/report"):
        text = api.get(page).text
        assert all(words in text for words in ("&lt;b&gt;Unlucky", "Not confirmed", "Lucky"))
    assert api.delete(f"/v1/models/{model}").status_code == 204


def test_the_same_patients_count_once(api, model, simulated):
    def counts():
        outside = api.read(f"/v1/models/{model}")["evidence"]["external_validation"]
        return tuple(outside[key] for key in ("validations", "significant", "cohorts", "repeats"))

    cohort, _ = validated(api, model, simulated, "First")
    api.wait(api.start(cohort, "validate", CENSORED, model=model))
    assert counts() == (1, 1, 1, 1)

    renamed = [f"other {k}" for k in range(len(simulated.values))]
    rounded = replace(simulated, samples=renamed, values=np.round(simulated.values, 1))
    other, job = validated(api, model, rounded, "A part, rounded", slice(130, None))
    assert job["result"]["cohorts"][0]["same_patients_as"] == cohort
    assert counts() == (1, 1, 1, 2)

    for each in (cohort, other):
        api.delete(f"/v1/cohorts/{each}").raise_for_status()
    validated(api, model, simulated, "Uploaded again")
    assert counts() == (1, 1, 1, 3)
    assert len(api.read(f"/v1/models/{model}")["validations"]) == 4


def test_a_second_try_does_not_overturn_a_result(api, model, simulated):
    both = [
        {**own, "other_time": its["time"], "other_event": its["event"]}
        for own, its in zip(simulated.clinical, simulated.clinical[::-1], strict=True)
    ]
    body = replace(simulated, clinical=both).as_json(slice(120, None), "Two outcomes")
    cohort = api.ok(api.post("/v1/cohorts", json=body), 201)["id"]
    for outcome in (CENSORED | {"time": "other_time", "event": "other_event"}, CENSORED):
        api.wait(api.start(cohort, "validate", outcome, model=model))
    answer = predicted(api, model, simulated)
    assert "not_confirmed" in [each["code"] for each in answer["predictions"][0]["findings"]]
    text = answer["cohort"]["external_validation"]["text"]
    assert "1 further validation on the same cohorts or patients (1 significant)" in text


def test_a_prediction_says_that_a_confirmation_came_with_a_warning(api, model, simulated):
    later = [{**each, "time": each["time"] * 4} for each in simulated.clinical]
    validated(api, model, replace(simulated, clinical=later), "Far healthier")
    text = predicted(api, model, simulated)["cohort"]["external_validation"]["text"]
    assert "It confirmed the model. 1 confirmation came with a warning." in text

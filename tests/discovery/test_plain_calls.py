"""Each analysis as a function of arrays, with no database."""

from dataclasses import replace

import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from models.analyses import serial
from models.data.genes.gene_sets import GeneSets
from models.errors import InputError
from models.hashing import content_hash
from models.scoring.model_file import encode
from service.formats.cohort import cohort_from_arrays
from tests.support.service import CENSORED

CLASSES = {"data": {"cohort": "first"}, "outcome": {"label": "subtype"}}
ON_NEW_PATIENTS = {**CLASSES, "test": {"cohort": "new"}, "iterations": 3}
# Those of the `trained` fixture.
VALIDATION = {"folds": 5, "repeats": 1, "permutations": 99}
# The simulated genes 1, 21, 41 … follow the programme that sets the outcome.
SETS = {f"programme {k}": tuple(f"GENE{n}" for n in range(k, 300, 20)) for k in (3, 2, 1)}


@pytest.fixture(scope="module")
def cohorts(simulated):
    def of(rows):
        columns = (simulated.samples, simulated.values, simulated.clinical)
        return cohort_from_arrays(simulated.features, *(each[rows] for each in columns))

    return {"first": of(slice(120)), "new": of(slice(120, None))}


@pytest.fixture(scope="module")
def new_model(cohorts):
    options = {"data": {"cohort": "first"}, "outcome": CENSORED, "validation": VALIDATION}
    return serial.train(cohorts, options)


def test_train_gives_the_evidence_and_the_model_that_a_job_gives(api, trained, new_model):
    assert new_model.model.card.evidence.model_dump(mode="json") == trained["evidence"]
    stored = api.read(f"/v1/models/{trained['model']}")
    assert content_hash(encode(new_model.model)) == stored["hash"]


def test_validate_gives_the_result_that_a_job_gives(api, simulated, trained, cohorts, new_model):
    result = serial.validate(new_model, cohorts, {"data": {"cohort": "new"}, "outcome": CENSORED})
    job = api.run(api.upload(simulated, slice(120, None)), "validate", model=trained["model"])
    assert result.evidence.n == 80
    # The service gives the cohort an id and a name, and serves the samples at a route of their own.
    # It also remembers other tests' validations of this model.
    job["cohorts"][0] |= {"cohort": "new", "name": None, "same_patients_as": None}
    assert result.model_dump(mode="json", exclude={"sample_predictions"}) == job


def test_compare_finds_the_planted_signal_with_every_method(cohorts):
    result = serial.compare(cohorts, {**CLASSES, "validation": {"folds": 2}})
    assert {row.method for row in result.tuned} == {"pls", "kernel_pls", "svm"}
    assert min(row.auc_nested for row in result.tuned) > 0.7  # Chance is 0.5 ± 0.05.


def test_feature_removal_selects_new_genes_in_each_iteration(cohorts):
    result = serial.feature_removal(cohorts, {**ON_NEW_PATIENTS, "stop_splits": 2})
    selected = [feature for each in result.iterations for feature in each.features]
    assert len(result.iterations) == 3
    assert len(selected) == len(set(selected))
    assert result.iterations[0].test_accuracy > 0.7  # Chance is 0.5 ± 0.06.


def test_pathways_ranks_the_planted_set_first_and_returns_its_model(cohorts):
    options = {**ON_NEW_PATIENTS, "trials": 4, "baselines": False}
    result, models = serial.pathways(cohorts, GeneSets(SETS), options)
    assert result.single.ranking[0].name == "programme 1"
    assert models[result.single.model].model.card.evidence == result.single.evidence


def rescaled(cohorts, change, rows=slice(None)):
    values = cohorts["new"].values.copy()
    values[rows] = change(values[rows])
    return {**cohorts, "new": replace(cohorts["new"], values=values)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (np.exp2, "unlogged"),
        (lambda logs: logs * np.log(2), "natural logs"),
        (lambda logs: logs + 1, "raised or lowered"),
        (lambda logs: (logs - logs.mean(axis=0)) / logs.std(axis=0), "z-scores"),
    ],
)
def test_test_samples_on_another_scale_are_refused_with_the_cause(cohorts, change, cause):
    both = rescaled(cohorts, change)
    with pytest.raises(InputError, match=f"{cause}.*standardize_test"):
        serial.feature_removal(both, ON_NEW_PATIENTS)
    with pytest.raises(InputError, match=cause):
        serial.pathways(both, GeneSets(SETS), ON_NEW_PATIENTS)


def test_a_minority_of_test_samples_on_another_scale_is_warned_of(cohorts):
    both = rescaled(cohorts, np.exp2, slice(20))
    found = serial.feature_removal(both, {**ON_NEW_PATIENTS, "stop_splits": 1}).findings
    texts = {finding.code: finding.text for finding in found}
    assert texts["test_samples_unlike_training"].startswith("20 of the 80 test samples")


def test_a_pathway_models_risk_curve_has_the_training_patients_risks(cohorts):
    options = {**ON_NEW_PATIENTS, "outcome": CENSORED | {"times": [12, 60]}}
    result, models = serial.pathways(
        cohorts, GeneSets(SETS), options | {"trials": 4, "baselines": False}
    )
    assert [at.time for at in result.single.evidence.by_time] == [12, 36, 60]
    model, first = models[result.single.model].model.locked, cohorts["first"]
    time, event = (np.array(first.annotation.clinical[name], float) for name in ("time", "event"))
    observed = 1 - KaplanMeierFitter().fit(time, event).predict([12, 36, 60])
    scores = model.scores(first.values, np.empty((120, 0)))
    risks = model.risk_map.with_intervals(scores, None)[..., 1]
    # One standard error of those rates is about 0.045.
    assert risks.mean(axis=0) == pytest.approx(observed.to_numpy(), abs=0.04)
    assert (risks[scores.argmax()] > 1.5 * risks[scores.argmin()]).all()

"""Options that each work alone, tried together."""

from dataclasses import replace

import numpy as np
import pytest

from models.analyses.cross_validation.training_fold import training_fold
from models.analyses.serial import train, validate
from models.data.cohort import Annotation, Cohort
from models.data.outcome import Outcome
from models.data.resampling.permutations import Permutations
from models.data.study import Study
from models.methods.ridge.options import AutoOptions
from models.seed import Seed
from models.stats.residuals import response
from tests.validation.pooled_cohorts import DATA, OUTCOME, platforms

QUICK = {"folds": 2, "repeats": 1, "permutations": 0}


def with_cells(cohort, **columns):
    cells = {name: [None if v is None else str(v) for v in each] for name, each in columns.items()}
    about = replace(cohort.annotation, clinical={**cohort.annotation.clinical, **cells})
    return replace(cohort, annotation=about)


def test_a_missing_value_is_typical_of_its_stratum():
    rng, site, rows = np.random.default_rng(0), np.arange(40) % 2, np.arange(40)
    genes = rng.normal(8, 0.1, (40, 3)) + 4 * site[:, None]
    age = rng.normal(10, 1, (40, 1)) + 60 * site[:, None]
    genes[[0, 1, 38], 0] = age[[0, 1, 38]] = np.nan
    study = Study(genes, age, Outcome(1.0 * (rows % 4 < 2)), rows, site, assay="log")
    fold = training_fold(study, rows[:30], Permutations.real(40), AutoOptions(), Seed(0))
    held_out, held_out_terms = fold.scaling.inputs(rows[30:])
    expression = np.vstack([fold.training.expression, held_out])
    terms = np.vstack([fold.targets.covariates[0], held_out_terms[0]])
    assert not expression[[0, 1, 38], 0].any()
    assert not terms[[0, 1, 38]].any()
    assert np.abs(expression).max() < 0.4
    assert np.abs(terms).max() < 0.15


@pytest.fixture(scope="module")
def cohorts():
    return platforms()


@pytest.fixture(scope="module")
def halves():
    """A model of one half of a cohort, and a function that validates it on the other."""
    both = {"c": with_cells(platforms(160)["array"], half=np.arange(160) % 2)}
    data = [{"cohort": "c", "where": {"half": [half]}} for half in "01"]
    asked = {"data": data[0], "outcome": OUTCOME | {"times": [24, 36]}, "validation": QUICK}
    trained = train(both, asked)
    return lambda outcome: validate(trained, both, {"data": data[1], "outcome": outcome}).evidence


def test_the_risk_curve_is_graded_at_another_horizon(halves):
    early, late = halves({"horizon": 24}), halves({"horizon": 36})
    assert early.brier_score == pytest.approx(late.by_time[0].brier_score)
    assert early.brier_score != pytest.approx(late.brier_score)
    for own, other in zip(early.by_time, late.by_time, strict=True):
        assert own.predicted == pytest.approx(other.predicted)


def test_another_horizon_of_an_unknown_unit_is_not_graded(halves):
    evidence = halves({"time": "time", "event": "event", "horizon": 24})
    assert evidence.brier_score is None
    assert "needs a `unit`" in evidence.null_reasons["brier_score"]


def test_a_cohort_without_the_others_competing_events_is_named(cohorts):
    events = cohorts["array"].annotation.clinical["event"]
    causes = ["2" if k % 3 == 0 else event for k, event in enumerate(events)]
    coded = {"cohort": "array", "outcome": {"event_value": 1, "competing_value": 2}}
    asked = {"data": [coded, DATA[2]], "outcome": OUTCOME, "validation": QUICK}
    trained = train(cohorts | {"array": with_cells(cohorts["array"], event=causes)}, asked)
    found = {each.code: each.text for each in trained.model.card.evidence.findings}
    assert found["competing_event_differs"].startswith('Cohort "probes" has no competing events')


@pytest.mark.parametrize("assay", ["z_score", "log"])
def test_centred_values_are_not_taken_for_another_logarithm_once_aligned(assay):
    array, other = (platforms(120)[name] for name in ("array", "other"))
    asked = {"data": {"cohort": "c"}, "outcome": OUTCOME, "covariates": ["age", "stage"]}
    trained = train({"c": array}, asked | {"validation": QUICK})
    values = other.values - other.values.mean(axis=0)
    values /= values.std(axis=0) if assay == "z_score" else 1
    centred = replace(other, annotation=replace(other.annotation, assay=assay), values=values)
    result = validate(trained, {"v": centred}, {"data": {"cohort": "v"}, "calibration": "own"})
    assert len(result.left_out) <= 2


def test_what_drives_only_a_competing_event_does_not_look_protective():
    rng = np.random.default_rng(0)
    age = rng.normal(size=20_000)
    event, other = rng.exponential(1, age.size), rng.exponential(np.exp(-age))
    time, cause = np.minimum(event, other), np.where(event < other, 1, 2)
    outcome = Outcome.censored(time[:, None], cause[:, None], 1)
    for strata in (None, np.arange(age.size) % 2):
        assert abs(np.corrcoef(response(outcome, strata)[0], age)[0, 1]) < 0.02


def test_a_covariate_that_differs_between_strata_does_not_flatten_the_stored_risks():
    rng, n = np.random.default_rng(0), 800
    batch, activity = np.arange(n) % 2, rng.normal(size=n)
    age, genes = rng.normal(40 + 40 * batch, 8), rng.normal(8 + activity[:, None], 0.6, (n, 20))
    rate = np.exp(0.7 * activity + 0.04 * (age - 60)) / 60
    about = Annotation(tuple(f"G{k}" for k in range(20)), tuple(f"P{k}" for k in range(n)))
    time = rng.exponential(1 / rate)
    columns = {"time": time.clip(max=90), "event": 1 * (time < 90), "age": age, "batch": batch}
    asked = {"data": {"cohort": "c"}, "outcome": OUTCOME, "covariates": ["age"]}
    cohort = with_cells(Cohort(about, genes), **columns)
    model = train({"c": cohort}, asked | {"validation": QUICK}).model.locked
    risk = model.risk_map(model.scores(genes, age[:, None]))
    assert np.abs(risk + np.expm1(-36 * rate)).mean() < 0.07

"""An outcome that is given once, for cohorts that do not all have each of its statuses."""

import pytest

from models.analyses import serial
from models.data.simulation import simulate
from models.errors import InputError
from service.formats.cohort import cohort_from_arrays

OUTCOME = {
    "time": "time",
    "event": "cause",
    "horizon": 36,
    "event_value": ["relapse", "metastasis"],
    "competing_value": "other",
}
QUICK = {"validation": {"folds": 2, "repeats": 1, "permutations": 0}}


@pytest.fixture(scope="module")
def cohorts():
    made = simulate(160, 40)
    for k, cells in enumerate(made.clinical):
        causes = ("relapse", "metastasis", "other") if k < 80 else ("relapse",)
        cells["cause"] = causes[k % len(causes)] if cells["event"] else "alive"
    columns = (made.samples, made.values, made.clinical)
    return {
        name: cohort_from_arrays(made.features, *(each[rows] for each in columns))
        for name, rows in (("all", slice(80)), ("relapse only", slice(80, None)))
    }


def count(cohort, *statuses):
    return sum(cell in statuses for cell in cohort.annotation.clinical["cause"])


def test_pooled_training_reads_each_cohorts_own_statuses(cohorts):
    data = [{"cohort": "relapse only"}, {"cohort": "all"}]
    card = serial.train(cohorts, {"data": data, "outcome": OUTCOME, **QUICK}).model.card
    assert card.evidence.competing_events == count(cohorts["all"], "other")
    assert card.evidence.events == sum(count(c, "relapse", "metastasis") for c in cohorts.values())
    assert card.outcome.competing_value == "other"
    assert "competing_event_differs" in [finding.code for finding in card.evidence.findings]


def test_a_model_is_validated_on_a_cohort_without_its_competing_event(cohorts):
    trained = serial.train(cohorts, {"data": {"cohort": "all"}, "outcome": OUTCOME, **QUICK})
    evidence = serial.validate(trained, cohorts, {"data": {"cohort": "relapse only"}}).evidence
    assert evidence.events == count(cohorts["relapse only"], "relapse")
    assert "competing_event_differs" in [finding.code for finding in evidence.findings]


def test_a_test_cohort_need_not_have_the_competing_event(cohorts):
    sides = {"data": {"cohort": "all"}, "test": {"cohort": "relapse only"}}
    options = {**sides, "outcome": OUTCOME, "iterations": 1, "stop_splits": 1}
    assert serial.feature_removal(cohorts, options).setting.test.n == 80


def test_a_status_that_no_cohort_has_is_still_refused(cohorts):
    data, misspelt = [{"cohort": name} for name in cohorts], OUTCOME | {"competing_value": "othr"}
    with pytest.raises(InputError, match=r"does not hold outcome\.competing_value"):
        serial.train(cohorts, {"data": data, "outcome": misspelt, **QUICK})

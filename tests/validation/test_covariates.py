"""Covariates in training and prediction, and the outcome's record and unit in whole jobs."""

import numpy as np
import pytest

from models.analyses import serial
from models.analyses.batch_correction import CalibrationRequest, correct_batch
from models.analyses.cross_validation.training_fold import training_fold
from models.analyses.repository import InMemory
from models.data.clinical_variables.covariates import Covariate, covariate_of
from models.data.cohort import Annotation, Cohort
from models.data.eligibility import select_analysis_set
from models.data.outcomes.columns import CensoredOutcome
from models.data.resampling.permutations import Permutations
from models.data.samples import Samples
from models.methods.ridge.options import AutoOptions
from models.methods.table import METHODS
from models.scoring.checks import read_covariates
from models.seed import Seed
from tests.formats.files import refusal

N = 80
OUTCOME = {"time": "time", "event": "event", "horizon": 20}
QUICK = {
    "data": {"cohort": "c"},
    "outcome": OUTCOME,
    "validation": {"folds": 2, "repeats": 1, "permutations": 0},
}


def cohort(seed=0, factor=1.0, **columns):
    rng = np.random.default_rng(seed)
    values, stage = rng.normal(8, 1, (N, 12)), rng.integers(4, size=N)
    time = rng.exponential(60 * np.exp(-0.7 * stage - 0.7 * (values[:, 0] - 8)))
    time[0] = 0.01
    clinical = {
        "time": [f"{each * factor:g}" for each in time],
        "event": ["1", *rng.choice(["0", "1"], N - 1, p=[0.2, 0.8]).tolist()],
        "stage": [f"Stage {('IA', 'IIB', 'III', 'IV')[k]}" for k in stage],
    }
    samples = tuple(f"s{seed}-{k}" for k in range(N))
    about = Annotation(tuple(f"g{k}" for k in range(12)), samples, clinical | columns)
    return Cohort(about, values)


@pytest.mark.parametrize(
    ("name", "cells", "ranks"),
    [
        (
            "x",
            ["Stage IA", "stage\xa0iib", "STAGE IIIC1", "Stage 4", "Stage X"],
            [1, 2, 3, 4, None],
        ),
        ("FIGO", ["Ia", "2b", "III", "IV", "Not Reported"], [1, 2, 3, 4, None]),
        ("tumor_grade", ["G1", "Grade 2", "III", "GX"], [1, 2, 3, None]),
        ("x", ["WELL DIFFERENTIATED", "Moderate Differentiation", "High grade"], [1, 2, 3]),
        ("x", ["Tis", "pT1b", "ypT2", "T4a", "TX"], [0, 1, 2, 4, None]),
        ("n_stage", ["N0 (i+)", "N1mi", "2", "NX"], [0, 1, 2, None]),
        ("x", ["cM0", "M1a", "MX"], [0, 1, None]),
        ("age", ["50", ">89", "90+", "unknown"], [50, 90, 90, None]),
    ],
)
def test_ordered_scales_in_their_usual_spellings(name, cells, ranks):
    np.testing.assert_array_equal(
        covariate_of(name, cells).column(cells)[:, 0], np.array(ranks, float)
    )


@pytest.mark.parametrize(
    ("name", "cells"),
    [("subtype", ["I", "II", "III"]), ("cluster", ["G1", "G2"]), ("x", ["M0", "M1"] * 9 + ["M4"])],
)
def test_labels_that_only_look_ordered_are_categories(name, cells):
    assert covariate_of(name, cells).has_indicators


def test_a_model_of_format_1_keeps_its_categories():
    old = Covariate("n", ("N0", "N0.", "NX", "Not Reported"))
    assert old.column(old.levels).tolist() == np.eye(4).tolist()


@pytest.mark.parametrize("method", METHODS)
def test_a_level_seen_once_moves_no_score_far(method):
    """The one patient with it died first. It is a word in one column and a number in the other."""
    data = cohort(word=["b"] + ["a"] * (N - 1), flag=["1"] + ["0"] * (N - 1))
    options = QUICK | {"method": method, "covariates": ["word", "flag"], "selection": "none"}
    model = serial.train({"c": data}, options).model.locked
    usual, rare = (
        model.scores(data.values, np.tile(terms, (N, 1))) for terms in ([1.0, 0, 0], [0.0, 1, 1])
    )
    assert np.abs(rare - usual).mean() < 0.25


def test_missing_covariates_are_filled_in_training_and_refused_in_prediction():
    stage = list(cohort().annotation.clinical["stage"])
    stage[:10] = [None, "Stage X"] * 5
    options = QUICK | {"covariates": ["stage", "project"]}
    model = serial.train({"c": cohort(stage=stage, project=["A"] * N)}, options).model
    evidence = model.card.evidence
    assert (evidence.n, evidence.added_value.n) == (N, N - 10)
    assert {"covariate_filled", "constant_covariate"} <= {each.code for each in evidence.findings}
    assert model.card.options["covariates"] == ["stage"]
    assert model.locked.scorer.covariate_weights[0] > 0
    assert read_covariates(model.locked, {"stage": "IIIc"}).values == [3]
    for given in ({}, {"stage": "Stage X"}, {"stage": "Not Reported"}):
        assert read_covariates(model.locked, given).failures[0].code == "missing_covariate"


def test_the_filled_value_comes_from_the_training_rows_alone():
    data = cohort(age=[None, *map(str, range(1, 40)), *["1000"] * 40])
    chosen = select_analysis_set(
        data.annotation, Samples(cohort="c"), CensoredOutcome(**OUTCOME), covariates=["age"]
    )
    fold = training_fold(
        chosen.study(data.values), np.arange(40), Permutations.real(N), AutoOptions(), Seed(0)
    )
    assert (fold.scaling.covariate_scale.mean.item(), fold.targets.covariates[0, 0, 0]) == (20, 0)


def test_times_in_another_unit_than_the_models_are_refused_until_it_is_given():
    trained = serial.train({"c": cohort()}, QUICK | {"outcome": OUTCOME | {"unit": "months"}})

    def validate(factor, **outcome):
        options = {"data": {"cohort": "c"}, "outcome": OUTCOME | outcome}
        return serial.validate(trained, {"c": cohort(1, factor)}, options).evidence

    for factor, unit in ((30.44, None), (30.44, "months"), (1 / 12, None)):
        assert refusal(validate, factor, unit=unit).code == "time_unit_mismatch"
    stored = InMemory({"c": cohort(1, 1 / 12)})
    reference = CalibrationRequest(data={"cohort": "c"}, outcome=OUTCOME)
    error = refusal(correct_batch, stored, stored.add_model(trained), reference)
    assert error.code == "time_unit_mismatch"
    right = validate(1)
    assert validate(30.44, unit="days", horizon=20 * 30.44).brier_score == pytest.approx(
        right.brier_score
    )
    assert validate(30.44, horizon=20 * 30.44).c_index == validate(2).c_index == right.c_index


def test_every_kind_records_how_the_outcome_was_read():
    data, options = cohort(), QUICK | {"outcome": OUTCOME | {"name": "relapse"}}
    events = data.annotation.clinical["event"].count("1")
    readings = [
        serial.train({"c": data}, options).model.card.evidence.outcome,
        serial.compare({"c": data}, options).outcome,
        serial.feature_removal(
            {"c": data}, {"data": options["data"], "outcome": options["outcome"]}
        ).outcome,
    ]
    for reading in readings:
        assert (reading.name, reading.event, reading.censored) == (
            "relapse",
            {"1": events},
            {"0": N - events},
        )

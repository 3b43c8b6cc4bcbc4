"""The inner fits of the default method, which share their training set's outcome-free work."""

from dataclasses import replace

import numpy as np
import pytest

from models.analyses.cross_validation.procedure import fit
from models.data.resampling.permutations import Permutations
from models.data.standardisation import Standardisation
from models.methods.ridge.options import AutoOptions
from models.seed import Seed
from tests.auto.cohorts import programmes, study_of, survival

SAMPLES = 150
KNOWN, HELD_OUT = np.arange(100), np.arange(100, SAMPLES)


@pytest.fixture(params=[(30, 1), (700, 1), (30, 3), (700, 3)], ids=str)
def study(request):
    genes, batches = request.param
    rng, strata = np.random.default_rng(genes), np.arange(SAMPLES) % batches
    expression, activity = programmes(rng, SAMPLES, genes)
    expression += rng.normal(size=(batches, genes))[strata]
    age = rng.normal(size=(SAMPLES, 1))
    outcome = survival(rng, activity[:, 0] + age[:, 0])
    return replace(study_of(expression, outcome, age + strata[:, None]), strata=strata)


def fitted_on(study, rows):
    return fit(study, rows, Permutations.real(SAMPLES), AutoOptions(), Seed(0))


def inner(study):
    fitted = fitted_on(study, np.arange(SAMPLES))
    scores = fitted.learner.scores_from(fitted.targets, KNOWN)
    return Standardisation.of(scores[KNOWN], axis=0)(scores[HELD_OUT])


def test_no_held_out_outcome_is_used(study):
    others = study.outcome[np.r_[KNOWN, KNOWN[: HELD_OUT.size]]]
    np.testing.assert_array_equal(inner(replace(study, outcome=others)), inner(study))


def test_scores_are_nearly_those_of_a_fit_that_shares_nothing(study):
    difference = inner(study) - fitted_on(study, KNOWN).scores(HELD_OUT)
    # Scores have a spread near 1. Only the genes' scales and prior rest on more samples.
    assert np.sqrt(np.mean(difference**2)) < 0.06

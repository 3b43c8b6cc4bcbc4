import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.analyses.cross_validation.procedure import fit
from models.data.outcome import Outcome
from models.data.resampling.permutations import as_permutations, shuffled_rows
from models.methods.ridge import gram, spectrum
from models.methods.ridge.basis import learn_basis
from models.methods.ridge.fit import fit_ridge
from models.methods.ridge.options import AutoOptions
from models.seed import Seed
from models.stats.residuals import cumulative_hazard, deviance_residuals
from tests.auto import textbook
from tests.auto.cohorts import new_scores, programmes, study_of, survival, train
from tests.support.data import program

# Scores have a spread near 1 and come from single-precision values near 8.
ROUNDING = 2e-3


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=30))
def test_the_hazard_is_nelson_and_aalens_whatever_the_ties(patients):
    time, event = map(np.array, zip(*patients, strict=True))
    expected = [sum(1 / (time >= t).sum() for t in time[event & (time <= own)]) for own in time]
    np.testing.assert_allclose(cumulative_hazard(time[None] * 1.0, event[None])[0], expected)


def test_deviance_residuals_are_those_of_r():
    rng = np.random.default_rng(0)
    time, event = rng.integers(12, size=40) * 1.0, rng.random(40) < 0.6
    script = """d <- read.table(file("stdin")); library(survival)
        fit <- coxph(Surv(V1, V2) ~ 1, d, ties = "breslow"); cat(residuals(fit, "deviance"))"""
    table = "".join(f"{t} {e:d}\n" for t, e in zip(time, event, strict=True))
    command = [program("Rscript"), "-e", script]
    printed = subprocess.run(command, input=table, text=True, capture_output=True, check=True)
    # R prints seven digits.
    np.testing.assert_allclose(
        deviance_residuals(time[None], event[None])[0],
        np.array(printed.stdout.split(), float),
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("samples", "features"), [(60, 8), (60, 100), (50, 700), (40, 2100), (60, 4500), (80, 22_283)]
)
def test_the_weights_are_those_of_the_written_recipe(samples, features):
    rng = np.random.default_rng(features)
    expression, activity = programmes(rng, samples, features)
    label = (activity[:, 0] + rng.normal(size=samples) > 0) * 1.0
    expression[:, -1] += 3 * label
    study = study_of(expression, Outcome(label))
    expected = textbook.gene_weights(
        study.expression.astype(float), (label - label.mean()) / label.std()
    )
    weights = train(study, samples).fits.first().scorer.weights
    # Single precision, through two eigendecompositions.
    np.testing.assert_allclose(weights, expected, atol=1e-3 * np.abs(expected).max())


@given(st.integers(0, 999), st.sampled_from([3, 40, 600]))
def test_neither_the_order_of_genes_nor_their_unit_nor_constant_genes_matter(seed, features):
    rng = np.random.default_rng(seed)
    expression, activity = programmes(rng, 50, features)
    outcome = survival(rng, activity[:, 0])
    changed = rng.permutation(
        np.hstack([expression * np.log(2) - 9, np.full((50, 5), 7.1)]), axis=1
    )
    before, after = (new_scores(study_of(each, outcome), 40) for each in (expression, changed))
    np.testing.assert_allclose(after, before, atol=ROUNDING)


def test_the_brightness_of_an_array_does_not_move_its_score():
    rng = np.random.default_rng(0)
    expression, activity = programmes(rng, 60, 4500)
    outcome = survival(rng, activity[:, 0])
    brighter = expression + rng.normal(size=(60, 1))
    before, after = (new_scores(study_of(each, outcome), 50) for each in (expression, brighter))
    np.testing.assert_allclose(after, before, atol=ROUNDING)


@pytest.mark.parametrize("options", [{}, {"max_features": 12}, {"selection": "coarse"}])
def test_a_shuffle_in_a_later_block_equals_its_own_stored_scorer(options, monkeypatch):
    monkeypatch.setattr("models.methods.ridge.fit.CELLS_PER_PRODUCT", 0)
    rng = np.random.default_rng(1)
    expression, activity = programmes(rng, 70, 4200)
    study = study_of(expression, survival(rng, activity[:, 0]), rng.normal(size=(70, 2)))
    rows, known, new = shuffled_rows(study, range(140), Seed(0)), np.arange(60), np.arange(60, 70)
    permutations = as_permutations(rows, genes_only=False)
    together = fit(study, known, permutations, AutoOptions(**options), Seed(0)).scores(new)[:, 135]
    alone = train(study_of(expression, study.outcome[rows[135]], study.covariates), 60, **options)
    scorer = alone.fits.first().scorer
    values = alone.scaling.preprocessing(expression[new])[:, scorer.features]
    by_hand = scorer(values, alone.scaling.covariate_scale(study.covariates[new])[0])
    np.testing.assert_allclose(together, alone.score_scale(by_hand[:, None])[:, 0], atol=ROUNDING)


def large_cohort(rng, samples, features):
    """Factors of slowly falling variance leave no gap in the spectrum, which is the hard case."""
    factors = rng.normal(size=(samples, 300)) * 0.35 / np.sqrt(np.arange(1, 301))
    noise = rng.normal(size=(samples, features)) * rng.uniform(0.3, 0.9, features)
    return (factors @ rng.normal(size=(300, features)) + noise).astype(np.float32)


def test_a_large_cohort_with_equal_factors_and_a_clear_outcome_gets_enough_steps(monkeypatch):
    rng, known = np.random.default_rng(0), 3_000
    expression = 0.1 * rng.normal(size=(known + 300, 150)) @ rng.normal(size=(150, 1_250))
    expression += rng.normal(size=expression.shape) * rng.uniform(0.3, 0.9, 1_250)
    expression = (expression - expression[:known].mean(axis=0)).astype(np.float32)
    signal = expression[:known] @ rng.normal(size=1_250)
    response = 4 * signal / signal.std() + rng.normal(size=known)

    def scores():
        basis = learn_basis(expression[:known], np.arange(known), np.zeros(known, int))
        return fit_ridge(basis, response[None] - response.mean())(expression[known:])[:, 0]

    approximate = scores()
    monkeypatch.setattr(gram, "LARGEST_EXACT", known)
    assert np.corrcoef(approximate, scores())[0, 1] > 0.99


def test_a_large_cohort_scores_as_with_the_full_eigendecomposition(monkeypatch):
    rng, known = np.random.default_rng(0), gram.LARGEST_EXACT + 50
    expression = large_cohort(rng, known + 300, 1_500)
    expression -= expression[:known].mean(axis=0)
    signal = expression[:known] @ rng.normal(size=1_500)
    responses = np.array([[0], [0.3], [1], [4]]) * signal / signal.std()
    responses += rng.normal(size=responses.shape)
    responses = np.vstack([responses - responses.mean(axis=1, keepdims=True), np.zeros(known)])
    basis = learn_basis(expression[:known], np.arange(known), np.zeros(known, int))
    assert basis.spectrum.values.size == spectrum.LEADING
    scores = fit_ridge(basis, responses)(expression[known:])
    assert not scores[:, -1].any()
    # Exactness of the permutation test: no outcome's fit depends on those beside it.
    for k in (0, 3):
        alone = fit_ridge(basis, responses[[k]])(expression[known:])[:, 0]
        np.testing.assert_allclose(alone, scores[:, k], atol=ROUNDING * alone.std())

    monkeypatch.setattr(gram, "LARGEST_EXACT", known)
    exact = fit_ridge(
        learn_basis(expression[:known], np.arange(known), np.zeros(known, int)), responses
    )
    for found, expected in zip(scores.T[:4], exact(expression[known:]).T, strict=False):
        assert np.corrcoef(found, expected)[0, 1] > 0.995
    np.testing.assert_allclose(scores.std(0)[1:4], exact(expression[known:]).std(0)[1:4], rtol=0.03)

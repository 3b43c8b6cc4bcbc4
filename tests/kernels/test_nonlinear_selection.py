from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from models.selection.design import Design
from models.selection.pairs import STEP, TILE, PairTest
from models.selection.shapes import NonlinearScreen
from tests.kernels.cohorts import (
    fitted,
    nested_auc,
    options_for,
    shaped_study,
    study_of,
    training_of,
)

QUICK = {"splits": 50, "tuning_folds": 2, "generations": 2}


@given(st.integers(6, 140), st.integers(2, 25), st.integers(0, 99))
def test_the_pair_test_matches_a_loop_over_the_pairs(samples, count, seed):
    rng = np.random.default_rng(seed)
    indicators = rng.random((samples, count)) < 0.5
    label = np.r_[0, 1, rng.choice([0, 1, 1, np.nan], samples - 2)]
    ones, zeros = label == 1, label == 0

    def z(pair):
        differ = indicators[:, pair[0]] ^ indicators[:, pair[1]]
        error = np.sqrt((1 / ones.sum() + 1 / zeros.sum()) / 4)
        return abs(differ[ones].mean() - differ[zeros].mean()) / error

    pairs, found = PairTest(indicators, label[:, None]).strongest(0, 3)
    assert found.tolist() == pytest.approx([z(pair) for pair in pairs])
    assert found.max(initial=0) == pytest.approx(max(map(z, combinations(range(count), 2))))


@pytest.mark.parametrize("controls", [70, 819, 820])
@pytest.mark.parametrize("count", [0, 1, STEP - 1, STEP, STEP + 1, 2 * STEP + 5, TILE + 37])
def test_every_indicator_meets_every_earlier_one_in_narrow_and_wide_words(count, controls):
    case = np.arange(40 + controls) < 40
    indicators, label = np.random.default_rng(count).random((case.size, count)) < 0.5, case * 1.0
    if count > 1:
        # The largest contrast that there can be, which 16 bits hold for 819 controls.
        indicators[:, -1] = indicators[:, 0] ^ case
    signs = 2.0 * indicators - 1
    agreement = [signs[rows].T @ signs[rows] / rows.sum() for rows in (case, ~case)]
    z = np.abs(agreement[0] - agreement[1]) / np.sqrt(1 / 40 + 1 / controls)
    # Three permutations are enough to have the controls by subtraction.
    for copies in (1, 3):
        test = PairTest(indicators, np.tile(label[:, None], copies))
        np.testing.assert_allclose(test.z[-1], np.tril(z, -1).max(axis=1, initial=0), atol=1e-12)
        pairs, found = test.strongest(copies - 1, 8)
        np.testing.assert_allclose(z[tuple(pairs.T)], found)


@given(st.integers(1, 420), st.sampled_from([0, 0.1, 0.6]), st.integers(0, 99))
def test_permutations_that_share_a_pair_test_get_what_each_would_alone(samples, unknown, seed):
    rng = np.random.default_rng(seed)
    indicators = rng.random((samples, STEP + 9)) < 0.5
    labels = (rng.random((samples, 6)) < [0, 0.2, 0.5, 0.5, 0.7, 0.9]).astype(float)
    labels[rng.random(labels.shape) < unknown] = np.nan
    together = PairTest(indicators, labels)
    for at in range(6):
        alone = PairTest(indicators, labels[:, [at]])
        np.testing.assert_array_equal(together.z[at], alone.z[0])
        np.testing.assert_array_equal(together.strongest(at, 3)[0], alone.strongest(0, 3)[0])


@pytest.mark.parametrize("each", [128, 181, 182, 226, 227, 256])
def test_no_contrast_wraps_around_to_below_the_limit(each):
    case = np.arange(2 * each) < each
    for differing in range(each // 2, each + 1, 2):
        pair = np.column_stack([case & False, np.arange(2 * each) < differing])
        test = PairTest(pair, np.tile(case[:, None], 3) * 1.0, above=6.0)
        assert (test.z[0, 1] > 6) == (differing / each / np.sqrt(0.5 / each) > 6)


def test_the_fourier_terms_are_of_mid_ranks():
    x = np.random.default_rng(0).integers(6, size=(40, 8)).astype("f4")
    screen = NonlinearScreen(Design(x - x.mean(axis=0)), 32)
    quantiles = (rankdata(x[:, screen.fourier_genes[:8]], axis=0) - 0.5) / 40
    np.testing.assert_allclose(
        screen.fourier_terms[:, :8], np.cos(2 * np.pi * quantiles), atol=2e-6
    )


@pytest.mark.parametrize(("shape", "method"), [("ring", "svm"), ("xor", "kernel_pls")])
def test_a_boundary_hidden_among_500_noise_genes_is_found(shape, method):
    assert nested_auc(shaped_study(shape, noise=500), options_for(method).lighter(), folds=3) > 0.8


@pytest.mark.parametrize("shape", ["ring", "xor", "4 × 4 board"])
def test_the_fine_step_keeps_the_boundarys_genes_and_no_other(shape):
    fit = fitted(shaped_study(shape, noise=500), "kernel_pls", **QUICK)
    assert sorted(fit.scorer.features) == [500, 501]
    assert fit.chosen["nonlinear_selection"]


@pytest.mark.parametrize(
    "options", [{"selection": "coarse"}, {"selection": "none", "max_features": 2}]
)
def test_the_other_selections_see_an_interaction_too(options):
    fit = fitted(shaped_study("xor", noise=500), "kernel_pls", **QUICK, **options)
    assert sorted(fit.scorer.features) == [500, 501]


def test_the_papers_selection_alone_throws_the_interaction_away():
    study = shaped_study("xor", noise=500)
    fit = fitted(study, "kernel_pls", nonlinear_selection=False, **QUICK)
    assert not {500, 501} <= set(fit.scorer.features)


def test_a_squared_gene_is_found_outside_the_genes_tested_in_pairs():
    fit = fitted(shaped_study("ring", noise=500), "kernel_pls", interaction_genes=0, **QUICK)
    assert sorted(fit.scorer.features) == [500, 501]


def test_max_features_binds_the_short_list():
    study = shaped_study("sphere in 4 genes", noise=50)
    assert fitted(study, "kernel_pls", max_features=3, **QUICK).scorer.features.size == 3


def test_noise_rarely_looks_non_linear_even_with_outliers_ties_and_a_small_class():
    rng = np.random.default_rng(0)
    genes = np.hstack([rng.standard_t(2, (150, 150)), rng.poisson(0.7, (150, 150))])
    ordered = np.arange(150) < 30
    labels = np.column_stack([ordered, *(rng.permutation(ordered) for _ in range(199))])
    study = study_of(genes, ordered)
    screen = NonlinearScreen(Design(training_of(study).expression), 4_000)
    alarms = screen.significant(labels.astype(float))
    assert not alarms[0]
    # The nominal 5%, and two standard errors of 200 draws.
    assert np.mean(alarms) < 0.08

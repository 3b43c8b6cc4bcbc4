import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from models.seed import Seed
from models.selection.coarse import FEWEST_KEPT
from models.selection.fine import best_rank, rank_points
from models.selection.pipeline import Selector
from models.selection.splits import RandomSplits
from models.selection.t_test import t_test
from tests.kernels import textbook
from tests.kernels.cohorts import options_for, study_of, training_of


def noise(samples=60, genes=400, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(samples, genes)) * rng.uniform(0.3, 2, genes) + 8, np.arange(
        samples
    ) % 2.0


def select(x, label, **options):
    selector = Selector(training_of(study_of(x, label)), options_for("pls", **options))
    return selector.on_all(label[:, None])[0]


def test_the_t_test_matches_scipy_and_leaves_out_unlabelled_samples():
    x, label = noise(genes=9_000)
    label[:7] = np.nan
    expected = ttest_ind(x[label == 1], x[label == 0]).statistic
    # Double precision, with the variance found by subtraction.
    np.testing.assert_allclose(t_test(x, label[:, None]).t[0], expected, atol=1e-9)


@given(st.integers(1, 600), st.booleans(), st.integers(0, 99))
def test_a_permutations_t_test_is_that_of_its_labelled_samples_alone(genes, same_samples, seed):
    rng = np.random.default_rng(seed)
    x, labels = rng.normal(size=(23, genes)), rng.integers(2, size=(23, 4)).astype(float)
    labels[rng.random(23 if same_samples else labels.shape) < 0.3] = np.nan
    labels[:4] = [[0], [0], [1], [1]]
    together, known = t_test(x, labels), ~np.isnan(labels[:, 2])
    expected = ttest_ind(x[labels[:, 2] == 1], x[labels[:, 2] == 0]).statistic
    np.testing.assert_allclose(together.t[2], expected, atol=1e-9)
    np.testing.assert_allclose(together.mean[2], x[known].mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(together.variance[2], x[known].var(axis=0, ddof=1), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "kept"),
    [({}, 30), ({"keep": 29}, 29), ({"max_features": 7}, 7), ({"depths": [4], "splits": 1}, 4)],
)
def test_few_genes_are_ranked_whenever_that_decides_which_stay(options, kept):
    x, label = noise(genes=30)
    wanted = {"t_test_p": 1, "variable_share": 1, "depths": [150], "splits": 20} | options
    assert select(x, label, **wanted).gene_index.size == kept


def test_the_coarse_step_keeps_the_most_variable_quarter_of_those_that_pass():
    x, label = noise(genes=4_000)
    passed = np.flatnonzero(ttest_ind(x[label == 1], x[label == 0]).pvalue < 0.05)
    expected = passed[np.argsort(-x[:, passed].std(axis=0))[: round(passed.size / 4)]]
    assert set(select(x, label, selection="coarse").gene_index) == set(expected)


def test_pruning_spares_a_quiet_gene_that_is_beyond_doubt():
    x, label = noise(genes=4_000)
    x[:, 5] = 8 + 0.01 * x[:, 5] + 0.05 * label
    assert 5 in select(x, label, selection="coarse").gene_index


def test_the_papers_absolute_cut_off_applies_to_unlogged_values():
    x, label = noise(genes=2_000)
    variation = (2**x).std(axis=0, ddof=1) / (2**x).mean(axis=0)
    passes = (ttest_ind(x[label == 1], x[label == 0]).pvalue < 0.05) & (variation >= 0.632)
    kept = select(x, label, selection="coarse", min_variation=0.632).gene_index
    assert set(kept) == set(np.flatnonzero(passes))


@pytest.mark.parametrize("selection", ["coarse", "fine"])
def test_when_nothing_passes_the_strongest_genes_stand_in(selection):
    x, label = noise()
    strength = np.abs(ttest_ind(x[label == 1], x[label == 0]).statistic)
    kept = select(x, label, selection=selection, t_test_p=1e-12, splits=20).gene_index
    assert set(kept) == set(np.argsort(-strength)[:FEWEST_KEPT])


@given(st.integers(20, 60), st.integers(3, 80), st.integers(1, 230), st.integers(0, 99))
def test_fine_selection_matches_a_plain_loop_over_the_same_splits(samples, genes, count, seed):
    x, label = noise(samples, genes, seed)
    # One gene never varies, and one is constant in the splits that lack the first sample.
    x[:, 0], x[1:, 1] = 7.1, 3.3
    blocks = list(RandomSplits(count, 0.75, Seed(seed))(np.arange(samples)))
    expected = textbook.rank_points(x, label, np.vstack(blocks), (2, 20, 30))
    np.testing.assert_array_equal(rank_points(x, label, blocks, (2, 20, 30)), expected)


def test_a_split_of_one_class_gives_no_points():
    x, label = noise()
    assert not rank_points(x.astype("f4"), label, [label[None] == 1], (20,)).any()


def test_splits_take_the_share_asked_for_and_keep_patients_whole():
    patients = np.repeat(np.arange(20), 3)
    splits = np.vstack(list(RandomSplits(450, 0.75, Seed(0))(patients)))
    assert splits.shape == (450, 60)
    assert (splits.sum(axis=1) == 45).all()
    assert (splits == splits[:, patients * 3]).all()


def test_the_genes_kept_are_the_union_over_depths_and_never_one_without_points():
    points = np.array([[9, 5, 0, 0, 0], [1, 2, 8, 0, 7]], float)
    assert np.flatnonzero(best_rank(points) < 1).tolist() == [0, 2]
    assert np.flatnonzero(best_rank(points) < 50).tolist() == [0, 1, 2, 4]

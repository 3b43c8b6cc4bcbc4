import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu
from sklearn.svm import SVC

from models.methods.kernel import kernel_pls, svm
from models.methods.kernel.fold_kernels import FoldKernels, squared_median_distance
from models.methods.sparse import learner, path
from models.methods.tuning import tuning_problems
from models.scoring.kernels import Gaussian
from models.seed import Seed
from models.selection.coarse import largest
from models.selection.pipeline import Selector
from models.selection.splits import RandomSplits
from models.stats.exponential import decay
from models.stats.pairs_won import pairs_won
from tests.kernels import textbook
from tests.kernels.cohorts import fitted, options_for, study_of, targets_of, training_of


def cohort():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(70, 200))
    label = (x[:, :4].sum(axis=1) + rng.normal(size=70) > 0.8).astype(float)
    label[::11] = np.nan
    return study_of(x, label)


def won(scores, label):
    return mannwhitneyu(scores[label == 1], scores[label == 0]).statistic


@given(st.integers(2, 80), st.integers(0, 99))
def test_pairs_won_is_the_mann_whitney_u_summed_over_folds(samples, seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(5, size=(2, 3, samples)).astype(float)
    labels = rng.choice([0, 1, np.nan], (2, samples))
    labels[:, :2] = 0, 1
    expected = [won(a, labels[0]) + won(b, labels[1]) for a, b in zip(*scores, strict=True)]
    assert pairs_won(scores, labels).tolist() == expected


@pytest.mark.parametrize("rate", [0.03, 1.0, 5e5])
def test_the_compiled_exponential_is_numpys_to_single_precision(rate):
    values = np.r_[0, np.geomspace(1e-12, 1e12, 9_999)].astype("f4").reshape(2, 50, 100)
    expected = np.exp(-rate * values.astype(float))
    np.testing.assert_allclose(decay(values, rate), expected, rtol=0, atol=1.5e-7)
    # Rounding the exponent costs a relative error in proportion to it.
    np.testing.assert_allclose(decay(values, rate), expected, rtol=2e-5, atol=2e-38)


@given(st.lists(st.integers(0, 5), max_size=30), st.integers(1, 35))
def test_the_largest_are_the_start_of_a_stable_sort(values, count):
    values = np.array(values, float)
    assert largest(values, count).tolist() == np.argsort(-values, kind="stable")[:count].tolist()


def test_splits_do_not_depend_on_what_was_drawn_before():
    used = RandomSplits(30, 0.75, Seed(0))
    for patients in (np.arange(20), np.arange(21), np.arange(40)[::-1] // 2, np.arange(20)):
        fresh = RandomSplits(30, 0.75, Seed(0))
        np.testing.assert_array_equal(list(used(patients)), list(fresh(patients)))


@pytest.mark.parametrize("method", ["kernel_pls", "svm"])
def test_folds_with_their_own_genes_give_the_auc_of_separate_fits(method):
    study, kernel = cohort(), Gaussian(width=0.8)
    selector = Selector(training_of(study), options_for("pls", selection="coarse"))
    problem = next(tuning_problems(selector, targets_of(study)))
    known, total, pairs = problem.compared, 0, 0
    for fold in problem.folds:
        x = problem.design.values(fold.gene_index, problem.terms).T
        unit = np.sqrt(squared_median_distance(x[known] @ x[known].T, np.arange(known.sum())))
        train, test = (
            textbook.kernel_matrix(kernel.model_dump(), x[rows], x[fold.train], unit)
            for rows in (fold.train, fold.test)
        )
        label, held_out = problem.label[fold.train], problem.label[fold.test]
        if method == "svm":
            machine = SVC(C=3, kernel="precomputed", class_weight="balanced").fit(train, label)
            scores = machine.decision_function(test)
        else:
            scores = textbook.kernel_pls(train, test, label, 2)[-1]
        total += won(scores, held_out) if 0 < held_out.mean() < 1 else 0
        pairs += held_out.sum() * (1 - held_out).sum()
    folds = FoldKernels.of(problem)
    assert len(folds.visible) == len(problem.folds)
    if method == "svm":
        choice = svm.search(options_for("svm", kernel=kernel, c=3), folds)
    else:
        choice = kernel_pls.score_kernel(folds, range(2, 3), kernel)
    assert choice.auc == pytest.approx(total / pairs)


@pytest.mark.parametrize("options", [{}, {"max_features": 3}, {"c": 0.2}])
def test_the_sparse_svm_is_the_same_when_no_path_is_certified(monkeypatch, options):
    quick = fitted(cohort(), "sparse_svm", **options)
    monkeypatch.setattr(learner.Path, "solve", lambda *_: None)
    exact = fitted(cohort(), "sparse_svm", **options)
    assert quick.chosen == exact.chosen
    weights = [np.bincount(f.scorer.features, f.scorer.weights, 200) for f in (quick, exact)]
    assert weights[0].any()
    np.testing.assert_allclose(*weights, atol=path.ZERO)

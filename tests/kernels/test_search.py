import numpy as np
import pytest

from models.methods.kernel import svm
from models.methods.kernel.evolution import evolve, mutate, tournament
from models.seed import Seed
from tests.kernels.cohorts import fitted, nested_auc, options_for, shaped_study, study_of

METHODS = ["kernel_pls", "svm"]


@pytest.mark.parametrize("shape", ["ring", "xor", "4 × 4 board"])
def test_both_methods_learn_a_boundary_where_linear_pls_is_near_chance(shape):
    study = shaped_study(shape)
    assert nested_auc(study, options_for("pls", selection="none")) < 0.6
    for method in METHODS:
        assert nested_auc(study, options_for(method, selection="none").lighter()) > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_on_linear_data_the_search_loses_little_to_linear_pls(method):
    study = shaped_study("linear, 30 genes", n=200)
    linear = nested_auc(study, options_for("pls", selection="none"))
    assert nested_auc(study, options_for(method, selection="none").lighter()) > linear - 0.02


@pytest.mark.parametrize("method", METHODS)
def test_a_tie_goes_to_the_linear_kernel_and_its_model_holds_no_patients(method):
    label = np.arange(60) % 2
    x = np.random.default_rng(0).normal(size=(60, 3)) + 9 * label[:, None]
    fit = fitted(study_of(x, label), method)
    assert fit.chosen["kernel"] == {"type": "linear"}
    assert fit.scorer.kind == "linear"


@pytest.mark.parametrize(
    ("method", "name"),
    [("kernel_pls", name) for name in ("polynomial", "gaussian", "exponential", "sum", "product")]
    + [("svm", name) for name in ("linear", "polynomial", "gaussian", "sigmoid")],
)
def test_a_types_name_confines_the_search_to_that_type(method, name):
    fit = fitted(shaped_study("xor", n=50), method, selection="none", kernel=name)
    assert fit.chosen["kernel"]["type"] == name


def test_the_indefinite_kernel_gets_a_large_cost_only_on_request(monkeypatch):
    tried, score = {}, svm._score

    def noting(folds, costs, kernel):
        tried[kernel.type] = costs
        return score(folds, costs, kernel)

    monkeypatch.setattr(svm, "_score", noting)
    fitted(shaped_study("xor", n=50), "svm", selection="none")
    assert (tried["sigmoid"], tried["gaussian"]) == ([0.1, 1], [0.1, 1, 10, 100])
    fitted(shaped_study("xor", n=50), "svm", selection="none", kernel="sigmoid")
    assert tried["sigmoid"] == [0.1, 1, 10, 100]


def test_the_fitness_by_generation_never_falls():
    options = {"selection": "none", "population": 4, "generations": 9, "patience": None}
    history = fitted(shaped_study("band", n=90), "kernel_pls", **options).chosen
    history = history["fitness_by_generation"]
    assert len(history) == 10
    assert history == sorted(history)


def test_the_search_stops_when_its_patience_runs_out():
    options = options_for("kernel_pls", generations=50, patience=3)
    assert len(evolve(lambda _: (0.5, 0), 5, options, Seed(0).stream()).fitness_by_generation) == 4


@pytest.mark.parametrize(
    ("shape", "options", "populations"),
    [
        ("linear, 30 genes", {"generations": 2}, 1),
        ("linear, 30 genes", {"generations": 2, "patience": None}, 3),
        ("linear, 30 genes", {"generations": 3}, 4),
        ("ring", {"generations": 2}, 3),
    ],
)
def test_only_a_short_search_with_no_gain_over_linear_is_given_up(shape, options, populations):
    chosen = fitted(shaped_study(shape), "kernel_pls", selection="none", **options).chosen
    assert len(chosen["fitness_by_generation"]) == populations


def test_evolution_climbs_a_hill_that_random_search_only_samples():
    def height(point):
        return -float(np.square(point - 0.3).sum()), 0

    options = options_for("kernel_pls", population=10, generations=39, patience=None)
    evolved, random = [], []
    for rng in map(np.random.default_rng, range(10)):
        evolved.append(height(evolve(height, 5, options, rng).best)[0])
        random.append(max(map(height, rng.random((400, 5))))[0])
    assert np.mean(evolved) > np.mean(random) / 2


def test_mutation_follows_equations_6_and_7():
    start, steps = np.full((40_000, 4), 0.5), np.full((40_000, 4), 0.05)
    moved, new_steps = mutate(start, steps, Seed(0).stream())
    # Sampling error, and the few steps that meet their bounds or a wall.
    close = {"rel": 0.05}
    covariance = np.cov(np.log(new_steps / steps).T)
    assert covariance[0, 1] == pytest.approx(1 / 8, **close)
    assert covariance[0, 0] == pytest.approx(1 / 8 + 1 / 4, **close)
    assert np.median(np.abs(moved - start) / new_steps) == pytest.approx(1, **close)
    assert ((moved >= 0) & (moved <= 1)).all()


def test_a_tournament_keeps_half_the_pool_and_always_the_best():
    for rng in map(np.random.default_rng, range(20)):
        fitness = [(value, 0) for value in rng.random(12)]
        kept = tournament(fitness, 2, rng)
        assert len(set(kept)) == 6
        assert fitness[kept[0]] == max(fitness)

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.analyses.feature_removal.samples import ZScores
from models.data.normalisation import Normalisation
from models.methods.sparse import interior_point, simplex
from models.methods.sparse import logistic as sparse_logistic
from models.methods.sparse.column_generation import (
    NotOptimalError,
    Solution,
    SparseProblem,
    generate_columns,
    hinge_bounds,
    initial_gradients,
)
from models.methods.sparse.path import CERTIFIED_GAP, Path
from models.scoring.scorers import LinearScorer
from tests.discovery.reference import by_cvxpy, paper_cohort

# Clarabel stops at a gap of 1e-8, so its own objective is good to about 1e-7.
AGREEMENT = 1e-6


@st.composite
def problems(draw, costs=(1e-4, 0.03, 0.3, 1.0, 30.0, 1e3)):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    samples, features = draw(st.integers(2, 40)), draw(st.sampled_from([1, 3, 20, 300]))
    sign = np.where(np.arange(samples) < draw(st.integers(1, samples - 1)), 1.0, -1.0)
    values = rng.standard_normal((samples, features)) + draw(st.floats(0, 2)) * sign[:, None]
    if draw(st.booleans()):
        values = values.round()  # Ties make the vertices degenerate.
    if draw(st.booleans()):
        values = np.hstack([values, values, -values[:, :1], np.full((samples, 2), 0.1)])
    if draw(st.booleans()):
        values = np.hstack([values, values + 1e-7 * rng.standard_normal(values.shape)])
    if draw(st.booleans()):
        values[0] = values[-1]  # One sample in both classes: they cannot be separated.
    genes = ZScores.of(values, Normalisation())(values)
    c = draw(st.sampled_from(costs))
    return SparseProblem(genes, sign, c, np.ones(len(genes), bool))


def solved(module, problem):
    return module.solve(problem, initial_gradients(problem.z_by_gene, problem.sign))


def objective_of(rule, problem):
    decisions = rule.weights @ problem.z_by_gene[rule.features] + rule.intercept
    slack = np.maximum(0, 1 - problem.sign * decisions)
    return np.abs(rule.weights).sum() + problem.c * slack.sum()


@settings(max_examples=100)
@given(problems())
def test_the_simplex_reaches_clarabels_objective(problem):
    optimum = solved(simplex, problem)
    tight = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-9, "tol_feas": 1e-11}
    expected = by_cvxpy(problem.z_by_gene, problem.sign, problem.c, solver=cp.CLARABEL, **tight)
    assert optimum.objective == pytest.approx(expected, rel=AGREEMENT)
    assert objective_of(optimum.solution, problem) == pytest.approx(expected, rel=AGREEMENT)
    assert optimum.solution.features.size < problem.sign.size
    assert problem.z_by_gene[optimum.solution.features].any(axis=1).all()


@given(problems())
def test_the_interior_point_reaches_the_same_objective(problem):
    expected = solved(simplex, problem).objective
    assert solved(interior_point, problem).objective == pytest.approx(expected, rel=AGREEMENT)


@given(problems())
def test_a_kept_basis_gives_the_same_objective_at_another_c(problem):
    basis, gradients = (
        simplex.Simplex(problem.z_by_gene, problem.sign),
        np.ones(len(problem.z_by_gene)),
    )
    simplex.solve(
        SparseProblem(problem.z_by_gene, problem.sign, 0.2, problem.available), gradients, basis
    )
    warm = simplex.solve(problem, gradients, basis).objective
    assert warm == pytest.approx(solved(simplex, problem).objective, rel=simplex.CERTIFIED_GAP)


@pytest.mark.parametrize("name", ["lung_gordon", "prostate_singh"])
def test_the_objective_on_real_data_is_clarabels(name):
    """On every tenth gene, for Clarabel's sake; `benchmarks.speed removal` takes them all."""
    training = paper_cohort(name)[1].training
    genes = training.z_by_gene[::10]
    optimum = solved(simplex, SparseProblem(genes, training.sign, 1.0, np.ones(len(genes), bool)))
    expected = by_cvxpy(genes, training.sign, solver=cp.CLARABEL)
    assert optimum.objective == pytest.approx(expected, rel=AGREEMENT)


@given(problems(costs=(1e-4, 0.1, 1.0, 10.0)))
def test_sparse_logistic_regression_reaches_the_convex_optimum(problem):
    weights, intercept = cp.Variable(len(problem.z_by_gene)), cp.Variable()
    loss = cp.logistic(-cp.multiply(problem.sign, problem.z_by_gene.T @ weights + intercept))
    program = cp.Problem(cp.Minimize(cp.norm1(weights) + problem.c * cp.sum(loss)))
    expected, found = program.solve(solver=cp.CLARABEL), solved(sparse_logistic, problem).objective
    assert found == pytest.approx(expected, rel=sparse_logistic.CERTIFIED_GAP)


@settings(max_examples=60)
@given(problems(costs=(0.03, 0.3, 30.0)), st.sampled_from([np.float32, np.float64]))
def test_a_path_is_within_its_gap_of_the_optimum_at_every_c_or_gives_nothing(problem, dtype):
    costs = problem.c * np.array([1, 1.5, 4, 20])
    found = Path(problem.z_by_gene, problem.sign, dtype).solve(costs)
    for c, weights, intercept in zip(costs, *found, strict=True) if found else ():
        own = replace(problem, c=c)
        rule = LinearScorer.of_genes(np.arange(weights.size), weights, intercept)
        gap = 2 * CERTIFIED_GAP[np.dtype(dtype)]
        assert objective_of(rule, own) == pytest.approx(solved(simplex, own).objective, rel=gap)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_path_on_ordinary_genes_is_certified_and_a_spoiled_one_is_not(dtype):
    rng = np.random.default_rng(0)
    genes, sign = rng.standard_normal((200, 90)), np.where(np.arange(90) < 35, 1.0, -1.0)
    path, costs = Path(genes, sign, dtype), np.array([0.05, 0.1, 1.0])
    weights, _ = path.solve(costs)
    exact = solved(simplex, SparseProblem(genes, sign, 1.0, np.ones(200, bool))).solution
    np.testing.assert_allclose(weights[-1, exact.features], exact.weights, atol=1e-3)
    path.tableau.cost *= 1.1
    assert path.solve(costs[-1:]) is None


def test_a_solver_that_is_wrong_is_caught_by_the_certificate():
    sign = np.array([1.0, 1.0, -1.0, -1.0])
    problem = SparseProblem(sign[None], sign, 1.0, np.ones(1, bool))
    nothing = Solution(LinearScorer.of_genes(np.empty(0, int), np.empty(0), 0.0), np.ones(4))
    with pytest.raises(NotOptimalError):
        generate_columns(lambda *_: nothing, problem, np.ones(1), hinge_bounds, 1e-6)


def test_the_papers_cut_falls_at_the_first_tenfold_drop():
    cut = interior_point.above_first_drop
    assert cut(np.array([0.004, -0.5, 1e-9, 0.06, 0.003])).tolist() == [1, 3]
    assert cut(np.array([0.2, -0.5, 0.03])).tolist() == [1, 0, 2]
    assert cut(np.array([1e-10, 3e-11])).size == 0

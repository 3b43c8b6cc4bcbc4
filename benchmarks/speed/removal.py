"""Thirty iterations of feature removal, against general solvers on the same problems.

Two peers solve each whole problem. The third has Riskfold's column generation, with HiGHS in place
of the simplex method, so its ratio is the gain of that solver alone.
"""

import numpy as np

from benchmarks.common import heading, row, timed
from models.analyses.feature_removal.options import RemovalOptions
from models.analyses.feature_removal.removal import remove_features
from models.methods.sparse import column_generation as columns
from models.methods.sparse.simplex import CERTIFIED_GAP
from models.scoring.scorers import LinearScorer
from tests.discovery.reference import by_cvxpy, by_linprog, linear_program, paper_cohort

ITERATIONS = 30


def whole_problem(solve):
    return lambda problem, _: solve(problem.z_by_gene[problem.available], problem.sign)


def highs_on_columns(problem, gradients):
    used = np.empty(0, int)

    def restricted(candidates, c):
        nonlocal used
        tried = np.union1d(used, candidates)
        found = linear_program(problem.z_by_gene[tried], problem.sign, c)
        weights = found.x[: tried.size] - found.x[tried.size : 2 * tried.size]
        used = tried[weights != 0]
        classifier = LinearScorer.of_genes(used, weights[weights != 0], found.x[-1])
        return columns.Solution(classifier, -found.ineqlin.marginals)

    given = problem, gradients, columns.hinge_bounds, CERTIFIED_GAP
    return columns.generate_columns(restricted, *given).objective


PEERS = {
    "cvxpy": whole_problem(by_cvxpy),
    "linprog": whole_problem(by_linprog),
    "HiGHS": highs_on_columns,
}


def measure(name, peers, solved):
    samples, options = paper_cohort(name)[1].training, RemovalOptions(iterations=ITERATIONS)
    runs = [timed(list, remove_features(samples, options)) for _ in range(3)]
    optima, ours = runs[0][0], np.median([seconds for _, seconds in runs])
    # The middle iteration of each of `solved` equal runs.
    chosen = ((np.arange(solved) + 0.5) * len(optima) / solved).astype(int)
    z_by_gene, sign = samples.z_by_gene, samples.sign
    starts = [columns.initial_gradients(z_by_gene, sign), *(each.gradients for each in optima)]
    ratios, differences = [], []
    for peer in peers:
        solve = PEERS[peer]
        solve(columns.SparseProblem(z_by_gene[:5], sign, 1.0, np.ones(5, bool)), np.ones(5))
        seconds = 0
        for at in chosen:
            available = np.ones(len(z_by_gene), bool)
            available[[gene for each in optima[:at] for gene in each.solution.features]] = False
            problem = columns.SparseProblem(z_by_gene, sign, 1.0, available)
            objective, took = timed(solve, problem, starts[at])
            seconds += took * len(optima) / solved
            differences.append(abs(objective / optima[at].objective - 1))
        ratios.append(f"{seconds / ours:,.0f}×")
    size = f"{samples.sign.size} × {len(samples.z_by_gene):,}"
    return f"{name}, {size}", f"{ours:.3f}", *ratios, f"{max(differences):.0e}"


def removal(
    cohorts=("lung_gordon", "prostate_singh"), peers=tuple(PEERS), peer_problems=ITERATIONS
):
    """Thirty iterations of feature removal, beside other solvers.

    If they solve fewer of the problems, their times are scaled up.
    """
    heading(
        "Cohort", "Riskfold, s", *(f"Faster than {peer}" for peer in peers), "Objectives differ by"
    )
    for name in cohorts:
        row(*measure(name, peers, peer_problems))

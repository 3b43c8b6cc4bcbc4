"""A kernel machine's fit as one coefficient a training sample, and the scorer made from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import JsonValue

from models.arrays import Floats, Ints
from models.methods.kernel.fold_kernels import squared_median_distance
from models.methods.learner import Fit
from models.methods.tuning import TuningProblem
from models.scoring.kernels import Geometry, Kernel, Linear
from models.scoring.scorers import ROWS_PER_BLOCK, KernelScorer, Scorer
from models.selection.design import gene_blocks

# Slopes are taken just off the training samples, where the exponential kernel has a corner.
OFF_SAMPLE = 0.9
# Near the root of machine epsilon, where a one-sided finite difference is most accurate.
DIFFERENCE_STEP = 1e-7

# From a kernel matrix, labelled × all samples with the labelled first, and all samples' labels, to
# a coefficient for each row and the intercept.
Solver = Callable[[Floats, Floats], tuple[Floats, float]]


@dataclass(frozen=True)
class DualFit:
    """A fitted kernel machine f(x) = Σ aᵢ K(xᵢ, x) + b (equation 5 of Land et al. 2011).

    `coefficients` are the aᵢ of the training samples in `support`. Unlike a scorer it holds no copy
    of those samples, so a task can keep one a permutation.
    """

    problem: TuningProblem
    kernel: Kernel
    squared_median: float
    """The squared median distance between training samples: the unit of inner products."""
    support: Ints
    support_squares: Floats
    coefficients: Floats
    intercept: float
    training_scores: Floats

    def scores(self, expression: Floats, terms: Floats) -> Floats:
        """One score a sample, from samples × all genes and samples × terms; higher is class 1."""
        design, used = self.problem.design, self.problem.final.gene_index
        products, squares = terms @ self.problem.terms[self.support].T, np.vecdot(terms, terms)
        for block in gene_blocks(len(design.expression), used.size):
            values = np.take(expression, used[block], axis=1) * design.inverse_sd[used[block]]
            training = design.values(used[block], self.problem.terms[:, :0])
            products += values @ training.take(self.support, axis=1)
            squares += np.vecdot(values, values)
        geometry = Geometry(
            products / self.squared_median, squares / self.squared_median, self.support_squares
        )
        return self.kernel(geometry) @ self.coefficients + self.intercept

    def scorer(self) -> Scorer:
        """The fit as a scorer that can be stored. A linear kernel gives one weight a gene."""
        design, gene_index, terms = (
            self.problem.design,
            self.problem.final.gene_index,
            self.problem.terms,
        )
        if isinstance(self.kernel, Linear) or not self.support.size:
            coefficients = np.zeros(len(terms))
            coefficients[self.support] = self.coefficients / self.squared_median
            return design.linear_scorer(gene_index, terms, coefficients, self.intercept)
        scale = np.r_[np.ones(terms.shape[1]), design.inverse_sd[gene_index]] / np.sqrt(
            self.squared_median
        )
        support = design.values(gene_index, terms).T[self.support] / np.sqrt(self.squared_median)
        sensitivity = (self._slopes(support) * scale)[terms.shape[1] :]
        return KernelScorer(
            gene_index, scale, support, self.kernel, self.coefficients, self.intercept, sensitivity
        )

    def _slopes(self, support: Floats) -> Floats:
        """By the chain rule: every kernel sees a sample x only through x·xᵢ and x·x."""
        points, step = OFF_SAMPLE * support[:: 1 + len(support) // ROWS_PER_BLOCK], DIFFERENCE_STEP
        products, squares = points @ support.T, np.vecdot(points, points)
        at, by_product, by_square = (
            self.kernel(Geometry(products + one, squares + other, self.support_squares))
            for one, other in ((0, 0), (-step, 0), (0, step))
        )
        slopes = ((at - by_product) * self.coefficients) @ support
        slopes += 2 * ((by_square - at) @ self.coefficients)[:, None] * points
        return np.asarray(np.sqrt(np.mean(np.square(slopes / step), axis=0)))


def fit_dual(problem: TuningProblem, kernel: Kernel, solve: Solver) -> DualFit:
    """Fit a kernel machine to the labelled training samples, and score all of them."""
    train = problem.final.train
    # The labelled rows come first, so that only their part of the kernel is needed.
    rows, count = np.argsort(~train, kind="stable"), int(train.sum())
    matrix = problem.design.products(problem.final.gene_index, problem.terms, rows)
    squared_median = squared_median_distance(matrix[:count, :count], np.arange(count))
    squares, matrix = matrix.diagonal() / squared_median, matrix[:count]
    matrix /= squared_median
    for start in range(0, count, ROWS_PER_BLOCK):
        block = slice(start, min(start + ROWS_PER_BLOCK, count))
        matrix[block] = kernel(Geometry(matrix[block], squares[block], squares))
    coefficients, intercept = solve(matrix, problem.label[rows])
    scores = np.empty(rows.size)
    scores[rows] = coefficients @ matrix + intercept
    used = np.flatnonzero(coefficients)
    return DualFit(
        problem,
        kernel,
        squared_median,
        rows[used],
        squares[used],
        coefficients[used],
        intercept,
        scores,
    )


@dataclass(frozen=True)
class PrimalFit:
    """What stands in for a `DualFit` where the weights were found without a kernel matrix."""

    problem: TuningProblem
    linear: Scorer

    def scores(self, expression: Floats, terms: Floats) -> Floats:
        """As `DualFit.scores`."""
        return self.linear(expression[:, self.linear.features], terms)

    def scorer(self) -> Scorer:
        """One weight a gene."""
        return self.linear

    @property
    def training_scores(self) -> Floats:
        """One a training sample."""
        return self.linear(self.problem.design.by_gene[self.linear.features].T, self.problem.terms)


@dataclass(frozen=True)
class DualFits:
    """The `Fits` of a kernel method, one a permutation."""

    fits: Sequence[DualFit | PrimalFit]
    chosen: dict[str, JsonValue]
    """For the first permutation."""

    def first(self) -> Fit:
        """The first permutation's fit, with what was chosen for it."""
        return Fit(self.fits[0].scorer(), self.chosen)

    def scores(self, expression: Floats, covariates: Floats) -> Floats:
        """Scores of new samples, samples × permutations; shapes as in `Fits.scores`."""
        pairs = zip(self.fits, covariates, strict=True)
        return np.column_stack([fit.scores(expression, terms) for fit, terms in pairs])

    def training_scores(self) -> Floats:
        """Scores of the training samples, samples × permutations."""
        return np.column_stack([fit.training_scores for fit in self.fits])

"""The matrix that a learner sees after selection: covariates, then standardised genes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from models.arrays import Floats, Ints, transposed
from models.compiled import compiled
from models.data.standardisation import gene_sd, inverse_sd
from models.scoring.scorers import LinearScorer

# A copy of one block takes a few megabytes; narrower blocks would spend their time in Python.
CELLS_PER_BLOCK, FEWEST_GENES_PER_BLOCK = 500_000, 500


def gene_blocks(n_samples: int, n_genes: int) -> Iterator[slice]:
    """Slices of the genes, so that a copy of one block stays small however large the cohort."""
    step = max(FEWEST_GENES_PER_BLOCK, CELLS_PER_BLOCK // max(n_samples, 1))
    return (slice(start, start + step) for start in range(0, max(n_genes, 1), step))


@compiled()
def _z_scores(by_gene: Floats, factors: Floats, gene_index: Ints, rows: Ints, out: Floats) -> None:
    """Fill `out`, genes × samples. Without any `rows` it takes all, which is faster."""
    real = out.dtype.type
    for place, gene in enumerate(gene_index):
        values, factor, z_scores = by_gene[gene], real(factors[gene]), out[place]
        if not rows.size:
            for column in range(z_scores.size):
                z_scores[column] = real(values[column]) * factor
        for column in range(rows.size):
            # An unsigned index needs no test for a negative one.
            z_scores[column] = real(values[np.uint64(rows[column])]) * factor


class Design:
    """Builds design matrices and Gram matrices from centred expression, samples × genes.

    The genes' standard deviations need no outcome, so they are learned once for a training set and
    all its permutations.
    """

    def __init__(self, expression: Floats) -> None:
        self.expression = expression
        self.sd = gene_sd(expression)
        self.inverse_sd = inverse_sd(self.sd)

    @cached_property
    def by_gene(self) -> Floats:
        """The expression as genes × samples, from which a few genes are many times faster to read."""
        return transposed(self.expression)

    def values(
        self, gene_index: Ints, terms: Floats, dtype: DTypeLike = float, rows: Ints | None = None
    ) -> Floats:
        """The design matrix: (covariate terms, then these genes' z-scores) × samples, or × `rows`."""
        terms, rows = (terms, np.empty(0, int)) if rows is None else (terms[rows], rows)
        values = np.empty((terms.shape[1] + gene_index.size, len(terms)), dtype)
        values[: terms.shape[1]] = terms.T
        _z_scores(self.by_gene, self.inverse_sd, gene_index, rows, values[terms.shape[1] :])
        return values

    def shares_products(self, gene_index: Ints) -> bool:
        """Whether one Gram matrix serves all folds: no selection, and more genes than samples."""
        return len(gene_index) == len(self.sd) > len(self.expression)

    def products(
        self, gene_index: Ints, terms: Floats, rows: Ints, dtype: DTypeLike = float
    ) -> Floats:
        """The Gram matrix of the design matrix, rows × rows."""
        if self.shares_products(gene_index):
            products = self._all_products[np.ix_(rows, rows)] + terms[rows] @ terms[rows].T
            return np.asarray(products, dtype)
        values = self.values(gene_index, terms, dtype, rows)
        return values.T @ values

    @cached_property
    def _all_products(self) -> Floats:
        products = np.zeros((len(self.expression),) * 2)
        for block in gene_blocks(*self.expression.shape):
            values = self.expression[:, block] * self.inverse_sd[block]
            products += values @ values.T
        return products

    def linear_scorer(
        self, gene_index: Ints, terms: Floats, coefficients: Floats, intercept: float
    ) -> LinearScorer:
        """The linear model w = Xᵀa, from the dual coefficients a, one a training sample."""
        if gene_index.size == self.sd.size:
            sums = np.einsum("i,ij->j", coefficients, self.expression, dtype=float)[gene_index]
        else:
            sums = self.by_gene[gene_index] @ coefficients
        weights = sums * self.inverse_sd[gene_index] ** 2
        return LinearScorer(gene_index, weights, coefficients @ terms, intercept)

"""The default method's gene score: ridge regression, with extra weight on the strongest genes."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import ndtri

from models.arrays import Floats, Ints, ratio
from models.methods.ridge.basis import Basis

# Ridge under-weights the strongest genes, so about this many get a score of their own. It is scaled
# to this share of the ridge score's standard deviation, and the ridge score to the rest.
# docs/methods/auto.md says how the counts and shares here were chosen.
TOP_GENES, TOP_GENES_SHARE = 300, 0.2
# Genes are compared under this penalty, which is mild enough to keep what they have in common.
RANKING_PENALTY = 5
# Only half of the soft-thresholded effects is added, since the other two parts hold some of them.
SOFT_THRESHOLDED_SHARE = 0.5
# Bounds the memory of the dense permutations × genes arrays.
PERMUTATIONS_PER_BLOCK = 128
# A product is quicker the more permutations it takes, so a block grows to this many cells. It is
# then searched in parts of the second size, which stay in the processor's cache.
CELLS_PER_PRODUCT, CELLS_PER_SEARCH = 13_000_000, 400_000
# Sparse weights are applied to this many samples at a time, for the same reason.
SAMPLES_PER_BLOCK = 128


@dataclass(frozen=True)
class RidgeFit:
    """One linear gene score for each permutation of the outcome; higher is higher risk."""

    basis: Basis
    dual: Floats
    """Permutations × samples: the ridge weights are these times `basis.ridge_design`."""
    top_genes: Ints
    """The index of the genes whose association statistic passes the threshold in any permutation."""
    top_weights: csc_array
    """Permutations × top genes: weights on `basis.standardised`, added to those of the ridge."""
    soft_thresholded: csc_array
    """Permutations × top genes: association statistics, soft-thresholded at the universal threshold."""
    fitted: Floats
    """Permutations × `basis.rows`: the training scores."""

    def first(self) -> tuple[Ints, Floats]:
        """The first permutation's gene index, and those genes' weights on centred expression."""
        basis, weights = self.basis, np.zeros(self.basis.prior_sd.size)
        weights[basis.screened_genes] = (
            self.dual[0] @ basis.ridge_design * basis.prior_sd[basis.screened_genes]
        )
        weights[self.top_genes] += self.top_weights[:1].toarray()[0]
        return np.arange(weights.size), basis.gene_weights(weights)

    def __call__(self, expression: Floats) -> Floats:
        """Scores, samples × permutations, from centred expression, samples × genes."""
        basis, standardised = self.basis, self.basis.standardise(expression)
        design = standardised[:, basis.screened_genes] * basis.prior_sd[basis.screened_genes]
        ridge = np.linalg.multi_dot([design, basis.ridge_design.T, self.dual.T])
        return self._with_top_genes(ridge, standardised)

    def of_basis(self) -> Floats:
        """Scores, samples × permutations, of all the basis's samples, whether in its `rows` or not."""
        ridge = self.basis.gram.times(self.dual).T
        return self._with_top_genes(ridge, self.basis.standardised)

    def _with_top_genes(self, ridge: Floats, standardised: Floats) -> Floats:
        return np.asarray(ridge + _scores(standardised, self.top_genes, self.top_weights)[0].T)


def fit_ridge(basis: Basis, responses: Floats) -> RidgeFit:
    """Ridge regression of each response on the screened genes, averaged over penalties.

    `responses` is permutations × `basis.rows`, centred. Two sparse scores are added, which may use any
    gene, screened or not. Both start from each gene's association statistic z: its inner product
    with the ridge residual, scaled to mean square 1 over the genes and treated as N(0, 1). One
    reweights the top genes, and the other soft-thresholds at √(2 log p). These are steps 5 to 7 of
    docs/methods/auto.md.
    """
    n_genes = max(1, int(np.count_nonzero(basis.prior_sd)))
    dual, ridge, residuals = np.empty((3, *responses.shape), basis.ridge_design.dtype)
    for rows, projection in basis.spectrum.projections(responses, basis.n_strata):
        inverse = (1 - TOP_GENES_SHARE) * projection.mean_inverse(basis.samples_per_patient)
        dual[rows] = projection.times(inverse)
        ridge[rows] = projection.times(inverse * projection.values)
        residuals[rows] = projection.times(RANKING_PENALTY / (projection.values + RANKING_PENALTY))

    # Under the null hypothesis, TOP_GENES of the z-scores would pass this.
    z_threshold = float(-ndtri(min(1, TOP_GENES / n_genes) / 2))
    large_z = _large_z_scores(z_threshold, basis.padded(residuals), basis.standardised, n_genes)
    top_genes = np.flatnonzero(np.diff(large_z.indptr))
    large_z = large_z[:, top_genes]
    z, permutation = large_z.data, large_z.indices

    def matrix(weights: Floats) -> csc_array:
        return csc_array(
            (weights.astype(z.dtype, copy=False), permutation, large_z.indptr), large_z.shape
        )

    # A top gene gets its ridge weight times the excess of its z² over the threshold's.
    prior_variance = np.repeat(basis.prior_sd[top_genes] ** 2, np.diff(large_z.indptr))
    weights = z * (z * z - z_threshold**2) * prior_variance

    # Ridge would spread the effect of a gene that is too strong for chance over the others. Such a
    # gene gets its own, soft-thresholded at √(2 log p) (Donoho and Johnstone 1994).
    universal_threshold = math.sqrt(2 * math.log(n_genes))
    excess = z - z.clip(-universal_threshold, universal_threshold)
    soft_thresholded = matrix(excess).copy()
    soft_thresholded.eliminate_zeros()

    top_score, thresholded_score = map(
        basis.of_rows, _scores(basis.standardised, top_genes, matrix(weights), soft_thresholded)
    )
    share = (
        ratio(ridge.std(axis=1), top_score.std(axis=1)) * TOP_GENES_SHARE / (1 - TOP_GENES_SHARE)
    )
    # Correlated genes would count one effect many times.
    effect = SOFT_THRESHOLDED_SHARE * slope(responses, thresholded_score).clip(
        0, responses.std(axis=1)
    )

    top_weights = matrix(weights * share[permutation] + excess * effect[permutation])
    fitted = ridge + top_score * share[:, None] + thresholded_score * effect[:, None]
    return RidgeFit(
        basis,
        basis.padded(dual),
        top_genes,
        top_weights,
        soft_thresholded,
        fitted.astype(z.dtype),
    )


def _scores(standardised: Floats, genes: Ints, *weights: csc_array) -> Floats:
    """Matrices × permutations × samples: the scores by each matrix of permutations × `genes`."""
    scores = np.empty((len(weights), weights[0].shape[0], len(standardised)), standardised.dtype)
    for start in range(0, len(standardised), SAMPLES_PER_BLOCK):
        samples = slice(start, start + SAMPLES_PER_BLOCK)
        by_gene = standardised[samples].T[genes]
        scores[:, :, samples] = [each @ by_gene for each in weights]
    return scores


def _large_z_scores(
    z_threshold: float, residuals: Floats, standardised: Floats, n_genes: int
) -> csc_array:
    """Permutations × genes, sparse: the z-scores beyond ±`z_threshold`.

    A z-score is a gene's inner product with the residuals, over the root mean square of all genes'.
    """
    count, width = len(residuals), standardised.shape[1]
    most = max(PERMUTATIONS_PER_BLOCK, CELLS_PER_PRODUCT // max(1, width))
    step, part = math.ceil(count / math.ceil(count / most)), 1 + CELLS_PER_SEARCH // max(1, width)
    room, found = np.empty((step, width), standardised.dtype), []
    for start in range(0, count, step):
        block = residuals[start : start + step]
        products = np.matmul(block, standardised, out=room[: len(block)])
        for first in range(0, len(block), part):
            found.append(_beyond(z_threshold, products[first : first + part], n_genes))
    z, genes, counts = map(np.concatenate, zip(*found, strict=True))
    return csr_array((z, genes, np.append(0, counts.cumsum())), (count, width)).tocsc()


def _beyond(z_threshold: float, products: Floats, n_genes: int) -> tuple[Floats, Ints, Ints]:
    """The large z-scores row by row, their genes, and how many each row has."""
    rms = np.sqrt(np.vecdot(products, products) / n_genes)
    cells = np.flatnonzero(np.abs(products) > z_threshold * rms[:, None])
    row_starts = np.arange(len(products) + 1) * products.shape[1]
    counts = np.diff(cells.searchsorted(row_starts))
    z = products.take(cells) / np.repeat(rms, counts)
    return z, cells - np.repeat(row_starts[:-1], counts), counts


def slope(responses: Floats, scores: Floats) -> Floats:
    """For each row, the least-squares slope of the response on the centred score."""
    return ratio(np.vecdot(responses, scores), np.vecdot(scores, scores))

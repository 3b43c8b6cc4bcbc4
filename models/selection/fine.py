"""Fine feature selection (FFS): rank genes by their first PLS weight over many random splits.

After Land et al. 2011 (BMC Systems Biology 5(Suppl 3):S13). On each split the gene with the largest
|w₁| scores l points, the next l − 1, and so on, for each depth l (there 20, 30 and 150). The p
genes with most points at depth l are Sₗᵖ, and the selection is their union (equation 15).
"""

from collections.abc import Iterable, Sequence

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.compiled import LANES, aligned_zeros, clear, compiled
from models.data.standardisation import sums_of_squares
from models.selection.row_sums import TOGETHER, add_rows
from models.selection.t_test import ROUNDING_EPSILONS

# A sort key's low bits hold the gene's index, and its high bits a single-precision weight.
GENE_BITS = 32


def rank_points(
    expression: Floats, label: Floats, splits: Iterable[Bools], depths: Sequence[int]
) -> Floats:
    """Each gene's points, summed over the splits: depths × genes, and more is better.

    `expression` is samples × genes and `label` is 0 or 1. The first PLS weight is w₁ = X₁ᵀy₁ (step
    2a of the PLS algorithm of Land et al.) on the standardised split. That needs only each class's
    sums and the sums of squares, which are those of all samples less the few that the split leaves
    out.
    """
    # The last row stays 0, to pad lists of rows with. So do the last columns, which earn nothing.
    samples, genes = expression.shape
    values = aligned_zeros((samples + 1, genes + -genes % LANES), expression.dtype)
    centred = values[:-1]
    np.subtract(expression, expression.mean(axis=0), out=centred[:, :genes])
    positive = label == 1
    sums = np.array([~positive, positive], expression.dtype) @ centred
    # Rows: the sums of class 0, the sums of class 1, and the sums of squares of both.
    totals = np.vstack([sums, sums_of_squares(centred)])
    floor = ROUNDING_EPSILONS * np.finfo(expression.dtype).eps * totals[2]
    points = np.zeros((len(depths), genes))
    sums = aligned_zeros(totals.shape, totals.dtype)
    for block in splits:
        keys = _sort_keys(values, positive, totals, floor, block, sums)
        keys.sort(axis=1)
        _add_points(keys, np.array(depths), points)
    return points


@compiled(error_model="numpy")
def _sort_keys(
    values: Floats, positive: Bools, totals: Floats, floor: Floats, splits: Bools, sums: Floats
) -> Ints:
    """Splits × genes: integers that sort by falling weight and end in the gene's position.

    The bits of a positive float order as an integer does, and a sort is faster than an argsort.
    `sums` is room for the `totals` of the samples that a split leaves out.
    """
    n_genes, padding = values.shape[1], len(values) - 1
    keys = np.zeros((len(splits), n_genes), np.int64)
    rows, kept = np.empty(len(values) + TOGETHER, np.int64), np.zeros(2)
    squared_weight, real = np.empty(n_genes, np.float32), values.dtype.type
    bits = squared_weight.view(np.int32)
    for split in range(len(splits)):
        clear(sums)
        for group in range(2):
            count = members = 0
            for row in range(padding):
                rows[count], belongs = row, positive[row] == group
                count += belongs & ~splits[split, row]
                members += belongs
            rows[count : count + TOGETHER], kept[group] = padding, members - count
            add_rows(values, rows, count, sums, group)
        if kept[0] and kept[1]:
            share, inverse = real(kept[1] / kept.sum()), real(1 / kept.sum())
            for gene in range(n_genes):
                cases = totals[1, gene] - sums[1, gene]
                both = totals[0, gene] - sums[0, gene] + cases
                weight = cases - both * share
                sum_of_squares = totals[2, gene] - sums[2, gene] - both * inverse * both
                squared_weight[gene] = (
                    weight / sum_of_squares * weight if sum_of_squares > floor[gene] else real(0)
                )
            for gene in range(n_genes):
                keys[split, gene] = gene - (np.int64(bits[gene]) << GENE_BITS)
    return keys


@compiled()
def _add_points(ranked: Ints, depths: Ints, points: Floats) -> None:
    for keys in ranked:
        for row, depth in enumerate(depths):
            for rank in range(min(depth, keys.size)):
                # A weight of 0 earns nothing.
                if keys[rank] < 0:
                    points[row, keys[rank] & (2**GENE_BITS - 1)] += depth - rank


def best_rank(points: Floats) -> Floats:
    """Each gene's best rank at any depth, from 0, given `rank_points`; infinite without points.

    The genes with a rank below p are S₂₀ᵖ ∪ S₃₀ᵖ ∪ S₁₅₀ᵖ, equation 15 of Land et al.
    """
    rank = np.argsort(np.argsort(-points, axis=1, kind="stable"), axis=1)
    return np.asarray(np.where(points > 0, rank, np.inf).min(axis=0))

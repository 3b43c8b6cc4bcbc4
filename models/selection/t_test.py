"""Student's t-test of every gene under many permutations of the classes."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import aligned_zeros, clear, compiled
from models.selection.row_sums import TOGETHER, add_rows

# A sum of squares found by subtraction is rounding error below this many epsilons of the raw sum.
ROUNDING_EPSILONS = 100
# So many genes stay in the processor's cache while every permutation is tested on them.
GENES_PER_BLOCK = 256


@dataclass(frozen=True)
class TTest:
    """Two-sample t-tests with pooled variance, permutations × genes; t > 0 where class 1 is higher.

    `mean` and `variance` are over both classes. `degrees_of_freedom` is permutations × 1.
    """

    t: Floats
    mean: Floats
    variance: Floats
    degrees_of_freedom: Floats


def t_test(expression: Floats, labels: Floats) -> TTest:
    """The test of every gene (`expression` is samples × genes) for every permutation.

    `labels` is samples × permutations: 0, 1, or NaN to leave a sample out.
    """
    samples, genes = expression.shape
    members = np.stack([labels.T == 0, labels.T == 1], axis=1)
    counts = np.ascontiguousarray(members.sum(axis=2))
    # Permutations × classes × rows: the class's samples, and then a block's last row, which stays 0.
    rows = np.full((len(members), 2, samples + TOGETHER), samples)
    rows[np.arange(samples + TOGETHER) < counts[..., None]] = np.nonzero(members)[2]
    block = aligned_zeros((samples + 1, GENES_PER_BLOCK), expression.dtype)
    sums = aligned_zeros((2, 3, GENES_PER_BLOCK), expression.dtype)
    shared = bool((np.isnan(labels) == np.isnan(labels[:, :1])).all())
    results = np.empty((3, len(members), genes), expression.dtype)
    _test_all(np.ascontiguousarray(expression), rows, counts, shared, block, sums, results)
    freedom = np.maximum(counts.sum(axis=1, keepdims=True) - 2, 1).astype(expression.dtype)
    return TTest(results[0], results[1], results[2], freedom)


@compiled(error_model="numpy")
def _test_all(
    expression: Floats,
    rows: Ints,
    counts: Ints,
    shared: bool,
    block: Floats,
    both_sums: Floats,
    results: Floats,
) -> None:
    """Fill `results` with t, the mean and the variance. `block` and `both_sums` are room to work in.

    If all permutations label the same samples, their totals need no outcome and are `shared`. The
    larger class's sums are then the totals less the smaller's.
    """
    sums, totals = both_sums[0], both_sums[1]
    real, epsilon = results.dtype.type, np.finfo(results.dtype).eps
    for start in range(0, expression.shape[1], GENES_PER_BLOCK):
        width = min(GENES_PER_BLOCK, expression.shape[1] - start)
        for row in range(len(expression)):
            values = expression[row, start:]
            for g in range(width):
                block[row, g] = values[g]
        if shared:
            clear(totals)
            for group in range(2):
                add_rows(block, rows[0, group], counts[0, group], totals, 0)
        for p in range(len(counts)):
            clear(sums)
            smaller = int(counts[p, 1] < counts[p, 0])
            add_rows(block, rows[p, smaller], counts[p, smaller], sums, smaller)
            if shared:
                for g in range(width):
                    sums[1 - smaller, g], sums[2, g] = totals[0, g] - sums[smaller, g], totals[2, g]
            else:
                add_rows(block, rows[p, 1 - smaller], counts[p, 1 - smaller], sums, 1 - smaller)
            n0, n1 = counts[p, 0], counts[p, 1]
            share, freedom = real(1 / max(n0 + n1, 1)), real(max(n0 + n1 - 2, 1))
            # These turn the sums into the difference in means over its standard error at σ = 1.
            scale = np.sqrt(n0 * n1 / max(n0 + n1, 1))
            of_0, of_1 = real(scale / max(n0, 1)), real(scale / max(n1, 1))
            t, mean, variance = results[0, p, start:], results[1, p, start:], results[2, p, start:]
            for g in range(width):
                both, difference = sums[0, g] + sums[1, g], sums[1, g] * of_1 - sums[0, g] * of_0
                total = sums[2, g] - both * share * both
                total = total if total > real(ROUNDING_EPSILONS) * epsilon * sums[2, g] else real(0)
                # A gene that separates the classes exactly gets a very large t, not 0 / 0.
                within = max(total - difference * difference, total * epsilon)
                t[g] = difference * np.sqrt(freedom / within) if within > 0 else real(0)
                mean[g], variance[g] = both * share, total / (freedom + real(1))

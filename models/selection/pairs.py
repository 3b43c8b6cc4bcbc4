"""A test of every pair of 0/1 indicators: does it depend on the class whether the two differ?

Samples are packed in words, one group after the other, so a pair costs a few bit counts. Its
contrast is n₀d₁ − n₁d₀, where n₁ cases and n₀ controls have d₁ and d₀ in whom the two differ. How
many of all samples differ needs no outcome, so permutations can count that once. Each then counts
only its smaller class and the samples without one, and has the larger class by subtraction.
"""

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from models.arrays import Bools, Floats, Ints
from models.compiled import aligned_zeros, clear, compiled
from models.selection.bit_counts import keep_larger, packed
from models.selection.coarse import largest

# Few tiles hold a pair that is so many standard errors from 0 by chance.
RARE_Z = 4.3


class PairTest:
    """The test of `indicators` (samples × indicators) for `labels` (samples × permutations).

    A label is 0, 1 or NaN. The variance is that of an even split, its largest, so correlated
    indicators never inflate z. With `above`, which saves time, a z may be understated, but stays on
    its side of that limit.
    """

    def __init__(self, indicators: Bools, labels: Floats, above: float = 0) -> None:
        cases, controls, unknown = labels.T == 1, labels.T == 0, np.isnan(labels.T)
        swap = (cases.sum(axis=1) > controls.sum(axis=1))[:, None]
        smaller, larger = np.where(swap, controls, cases), np.where(swap, cases, controls)
        few, many = smaller.sum(axis=1), larger.sum(axis=1)
        self._error = np.sqrt(np.maximum(few * many * (few + many), 1) / 4)
        limit = np.minimum(above * self._error, few * many).astype(int)
        # Half as wide a word puts twice as many in a vector. A contrast is at most n₁n₀, and one
        # that wraps around need only stay above the limit.
        narrow = few * many < (2**16 - limit if above else 2**15)
        word = np.dtype(np.uint16 if narrow.all() else np.uint32)
        subtracts = bool(larger.sum() > unknown.sum() + len(labels))
        second, weights = (unknown, (few + many, -few)) if subtracts else (larger, (many, few))
        self._tiles, words = packed(indicators, [smaller, second], word)
        self._everyone = packed(indicators, [np.full((1, len(labels)), subtracts)], word)[0][0]
        sizes, width = (few, second.sum(axis=1)), 8 * word.itemsize
        early_exit = _early_exit(sizes, weights, limit, RARE_Z * self._error, width)
        self._plans = np.column_stack([words, *weights, *early_exit])
        self.z = self._against(slice(None), 0, indicators.shape[1])[:, : indicators.shape[1]]
        """Permutations × indicators: each one's largest |z| with an earlier one."""

    def strongest(self, permutation: int, count: int) -> tuple[Ints, Floats]:
        """The pairs most associated with the class (pairs × 2), and their falling |z|."""
        z, own = self.z[permutation], slice(permutation, permutation + 1)
        first = largest(z, count)
        first = first[z[first] > 0]
        second = [self._against(own, at, at + 1, earlier=True)[0, :at].argmax() for at in first]
        return np.column_stack([first, np.array(second, int)]), z[first]

    def _against(self, which: slice, start: int, stop: int, *, earlier: bool = False) -> Floats:
        tiles, size = self._tiles[which], self._tiles.shape[3]
        best = aligned_zeros((len(tiles), tiles.shape[1] * size), tiles.dtype)
        totals = aligned_zeros((min(stop - start, size), size), tiles.dtype)
        given = tiles, self._plans[which], self._everyone
        found = _largest_contrasts(best, totals, *given, int(start), int(stop), earlier)
        return np.asarray(found / self._error[which, None])


def _early_exit(
    sizes: tuple[Ints, Ints], weights: tuple[Ints, Ints], limit: Ints, rare: Floats, width: int
) -> list[Ints]:
    """Each group's words to count first, and the sums that the rest cannot take past ±`limit`.

    Those are a range, given by its start and length. As few words of `width` samples are counted as
    leave it twice `rare` long.
    """
    low, high, words = -limit, limit, []
    # The second group's samples weigh less, so more of them can wait.
    for size, weight in (sizes[1], -weights[1]), (sizes[0], weights[0]):
        spare = np.maximum(high - low - 2 * rare, 0) // np.maximum(np.abs(weight), 1)
        words.append(-(-np.maximum(size - spare.astype(int), 0) // width))
        reach = weight * np.maximum(size - words[-1] * width, 0)
        low, high = low - np.minimum(reach, 0), high - np.maximum(reach, 0)
    return [*words[::-1], low, high - low + 1]


@compiled()
def _largest_contrasts(
    best: Ints,
    totals: Ints,
    tiles: Ints,
    plans: Ints,
    everyone: Ints,
    start: int,
    stop: int,
    earlier: bool,
) -> Ints:
    """Permutations × indicators: each one's largest contrast with one from `start` to `stop`.

    Only those before it count, unless `earlier` ones are wanted. `best` and `totals` are zeros to
    work in. `everyone` is all samples, packed, and has no words if nothing is to be subtracted.
    """
    found, zeros, size = np.zeros_like(best), np.zeros_like(totals[:1]), tiles.shape[3]
    for tile in range(len(everyone)):
        end = stop if earlier else min(stop, (tile + 1) * size)
        for first in range(start, end, size):
            others = range(first, min(first + size, end))
            if everyone.size:
                clear(totals)
                for other in others:
                    alone = everyone.shape[1], 0, 1, 0, 0, 0, 0, 0
                    keep_larger(totals, other - first, zeros, 0, everyone, tile, other, alone)
            for p in range(len(tiles)):
                own, words, plan = best[p], tiles[p], to_fixed_tuple(plans[p], 8)
                for other in others:
                    if first == tile * size:
                        found[p, other] = own[other]
                    keep_larger(own, tile, totals, other - first, words, tile, other, plan)
    return best if earlier else found

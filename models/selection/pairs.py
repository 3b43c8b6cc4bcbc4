"""A test of every pair of 0/1 indicators: does it depend on the class whether the two differ?

Samples are packed in words, one group after the other, so a pair costs a few bit counts. Its
contrast is n₀d₁ − n₁d₀, where n₁ cases and n₀ controls have d₁ and d₀ in whom the two differ. How
many of all samples differ needs no outcome, so permutations can count that once. Each then counts
only its smaller class and the samples without one, and has the larger class by subtraction.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import literal_unroll
from numba.extending import intrinsic

from models.arrays import Bools, Floats, Ints
from models.compiled import LINE, aligned_zeros, clear, compiled
from models.selection.coarse import largest

# A tile of indicators meets a block of others at a time, so that their sums stay in the cache.
TILE, OTHERS_PER_BLOCK = 2_048, 32
# Loops run on to a multiple of so many indicators, so that none ends in scalar steps.
STEP = 128
# A pass over a tile counts up to four words, since storing a sum costs more than adding to it. The
# compiler knows a tuple's length, and so keeps a pass's counts in registers.
PASSES = (0, 1, 2, 3), (0, 1, 2), (0, 1), (0,)


class PairTest:
    """The test of `indicators` (samples × indicators) for `labels` (samples × permutations).

    A label is 0, 1 or NaN. The variance is that of an even split, its largest, so correlated
    indicators never inflate z. With `above`, a z far above that limit may be understated.
    """

    def __init__(self, indicators: Bools, labels: Floats, above: float = np.inf) -> None:
        cases, controls, unknown = labels.T == 1, labels.T == 0, np.isnan(labels.T)
        swap = (cases.sum(axis=1) > controls.sum(axis=1))[:, None]
        smaller, larger = np.where(swap, controls, cases), np.where(swap, cases, controls)
        few, many = smaller.sum(axis=1), larger.sum(axis=1)
        self._error = np.sqrt(np.maximum(few * many * (few + many), 1) / 4)
        # Half as wide a word puts twice as many in a vector. A contrast is at most n₁n₀, and one
        # that wraps around need only stay above the limit.
        narrow = few * many < np.maximum(2**15, 2**16 - above * self._error)
        word = np.dtype(np.int16 if narrow.all() else np.int32)
        subtracts = bool(larger.sum() > unknown.sum() + len(labels))
        # The contrast's weights on the two groups that are counted, and on all samples.
        weights = (few + many, few, -few) if subtracts else (many, -few, 0 * few)
        self._weights = np.column_stack(weights)
        self._words, self._ends = _packed(
            indicators, [smaller, unknown if subtracts else larger], word
        )
        self._everyone = _packed(indicators, [np.full((1, len(labels)), subtracts)], word)[0][0]
        room = aligned_zeros((2, OTHERS_PER_BLOCK, TILE), word)
        packed = self._words, self._ends, self._weights, self._everyone
        self.z = _largest_contrasts(*packed, indicators.shape[1], room) / self._error[:, None]
        """Permutations × indicators: each one's largest |z| with an earlier one."""

    def strongest(self, permutation: int, count: int) -> tuple[Ints, Floats]:
        """The pairs most associated with the class (pairs × 2), and their falling |z|."""
        z = self.z[permutation]
        first = largest(z, count)
        first = first[z[first] > 0]
        second = [self._partner(permutation, other) for other in first.tolist()]
        return np.column_stack([first, np.array(second, int)]), z[first]

    def _partner(self, permutation: int, other: int) -> int:
        words, (middle, end) = self._words[permutation], self._ends[permutation]
        groups = words[:middle], words[middle:end], self._everyone
        contrasts = np.zeros((1, _whole_steps(other)), words.dtype)
        for group, weight in zip(groups, self._weights[permutation], strict=True):
            _add_differences(contrasts, group, weight, 0, other, other + 1)
        return int(np.abs(contrasts[0, :other]).argmax())


def _packed(indicators: Bools, groups: Sequence[Bools], word: np.dtype[Any]) -> tuple[Ints, Ints]:
    """The bits (permutations × words × indicators), and each group's end (permutations × groups).

    A group is permutations × samples, and starts a new word.
    """
    members = np.ascontiguousarray(np.stack(groups, axis=1))
    ends = np.cumsum(-(-members.sum(axis=2) // (8 * word.itemsize)), axis=1)
    # Rows of an odd number of cache lines do not compete for one place in the cache.
    columns = _whole_steps(indicators.shape[1]) + LINE // word.itemsize
    words = aligned_zeros((len(ends), int(ends.max()), columns), word)
    _pack(indicators, members, words)
    return words, np.ascontiguousarray(ends)


@compiled()
def _whole_steps(count: int) -> int:
    return count + -count % STEP


@compiled()
def _pack(indicators: Bools, members: Bools, words: Ints) -> None:
    width, integer = 8 * words.itemsize, words.dtype.type
    for permutation in range(len(words)):
        place = 0
        for group in members[permutation]:
            for row in np.flatnonzero(group):
                word, bit = words[permutation, place // width], integer(1 << place % width)
                for column in range(indicators.shape[1]):
                    word[column] |= bit if indicators[row, column] else integer(0)
                place += 1
            place += -place % width


@intrinsic  # type: ignore[untyped-decorator]
def _bit_count(_context: Any, word: Any) -> Any:
    """The processor's own instruction, which numba does not offer."""
    return word(word), lambda _target, builder, _signature, values: builder.ctpop(values[0])


@compiled()
def _add_differences(
    sums: Ints, words: Ints, weight: int, start: int, first: int, last: int
) -> None:
    """Add `weight` for each sample in whom two indicators differ.

    `sums` has a row for each indicator from `first` up to `last`, and a column for each earlier one
    from `start` on, and then for a few that complete a step.
    """
    done = 0
    for one_pass in literal_unroll(PASSES):
        while done + len(one_pass) <= len(words):
            _add_pass(sums, words[done:], one_pass, weight, start, first, last)
            done += len(one_pass)


@compiled()
def _add_pass(
    sums: Ints,
    words: Ints,
    one_pass: tuple[int, ...],
    weight: int,
    start: int,
    first: int,
    last: int,
) -> None:
    integer = words.dtype.type
    for other in range(first, last):
        for column in range(min(sums.shape[1], _whole_steps(other - start))):
            # An unsigned index needs no test for a negative one.
            at, count = np.uint64(start + column), 0
            for row in range(len(one_pass)):
                count += _bit_count(integer(words[row, at] ^ words[row, other]))
            sums[other - first, column] += weight * count


@compiled()
def _largest_contrasts(
    words: Ints, ends: Ints, weights: Ints, everyone: Ints, count: int, room: Ints
) -> Ints:
    """Permutations × `count` indicators: each one's largest contrast with an earlier one.

    `everyone` is all samples, packed, and has no words if nothing is to be subtracted. `room` is
    zeros to work in.
    """
    best, integer = np.zeros((len(words), count), np.int64), words.dtype.type
    sums, totals = room[0], room[1]
    for start in range(0, count, TILE):
        for first in range(start, count, OTHERS_PER_BLOCK):
            last = min(first + OTHERS_PER_BLOCK, count)
            clear(totals)
            # A literal weight would have the loops compiled a second time.
            _add_differences(totals, everyone, int(np.int64(1)), start, first, last)
            for p in range(len(words)):
                (middle, end), (one, two, of_total) = ends[p], weights[p]
                _add_differences(sums, words[p][:middle], one, start, first, last)
                _add_differences(sums, words[p][middle:end], two, start, first, last)
                for row in range(last - first):
                    earlier, low, high = min(TILE, first + row - start), integer(0), integer(0)
                    for column in range(np.uint64(earlier), np.uint64(_whole_steps(earlier))):
                        sums[row, column] = totals[row, column] = 0
                    for column in range(_whole_steps(earlier)):
                        contrast = integer(sums[row, column] + of_total * totals[row, column])
                        low, high, sums[row, column] = min(low, contrast), max(high, contrast), 0
                    best[p, first + row] = max(best[p, first + row], high, -np.int64(low))
    return best

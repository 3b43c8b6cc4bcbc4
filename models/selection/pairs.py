"""A test of every pair of 0/1 indicators: does it depend on the class whether the two differ?

Samples are packed in words, one group after the other, so a pair costs a few bit counts. Its
contrast is n₀d₁ − n₁d₀, where n₁ cases and n₀ controls have d₁ and d₀ in whom the two differ. How
many of all samples differ needs no outcome, so permutations can count that once. Each then counts
only its smaller class and the samples without one, and has the larger class by subtraction.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from models.arrays import Bools, Floats, Ints
from models.compiled import aligned_zeros, compiled
from models.selection.coarse import largest

# Indicators that meet another at once. Their counts fit in the processor's vector registers.
TILE = 256


class PairTest:
    """The test of `indicators` (samples × indicators) for `labels` (samples × permutations).

    A label is 0, 1 or NaN. The variance is that of an even split, its largest, so correlated
    indicators never inflate z.
    """

    def __init__(self, indicators: Bools, labels: Floats) -> None:
        cases, controls, unknown = labels.T == 1, labels.T == 0, np.isnan(labels.T)
        swap = (cases.sum(axis=1) > controls.sum(axis=1))[:, None]
        smaller, larger = np.where(swap, controls, cases), np.where(swap, cases, controls)
        few, many = smaller.sum(axis=1), larger.sum(axis=1)
        # A contrast is at most n₁n₀, and half as wide a word puts twice as many in a vector.
        word = np.dtype(np.int16 if (few * many).max() <= np.iinfo(np.int16).max else np.int32)
        subtracts = bool(larger.sum() > unknown.sum() + len(labels))
        second, weights = (unknown, (few + many, -few)) if subtracts else (larger, (many, few))
        self._tiles, words = _packed(indicators, [smaller, second], word)
        self._groups = np.column_stack([words, *weights])
        self._everyone = _packed(indicators, [np.full((1, len(labels)), subtracts)], word)[0][0]
        self._error = np.sqrt(np.maximum(few * many * (few + many), 1) / 4)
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
        tiles = self._tiles[which]
        best = aligned_zeros((len(tiles), tiles.shape[1] * TILE), tiles.dtype)
        totals = aligned_zeros((min(stop - start, TILE), TILE), tiles.dtype)
        packed = tiles, self._groups[which], self._everyone
        found = _largest_contrasts(best, totals, *packed, int(start), int(stop), earlier)
        return np.asarray(found / self._error[which, None])


def _packed(indicators: Bools, groups: Sequence[Bools], word: np.dtype[Any]) -> tuple[Ints, Ints]:
    """The bits (permutations × tiles × words × `TILE`), and the words (permutations × groups).

    Each group is permutations × samples, and starts a new word.
    """
    members = np.stack(groups, axis=1)
    words = -(-members.sum(axis=2) // (8 * word.itemsize))
    shape = len(words), -(-indicators.shape[1] // TILE), int(words.sum(axis=1).max()), TILE
    tiles = aligned_zeros(shape, word)
    _pack(indicators, members, tiles)
    return tiles, words


@compiled()
def _pack(indicators: Bools, members: Bools, tiles: Ints) -> None:
    width, integer = 8 * tiles.itemsize, tiles.dtype.type
    for tile, permutation in np.ndindex(tiles.shape[1], len(tiles)):
        place = 0
        for group in members[permutation]:
            for row in range(group.size):
                if group[row]:
                    word, bit = (
                        tiles[permutation, tile, place // width],
                        integer(1 << place % width),
                    )
                    bits = indicators[row, tile * TILE : (tile + 1) * TILE]
                    for column in range(bits.size):
                        word[column] |= bit if bits[column] else integer(0)
                    place += 1
            place += -place % width


@compiled()
def _largest_contrasts(
    best: Ints,
    totals: Ints,
    tiles: Ints,
    groups: Ints,
    everyone: Ints,
    start: int,
    stop: int,
    earlier: bool,
) -> Ints:
    """Permutations × indicators: each one's largest contrast with one from `start` to `stop`.

    Only those before it count, unless `earlier` ones are wanted. `best` and `totals` are zeros to
    work in. `everyone` is all samples, packed, and has no words if nothing is to be subtracted.
    """
    found, zeros = np.zeros_like(best), np.zeros_like(totals[:1])
    for tile in range(len(everyone)):
        end = stop if earlier else min(stop, (tile + 1) * TILE)
        for first in range(start, end, TILE):
            others = range(first, min(first + TILE, end))
            if everyone.size:
                totals.fill(0)
                for other in others:
                    alone = everyone.shape[1], 0, 1, 0
                    _keep_larger(totals, other - first, zeros, 0, everyone, tile, other, alone)
            for p in range(len(tiles)):
                own, words = best[p], tiles[p]
                both = groups[p, 0], groups[p, 1], groups[p, 2], groups[p, 3]
                for other in others:
                    if first == tile * TILE:
                        found[p, other] = own[other]
                    _keep_larger(own, tile, totals, other - first, words, tile, other, both)
    return best if earlier else found


@intrinsic  # type: ignore[untyped-decorator]
def _keep_larger(
    _typing: Any,
    best: Any,
    at: Any,
    totals: Any,
    row: Any,
    tiles: Any,
    tile: Any,
    other: Any,
    groups: Any,
) -> Any:
    """Raise tile `at` of `best` to |w₁d₁ + w₂(t − d₂)|, where t is tile `row` of `totals`.

    d₁ and d₂ count the samples of two groups in whom the indicators of `tile` differ from `other`.
    `tiles` is tiles × words × `TILE`, and `groups` has each group's words, then w₁ and w₂.
    This is written in vectors because numba would count in memory, at a third of the speed.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        number, index = context.get_value_type(tiles.dtype), given[1].type
        vector = ir.VectorType(number, TILE)
        zero, first = vector(None), ir.VectorType(ir.IntType(32), TILE)(None)
        out, start, packed = (
            context.make_array(signature.args[k])(context, builder, given[k]) for k in (0, 2, 4)
        )
        one, two, weight_one, weight_two = cgutils.unpack_tuple(builder, given[7])
        bit_count = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector]), f"llvm.ctpop.v{TILE}{number}"
        )

        def lanes(array: Any, position: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [position])

        def spread(value: Any) -> Any:
            return builder.shuffle_vector(
                builder.insert_element(zero, value, number(0)), zero, first
            )

        def word(of_tile: Any, position: Any) -> Any:
            size = builder.extract_value(packed.shape, 1)
            return lanes(packed, builder.add(builder.mul(of_tile, size), position))

        def differing(begin: Any, end: Any, initial: Any, combine: Any, weight: Any) -> Any:
            total = cgutils.alloca_once_value(builder, initial)
            with cgutils.for_range(builder, end, begin) as loop:
                others = word(builder.udiv(given[6], index(TILE)), loop.index)
                column = builder.urem(given[6], index(TILE))
                bits = builder.gep(builder.bitcast(others, number.as_pointer()), [column])
                own = builder.load(word(given[5], loop.index), align=2)
                counts = builder.call(bit_count, [builder.xor(spread(builder.load(bits)), own)])
                builder.store(combine(builder.load(total), counts), total)
                body = builder.block
            _never_unroll(body.terminator)
            return builder.mul(builder.load(total), spread(builder.trunc(weight, number)))

        def larger(left: Any, right: Any) -> Any:
            return builder.select(builder.icmp_signed(">", left, right), left, right)

        total = builder.load(lanes(start, given[3]), align=2)
        contrast = builder.add(
            differing(one, builder.add(one, two), total, builder.sub, weight_two),
            differing(index(0), one, zero, builder.add, weight_one),
        )
        size, kept = larger(contrast, builder.sub(zero, contrast)), lanes(out, given[1])
        builder.store(larger(size, builder.load(kept, align=2)), kept, align=2)

    return types.void(best, at, totals, row, tiles, tile, other, groups), generate


def _never_unroll(branch: Any) -> None:
    """Mark the loop that this branch repeats. Unrolled, its counts would not fit in the registers."""
    module = branch.module
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = loop, module.add_metadata(["llvm.loop.unroll.disable"])
    branch.set_metadata("llvm.loop", loop)

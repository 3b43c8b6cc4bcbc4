"""Indicators packed in words, and the count of the samples in whom two of them differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from models.arrays import Bools, Ints
from models.compiled import aligned_zeros, compiled

# A tile is the indicators that meet another at once. Their counts fit in the vector registers.
TILE_BYTES = 512


def packed(indicators: Bools, groups: Sequence[Bools], word: np.dtype[Any]) -> tuple[Ints, Ints]:
    """The bits (permutations × tiles × words × indicators), and the words (permutations × groups).

    Each group is permutations × samples, and starts a new word.
    """
    members = np.ascontiguousarray(np.stack(groups, axis=1))
    words = -(-members.sum(axis=2) // (8 * word.itemsize))
    size = TILE_BYTES // word.itemsize
    shape = len(words), -(-indicators.shape[1] // size), int(words.sum(axis=1).max()), size
    tiles = aligned_zeros(shape, word)
    _pack(indicators, members, tiles)
    return tiles, words


@compiled()
def _pack(indicators: Bools, members: Bools, tiles: Ints) -> None:
    width, size, integer = 8 * tiles.itemsize, tiles.shape[3], tiles.dtype.type
    for tile, permutation in np.ndindex(tiles.shape[1], len(tiles)):
        place = 0
        for group in members[permutation]:
            for row in range(group.size):
                if group[row]:
                    word, bit = (
                        tiles[permutation, tile, place // width],
                        integer(1 << place % width),
                    )
                    bits = indicators[row, tile * size : (tile + 1) * size]
                    for column in range(bits.size):
                        word[column] |= bit if bits[column] else integer(0)
                    place += 1
            place += -place % width


@intrinsic  # type: ignore[untyped-decorator]
def keep_larger(
    _typing: Any,
    best: Any,
    at: Any,
    totals: Any,
    row: Any,
    tiles: Any,
    tile: Any,
    other: Any,
    plan: Any,
) -> Any:
    """Raise tile `at` of `best` to |w₁d₁ + w₂(t − d₂)|, where t is tile `row` of `totals`.

    d₁ and d₂ count the samples of two groups in whom the indicators of `tile` differ from `other`.
    `tiles` is tiles × words × indicators. `plan` has each group's words, w₁, w₂, and then an early
    exit: so many words of each, after which a tile is left if all its sums lie in a range, given by its
    start and length. This is written in vectors because numba would count in memory, at a third of
    the speed.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        number, index = context.get_value_type(tiles.dtype), given[1].type
        count = 8 * TILE_BYTES // number.width
        vector = ir.VectorType(number, count)
        zero, first = vector(None), ir.VectorType(ir.IntType(32), count)(None)
        out, shared, words = (
            context.make_array(signature.args[k])(context, builder, given[k]) for k in (0, 2, 4)
        )
        plan = cgutils.unpack_tuple(builder, given[7])
        words_1, words_2, weight_1, weight_2, early_1, early_2, low, span = plan

        def call(name: str, result: Any, value: Any) -> Any:
            kind, name = ir.FunctionType(result, [vector]), f"llvm.{name}.v{count}{number}"
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])

        def lanes(array: Any, position: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [position])

        def spread(value: Any) -> Any:
            narrow = builder.trunc(value, number)
            return builder.shuffle_vector(
                builder.insert_element(zero, narrow, number(0)), zero, first
            )

        def word(of_tile: Any, position: Any) -> Any:
            size = builder.extract_value(words.shape, 1)
            return lanes(words, builder.add(builder.mul(of_tile, size), position))

        def differing(begin: Any, end: Any) -> Any:
            total = cgutils.alloca_once_value(builder, zero)
            with cgutils.for_range(builder, end, begin) as loop:
                others = word(builder.udiv(given[6], index(count)), loop.index)
                column = builder.urem(given[6], index(count))
                bits = builder.gep(builder.bitcast(others, number.as_pointer()), [column])
                own = builder.load(word(given[5], loop.index), align=2)
                counts = call("ctpop", vector, builder.xor(spread(builder.load(bits)), own))
                builder.store(builder.add(builder.load(total), counts), total)
                body = builder.block
            _never_unroll(body.terminator)
            return builder.load(total)

        def weighted(begins: Any, ends: Any, total: Any) -> Any:
            second = differing(builder.add(words_1, begins[1]), builder.add(words_1, ends[1]))
            second = builder.mul(builder.sub(total, second), spread(weight_2))
            return builder.add(builder.mul(differing(begins[0], ends[0]), spread(weight_1)), second)

        def larger(left: Any, right: Any) -> Any:
            return builder.select(builder.icmp_unsigned(">", left, right), left, right)

        # Sums wrap around, so the size of a negative one is that of its complement.
        early, total = (early_1, early_2), builder.load(lanes(shared, given[3]), align=2)
        so_far = weighted((index(0), index(0)), early, total)
        furthest = call("vector.reduce.umax", number, builder.sub(so_far, spread(low)))
        with builder.if_then(builder.icmp_unsigned(">=", furthest, builder.trunc(span, number))):
            contrast = builder.add(so_far, weighted(early, (words_1, words_2), zero))
            negative, kept = builder.icmp_signed("<", contrast, zero), lanes(out, given[1])
            size = builder.select(negative, builder.sub(zero, contrast), contrast)
            builder.store(larger(size, builder.load(kept, align=2)), kept, align=2)

    return types.void(best, at, totals, row, tiles, tile, other, plan), generate


def _never_unroll(branch: Any) -> None:
    """Mark the loop that this branch repeats. Unrolled, its counts would not fit in the registers."""
    module = branch.module
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = loop, module.add_metadata(["llvm.loop.unroll.disable"])
    branch.set_metadata("llvm.loop", loop)

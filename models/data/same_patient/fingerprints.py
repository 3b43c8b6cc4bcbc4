"""Digests of samples' values. They recognise an exact copy, and no value can be read from them."""

from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from models.arrays import Floats, Ints

# Two people do not share this many different values, so such a sample is known under any id.
FEWEST_DISTINCT = 10
# Enough of a sample's values to find that many different ones.
VALUES_COUNTED = 200
# With a tenth of the genes cut at random, some block is whole 99.9% of the time.
BLOCKS, GENES_PER_BLOCK = 24, 12
# Stands for a block whose values are so few that they could be guessed, or be a stranger's too.
NO_DIGEST = 0


def gene_blocks(gene_index: Ints) -> Ints:
    """Blocks × genes: the first of these genes, in as many whole blocks as there may be."""
    blocks = min(BLOCKS, gene_index.size // GENES_PER_BLOCK)
    return gene_index[: blocks * GENES_PER_BLOCK].reshape(blocks, GENES_PER_BLOCK)


def digests(samples: Sequence[str], values: Floats, used: Ints | None = None) -> Ints:
    """Versions × samples: fingerprints of all of a sample's values, and of the `used` genes'.

    The second version is for a short signature, whose genes may come alone.
    """
    versions = [values]
    if used is not None and FEWEST_DISTINCT <= used.size < values.shape[1]:
        versions.append(values.take(used, axis=1))
    return np.array([fingerprints(list(map(_id_if_needed, samples, v)), v) for v in versions])


def block_digests(values: Floats, blocks: Ints) -> Ints:
    """Blocks × samples: fingerprints that outlast the loss of genes outside the block."""
    rows = (
        np.nan_to_num(values[:, blocks].astype("<f4")).swapaxes(0, 1).reshape(-1, blocks.shape[1])
    )
    distinct = 1 + np.count_nonzero(np.diff(np.sort(rows)), axis=1) - (rows == 0).any(axis=1)
    found = np.where(distinct >= FEWEST_DISTINCT, fingerprints([""] * len(rows), rows), NO_DIGEST)
    return found.reshape(len(blocks), len(values))


def fingerprints(samples: list[str], values: Floats) -> Ints:
    """A digest of each sample's id and values, from which neither can be read."""
    rows = values.astype("<f4", copy=False)
    pairs = zip(samples, rows if np.isfinite(rows).all() else np.nan_to_num(rows), strict=True)
    found = (blake2b(name.encode() + row.tobytes(), digest_size=8).digest() for name, row in pairs)
    return np.frombuffer(b"".join(found), "<i8")


def identifies_a_patient(values: Floats) -> bool:
    """Whether one sample's values are so varied that no other person's could equal them."""
    counted = np.flatnonzero(np.abs(values) > 0)[:VALUES_COUNTED]
    return np.unique(values[counted].astype(np.float32)).size >= FEWEST_DISTINCT


def exact_copies(expression: Floats) -> list[tuple[int, int]]:
    """Each row of samples × features that has exactly an earlier row's values, after that row."""
    # Rows that differ nearly always do so within a few genes, which spares hashing them whole.
    some = [row.tobytes() for row in expression[:, :: 1 + expression.shape[1] // VALUES_COUNTED]]
    counts, repeats = Counter(some), []
    earlier: dict[int, int] = {}
    for row in (row for row, values in enumerate(some) if counts[values] > 1):
        first = earlier.setdefault(int(fingerprints([""], expression[row, None])[0]), row)
        if first != row and identifies_a_patient(expression[row]):
            repeats.append((first, row))
    return repeats


def _id_if_needed(sample: str, values: Floats) -> str:
    return "" if identifies_a_patient(values) else sample

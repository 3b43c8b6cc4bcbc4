"""The non-linear coarse step: genes that act through their spread, a curve or an interaction."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from models.arrays import Bools, Floats, Ints
from models.compiled import compiled
from models.selection.coarse import largest
from models.selection.design import Design, gene_blocks
from models.selection.pairs import PairTest
from models.selection.t_test import t_test

# The chance that noise alone passes either test, after Bonferroni's correction.
FAMILYWISE_ERROR = 0.05
# With u a gene's rank from 0 to 1, its Fourier terms are cos(kπu) and sin(kπu) for these k.
COSINES, SINES = (2, 3, 4), (3, 4, 5)
# In standard deviations. Outliers must not decide a test this far into the tail.
LARGEST_DEVIATION = 2.0
# Forward selection fits every candidate at every step, so each test offers only a few.
CANDIDATES_PER_TEST = 8
# Fourier terms multiply the pairs, so only the most variable of every so many genes have them.
FOURIER_ONE_IN = 4
# Enough to spread the cost of what they share, while their packed copies stay small.
PERMUTATIONS_PER_PAIR_TEST = 50


@dataclass(frozen=True)
class Candidate:
    """A gene, or a pair of genes, that a screening test offers to forward selection."""

    gene_index: tuple[int, ...]
    relative_z: float
    """The z-score over its critical value, so that above 1 is significant."""


def _critical(tests: int) -> float:
    """Bonferroni's critical z. The error is split between two tails of two families of tests."""
    return float(-ndtri(FAMILYWISE_ERROR / 4 / max(tests, 1)))


def _z(values: Floats, labels: Floats, *, only_largest: bool = False) -> Floats:
    """Permutations × features: the correlation times √n, whose tail is shorter than that of t."""
    test = t_test(values, labels)
    t, freedom = np.abs(test.t), test.degrees_of_freedom
    t = t.max(axis=1, initial=0, keepdims=True) if only_largest else t
    return np.asarray(t * np.sqrt((freedom + 1) / (freedom + t**2)))


@compiled()
def _quantiles(values: Floats, orders: Ints) -> Floats:
    """Each gene's mid-ranks, from 0 to 1, given the `orders` that sort it. All are genes × samples."""
    quantiles, samples = np.empty(values.shape, np.float32), values.shape[1]
    for gene, order in enumerate(orders):
        start = 0
        for stop in range(1, samples + 1):
            if stop == samples or values[gene, order[stop]] != values[gene, order[start]]:
                for tied in range(start, stop):
                    quantiles[gene, order[tied]] = (start + stop) / 2 / samples
                start = stop
    return quantiles


class NonlinearScreen:
    """Tests for a non-linear association of genes with the class.

    Every gene gets Levene's test of spread and the t-test. The `paired` most variable are also
    tested in pairs, and the most variable of those through sines and cosines of their rank.
    """

    def __init__(self, design: Design, paired: int) -> None:
        self.design = design
        pool = largest(design.sd, paired) if paired else np.empty(0, int)
        pool = pool[design.sd[pool] > 0]
        finer = pool[: paired // FOURIER_ONE_IN]
        values = design.by_gene[pool]
        ranked = values[: finer.size]
        angle = np.pi * _quantiles(ranked, ranked.argsort(axis=1)).T.copy()
        self.fourier_terms = np.hstack(
            [np.cos(k * angle) for k in COSINES] + [np.sin(k * angle) for k in SINES]
        )
        self.fourier_genes = np.tile(finer, len(COSINES + SINES))
        # No value lies between the two middle ones, so the lower serves as the median.
        above_median = values > np.sort(values)[:, (values.shape[1] - 1) // 2, None]
        self.indicators = np.ascontiguousarray(np.hstack([above_median.T, self.fourier_terms > 0]))
        self.indicator_genes = np.concatenate([pool, self.fourier_genes])
        self.critical_for_pairs = _critical(self.indicator_genes.size**2 // 2)

    def significant(self, labels: Floats) -> Bools:
        """For each permutation (`labels` is samples × permutations), whether a non-linear test is."""
        critical = _critical(self.design.sd.size + self.fourier_genes.size)
        found = np.asarray(self._shaped(labels, only_largest=True).max(axis=1) > critical)
        rest = np.flatnonzero(~found)
        for start in range(0, rest.size, PERMUTATIONS_PER_PAIR_TEST):
            at = rest[start : start + PERMUTATIONS_PER_PAIR_TEST]
            test = PairTest(self.indicators, labels[:, at], above=self.critical_for_pairs)
            found[at] = test.z.max(axis=1, initial=0) > self.critical_for_pairs
        return found

    def __call__(self, labels: Floats) -> list[list[Candidate]]:
        """For each permutation the candidates, strongest first."""
        expression = self.design.expression
        every = np.arange(expression.shape[1])
        gene_of_test = np.concatenate([every, self.fourier_genes])
        pairs = PairTest(self.indicators, labels)
        return [
            sorted(
                [
                    *_singles(nonlinear_z, gene_of_test),
                    *_singles(linear_z, every),
                    *self._pairs(*pairs.strongest(permutation, CANDIDATES_PER_TEST)),
                ],
                key=lambda candidate: -candidate.relative_z,
            )
            for permutation, (nonlinear_z, linear_z) in enumerate(
                zip(self._shaped(labels), _z(expression, labels), strict=True)
            )
        ]

    def _shaped(self, labels: Floats, *, only_largest: bool = False) -> Floats:
        """Permutations × tests: z for each gene's spread, and then for each Fourier term."""
        z = partial(_z, labels=labels, only_largest=only_largest)
        spread = [z(self._deviations(b)) for b in gene_blocks(*self.design.expression.shape)]
        return np.hstack([*spread, z(self.fourier_terms)])

    def _deviations(self, block: slice) -> Floats:
        """Levene's test of spread is the t-test on these."""
        deviations = np.abs(self.design.expression[:, block])
        most = LARGEST_DEVIATION * self.design.sd[block]
        return np.asarray(np.minimum(deviations, most.astype(deviations.dtype), out=deviations))

    def _pairs(self, pairs: Ints, z: Floats) -> list[Candidate]:
        critical = self.critical_for_pairs
        return [
            Candidate(
                tuple(np.unique(self.indicator_genes[pair]).tolist()), float(strength) / critical
            )
            for pair, strength in zip(pairs, z, strict=True)
        ]


def _singles(z: Floats, gene_index: Ints) -> list[Candidate]:
    # One gene can fill a place for each of its Fourier terms.
    count = CANDIDATES_PER_TEST * (1 + len(COSINES + SINES))
    strongest: dict[int, float] = {}
    for at in largest(z, count):
        strongest.setdefault(int(gene_index[at]), float(z[at]))
    critical = _critical(z.size)
    candidates = [
        Candidate((gene,), value / critical) for gene, value in strongest.items() if value
    ]
    return candidates[:CANDIDATES_PER_TEST]

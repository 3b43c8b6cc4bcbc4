"""Recognising one of a model's own training samples, one sample at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Bools, Floats, Ints, column_means
from models.data.normalisation import Transform
from models.data.normalisation_rules import logs_if_unlogged
from models.data.same_patient import sample_matching as matching
from models.data.same_patient.fingerprints import NO_DIGEST, block_digests, digests, gene_blocks
from models.data.same_patient.overlap import accession
from models.findings import warning
from models.scoring.locked import LockedModel
from models.scoring.stored_model import StoredModel

PROFILE_GENES = max(matching.NEAR_COPY_RATIOS)
# A sample with this share of those genes is compared on all, with the others at their means.
NEARLY_COMPLETE = 0.95
# On too few genes to know a sample by, it needs its id and values within this many SDs.
ROUNDING = 0.2
NOT_FOUND = -1
TRAINING_SAMPLE = warning(
    "training_sample",
    "The model was trained on this patient, so this result is fitted to their known outcome. "
    "The evidence on held-out patients does not apply to it.",
)


@dataclass(frozen=True)
class TrainingProfiles:
    """The training samples in a few genes, by which a rounded or rescaled one is recognised.

    These are patients' values. They are kept apart from the model file, and erased with the cohort.
    """

    samples: tuple[str, ...]
    gene_index: Ints
    transform: Transform
    expression: Floats
    """Samples × these genes, after the transform."""

    def rows_of(self, samples: Sequence[str], values: Floats) -> Ints:
        """For each of samples × the model's features, its training row, or `NOT_FOUND`."""
        rows = np.array([self._rows.get(accession(name), NOT_FOUND) for name in samples], int)
        with np.errstate(all="ignore"):
            logs = self.transform(values[:, self.gene_index].astype(np.float32))
            # A sample is compared on the genes that it has, whatever the others in its batch have.
            alike: dict[bytes, list[int]] = {}
            for k, present in enumerate(np.isfinite(logs)):
                complete = np.count_nonzero(present) >= NEARLY_COMPLETE * present.size
                alike.setdefault((present | complete).tobytes(), []).append(k)
            for pattern, members in alike.items():
                named = [samples[k] for k in members]
                for row, k in self._copies(named, logs[members], np.frombuffer(pattern, bool)):
                    rows[members[k]] = row
        return rows

    def _copies(self, samples: list[str], logs: Floats, genes: Bools) -> list[list[int]]:
        """Pairs of a training row and one of these samples, which have these genes."""
        known, means, spread = self._profiles, self._means, self._spread
        if not genes.all():
            logs, means, spread = logs[:, genes], means[genes], spread[genes]
            known = matching.as_profiles(self.expression[:, genes], means, spread)
        pairs = []
        if means.size < matching.FEWEST_COARSE_GENES:
            for k, row in enumerate(map(self._rows.get, samples)):
                if row is not None and means.size:
                    differs = np.abs(logs[k] - self.expression[row, genes]) > ROUNDING * spread
                    pairs += [] if differs.any() else [[row, k]]
        new = matching.as_profiles(logs, means, spread)
        return [*pairs, *matching.copies_among(known, new, logs).tolist()]

    @cached_property
    def _rows(self) -> dict[str | None, int]:
        """By id, and by TCGA patient or GSM number."""
        named = enumerate(self.samples)
        return {key: k for k, name in named for key in (name, accession(name)) if key}

    @cached_property
    def _means(self) -> Floats:
        return column_means(self.expression)

    @cached_property
    def _spread(self) -> Floats:
        return np.asarray(matching.centred(self.expression).std(axis=0))

    @cached_property
    def _profiles(self) -> Floats:
        return matching.as_profiles(self.expression, self._means, self._spread)


def training_profiles(
    model: LockedModel, samples: Sequence[str], values: Floats
) -> TrainingProfiles:
    """The profiles of the training samples × the model's features, as uploaded."""
    genes = _likeliest_sent(model)[:PROFILE_GENES]
    transform = logs_if_unlogged(matching.spaced(values))
    logs = transform(values[:, genes].astype(np.float32))
    return TrainingProfiles(tuple(samples), genes, transform, logs)


def training_fingerprints(
    model: LockedModel, samples: Sequence[str], values: Floats
) -> tuple[Ints, Ints]:
    """A stored model's `fingerprints` and `fingerprint_blocks`, from its training samples."""
    blocks = gene_blocks(_likeliest_sent(model))
    whole = digests(samples, values, model.scorer.features)
    return np.vstack([whole, block_digests(values, blocks)]).ravel(), blocks


def _likeliest_sent(model: LockedModel) -> Ints:
    """The features that vary: the signature by falling weight, then the others by falling spread."""
    used, weight = model.scorer.features, np.full(model.spread.size, -1.0)
    weight[used] = model.scorer.importance(model.spread[used])
    order = np.lexsort((-model.spread, -weight))
    return np.asarray(order[model.spread[order] > 0])


class Fingerprints:
    """A stored model's digests of its training samples, ready to be looked up."""

    def __init__(self, stored: StoredModel) -> None:
        self._blocks, self._used = stored.fingerprint_blocks, stored.locked.scorer.features
        self._position = {digest: k for k, digest in enumerate(stored.fingerprints.tolist())}
        self._position.pop(NO_DIGEST, None)

    def positions(self, samples: Sequence[str], values: Floats, thorough: bool = True) -> Ints:
        """For each of samples × the model's features, a position in `fingerprints`, or `NOT_FOUND`.

        A position, modulo the number of training samples, is a training row. Unless `thorough`, a
        sample that has a block's digest is not also digested whole, which takes far longer.
        """
        found, whole = np.full(len(values), NOT_FOUND), np.arange(len(values))
        with np.errstate(over="ignore"):
            if self._blocks is not None and self._blocks.size:
                by_block = block_digests(values, self._blocks)
                found = self._look_up(by_block)
                unknown = found == NOT_FOUND
                whole = np.flatnonzero(unknown & (thorough | (by_block == NO_DIGEST).all(axis=0)))
            if whole.size:
                named = [samples[k] for k in whole.tolist()]
                found[whole] = self._look_up(digests(named, values[whole], self._used))
        return found

    def _look_up(self, versions: Ints) -> Ints:
        position = self._position.get
        return np.array(
            [max(position(d, NOT_FOUND) for d in own) for own in versions.T.tolist()], int
        )

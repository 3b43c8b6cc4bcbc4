"""Functions of a large Gram matrix times given vectors, without its eigendecomposition."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, ratio
from models.methods.ridge.gram import Gram


@dataclass(frozen=True)
class RitzPairs:
    """Approximate eigenpairs of K = XXᵀ, a few for each start vector, which lies in their span."""

    values: Floats
    """Starts × steps."""
    coordinates: Floats
    """Starts × steps: each start vector on its own Ritz vectors."""
    rotation: Floats
    """Starts × steps × steps: each column is a Ritz vector on `lanczos_vectors`."""
    lanczos_vectors: Floats
    """Starts × steps × samples, orthonormal within a start."""

    def __getitem__(self, starts: slice) -> "RitzPairs":
        return RitzPairs(*(field[starts] for field in vars(self).values()))

    def expand(self, coordinates: Floats) -> Floats:
        """Starts × samples, from coordinates on the Ritz vectors, starts × steps."""
        weights = np.matvec(self.rotation, coordinates).astype(self.lanczos_vectors.dtype)
        return np.asarray(np.vecmat(weights, self.lanczos_vectors))


def ritz_pairs(gram: Gram, starts: Floats, known: Floats, steps: int) -> RitzPairs:
    """The Lanczos process on K from each row of `starts`, any number × samples.

    It keeps orthogonal to the `known` eigenvectors, samples × any number, and so sees only the rest
    of K. No row's result depends on the others.
    """
    count, samples = starts.shape
    starts = starts - starts @ known @ known.T
    vectors = np.empty((count, steps, samples), starts.dtype)
    tridiagonal = np.zeros((count, steps, steps))
    lengths = np.linalg.norm(starts, axis=1, keepdims=True)
    vectors[:, 0] = ratio(starts, lengths)
    for step in range(steps):
        latest, so_far = vectors[:, step], vectors[:, : step + 1]
        product = gram.times(latest)
        tridiagonal[:, step, step] = np.vecdot(product, latest)
        if step + 1 < steps:
            product -= product @ known @ known.T
            product -= np.vecmat(np.matvec(so_far, product), so_far)
            tridiagonal[:, step + 1, step] = length = np.sqrt(np.vecdot(product, product))
            vectors[:, step + 1] = ratio(product, length[:, None])
    values, rotation = np.linalg.eigh(tridiagonal, UPLO="L")
    return RitzPairs(values.clip(0), lengths * rotation[:, 0], rotation, vectors)

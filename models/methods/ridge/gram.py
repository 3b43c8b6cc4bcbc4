"""The Gram matrix K = XXᵀ of centred samples × genes, and its eigenpairs."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, qr

from models.arrays import Floats, Ints
from models.data.strata import centred_on

# An eigenvalue below this many machine epsilons of the largest is rounding error.
ROUNDING_EPSILONS = 10
# With more samples and genes than this, a full eigendecomposition would take most of a job's time.
LARGEST_EXACT = 1_200
# Then the leading eigenpairs are found by this many steps of subspace iteration.
SUBSPACE_STEPS = 5


@dataclass(frozen=True)
class Gram:
    """K, held as itself or as X, whichever is smaller."""

    matrix: Floats
    """K, samples × samples, if `formed`. Otherwise X, which has more samples than genes."""
    formed: bool

    @staticmethod
    def of(centred: Floats) -> "Gram":
        """From X, samples × genes."""
        formed = len(centred) <= centred.shape[1]
        return Gram(centred @ centred.T if formed else centred, formed)

    @property
    def large(self) -> bool:
        """Whether K's rank may be too high to find all its eigenpairs."""
        return bool(min(self.matrix.shape) > LARGEST_EXACT)

    def among(self, rows: Ints, strata: Ints) -> "Gram":
        """That of these rows of X, centred afresh within the strata (n_samples,)."""
        centred = centred_on(self.matrix[rows], strata[rows])
        if not self.formed:
            return Gram.of(centred)
        return Gram(centred_on(centred.take(rows, axis=1).T, strata[rows]), True)

    def times(self, vectors: Floats) -> Floats:
        """Each row of `vectors` (any number × samples) times K."""
        return vectors @ self.matrix if self.formed else vectors @ self.matrix @ self.matrix.T

    def eigenpairs(self, most: int | None = None) -> tuple[Floats, Floats]:
        """Eigenvalues and vectors (samples × values), without those that are only rounding.

        With `most` only the largest are found, and for a large K approximately.
        """
        if most and self.large:
            basis = self._leading_subspace(most)
            values, rotation = _eigenpairs(self.times(basis.T) @ basis)
            return values, basis @ rotation
        if self.formed:
            return _eigenpairs(self.matrix, most)
        values, vectors = _eigenpairs(self.matrix.T @ self.matrix, most)
        return values, self.matrix @ (vectors / np.sqrt(values))

    def _leading_subspace(self, size: int) -> Floats:
        """An orthonormal basis, samples × `size`, from a fixed random start (Halko et al. 2011)."""
        start = np.random.default_rng(0).standard_normal((len(self.matrix), size))
        basis = start.astype(self.matrix.dtype)
        for _ in range(SUBSPACE_STEPS):
            basis, _ = qr(self.times(basis.T).T, mode="economic", check_finite=False)
        return basis


def _eigenpairs(symmetric: Floats, most: int | None = None) -> tuple[Floats, Floats]:
    size = len(symmetric)
    index_range = (size - most, size - 1) if most and most < size else None
    driver = "evx" if index_range else "evd"
    values, vectors = eigh(
        symmetric, subset_by_index=index_range, driver=driver, check_finite=False
    )
    real = values > ROUNDING_EPSILONS * np.finfo(vectors.dtype).eps * values.max(initial=0)
    return values[real], vectors[:, real]

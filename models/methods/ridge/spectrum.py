"""Ridge regression for every penalty and outcome, from one eigendecomposition."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats
from models.methods.ridge.gram import Gram
from models.methods.ridge.lanczos import RitzPairs, ritz_pairs

# With K's diagonal averaging 1, a penalty c says that the genes explain 1 / (1 + c) of the variance.
PENALTIES = np.geomspace(0.03, 300, 17)
# Before seeing the outcome, c is log-normal around 2: they explain about a third.
PRIOR_MEDIAN_PENALTY = 2
LOG_PRIOR = -0.5 * np.log(PENALTIES / PRIOR_MEDIAN_PENALTY) ** 2
# Samples a patient. Below this, the few replicates cannot sway the marginal likelihood.
REPLICATED_FROM = 1.05
# Of a large K, this many leading eigenpairs are found.
LEADING = 64
# The rest of each fit takes Lanczos steps, which converge the slower the smaller the penalty is. So
# it is done again with each of these numbers, while its likeliest penalty is below the one beside it.
STEPS_BELOW_PENALTY = ((3, np.inf), (12, 5), (48, 0.5))
# Random vectors that estimate the rest of the log determinant. They add 1 / PROBES to the variance
# that the likelihood has from the outcome's own noise.
PROBES = 16


@dataclass(frozen=True)
class Spectrum:
    """The eigenpairs of the Gram matrix K = XXᵀ: all, or for a large K the leading ones."""

    gram: Gram
    vectors: Floats
    """Samples × values."""
    values: Floats

    @staticmethod
    def of(gram: Gram) -> "Spectrum":
        """Decompose K."""
        values, vectors = gram.eigenpairs(LEADING if gram.large else None)
        return Spectrum(gram, vectors, values.astype(float))

    def projections(
        self, responses: Floats, n_strata: int = 1
    ) -> Iterator[tuple[Bools, "Projection"]]:
        """All responses (permutations × samples) in the eigenbasis, then any that need more steps."""
        penalty = np.zeros(len(responses))
        for steps, below in STEPS_BELOW_PENALTY:
            if not (rows := penalty < below).any():
                return
            yield rows, (found := self._project(responses[rows], steps, n_strata))
            if not found.ritz:
                return
            penalty[rows] = PENALTIES[(found.log_likelihood() + LOG_PRIOR).argmax(axis=1)]

    def _project(self, responses: Floats, steps: int, n_strata: int) -> "Projection":
        vectors, values, ritz = self.vectors, self.values, None
        given = responses.astype(vectors.dtype)
        coordinates = given @ vectors
        log_determinant = np.log1p(values[:, None] / PENALTIES).sum(axis=0)
        if self.gram.large:
            # Stochastic Lanczos quadrature (Ubaru, Chen and Saad 2017). With as many steps as the
            # responses get, its error offsets theirs in the likelihood.
            probes = np.random.default_rng(0).choice([-1, 1], (PROBES, len(vectors)))
            starts = np.vstack([probes, given], dtype=given.dtype)
            both = ritz_pairs(self.gram, starts, vectors, steps)
            probed, ritz = both[:PROBES], both[PROBES:]
            logs = np.log1p(probed.values[..., None] / PENALTIES)
            log_determinant += np.vecmat(probed.coordinates**2, logs).mean(axis=0)
            values = np.hstack([np.broadcast_to(values, coordinates.shape), ritz.values])
            coordinates = np.hstack([coordinates, ritz.coordinates])
        totals, freedom = np.vecdot(responses, responses), len(vectors) - n_strata
        return Projection(vectors, ritz, values, coordinates, totals, log_determinant, freedom)


@dataclass(frozen=True)
class Projection:
    """Responses on the eigenvectors of K. Ritz vectors stand in for any that were not found."""

    vectors: Floats
    ritz: RitzPairs | None
    values: Floats
    """The eigenvalues; with Ritz values, permutations × eigenvalues."""
    coordinates: Floats
    """Permutations × eigenvalues."""
    sums_of_squares: Floats
    """Of each whole response."""
    log_determinant: Floats
    """Of I + K / c, for each of `PENALTIES`."""
    freedom: int
    """The samples less the strata, within which the responses are centred."""

    def times(self, function_values: Floats) -> Floats:
        """f(K) times each response, permutations × samples, given f of `values`."""
        vectors, scaled = self.vectors, function_values * self.coordinates
        found = vectors.shape[1]
        product = scaled[:, :found].astype(vectors.dtype) @ vectors.T
        return product + self.ritz.expand(scaled[:, found:]) if self.ritz else product

    def mean_inverse(self, samples_per_patient: float) -> Floats:
        """The posterior mean of 1 / (eigenvalue + c) over penalties c: permutations × eigenvalues.

        Averaging over c is steadier than tuning it, and needs no inner folds. With several samples
        a patient the likelihood would reward recognising patients, so only the prior is used.
        """
        inverse = 1 / (self.values[..., None] + PENALTIES * samples_per_patient)
        log_weight = np.tile(LOG_PRIOR, (len(self.coordinates), 1))
        if samples_per_patient < REPLICATED_FROM:
            log_weight += self.log_likelihood()
        weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
        return _row_products(weight / weight.sum(axis=1, keepdims=True), inverse.mT)

    def log_likelihood(self) -> Floats:
        """The log marginal likelihood, up to a constant: permutations × penalties.

        A response, centred within its strata, is taken as N(0, σ²(K + cI)), with σ² integrated out.
        """
        squares = np.square(self.coordinates, dtype=float)
        outside = np.maximum(self.sums_of_squares - squares.sum(axis=1), 0)
        determinant = self.log_determinant + self.freedom * np.log(PENALTIES)
        quadratic_form = _row_products(squares, 1 / (self.values[..., None] + PENALTIES))
        quadratic_form += outside[:, None] / PENALTIES + np.finfo(float).tiny
        return np.asarray(-(determinant + self.freedom * np.log(quadratic_form)) / 2)


def _row_products(rows: Floats, matrices: Floats) -> Floats:
    """Each row times the one matrix, or times its own."""
    return np.asarray(rows @ matrices if matrices.ndim == 2 else np.vecmat(rows, matrices))

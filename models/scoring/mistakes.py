"""Named mistakes in a sample's values, each tested as a hypothesis against the training distribution.

A mistake is an affine map of the sound values. Its log likelihood ratio is the log density of the
sample with the map undone, Jacobian included, less that of the sample as sent (`gene_covariance`).
Its threshold is set on held-out training samples, as Neyman and Pearson would: low where the mistake
is plain to see, and high where sound patients can look the same.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.data.normalisation import GeneLogs
from models.scoring.gene_covariance import (
    LARGEST_Z,
    TINY,
    GeneCovariance,
    cross_fit,
    log_density,
    upper_normal,
)


@dataclass(frozen=True)
class Mistake:
    """One way in which values come to be on another scale than the model's."""

    looks_like: str
    """Completes "These look like"."""
    factor: float
    """What multiplies the values to undo it."""
    least: float
    """The lowest threshold of its log likelihood ratio: the higher, the more a sound batch mimics it."""
    least_together: float = 0.5
    """The same for the mean ratio of samples that are sent together."""


LN_2, LOG10_2 = float(np.log(2)), float(np.log10(2))
MISTAKES = (
    Mistake("natural logs; send log2", 1 / LN_2, -2),
    Mistake("log10; send log2", 1 / LOG10_2, -2),
    Mistake("log2, where the training values were natural logs; send those", LN_2, 8, 5),
    Mistake("log2, where the training values were log10; send those", LOG10_2, 8, 5),
    Mistake("values that run the other way, as Ct and ΔCt do against log expression", -1, 1.5),
    Mistake("values all raised or lowered by one amount, as by another normalisation", 1, 2, 3),
    Mistake("z-scores; send them as they were before standardising", 1, 1.5),
)
LOG_BASES, REVERSED, SHIFTED, Z_SCORES = slice(4), 4, 5, 6
"""Positions in `MISTAKES`. A reversal and a shift come with an unknown constant."""
_WITH_CONSTANT = slice(REVERSED, SHIFTED + 1)
_FACTORS = np.array([mistake.factor for mistake in MISTAKES])
_LEAST = np.array([mistake.least for mistake in MISTAKES])
_LEAST_TOGETHER = np.array([mistake.least_together for mistake in MISTAKES])

# What an unknown constant costs a hypothesis, in log likelihood: its range over its standard error.
UNKNOWN_CONSTANT = 2.5
# A threshold is this many SDs above the ratios of held-out training samples, which about 0.5% pass.
THRESHOLD_SDS = 2.6
# It is twice as many where their median is above this, since the test would then catch few mistakes
# for its false alarms; and for a shift, whose ratio has the long tail of a chi-square.
HARD_TO_TELL = -1
# That SD is multiplied by 1 + this / n, since few samples give a poor estimate.
SMALL_COHORT_INFLATION = 10
# The least threshold where none was learned: for format 1, or for a sample that lacks more than the
# next share of the genes.
DEFAULT_THRESHOLD, MOST_MISSING = 3, 0.1
# A mistake that changes no call is refused too when its ratio passes the threshold by this much,
# and also passes the second number.
CERTAIN_BEYOND, CERTAIN = 3, 6
# A sample is unlike the training cohort from this many SDs of distance. The same number below the
# mean is nearer to the training means than any patient: it is an example, and no sign of a mistake.
FAR, NEAR = 2.8, -3.5
# A mistake explains nothing if, with it undone, the sample still lies this far out.
UNEXPLAINED = 6
# With a larger share of its genes far out, a sample's distance counts them in full.
MANY_OUTLIERS = 0.25
# A calibration widens the SD of the distance by at most this factor, since few samples estimate it poorly.
MOST_WIDENING = 1.5

# From this many different samples, a request is also judged as a whole.
FEWEST_TOGETHER = 10
# There each ratio counts for at most this much, and a sample whose ratio is below the second number
# is sound whatever the others are.
LARGEST_RATIO, CLEARLY_SOUND = 6, -14
# Samples are from another platform if their median distance passes the first, but for those that lie
# the second below that median.
FAR_TOGETHER, WELL_BELOW_OTHERS = 1.7, 3
# On this few genes much of a distance's SD is chance, which a median averages out, so it counts for more.
FEW_GENES, FEW_GENES_GAIN = 30, 1.5
# What a threshold has above this is taken from the ratios.
HIGH_THRESHOLD = 7


@dataclass(frozen=True)
class Scale:
    """How some genes' centred values came from the logs that were sent: (log − centre) × gain."""

    centre: Floats
    gain: Floats
    spread: Floats
    """The genes' training SDs."""
    gene_logs: GeneLogs | None = None
    """Theirs, if the logs were made here from z-scores, which a wrong factor then multiplied."""

    @staticmethod
    def of(
        features: Ints, centre: Floats, gain: Floats, spread: Floats, logs: GeneLogs | None
    ) -> "Scale":
        """The scale of the genes at `features`, from the arrays of all features."""
        own = logs and GeneLogs(logs.lowest[features], logs.offset[features])
        return Scale(centre[features], gain[features], spread[features], own)

    def undone(self, centred: Floats, constants: Floats) -> Floats:
        """Samples × mistakes × genes: centred samples × genes, with each mistake undone.

        `constants` is samples × mistakes: what is then still to be taken from every log.
        """
        slope, intercept = self.affine
        undone = np.asarray(
            centred[:, None] * slope + intercept - constants[:, :, None] * self.gain
        )
        if self.gene_logs:
            undone[:, LOG_BASES] = self._rescaled(centred, self.gene_logs)[0]
        return undone

    def log_jacobians(self, centred: Floats, present: Floats) -> Floats:
        """Samples × mistakes: the log Jacobian of `undone`, over the genes present."""
        jacobians = np.asarray(present @ self._log_slopes.T)
        if self.gene_logs:
            jacobians[:, LOG_BASES] += np.vecdot(
                self._rescaled(centred, self.gene_logs)[1], present[:, None]
            )
        return jacobians

    def _rescaled(self, centred: Floats, logs: GeneLogs) -> tuple[Floats, Floats]:
        """Centred values with each factor applied before the logarithm, and the log slope that adds."""
        centre, zero = np.nan_to_num(self.centre), logs.offset - logs.lowest
        before = np.exp2(centred / self.gain + centre)[:, None]
        after = (before - zero) * _FACTORS[LOG_BASES, None] + zero
        # Below the training minimum the logarithm goes on as a line, so that the map stays one to one.
        kept = np.maximum(after, logs.offset)
        rescaled = np.log2(kept) + (after - kept) / (kept * LN_2)
        return (rescaled - centre) * self.gain, np.log(before / kept)

    @cached_property
    def _log_slopes(self) -> Floats:
        return np.asarray(np.log(np.abs(self.affine[0])))

    @cached_property
    def affine(self) -> tuple[Floats, Floats]:
        """The slope and intercept, each mistakes × genes, that undo a mistake in centred values."""
        slope = np.outer(_FACTORS, np.ones_like(self.gain))
        centre = np.nan_to_num(self.centre)
        intercept = (slope - 1) * centre * self.gain
        slope[Z_SCORES], intercept[Z_SCORES] = self.spread / self.gain, self.spread * centre
        return slope, intercept


@dataclass(frozen=True)
class Suspicion:
    """What the tests say of some samples. Each array is samples × mistakes, but for the last two."""

    log_ratios: Floats
    """−inf for a mistake that cannot happen to this assay."""
    thresholds: Floats
    constants: Floats
    """The likeliest unknown constant of each mistake."""
    distance_undone: Floats
    """The distance with the mistake undone, in SDs above that of sound samples."""
    distance: Floats
    """Each sample's distance as it was sent."""
    genes: Floats
    """How many genes each sample was tested on."""

    @property
    def suspected(self) -> Bools:
        """The mistakes for which a sample is refused if they would change its call."""
        is_patient = np.maximum(self.distance_undone, self.distance[:, None]) > NEAR
        explains = self.distance_undone < UNEXPLAINED
        return np.asarray((self.log_ratios > self.thresholds) & is_patient & explains)

    @property
    def statistics(self) -> Floats:
        """Samples × (mistakes, distance), to judge samples together by.

        A ratio with a high threshold is lowered, since sound samples then reach far as well.
        """
        ratios = self.log_ratios - np.maximum(self.thresholds - HIGH_THRESHOLD, 0)
        distance = self.distance * np.where(self.genes <= FEW_GENES, FEW_GENES_GAIN, 1)
        return np.concatenate([ratios, distance[:, None]], axis=1)

    @property
    def certain(self) -> Bools:
        """Those, if suspected, for which it is refused in any case."""
        return np.asarray(self.log_ratios > np.maximum(self.thresholds + CERTAIN_BEYOND, CERTAIN))


@dataclass(frozen=True)
class BatchLimits:
    """What replaces these three of a `MistakeTests` and its covariance, for a calibrated batch.

    A centre and a gain for each gene leave a batch its own correlations, and its own spread in noise and
    in brightness from sample to sample.
    """

    distance_mean: float
    distance_sd: float
    shift_threshold: float


@dataclass(frozen=True)
class MistakeTests:
    """The tests of `MISTAKES` on one set of genes."""

    covariance: GeneCovariance
    thresholds: Floats
    """Of each mistake's log likelihood ratio."""

    def within(self, limits: BatchLimits) -> "MistakeTests":
        """The tests for a calibrated batch."""
        mean, sd = limits.distance_mean, limits.distance_sd
        thresholds = self.thresholds.copy()
        thresholds[SHIFTED] = limits.shift_threshold
        return MistakeTests(
            replace(self.covariance, distance_mean=mean, distance_sd=sd), thresholds
        )

    def batch_limits(self, found: Suspicion) -> BatchLimits:
        """The limits that sound reference samples show, and none tighter than training's."""
        own, (middle, sd) = self.covariance, upper_normal(found.distance)
        shifts, threshold = found.log_ratios[:, SHIFTED], self.thresholds[SHIFTED]
        if np.isfinite(shifts).all():
            usual, spread = upper_normal(shifts)
            threshold = max(threshold, usual + 2 * THRESHOLD_SDS * spread)
        return BatchLimits(
            own.distance_mean + max(float(middle), 0) * float(np.median(own.sd(found.genes))),
            own.distance_sd * float(np.clip(sd, 1, MOST_WIDENING)),
            float(threshold),
        )

    def __call__(self, centred: Floats, scale: Scale, possible: Bools) -> Suspicion:
        """Test centred samples × the covariance's genes, NaN where missing, for possible mistakes."""
        covariance, missing = self.covariance, np.isnan(centred)
        present, centred = 1.0 - missing, np.where(missing, 0, centred)
        genes = np.maximum(present.sum(axis=1, keepdims=True), 1)
        per_sd = present / covariance.gene_sd
        slope, intercept = scale.affine
        weights = per_sd**2 * scale.gain
        constants = np.zeros((len(centred), len(MISTAKES)))
        free = _WITH_CONSTANT
        constants[:, free] = (weights * centred) @ slope[free].T + weights @ intercept[free].T
        constants /= np.maximum(weights @ scale.gain, TINY)[:, None]

        z = np.empty((len(centred), len(MISTAKES) + 2, centred.shape[1]))
        z[:, :-2], z[:, -2:] = scale.undone(centred, constants), centred[:, None]
        z *= per_sd[:, None]
        z[:, -1] = np.minimum(np.maximum(z[:, -1], -LARGEST_Z), LARGEST_Z)
        distances = covariance.distances(z, present)
        standardised = covariance.standardised(distances, genes)
        densities = log_density(distances, standardised, genes)
        ratios = densities[:, :-2] - densities[:, -2:-1] + scale.log_jacobians(centred, present)
        ratios[:, free] -= UNKNOWN_CONSTANT
        # A sample that is merely shifted also gains from the reversal's constant.
        ratios[:, REVERSED] -= np.maximum(ratios[:, SHIFTED], 0)
        ratios[:, ~possible] = -np.inf
        partial = genes < (1 - MOST_MISSING) * centred.shape[1]
        thresholds = np.maximum(self.thresholds, np.where(partial, DEFAULT_THRESHOLD, -np.inf))
        # Cutting z-scores off is for a few unusual genes, and must not hide a sample that is all out.
        all_out = (z[:, -1] != z[:, -2]).sum(axis=1) > np.maximum(MANY_OUTLIERS * genes[:, 0], 1)
        distance = np.where(all_out, standardised[:, -2], standardised[:, -1])
        return Suspicion(ratios, thresholds, constants, standardised[:, :-2], distance, genes[:, 0])


def default_tests(covariance: GeneCovariance) -> MistakeTests:
    """The tests where no held-out samples set their thresholds."""
    return MistakeTests(covariance, np.maximum(_LEAST, DEFAULT_THRESHOLD))


def learn_tests(centred: Floats, scale: Scale, features: Ints) -> MistakeTests:
    """The tests from centred training samples × the genes at `features`, NaN where missing."""
    covariance, folds = cross_fit(centred, scale.centre, features)
    if not folds:
        return default_tests(covariance)
    every = np.ones(len(MISTAKES), bool)
    ratios = [
        default_tests(fitted)(rows, replace(scale, centre=centre), every).log_ratios
        for fitted, centre, rows in folds
    ]
    middle, sd = upper_normal(np.vstack(ratios))
    margin = THRESHOLD_SDS * (1 + SMALL_COHORT_INFLATION / len(centred)) * sd
    margin[(middle > HARD_TO_TELL) | (np.arange(len(MISTAKES)) == SHIFTED)] *= 2
    return MistakeTests(covariance, np.maximum(middle + margin, _LEAST))


def shared_mistake(log_ratios: Floats) -> tuple[int, Bools] | None:
    """The mistake that samples × mistakes show as a whole, if any, and the samples that may share it."""
    different = np.unique(log_ratios[~np.isnan(log_ratios).any(axis=1)].round(6), axis=0)
    if len(different) < FEWEST_TOGETHER:
        return None
    bounded = np.clip(different, -LARGEST_RATIO, LARGEST_RATIO)
    at_least = bounded.mean(axis=0) - 2 * bounded.std(axis=0) / np.sqrt(len(bounded))
    shown = np.flatnonzero(at_least > _LEAST_TOGETHER)
    if not shown.size:
        return None
    mistake = int(shown[np.median(different[:, shown], axis=0).argmax()])
    return mistake, log_ratios[:, mistake] > CLEARLY_SOUND


def far_together(distances: Floats) -> Bools:
    """Which samples belong to a batch that lies too far from the training cohort as a whole."""
    different = np.unique(distances[np.isfinite(distances)].round(6))
    if different.size < FEWEST_TOGETHER or (median := np.median(different)) <= FAR_TOGETHER:
        return np.zeros(distances.size, bool)
    return np.asarray(distances > median - WELL_BELOW_OTHERS)

"""Batch correction for another lab or platform: a centre and a gain for each gene.

It is a location and scale model with the class as a covariate, as in ComBat (Johnson, Li and
Rabinovic 2007), with the training cohort as the fixed batch. What is matched is the mean that the
reference samples would have had at the training cohort's case mix. The API calls it a calibration.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from models.arrays import Floats, Ints, column_means, ratio
from models.data.assay import UNLOGGED, Assay
from models.data.gene_roles import GeneRoles
from models.data.normalisation import Normalisation
from models.data.normalisation_rules import FEWEST_TO_NORMALISE, learn_normalisation
from models.data.outcome import Outcome
from models.data.study import Study
from models.errors import InputError
from models.scoring.gene_covariance import sd_floor
from models.scoring.locked import LockedModel
from models.scoring.mistakes import BatchLimits

# The mean of n samples is off by 1/√n SDs, and that error enters every later score.
FEWEST_SAMPLES = 10
# A gene with values in a smaller share of the reference samples is taken as not on the platform.
LEAST_MEASURED = 0.5
# A log SD has variance 1/2n for normal values. Expression has heavier tails, and both SDs of a
# ratio are estimates, so the variance of a log ratio is taken as this / n.
LOG_RATIO_VARIANCE = 2
# This share of `sd_floor` is added to both SDs in quadrature, so that flat genes have a finite ratio.
RATIO_FLOOR_SHARE = 0.5
# The training cohort's class difference counts for as much as 8 reference samples of each class.
TRAINING_WEIGHT = 4


@dataclass(frozen=True)
class BatchCorrection:
    """A map from one batch's values to the scale of the centred training values.

    It is (normalised value − centre) × gain, with a centre and a gain for each of the model's features.
    """

    normalisation: Normalisation
    """That of the batch's own assay, which need not be the model's."""
    centre: Floats
    """NaN for a gene that the platform lacks."""
    gain: Floats
    samples: int
    """How many reference samples it was learned from."""
    limits: tuple[BatchLimits, ...] = ()
    """Of the sample checks on all genes and on the signature. Without any they are training's."""


def learn_batch_correction(
    model: LockedModel,
    values: Floats,
    label: Floats,
    auc: float | None,
    assay: Assay,
    housekeepers: Ints | None = None,
) -> BatchCorrection:
    """The batch correction from reference samples × the model's features, as uploaded.

    `label` is each sample's class, 0 or 1, and NaN where unknown: such a sample is taken as a draw
    from the training mix. `auc` is the model's, on patients that it did not learn from. `housekeepers`
    are the positions of any features that the batch's file marks as reference genes.
    """
    normalisation = _normalisation(model, values, assay, housekeepers)
    x = normalisation(values)
    measured = (~np.isnan(x)).mean(axis=0) >= LEAST_MEASURED
    mean = column_means(x)
    x = np.where(np.isnan(x), 0, x - mean)
    # Each sample's class, measured from the training mix and then from the batch's own.
    mix = np.nan_to_num(label - model.training.positive_share)
    contrast = mix - mix.mean() if np.ptp(mix) else np.zeros_like(mix)
    information = contrast @ contrast
    own_difference = contrast @ x / (information or np.inf)
    residuals = x - np.outer(contrast, own_difference)
    spread = np.sqrt((residuals**2).sum(axis=0) / (len(x) - 1 - bool(information)))
    gain = _gain(_expected_spread(model, label), spread * measured, len(x))
    own_share = information / (information + TRAINING_WEIGHT)
    learned = _training_difference(model, residuals * gain * measured, auc) / gain
    centre = mean - mix.mean() * (own_share * own_difference + (1 - own_share) * learned)
    return BatchCorrection(normalisation, np.where(measured, centre, np.nan), gain, len(x))


def _normalisation(
    model: LockedModel, values: Floats, assay: Assay, housekeepers: Ints | None
) -> Normalisation:
    """The normalisation that takes the batch's values to the kind of scale that the model works on."""
    own = model.normalisation
    if own.transform.name == "none" and not own.gene_logs:
        if model.training.unlogged and assay not in UNLOGGED:
            raise InputError(
                "wrong_scale",
                "The model works on unlogged values, and the reference samples are not. "
                "Upload them unlogged.",
            )
        if model.training.unlogged or (assay == "z_score" and own.assay in (None, assay)):
            return Normalisation(assay)
    measured = np.flatnonzero((~np.isnan(values)).mean(axis=0) >= LEAST_MEASURED)
    rows, given = np.arange(len(values)), values[:, measured]
    roles = _gene_roles(model, measured, assay, housekeepers).subset(measured)
    study = Study(given, given[:, :0], Outcome(rows * np.nan), rows, rows * 0, None, assay, roles)
    return learn_normalisation(study, rows)[0].among(measured, values.shape[1])


def _gene_roles(
    model: LockedModel, measured: Ints, assay: Assay, housekeepers: Ints | None
) -> GeneRoles:
    """Where a batch's reference genes come from: its file, the model, or genes outside the signature."""
    own = np.sort(model.normalisation.reference_features)
    if housekeepers is not None and housekeepers.size:
        return GeneRoles(reference=housekeepers)
    if own.size and assay == model.normalisation.assay and np.isin(own, measured).all():
        return GeneRoles(reference=own)
    spare = np.setdiff1d(measured, model.scorer.features)
    return GeneRoles(allowed=spare if spare.size >= FEWEST_TO_NORMALISE else None)


def _expected_spread(model: LockedModel, label: Floats) -> Floats:
    """Each gene's training SD within classes, at the batch's mix: a marker varies more in its class."""
    variances = np.vstack([model.training.class_spreads, model.spread]) ** 2
    shares = np.array([label == 0, label == 1, np.isnan(label)]).mean(axis=1)
    return np.asarray(np.sqrt(shares @ variances))


def _gain(wanted: Floats, found: Floats, samples: int) -> Floats:
    """The ratio of spreads, drawn towards the common ratio by as much as it is noise."""
    usable = (wanted > 0) & (found > 0)
    if not usable.any():
        raise InputError(
            "reference_constant", "The reference samples do not differ. Use different patients."
        )
    common = np.median(np.log(wanted[usable] / found[usable]))
    floor = sd_floor(wanted) * RATIO_FLOOR_SHARE
    own = np.log(np.hypot(wanted, floor) / np.hypot(found * np.exp(common), floor))
    noise = LOG_RATIO_VARIANCE / samples
    kept = max(0.0, 1 - noise / max(float(own[usable].var()), noise))
    return np.asarray(np.exp(common + kept * own * usable))


def _training_difference(model: LockedModel, residuals: Floats, auc: float | None) -> Floats:
    """The class difference in training, cut to what new patients show.

    The model was fitted to that difference, noise included. Between normal classes the true gap in
    score is √2 Φ⁻¹(AUC) standard deviations.
    """
    training, used = model.training, model.scorer.features
    means = np.outer(np.array([0, 1]) - training.positive_share, training.class_difference)
    rows = np.vstack([means[:, used], residuals[:, used]])
    scores = model.scorer(rows, np.zeros((len(rows), model.covariate_scale.mean.size)))
    share = 1.0
    if auc is not None and auc < 1:
        gap = 2**0.5 * NormalDist().inv_cdf(max(auc, 0.5)) * scores[2:].std()
        share = min(1.0, float(ratio(gap, np.abs(scores[1] - scores[0]))))
    return np.asarray(share * (means[1] - means[0]))

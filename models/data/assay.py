"""The assay: what a cohort's values are. It is worked out once, from all samples and no outcome."""

from typing import Literal

import numpy as np

from models.arrays import Floats
from models.errors import InputError

Assay = Literal["counts", "tpm", "intensity", "log", "z_score", "ct"]
IN_WORDS: dict[Assay, str] = {
    "counts": "raw counts",
    "tpm": "TPM, FPKM or normalised counts",
    "intensity": "unlogged intensities",
    "log": "values on a log scale",
    "z_score": "z-scores",
    "ct": "Ct or ΔCt values",
}
UNLOGGED: tuple[Assay, ...] = ("counts", "tpm", "intensity")
# The values of two rows of one gene add up.
ADDITIVE: tuple[Assay, ...] = ("counts", "tpm")

# The Ct that stands for a non-detect: the last cycle of a usual run.
NON_DETECT = 40.0
# No logged assay reaches this; intensities and counts pass it by far.
LARGEST_LOG = 50.0
# The choice is made from about this many values, and from no fewer genes than this.
CELLS_EXAMINED, FEWEST_EXAMINED = 50_000, 200
# Log-likelihood a value. Skewed logged arrays gain a few hundredths from a second log.
CLEAR_GAIN = 0.15
RARE = 0.002
# Estimated counts (RSEM, salmon) are whole wherever a gene's reads map to it alone. Values rounded
# to one decimal are whole a tenth of the time.
WHOLE_SHARE = 0.3
# Raw Ct: the range of the median, the range of all but stray values, and the most genes on a card.
# Log2 intensities of proteins lie there too, but come in thousands.
TYPICAL_CT, POSSIBLE_CT, MOST_CT_GENES = (18, 38), (5, 45), 1_000
# Z-scores: the typical gene's mean is this near 0, and most genes' SD this near 1. Those against a
# part of the cohort, as cBioPortal's are, have a typical SD within a factor of the third number.
Z_MEAN, Z_SD, Z_SD_FACTOR = 0.3, 0.1, 2
# A gene's reach above its median, over that below. Logs have about 1, and unlogged values 3 to 6.
SKEWED = 2.0


def infer_assay(values: Floats) -> Assay:
    """What samples × genes hold. ΔCt cannot be told from logs, and is taken for them."""
    genes = some_genes(values)
    if not genes.size:
        return "log"
    if _standardised(genes):
        return "z_score"
    if values.shape[1] <= MOST_CT_GENES and _cycle_thresholds(genes):
        return "ct"
    if not (_too_large_for_logs(genes) or _multiplicative(genes)):
        return "log"
    if (genes < 0).mean() >= RARE:
        return "intensity"
    # Above a thousand, rounding to a few significant digits makes any value whole.
    small = genes[(genes > 0) & (genes < 1_000)]
    whole = genes == genes.round()
    if whole.all() or (small.size and (small == small.round()).mean() > WHOLE_SHARE):
        return "counts" if genes.max() > LARGEST_LOG else "intensity"
    per_million = np.isclose(np.nansum(values[0]), 1e6, rtol=0.01)
    return "intensity" if mostly_positive(genes) and not per_million else "tpm"


def require_possible(values: Floats, stated: Assay) -> None:
    """Refuse samples × genes that cannot be of the assay that a user has stated."""
    if stated in ("counts", "tpm") and np.fmin.reduce(values, None, initial=0) < 0:
        found = "some are negative"
    elif stated == "ct" and (values > LARGEST_LOG).mean() > 0.5:
        found = f"most are above {LARGEST_LOG:g}"
    else:
        return
    raise InputError(
        "wrong_assay",
        f'The values cannot be {IN_WORDS[stated]}: {found}. Correct them, or assay "{stated}".',
    )


def skewed(genes: Floats) -> bool:
    """Whether most of samples × genes, none missing, have the long upper tail of unlogged values."""
    low, middle, high = np.quantile(genes, [0.02, 0.5, 0.98], axis=0)
    return bool((high - middle > SKEWED * (middle - low)).mean() > 0.5)


def _standardised(genes: Floats) -> bool:
    if np.median(np.abs(genes.mean(axis=0))) > Z_MEAN or (genes < 0).mean() < 0.25:
        return False
    sd = genes.std(axis=0)
    roughly = 1 / Z_SD_FACTOR < np.median(sd) < Z_SD_FACTOR
    return bool((np.abs(sd - 1) < Z_SD).mean() > 0.5 or (roughly and skewed(genes)))


def _cycle_thresholds(genes: Floats) -> bool:
    low, middle, high = np.quantile(genes, [RARE, 0.5, 1 - RARE])
    possible = POSSIBLE_CT[0] < low and high <= POSSIBLE_CT[1]
    return bool(possible and TYPICAL_CT[0] < middle < TYPICAL_CT[1])


def some_genes(values: Floats) -> Floats:
    """Evenly spaced genes that are not all 0, with each missing value set to its gene's mean."""
    wanted = max(FEWEST_EXAMINED, CELLS_EXAMINED // max(1, len(values)))
    genes = values[:, :: max(1, values.shape[1] // wanted)].astype(float)
    genes[np.isinf(genes)] = np.nan
    genes = genes[:, (np.abs(genes) > 0).any(axis=0)]
    return np.where(np.isnan(genes), np.nanmean(genes, axis=0), genes) if genes.size else genes


def _too_large_for_logs(genes: Floats) -> bool:
    large = genes.max(axis=0) > LARGEST_LOG
    # Values that reach as far below 0 as above it are differences, in whatever unit.
    if not large.any() or -np.quantile(genes, 0.001) > np.quantile(genes, 0.999) / 2:
        return False
    if large.mean() >= 0.25 or (genes == genes.round()).all():
        return True
    # A few large genes are the top of a TPM table, where the spread grows with the mean, or else
    # an age or a code among logged genes.
    ranks = np.argsort(np.argsort([genes.mean(axis=0), genes.std(axis=0)]))
    return bool(genes.min() >= 0 and np.corrcoef(ranks).min() > 0.9)


def mostly_positive(genes: Floats) -> bool:
    """Whether no value is negative, and hardly any is 0."""
    return bool(genes.min() >= 0 and (genes == 0).mean() < RARE)


def _multiplicative(genes: Floats) -> bool:
    """Whether logs fit the typical gene better (Box and Cox 1964): clearly, unless it is a ratio."""
    if not mostly_positive(genes):
        return False
    genes = np.maximum(genes, genes[genes > 0].min())
    varies = (np.ptp(np.log(genes), axis=0) > 0) & (genes.std(axis=0) > 0)
    genes = genes[:, varies]
    if not genes.size:
        return False
    logs = np.log(genes)
    level, spread = logs.mean(axis=0), logs.std(axis=0)
    gain = np.median(np.log(genes.std(axis=0) / spread) - level)
    around_one = np.median(np.abs(level) / spread) < 1.5 and 0.15 < (genes > 1).mean() < 0.85
    return bool(gain > (0 if around_one else CLEAR_GAIN))

"""The distribution of sound samples: a factor model of some genes, and how far samples lie in it.

Genes are z-scored, and their covariance is L'L + D, with a few factors L and a diagonal D. A sample's
distance is the log of its squared Mahalanobis distance a gene. Patients differ in how noisy they are
throughout, so the distance is not a log chi-square: its mean and spread are learned on held-out
samples. That makes an elliptical density (Fang, Kotz and Ng 1990), in which a missing gene is
integrated out exactly.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from models.arrays import Floats, Ints, column_means, ratio, spaced_rows

# More genes tell the mistakes apart no better, and would slow every prediction.
MOST_GENES = 150
# There is a factor for every so many samples, so that each is an average and none is one patient.
SAMPLES_PER_FACTOR, MOST_FACTORS = 12, 6
# The covariance is learned from at most this many samples, and its distances from this many folds.
MOST_SAMPLES, FOLDS = 400, 4
# Z-scores are cut off here, so that no one gene makes a factor or a distance.
LARGEST_Z = 4
# No gene is taken to be explained by the others beyond this share of its variance.
MOST_EXPLAINED = 0.8
# Sound batches differ a little in level and in contrast, even where normalisation made the training
# samples agree. This is the SD allowed for each, in gene SDs.
BATCH_SD = 0.2
# The least SD of the distance between patients, and what a small cohort adds to its square, times n.
LEAST_DISTANCE_SD, SMALL_COHORT_VARIANCE = 0.25, 2
# That SD where the covariance is unknown, and correlated genes widen it.
UNKNOWN_DISTANCE_SD = 0.45
# The log of a chi-square over its G degrees of freedom has mean −1/G and variance 2/G, but its upper
# tail, which alone refuses a sample, is that of a normal with about this variance times 1/G.
CHI_SQUARE_VARIANCE = 1.4
# The distance has the tails of Student's t with these degrees of freedom.
DISTANCE_DF = 6
# A gene that hardly varied in a few samples may vary in the next, so no SD is taken to be below
# this share of the median one.
SD_FLOOR_SHARE = 0.5
# Each variance is also drawn towards the median one, as if that were this many samples (Smyth 2004).
PRIOR_SAMPLES = 4
TINY = float(np.finfo(float).tiny)


@dataclass(frozen=True)
class GeneCovariance:
    """A factor model of some genes in the training cohort. It holds no patient's values."""

    features: Ints
    """The genes' positions among the model's features."""
    gene_sd: Floats
    """The unit of each gene's z-score."""
    loadings: Floats
    """Factors × genes."""
    residual_sd: Floats
    """Each gene's SD apart from the factors, in z-scores."""
    distance_mean: float = 0.0
    """The mean distance of held-out samples, less that of a chi-square."""
    distance_sd: float = UNKNOWN_DISTANCE_SD
    """Its SD between patients, apart from the chance of a finite number of genes."""

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats]:
        """The loadings over the residual SDs, and the factors' covariance given all genes."""
        loadings = self.loadings / self.residual_sd
        return loadings, np.linalg.inv(np.eye(len(loadings)) + loadings @ loadings.T)

    def distances(self, z: Floats, present: Floats) -> Floats:
        """Samples × versions, from z-scores of samples × versions × genes, by Woodbury's identity.

        `present` is samples × genes, 1 or 0, and `z` is 0 where a gene is not present.
        """
        loadings, posterior = self._whitened
        if not present.all():
            information = (loadings * present[:, None]) @ loadings.T
            posterior = np.linalg.inv(np.eye(len(loadings)) + information)
        whitened = z / self.residual_sd
        along = whitened @ loadings.T
        squares = np.vecdot(whitened, whitened) - np.vecdot(along @ posterior, along)
        genes = np.maximum(present.sum(axis=1, keepdims=True), 1)
        return np.asarray(np.log(np.maximum(squares / genes, TINY)))

    def sd(self, genes: Floats) -> Floats:
        """The SD of sound samples' distances on this many genes."""
        return np.asarray(np.sqrt(self.distance_sd**2 + CHI_SQUARE_VARIANCE / genes))

    def standardised(self, distances: Floats, genes: Floats) -> Floats:
        """Distances on this many genes, in SDs above those of sound samples."""
        return np.asarray((distances - self.distance_mean + 1 / genes) / self.sd(genes))


def log_density(distances: Floats, standardised: Floats, genes: Floats) -> Floats:
    """The log density of z-scores at these distances, up to a constant of the genes present.

    `standardised` are the same distances after `GeneCovariance.standardised`.
    """
    of_distance = -(DISTANCE_DF + 1) / 2 * np.log1p(standardised**2 / DISTANCE_DF)
    return np.asarray(of_distance - genes / 2 * distances)


def sd_floor(gene_sd: Floats) -> float:
    """The least standard deviation by which a gene is z-scored, given all the genes' own."""
    varying = gene_sd[gene_sd > 0]
    return float(np.median(varying)) * SD_FLOOR_SHARE if varying.size else 1.0


def evenly_spaced(among: Ints, sd: Floats) -> Ints:
    """Up to `MOST_GENES` of the positions `among`, of genes that vary."""
    among = among[sd[among] > 0]
    return np.asarray(
        among[np.linspace(0, among.size - 1, min(among.size, MOST_GENES)).astype(int)]
    )


def cross_fit(
    centred: Floats, mean: Floats, features: Ints
) -> tuple[GeneCovariance, list[tuple[GeneCovariance, Floats, Floats]]]:
    """The factor model of centred training samples × the genes at `features`, NaN where missing.

    With it comes, for each fold, the model of the other folds, their gene means, and the fold's
    samples centred on those.
    """
    centred = spaced_rows(centred, MOST_SAMPLES).astype(float)
    fold, folds, excesses, chance = np.arange(len(centred)) % FOLDS, [], [], []
    for k in np.unique(fold):
        others = centred[fold != k]
        centre = column_means(others)
        fitted, held_out = (
            _factor_model(others - centre, mean, features),
            centred[fold == k] - centre,
        )
        folds.append((fitted, mean + centre, held_out))
        z = np.clip(held_out / fitted.gene_sd, -LARGEST_Z, LARGEST_Z)
        z = z[~np.isnan(z).all(axis=1)]
        present = 1.0 - np.isnan(z)
        chance.append(1 / present.sum(axis=1))
        excesses.append(fitted.distances(np.nan_to_num(z)[:, None], present)[:, 0] + chance[-1])
    whole, excess = _factor_model(centred, mean, features), np.concatenate(excesses)
    if not excess.size:
        return whole, []
    middle, sd = map(float, upper_normal(excess))
    variance = sd**2 - CHI_SQUARE_VARIANCE * np.concatenate(chance).mean()
    variance = max(variance, LEAST_DISTANCE_SD**2) + SMALL_COHORT_VARIANCE / len(centred)
    sd = float(np.sqrt(variance))
    return replace(whole, distance_mean=middle, distance_sd=sd), [
        (replace(fitted, distance_mean=middle, distance_sd=sd), own, rows)
        for fitted, own, rows in folds
    ]


def upper_normal(values: Floats) -> tuple[Floats, Floats]:
    """The mean and SD of the normal that has each column's median and 90th percentile.

    Only the upper side refuses a sample, and a few failed arrays must not widen it.
    """
    middle, upper = np.quantile(values, [0.5, 0.9], axis=0)
    return middle, (upper - middle) / NormalDist().inv_cdf(0.9)


def assumed_gene_covariance(
    mean: Floats, sd: Floats, features: Ints, weights: Floats | None = None, score_sd: float = 0
) -> GeneCovariance:
    """The factor model of a model that stored only its genes' means and SDs (format 1).

    If a linear score has these `weights`, its SD tells how much the genes are correlated along them.
    """
    gene_sd = np.maximum(sd, sd_floor(sd))
    factor = np.zeros_like(sd)
    if weights is not None:
        independent, perfect = np.sum((weights * sd) ** 2), np.sum(np.abs(weights) * sd) ** 2
        correlation = ratio(
            np.asarray(score_sd**2 - independent), np.asarray(perfect - independent)
        )
        factor = np.sign(weights) * np.sqrt(np.clip(correlation, 0, MOST_EXPLAINED))
    loadings = np.vstack([factor, _batch_factors(mean, gene_sd)])
    return GeneCovariance(features, gene_sd, loadings, np.sqrt(1 - factor**2))


def _factor_model(centred: Floats, mean: Floats, features: Ints) -> GeneCovariance:
    """Probabilistic PCA (Tipping and Bishop 1999), with a residual variance for each gene."""
    counts = np.maximum((~np.isnan(centred)).sum(axis=0), 1)
    centred = np.nan_to_num(centred)
    sd = np.sqrt((centred**2).sum(axis=0) / counts)
    floor = sd_floor(sd)
    moderated = (counts * sd**2 + PRIOR_SAMPLES * (floor / SD_FLOOR_SHARE) ** 2) / (
        counts + PRIOR_SAMPLES
    )
    gene_sd = np.maximum(np.sqrt(moderated), floor)
    z = np.clip(centred / gene_sd, -LARGEST_Z, LARGEST_Z)
    # Every sample gets the same length, so that an unusual one does not become a factor.
    lengths = np.linalg.norm(z, axis=1, keepdims=True)
    z = ratio(z, lengths) * np.sqrt((lengths**2).sum() / max(len(z), 1))
    n_factors = min(len(z) // SAMPLES_PER_FACTOR, MOST_FACTORS, features.size // 3)
    loadings = np.empty((0, features.size))
    if n_factors:
        variances, axes = np.linalg.eigh(z.T @ z / len(z))
        signal = np.maximum(variances[-n_factors:] - variances[:-n_factors].mean(), 0)
        loadings = (axes[:, -n_factors:] * np.sqrt(signal)).T
    residual = 1 - np.minimum((loadings**2).sum(axis=0), MOST_EXPLAINED)
    loadings = np.vstack([loadings, _batch_factors(mean, gene_sd)])
    return GeneCovariance(features, gene_sd, loadings, np.sqrt(residual))


def _batch_factors(mean: Floats, gene_sd: Floats) -> Floats:
    """Loadings, 2 × genes, of a constant added to every gene and of a change in their contrast."""
    if not mean.size:
        return np.empty((2, 0))
    directions = np.array([np.ones_like(mean), mean - np.average(mean, weights=gene_sd**-2)])
    directions /= gene_sd
    size = np.sqrt((directions**2).mean(axis=1, keepdims=True))
    # Means that hardly differ have no contrast to change.
    size[1] = max(size[1, 0], 1)
    return np.asarray(BATCH_SD * directions / size)

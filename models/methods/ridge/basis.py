"""What the default method learns from a training set before it sees any outcome."""

from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Bools, Floats, Ints, ratio, transposed
from models.data.standardisation import inverse_sd, sums_of_squares
from models.data.strata import centred_on
from models.methods.ridge.gram import Gram
from models.methods.ridge.spectrum import Spectrum

# The mean of this many genes measures the array or the library; that of a panel may be its signal.
FEWEST_FOR_SAMPLE_MEAN = 500
# The leading components of the most variable genes hold a cohort's co-expression, and little noise.
PRINCIPAL_COMPONENTS, PCA_GENES = 20, 2_000
# Ridge regression takes this many genes, by prior variance. The rest would add little but time.
SCREENED_GENES = 4_000


@dataclass(frozen=True)
class Basis:
    """The standardised training expression, and the prior on each gene's coefficient."""

    sample_mean_weights: Floats
    """One a gene: expression times these is each sample's mean. All 0 for a short panel."""
    inverse_norm: Floats
    """One a gene: the factor that gives its column Euclidean norm 1; 0 for a constant gene."""
    standardised: Floats
    """Samples × genes, less each sample's mean, with columns of norm 1: z-scores over √n.

    Each gene's values lie together in memory, since genes are picked from it many times.
    """
    prior_sd: Floats
    """One a gene: the prior standard deviation of its coefficient. Smaller is shrunk more."""
    screened_genes: Ints
    """The index of the genes with the largest `prior_sd`, which enter the ridge regression."""
    ridge_design: Floats
    """Samples × screened genes: `standardised` times `prior_sd`. Rows have mean square norm 1."""
    gram: Gram
    """The Gram matrix K of `ridge_design`."""
    spectrum: Spectrum
    """Of K among the `rows`."""
    samples_per_patient: float
    strata: Ints
    rows: Ints | None = None
    """The samples whose outcomes are fitted, in an inner fold. By default all are."""

    def for_rows(self, rows: Ints) -> "Basis":
        """The basis of an inner fold, which keeps the scales, the prior and the screened genes."""
        return replace(self, spectrum=Spectrum.of(self.gram.among(rows, self.strata)), rows=rows)

    @property
    def strata_of_rows(self) -> Ints:
        """The stratum of each sample whose outcome is fitted."""
        return self.strata if self.rows is None else self.strata[self.rows]

    @property
    def n_strata(self) -> int:
        """Centring within each costs a degree of freedom."""
        return np.unique(self.strata_of_rows).size

    def padded(self, values: Floats) -> Floats:
        """Permutations × samples from permutations × `rows`, with 0 for the other samples."""
        if self.rows is None:
            return values
        padded = np.zeros((len(values), self.strata.size), values.dtype)
        padded[:, self.rows] = values
        return padded

    def of_rows(self, scores: Floats) -> Floats:
        """Permutations × `rows`, centred within strata, from centred permutations × samples."""
        if self.rows is None:
            return scores
        return centred_on(scores.T[self.rows], self.strata_of_rows).T

    def standardise(self, expression: Floats) -> Floats:
        """New samples × genes, centred at the training means, on the scale of `standardised`."""
        standardised = expression - (expression @ self.sample_mean_weights)[:, None]
        standardised *= self.inverse_norm
        return standardised

    def gene_weights(self, weights: Floats) -> Floats:
        """Weights on expression that give the score which `weights` give on `standardised`."""
        scaled = weights.astype(float) * self.inverse_norm
        return np.asarray(scaled - scaled.sum() * self.sample_mean_weights)


def learn_basis(expression: Floats, patients: Ints, strata: Ints) -> Basis:
    """Standardise centred expression (samples × genes), set the prior and screen the genes.

    A gene's prior variance is proportional to its standard deviation times its communality: the
    share of its variance that lies in the principal components. So genes that vary much count more,
    and those that vary alone, as noise does, count less.
    """
    varies = _varies(expression)
    count = int(varies.sum())
    share = 1 / count if count >= FEWEST_FOR_SAMPLE_MEAN else 0
    sample_mean_weights = (varies * share).astype(expression.dtype)
    standardised = transposed(expression).T
    standardised -= (expression @ sample_mean_weights)[:, None]
    norm = column_norms(standardised) * varies
    most_variable = standardised[:, _largest(norm, PCA_GENES)]
    _, principal_components = Gram.of(most_variable).eigenpairs(PRINCIPAL_COMPONENTS)
    inverse_norm = inverse_sd(norm)
    standardised *= inverse_norm
    communality = column_norms(principal_components.T @ standardised) ** 2
    prior_variance = communality * norm
    screened = _largest(prior_variance, SCREENED_GENES)
    prior_sd = np.sqrt(ratio(prior_variance * len(expression), prior_variance[screened].sum()))
    ridge_design = standardised[:, screened]
    ridge_design *= prior_sd[screened]
    gram = Gram.of(ridge_design)
    return Basis(
        sample_mean_weights,
        inverse_norm,
        standardised,
        prior_sd,
        screened,
        ridge_design,
        gram,
        Spectrum.of(gram),
        patients.size / np.unique(patients).size,
        strata,
    )


def column_norms(values: Floats) -> Floats:
    """The Euclidean norm of each column. For a centred gene it is √n standard deviations."""
    return np.sqrt(sums_of_squares(values))


def _varies(values: Floats) -> Bools:
    """Whether each column has two values. Two rows settle it for nearly all."""
    varies = values[0] != values[-1]
    rest = values.compress(~varies, axis=1)
    varies[~varies] = (rest != rest[0]).any(axis=0)
    return np.asarray(varies)


def _largest(values: Floats, most: int) -> Ints:
    return np.sort(np.argsort(-values)[: min(most, np.count_nonzero(values))])

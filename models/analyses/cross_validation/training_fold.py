"""A fold's training data as a learner sees it, and the scaling that was learned from it."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.data.normalisation_rules import learn_normalisation
from models.data.preprocessing import Preprocessing, learn_preprocessing
from models.data.resampling.permutations import Permutations
from models.data.standardisation import Standardisation
from models.data.strata import StratumMeans
from models.data.study import Study
from models.data.term_scaling import learn_term_scale, scaled_terms
from models.data.training_set import TrainingSet
from models.methods.learner import Targets
from models.options import MethodOptions
from models.seed import Seed


@dataclass(frozen=True)
class FoldScaling:
    """The preprocessing of expression and covariates that was learned from one training set."""

    study: Study
    permutations: Permutations
    preprocessing: Preprocessing
    covariate_scale: Standardisation
    gene_means: StratumMeans
    term_means: StratumMeans
    genes: Ints | slice
    """The study's features that the learner was offered."""

    def inputs(self, rows: Ints) -> tuple[Floats, Floats]:
        """Expression (n_rows, n_genes) and covariates (n_permutations, n_rows, n_terms), scaled.

        Each row is measured from the training mean of its stratum.
        """
        terms = _terms(self.study, self.permutations, rows)
        strata, scaled = self.study.strata[rows], scaled_terms(self.covariate_scale, terms)
        self.term_means.centre(scaled.swapaxes(0, 1), strata, np.isnan(terms).swapaxes(0, 1))
        expression = self.preprocessing(self.study.expression, self.genes, rows)
        gaps = _gaps(self.study, rows, self.genes, expression)
        return self.gene_means.centre(expression, strata, gaps), scaled


@dataclass(frozen=True)
class TrainingFold:
    """A fold's training data, ready for any learner, and the scaling that was learned from it."""

    training: TrainingSet
    targets: Targets
    scaling: FoldScaling


def _terms(study: Study, permutations: Permutations, rows: Ints) -> Floats:
    """Permutations × rows × terms. Rows lie together in memory, since all sums are over them."""
    return study.covariates.T.take(permutations.covariates[:, rows], axis=1).transpose(1, 2, 0)


def _gaps(study: Study, rows: Ints, genes: Ints | slice, centred: Floats) -> Bools | None:
    """Which of the `centred` rows × genes were filled in; None if none were, or without strata."""
    if not (np.ptp(study.strata) and study.has_gaps):
        return None
    # A non-detect is missing as uploaded, and has been given a low value.
    return np.asarray(np.isnan(study.expression[rows][:, genes]) & (centred == 0))


def training_set(study: Study, rows: Ints, options: MethodOptions, seed: Seed) -> TrainingSet:
    """The rows' expression (n_rows, n_genes), normalised, imputed and centred within strata."""
    short = options.max_features is not None
    normalisation, genes = learn_normalisation(study, rows, options.transform, short=short)
    preprocessing, expression = learn_preprocessing(study.expression, normalisation, genes, rows)
    strata, gaps = study.strata[rows], _gaps(study, rows, genes, expression)
    means = StratumMeans.of(expression, strata, gaps)
    means.centre(expression, strata, gaps)
    return TrainingSet(
        expression, preprocessing, study.patients[rows], strata, seed, means, genes, study.gene_ids
    )


def training_fold(
    study: Study, rows: Ints, permutations: Permutations, options: MethodOptions, seed: Seed
) -> TrainingFold:
    """Preprocess these rows, learning from no others. Every fit of a fold starts here."""
    training = training_set(study, rows, options, seed)
    targets, scale, term_means = fold_targets(study, rows, permutations)
    scaling = FoldScaling(
        study,
        permutations,
        training.preprocessing,
        scale,
        training.stratum_means,
        term_means,
        training.genes,
    )
    return TrainingFold(training, targets, scaling)


def fold_targets(
    study: Study, rows: Ints, permutations: Permutations
) -> tuple[Targets, Standardisation, StratumMeans]:
    """The rows' outcomes and covariates in each permutation, and how the covariates were scaled."""
    terms, strata = _terms(study, permutations, rows), study.strata[rows]
    scale = learn_term_scale(terms)
    scaled = scaled_terms(scale, terms)
    gaps = np.isnan(terms).swapaxes(0, 1)
    term_means = StratumMeans.of(scaled.swapaxes(0, 1), strata, gaps)
    term_means.centre(scaled.swapaxes(0, 1), strata, gaps)
    return Targets(study.outcome[permutations.outcome[:, rows].T], scaled), scale, term_means

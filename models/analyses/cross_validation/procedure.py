"""The procedure on one training set. Folds, permutations and the stored model all use it."""

from dataclasses import dataclass, replace

import numpy as np

from models.analyses.cross_validation.training_fold import (
    FoldScaling,
    fold_targets,
    training_fold,
)
from models.arrays import Floats, Ints
from models.data.resampling.folds import patient_folds
from models.data.resampling.permutations import Permutations
from models.data.standardisation import Standardisation
from models.data.study import Study
from models.methods.learner import Fits, Learner, SubsetLearner, Targets
from models.methods.table import prepare
from models.options import MethodOptions
from models.scoring.scorers import Scorer
from models.seed import Seed
from models.stats.risk_curve import AnyRiskMap, fit_risk_curve
from models.stats.risk_map import RiskMap, fit_risk_map

# The risk map has few parameters, so a few folds are enough, and each costs a fit.
RISK_MAP_FOLDS = 3
# A class of one patient lies in one fold in every draw, so redrawing must stop.
MOST_DRAWS = 20
# In training standard deviations. A gene that hardly varied can send one score far beyond, which
# alone would flatten the risk map.
FURTHEST_INNER_SCORE = 10


@dataclass(frozen=True)
class Procedure:
    """All that is repeated in each training set: a method, and the rule for its cut-offs."""

    options: MethodOptions
    quantiles: tuple[float, ...] = ()
    """Where to cut the risk groups. With none there are two, cut at the mean training score."""

    def lighter(self) -> "Procedure":
        """The procedure with the cheaper options that permutations use."""
        return replace(self, options=self.options.lighter())


@dataclass(frozen=True)
class Fitted:
    """A method fitted on one training set, once for each permutation of the outcome."""

    scaling: FoldScaling
    fits: Fits
    score_scale: Standardisation
    learner: Learner
    targets: Targets

    def scores(self, rows: Ints) -> Floats:
        """The rows' scores (n_rows, n_permutations), where higher means a higher risk.

        They are in training standard deviations from the mean training score of the row's stratum.
        """
        return self.score_scale(self.fits.scores(*self.scaling.inputs(rows)))

    def gene_scores(self, rows: Ints) -> Floats:
        """`scores` with every covariate at its training mean: the genes' part of them."""
        expression, terms = self.scaling.inputs(rows)
        return self.score_scale(self.fits.scores(expression, np.zeros_like(terms)))

    def scores_without_covariates(self, rows: Ints) -> Floats:
        """The rows' scores (n_rows,) from a fit of the first outcome to the genes alone.

        It shares the preprocessing, and all else that the learner did without the outcome.
        """
        real = self.targets.first()
        fits = self.learner(Targets(real.outcome, real.covariates[..., :0]))
        expression, terms = self.scaling.inputs(rows)
        scale = Standardisation.of(fits.training_scores(), axis=0)
        return scale(fits.scores(expression, terms[:1, :, :0]))[:, 0]

    def scorer(self) -> Scorer:
        """The first permutation's scorer, with its genes as positions among the study's features."""
        scorer, size = self.fits.first().scorer, self.scaling.study.expression.shape[1]
        return replace(scorer, features=np.arange(size)[self.scaling.genes][scorer.features])


def fit(
    study: Study, rows: Ints, permutations: Permutations, options: MethodOptions, seed: Seed
) -> Fitted:
    """Fit the method, with its selection and tuning, on these rows for each permutation."""
    fold = training_fold(study, rows, permutations, options, seed)
    learner, targets, scaling = prepare(fold.training, options), fold.targets, fold.scaling
    # A learner that has made its own copy of the expression needs the room.
    del fold
    return _fitted(learner, targets, scaling)


def refit(fitted: Fitted, rows: Ints, permutations: Permutations) -> Fitted:
    """`fit` on the same rows for other permutations, keeping all that needed no outcome."""
    targets, scale, term_means = fold_targets(fitted.scaling.study, rows, permutations)
    scaling = replace(
        fitted.scaling, permutations=permutations, covariate_scale=scale, term_means=term_means
    )
    return _fitted(fitted.learner, targets, scaling)


def _fitted(learner: Learner, targets: Targets, scaling: FoldScaling) -> Fitted:
    fits = learner(targets)
    scale = Standardisation.of(fits.training_scores(), axis=0)
    return Fitted(scaling, fits, scale, learner, targets)


def _inner_folds(study: Study, rows: Ints, seed: Seed) -> Ints:
    """Each row's inner fold for the risk map, from 0.

    They are drawn again while one fold holds a whole class, which its fit could then not recognise.
    The permutation test of a class outcome uses no inner scores, so this does not favour the real
    one.
    """
    rng, label = seed.stream("calibration"), study.outcome.label[rows]
    for _ in range(MOST_DRAWS):
        fold = patient_folds(study.patients[rows], RISK_MAP_FOLDS, rng)
        if study.outcome.follow_up or all(np.unique(fold[label == k]).size != 1 for k in (0, 1)):
            break
    return fold


def inner_scores(
    fitted: Fitted, rows: Ints, options: MethodOptions, seed: Seed, *, real_only: bool = False
) -> Floats:
    """The scores (n_rows, n_permutations) of `fitted`'s rows, each from a fit without its patient.

    They are spread as new patients' scores will be, so cut-offs and the risk map come from them.
    """
    study, permutations, targets = fitted.scaling.study, fitted.scaling.permutations, fitted.targets
    if real_only:
        permutations, targets = Permutations.real(len(study.expression)), targets.first()
    fold = _inner_folds(study, rows, seed)
    scores = np.zeros((rows.size, len(permutations.outcome)))
    for k in range(fold.max() + 1 if fold.any() else 0):
        held_out, known = fold == k, np.flatnonzero(fold != k)
        if isinstance(fitted.learner, SubsetLearner):
            of_all = fitted.learner.scores_from(targets, known)
            scores[held_out] = Standardisation.of(of_all[known], axis=0)(of_all[held_out])
        else:
            inner_seed = seed.child("calibration", k)
            inner = fit(study, rows[known], permutations, options.lighter(), inner_seed)
            scores[held_out] = inner.scores(rows[held_out])
    return scores.clip(-FURTHEST_INNER_SCORE, FURTHEST_INNER_SCORE)


def quantile_cutoffs(scores: Floats, quantiles: tuple[float, ...]) -> Floats:
    """Cut-offs (n_permutations, n_cutoffs) from inner scores (n_rows, n_permutations).

    Overfitting pushes the training scores apart, which moves their median but not their mean. So
    the default cut-off is the mean (0), and quantiles are taken from `inner_scores`.
    """
    return np.quantile(scores, quantiles, axis=0).T if quantiles else np.zeros((scores.shape[1], 1))


@dataclass(frozen=True)
class FitWithRiskMap:
    """A fit, with the cut-offs (n_cutoffs,) and the risk map of the real outcome."""

    fitted: Fitted
    cutoffs: Floats
    risk_map: AnyRiskMap
    inner_scores: Floats
    """(n_rows,) the training rows' held-out scores, which those were learned from."""


def learn_risk_map(
    study: Study, rows: Ints, scores: Floats, strata: Ints | None = None
) -> AnyRiskMap:
    """The map to risk from these rows' held-out scores (n_rows,). `strata` is `fit_risk_curve`'s."""
    outcome = study.outcome[rows]
    if not outcome.follow_up:
        return fit_risk_map(scores, outcome)
    terms, patients = study.covariates[rows], study.patients[rows]
    return fit_risk_curve(scores, outcome.follow_up, terms, patients, strata)


def fit_with_risk_map(
    study: Study,
    rows: Ints,
    procedure: Procedure,
    seed: Seed,
    permutations: Permutations | None = None,
) -> FitWithRiskMap:
    """Fit the procedure on these rows, and its cut-offs and risk map on their inner folds.

    The first of any `permutations` must be the real outcome.
    """
    real = Permutations.real(len(study.expression))
    fitted = fit(study, rows, permutations or real, procedure.options, seed)
    scores = inner_scores(fitted, rows, procedure.options, seed, real_only=True)
    risk_map = learn_risk_map(study, rows, scores[:, 0])
    if isinstance(risk_map, RiskMap):
        cutoffs = np.array([risk_map.even_odds])
    else:
        cutoffs = quantile_cutoffs(scores, procedure.quantiles)[0]
    return FitWithRiskMap(fitted, cutoffs, risk_map, scores[:, 0])

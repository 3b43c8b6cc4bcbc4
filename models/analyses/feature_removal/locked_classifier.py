"""A linear classifier of z-scores as a locked model, whose call is the classifier's own."""

from dataclasses import replace

import numpy as np

from models.analyses.cross_validation.locking import lock
from models.analyses.feature_removal.samples import ZScores, labelled
from models.arrays import Ints
from models.data.study import Study
from models.data.variables import Variables
from models.scoring.locked import LockedModel
from models.scoring.scorers import LinearScorer
from models.stats.risk_map import RiskMap


def _scorer(rule: LinearScorer, z_scores: ZScores, shared_gene_index: Ints) -> LinearScorer:
    weights = rule.weights * z_scores.inverse_spread[rule.features]
    return LinearScorer.of_genes(shared_gene_index[rule.features], weights, rule.intercept)


def lock_classifier(
    training: Study,
    variables: Variables,
    rule: LinearScorer,
    z_scores: ZScores,
    shared_gene_index: Ints,
) -> LockedModel:
    """The locked model of `rule`, whose cut-off is the decision value 0. Its risk map is not fitted.

    `shared_gene_index` gives the cohort's column for each gene that the classifier could use.
    """
    scorer, size = _scorer(rule, z_scores, shared_gene_index), len(variables.features)
    normalisation = z_scores.preprocessing.normalisation.among(shared_gene_index, size)
    model = lock(labelled(training), variables, normalisation, scorer, np.zeros(1), RiskMap(0, 1))
    scale = model.score_scale
    if not scale.spread.all():
        # A classifier with no weights still has a side; a spread of 0 would erase it.
        scale = replace(scale, spread=np.ones(1))
    return replace(model, score_scale=scale, cutoffs=scale(np.zeros(1)))


def for_batch(
    model: LockedModel, rule: LinearScorer, batch: ZScores, shared_gene_index: Ints
) -> LockedModel:
    """The same classifier on a batch's own z-scores."""
    mean = model.preprocessing.mean.copy()
    mean[shared_gene_index] = batch.preprocessing.mean
    preprocessing = replace(model.preprocessing, mean=mean)
    return replace(
        model, preprocessing=preprocessing, scorer=_scorer(rule, batch, shared_gene_index)
    )

"""The risks of a ranking's best SVM, from the decision values of the trials' validation samples."""

from dataclasses import replace

import numpy as np

from models.analyses.cross_validation.procedure import learn_risk_map
from models.arrays import Floats
from models.data.outcome import Outcome
from models.data.study import Study
from models.scoring.locked import LockedModel
from models.stats.risk_curve import AnyRiskMap
from models.stats.risk_map import RiskMap, fit_risk_map


def with_risk_map(model: LockedModel, training: Study, held_out: Floats) -> LockedModel:
    """The SVM's locked model with its risk curve, or for classes its map to a probability.

    `held_out` has each labelled training sample's decision value from the trials, or NaN.
    """
    learn = _risk_curve if training.outcome.follow_up else _class_probability
    return replace(model, risk_map=learn(model, training, held_out))


def _risk_curve(model: LockedModel, training: Study, held_out: Floats) -> AnyRiskMap:
    """Every patient takes part, since leaving out by status would bias the baseline risk."""
    # Those censored before the horizon trained nothing, so the model's own score of them is held out.
    scores = model.scores(training.expression, training.covariates)
    # One that no trial held out gets the training mean, 0.
    scores[~np.isnan(training.outcome.label)] = np.nan_to_num(model.score_scale(held_out))
    return learn_risk_map(training, np.arange(scores.size), scores)


def _class_probability(model: LockedModel, training: Study, held_out: Floats) -> RiskMap:
    known = ~np.isnan(held_out)
    decisions, label = held_out[known], training.outcome.label[known]
    # With each sample's mirror image added, even odds fall where the SVM changes its call.
    mirrored = Outcome(np.append(label, 1 - label))
    slope = fit_risk_map(np.append(decisions, -decisions), mirrored).slope
    # A decision value is mean + spread × score.
    scale = model.score_scale
    return RiskMap(slope * scale.mean.item(), slope * scale.spread.item())

"""The calibration slope and the net benefit of predicted probabilities, weighted against censoring."""

import numpy as np

from models.arrays import Floats
from models.data.outcome import Outcome
from models.stats.censoring import censoring_weights
from models.stats.concordance import Estimate
from models.stats.logistic import INTERCEPT_RIDGE, logistic, logistic_regression

# A logit is taken no nearer than this to a probability of 0 or 1.
NEAREST_CERTAINTY = 1e-9
# Logits that vary less than this are one prediction for everyone.
LEAST_SPREAD = 1e-2
# With fewer patients in a class, a slope is noise.
FEWEST_IN_A_CLASS = 5
# Past this bias, held-out risks differ by little more than their folds' baselines, and have no slope.
LARGEST_BIAS = 1


def calibration_slope(probability: Floats, outcome: Outcome, baselines: int = 0) -> Estimate | None:
    """The slope of a logistic regression of the status on the logit of `probability` (Cox 1958).

    It is 1 for well-calibrated probabilities, and less for too extreme ones. None if they hardly
    vary, a class is small, or they separate the classes.

    `baselines` is how many baseline risks were learned from these patients by cross-validation. Holding
    an event out lowers its own baseline, which no new patient's does. To first order, each baseline
    so takes 1 from the slope's score, and the slope's variance from the slope. That is put back.
    """
    inside = probability.clip(NEAREST_CERTAINTY, 1 - NEAREST_CERTAINTY)
    logit, weights = np.log(inside / (1 - inside)), censoring_weights(outcome)
    ones, zeros = logit[outcome.label == 1], logit[outcome.label == 0]
    if min(ones.size, zeros.size) < FEWEST_IN_A_CLASS or logit.std() < LEAST_SPREAD:
        return None
    if ones.min() >= zeros.max() or zeros.min() >= ones.max():
        return None
    design = np.column_stack([np.ones(logit.size), logit - logit.mean()])
    label, prior = np.nan_to_num(outcome.label), np.full(2, INTERCEPT_RIDGE)
    coefficients, information = logistic_regression(design, label, weights, prior)
    covariance = np.linalg.inv(information)
    if (bias := baselines * covariance[1, 1]) > LARGEST_BIAS:
        return None
    fitted, pull = logistic(design @ coefficients), design @ covariance
    # The plain sandwich is too small with few events, so each residual is as if left out.
    leverage = weights * fitted * (1 - fitted) * np.vecdot(pull, design)
    left_out = weights * (label - fitted) / np.maximum(1 - leverage, NEAREST_CERTAINTY)
    return Estimate(float(coefficients[1] + bias), left_out * pull[:, 1])


def net_benefit(probability: Floats, outcome: Outcome, thresholds: Floats) -> Floats:
    """The net benefit (n_thresholds,) of treating those at or above each threshold.

    It is true positives less false ones, which count by the threshold's odds, as a share of all
    patients (Vickers and Elkin 2006). A competing event is no event.
    """
    weights = censoring_weights(outcome)
    treated = probability >= thresholds[:, None]
    true, false = (treated @ (weights * (outcome.label == value)) for value in (1, 0))
    return np.asarray((true - false * thresholds / (1 - thresholds)) / weights.sum())

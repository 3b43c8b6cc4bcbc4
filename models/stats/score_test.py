"""The score test of what a score adds to covariates, for many scores of the same patients at once."""

import numpy as np

from models.arrays import Floats, Ints, ratio
from models.data.outcome import FollowUp, Outcome
from models.data.strata import rows_by_stratum
from models.stats.cox import Cox
from models.stats.partial_likelihood import RiskSets

# A term with this few values, such as a stage, gets an effect for each. Otherwise genes that follow
# it would be credited with the bend in its effect.
MOST_LEVELS = 5
# Less than this share of a score's length, once the covariates are taken out, is rounding error.
ROUNDING = 1e-6


def added_score_z(scores: Floats, outcome: Outcome, terms: Floats, strata: Ints) -> Floats:
    """Rao's score statistic z for adding each column of `scores` (n_samples, n_columns).

    The model without it is the stratified Cox model of `terms` (n_samples, n_terms), or for classes
    the linear one. z² is about twice the gain in log likelihood, and z is positive when higher scores
    do worse than their covariates predict.
    """
    if not strata.size:
        return np.zeros(scores.shape[1])
    design = np.column_stack([_by_level(term) for term in terms.T])
    known = np.column_stack([design, strata[:, None] == np.unique(strata)])
    if follow_up := outcome.follow_up:
        variance = _expected_events(design, follow_up, strata)
        residual = follow_up.event - variance
    else:
        residual = outcome.label - known @ np.linalg.lstsq(known, outcome.label)[0]
        variance = np.full(residual.size, residual.var() * (residual.var() > ROUNDING**2))
    root = np.sqrt(variance)[:, None]
    new = scores - known @ np.linalg.lstsq(known * root, scores * root)[0]
    error = np.linalg.norm(new * root, axis=0)
    error *= error > ROUNDING * np.linalg.norm(scores * root, axis=0)
    return ratio(residual @ new, error)


def _by_level(term: Floats) -> Floats:
    values = np.unique(term)
    if 1 < values.size <= MOST_LEVELS:
        return np.asarray(term[:, None] == values[1:], float)
    return ratio(term - term.mean(), term.std())[:, None]


def _expected_events(design: Floats, follow_up: FollowUp, strata: Ints) -> Floats:
    """Each row's cumulative hazard at its own time under the Cox model."""
    logs = [term.log if term else 0.0 for term in Cox(design, follow_up, strata).ratios]
    expected = np.zeros(strata.size)
    for rows in rows_by_stratum(strata):
        sets = RiskSets(design[rows], follow_up.time[rows], follow_up.event[rows])
        expected[rows[sets.order]] = sets.at(sets.design @ logs)[2]
    return expected

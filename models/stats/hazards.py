"""One cause's hazard as a function of the score: a penalised Cox model with its baseline.

It is fitted in every fold and evaluated in every prediction, so it needs NumPy alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Bools, Floats, Ints, ratio
from models.data.strata import rows_by_stratum
from models.stats.partial_likelihood import RiskSets, maximise

# Normal priors, as standard deviations of a log hazard ratio for one SD of a term. The first two
# only keep the fit finite. The slope's change between periods is held near 0 until events show it.
SLOPE_PRIOR, TERM_PRIOR, TREND_PRIOR = 2.0, 1.0, 0.15
# A relative hazard beyond exp(30) is a certainty either way, and sums of it must stay finite.
LARGEST_LOG_HAZARD = 30


@dataclass(frozen=True)
class Hazard:
    """A cause-specific hazard in steps of time, with what its standard errors need.

    In step k it adds `baseline[k] × exp(slopes[k] × score + terms @ term_weights)`. The model's
    coefficients are the slope, its trend over the periods, and the terms' weights.
    """

    baseline: Floats
    """(n_steps,) the rise of the cumulative hazard in each step, at a score and terms of 0."""
    slopes: Floats
    """(n_steps,) the log hazard ratio for one unit of the score."""
    term_weights: Floats
    """(n_terms,)"""
    log_variance: Floats
    """(n_steps,) the variance of the log of each step's baseline, given the coefficients."""
    means: Floats
    """(n_steps, 2 + n_terms) the mean design of those at risk, weighted by their hazard."""
    covariance: Floats
    """(2 + n_terms, 2 + n_terms) of the coefficients."""

    def __call__(self, scores: Floats, terms: Floats) -> Floats:
        """Each patient's hazard (n_samples, n_steps) over each whole step."""
        log = scores[:, None] * self.slopes
        if self.term_weights.size:
            log += (terms @ self.term_weights)[:, None]
        return self.baseline * np.exp(np.minimum(log, LARGEST_LOG_HAZARD))

    def variance(self, change: Floats, scores: Floats, terms: Floats, trend: Floats) -> Floats:
        """The delta method's variance (n_samples, n_times) of a function of this hazard.

        `change` (n_samples, n_times, n_steps) is its derivative in the log of each step's hazard.
        """
        gradient, total = -(change @ self.means), change.sum(axis=-1)
        gradient[..., 0] += total * scores[:, None]
        gradient[..., 1] += change @ trend * scores[:, None]
        if self.term_weights.size:
            gradient[..., 2:] += total[..., None] * terms[:, None]
        of_coefficients = np.vecdot(gradient @ self.covariance, gradient)
        return np.asarray(change**2 @ self.log_variance + of_coefficients)


@dataclass(frozen=True)
class HazardData:
    """The patients behind one hazard. Arrays are (n_samples,) unless stated."""

    time: Floats
    event: Bools
    """Whether follow-up ended with this cause."""
    scores: Floats
    terms: Floats
    """(n_samples, n_terms), centred."""
    ends: Floats
    """(n_steps,) when each step ends."""
    trend: Floats
    """(n_steps,) each step's period: −1, 0 or 1."""

    def step_at(self, time: Floats) -> Ints:
        """The step in which each time lies."""
        return np.minimum(self.ends.searchsorted(time), self.ends.size - 1)

    def risk_sets(self, rows: Ints, period: float) -> RiskSets:
        """Those of the events in one period, among these rows."""
        time, scores = self.time[rows], self.scores[rows]
        design = np.column_stack([scores, scores * period, self.terms[rows]])
        return RiskSets(design, time, self.event[rows] & (self.trend[self.step_at(time)] == period))


def fit_hazard(data: HazardData, strata: Ints, least_slope: float = -np.inf) -> Hazard:
    """The coefficients from comparisons within `strata` (n_samples,), and one baseline for all.

    No period's slope is let below `least_slope`. The terms should be about unit size.
    """
    periods, size = np.unique(data.trend), 2 + data.terms.shape[1]
    sets = [data.risk_sets(rows, period) for rows in rows_by_stratum(strata) for period in periods]
    found = maximise(sets, np.r_[SLOPE_PRIOR, TREND_PRIOR, np.full(size - 2, TERM_PRIOR)] ** -2.0)
    assert found, "The priors give the likelihood a maximum."
    coefficients, covariance = found
    slopes = np.maximum(coefficients[0] + coefficients[1] * data.trend, least_slope)
    zeros, means = np.zeros(slopes.size), np.zeros((slopes.size, size))
    hazard = Hazard(zeros, slopes, coefficients[2:], zeros, means, covariance)
    return with_baseline(hazard, data)


def with_baseline(hazard: Hazard, data: HazardData) -> Hazard:
    """The hazard with these patients' baseline (Breslow 1972) in the steps that they reach."""
    steps, everyone = data.ends.size, np.arange(data.time.size)
    baseline, squares, sums = np.zeros(steps), np.zeros(steps), np.zeros_like(hazard.means)
    for period, first in zip(*np.unique(data.trend, return_index=True), strict=True):
        sets = data.risk_sets(everyone, period)
        log = sets.design @ np.r_[hazard.slopes[first], 0, hazard.term_weights]
        jump, means, _ = sets.at(log.clip(-LARGEST_LOG_HAZARD, LARGEST_LOG_HAZARD))
        step = data.step_at(sets.event_times)
        baseline += np.bincount(step, jump, steps)
        squares += np.bincount(step, jump**2, steps)
        np.add.at(sums, step, jump[:, None] * means)
    if not baseline[0]:
        # No event so far does not make the risk 0: half an event stands in, as for an empty cell.
        relative = replace(hazard, baseline=np.ones(steps))(data.scores, data.terms)[:, 0].sum()
        baseline[0], squares[0] = 0.5 / relative, 0.5 / relative**2
    reached = np.append(-np.inf, data.ends[:-1]) < data.time.max()
    return replace(
        hazard,
        baseline=np.where(reached, baseline, hazard.baseline),
        log_variance=np.where(reached, ratio(squares, baseline**2), hazard.log_variance),
        means=np.where(reached[:, None], ratio(sums, baseline[:, None]), hazard.means),
    )

"""Cox's partial likelihood with Efron's handling of ties, and its maximum.

lifelines' fit is not used: near separation it can stop far from R's answer, and it goes through the
event times of each stratum in Python, which takes seconds for many strata.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.data.outcome import FollowUp
from models.data.strata import rows_by_stratum

# Newton's method ends with a step that could add this little to the log likelihood. A coefficient
# that runs off to infinity has by then a vast error, which rounding has not yet spoiled.
LEAST_GAIN = 1e-9
MOST_STEPS = 200
# Added for each event, so that a term of which the events say nothing gets a vast error too.
LEAST_INFORMATION = 1e-12


@dataclass(frozen=True)
class CoxFit:
    """The coefficients (n_terms,) that maximise the partial likelihood, and their covariance."""

    coefficients: Floats
    covariance: Floats
    event_times: Floats
    """(n_events,), by stratum."""
    residuals: Floats
    """Schoenfeld's (n_events, n_terms), in the same order."""


class RiskSets:
    """The patients at risk at each event of one stratum, with Efron's (1977) handling of ties.

    `design` is (n_samples, n_terms). The attributes have the rows in `order`, from the latest time to
    the earliest, so that a risk set's sum is a running one.
    """

    def __init__(self, design: Floats, time: Floats, event: Bools) -> None:
        self.order = np.argsort(-time, kind="stable")
        self.design, earlier = design[self.order], -time[self.order]
        self.events = np.flatnonzero(event[self.order])
        self.event_times = -earlier[self.events]
        self._of_events = event @ design
        self._last_at_risk = last = earlier.searchsorted(-self.event_times, "right") - 1
        first_tied = last.searchsorted(last)
        is_first = first_tied == np.arange(last.size)
        self._tie_starts, self._tie = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        self._tied = last.searchsorted(last, "right") - first_tied
        # The share of the tied events that Efron takes to have left the risk set before each one.
        self._gone = (np.arange(last.size) - first_tied) / self._tied

    def at(self, log_hazard: Floats) -> tuple[Floats, Floats, Floats]:
        """Each event's jump in the baseline and mean design at risk; each row's expected events."""
        hazard = np.exp(log_hazard)
        weighted = np.column_stack([hazard, hazard[:, None] * self.design])
        sums = weighted.cumsum(axis=0).take(self._last_at_risk, axis=0)
        sums -= self._gone[:, None] * self._over_ties(weighted.take(self.events, axis=0))
        jumps = 1 / sums[:, 0]
        by_row = np.bincount(self._last_at_risk, jumps, hazard.size)
        baseline: Floats = np.cumsum(by_row[::-1], dtype=float)[::-1]
        baseline[self.events] -= self._over_ties(self._gone * jumps)
        return jumps, sums[:, 1:] * jumps[:, None], hazard * baseline

    def likelihood(self, coefficients: Floats) -> tuple[float, Floats, Floats]:
        """The log likelihood, its gradient and the information matrix."""
        design, log_hazard = self.design, self._log_hazard(coefficients)
        jumps, means, expected = self.at(log_hazard)
        return (
            float((log_hazard[self.events] + np.log(jumps)).sum()),
            self._of_events - expected @ design,
            design.T * expected @ design - means.T @ means,
        )

    def residuals(self, coefficients: Floats) -> Floats:
        """Schoenfeld's (n_events, n_terms)."""
        means = self._over_ties(self.at(self._log_hazard(coefficients))[1]) / self._tied[:, None]
        return np.asarray(self.design[self.events] - means)

    def _log_hazard(self, coefficients: Floats) -> Floats:
        """Measured from the highest, so that no sum overflows."""
        log = self.design @ coefficients
        return np.asarray(log - log.max())

    def _over_ties(self, values: Floats) -> Floats:
        """For each event, the sum of the values of all events at its time."""
        return np.asarray(np.add.reduceat(values, self._tie_starts).take(self._tie, axis=0))


def maximise(
    strata: Sequence[RiskSets], ridge: Floats, start: Floats | float = 0
) -> tuple[Floats, Floats] | None:
    """The coefficients (n_terms,) and their covariance, by Newton's method; None if it finds no maximum.

    `ridge` (n_terms,) is the precision of each one's normal prior. A step is halved while it does harm.
    """
    coefficients, step = np.zeros(ridge.size) + start, np.zeros(ridge.size)
    best = -np.inf
    for _ in range(MOST_STEPS):
        tried = coefficients + step
        gradient, information = -ridge * tried, np.diag(ridge)
        likelihood = float(gradient @ tried) / 2
        with np.errstate(all="ignore"):
            for log, slope, curvature in (each.likelihood(tried) for each in strata):
                likelihood += log
                gradient += slope
                information += curvature
        if not (np.isfinite(information).all() and likelihood > best - LEAST_GAIN):
            step = step / 2
            continue
        values, axes = np.linalg.eigh(information)
        if values[0] <= 0:
            return None
        coefficients, best, covariance = tried, likelihood, axes / values @ axes.T
        step = covariance @ gradient
        if gradient @ step < LEAST_GAIN:
            return coefficients + step, covariance
    return None


def fit_cox(design: Floats, follow_up: FollowUp, strata: Ints) -> CoxFit | None:
    """The stratified Cox model; None if its likelihood has no maximum.

    `design` is (n_samples, n_terms), each of about unit spread. There must be an event.
    """
    time, event = follow_up.time, follow_up.event
    parts = [
        RiskSets(design[rows] - design[rows].mean(axis=0), time[rows], event[rows])
        for rows in rows_by_stratum(strata)
        if event[rows].any()
    ]
    ridge = np.full(design.shape[1], LEAST_INFORMATION * event.sum())
    # The covariance is that before the last step, which is right to five digits. A second run mends it.
    if not (found := maximise(parts, ridge)) or not (found := maximise(parts, ridge, found[0])):
        return None
    times = np.concatenate([part.event_times for part in parts])
    return CoxFit(*found, times, np.concatenate([part.residuals(found[0]) for part in parts]))

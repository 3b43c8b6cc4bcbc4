"""The map from score to risk over time, learned from scores that were held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.data.outcome import FollowUp, Outcome
from models.data.outcomes.stated_times import end_of_follow_up, stated_times
from models.data.term_scaling import learn_term_scale, scaled_terms
from models.stats.hazards import Hazard, HazardData, fit_hazard, with_baseline
from models.stats.normal import risk_interval
from models.stats.risk_map import LEAST_SLOPE, RiskMap

# Steps end at these many quantiles of each cause's times, and at the stated times. Within a step
# the two hazards are taken to keep one ratio. Three periods of four steps have a slope each.
EVENT_STEPS, COMPETING_STEPS, PERIODS = 12, 4, 3
# The slope is learned from fits on two thirds of the patients and used for a fit on all of them.
# This is the standard deviation of the difference, as a share of the slope.
REFIT_ERROR = 0.125
TINY = 1e-300


@dataclass(frozen=True)
class RiskCurve:
    """The cumulative incidence of the event, from the cause-specific hazards (Prentice et al. 1978).

    `scores` are (n_samples,). `terms` (n_samples, n_terms) are the covariates, not standardised and
    NaN where missing; only a curve with a competing event uses them, by default at their means.
    """

    horizon: float
    times: tuple[float, ...]
    """Those that a prediction states, ascending, with the horizon among them."""
    ends: Floats
    """(n_steps,) when each step ends. The last is the end of the training patients' follow-up."""
    trend: Floats
    """(n_steps,) each step's period: −1, 0 or 1."""
    event: Hazard
    """Never lower for a higher score."""
    competing: Hazard | None
    term_means: Floats
    """(n_terms,) from which both hazards measure the terms. Empty without a competing event."""

    def __call__(self, scores: Floats, terms: Floats | None = None) -> Floats:
        """The risk (n_samples,) by the horizon."""
        return self.at((self.horizon,), scores, terms)[:, 0]

    def at(self, times: Sequence[float], scores: Floats, terms: Floats | None = None) -> Floats:
        """The risk (n_samples, n_times) by each time. It stays level after the follow-up."""
        return self._incidence(self._shares(times), scores, self._centred(scores, terms))[0]

    def with_intervals(self, scores: Floats, terms: Floats | None = None) -> Floats:
        """Each of `times`, the risk by it, and its lower and upper 95% limit: (n_samples, n_times, 4)."""
        centred = self._centred(scores, terms)
        risk, changes = self._incidence(self._stated_shares, scores, centred)
        variance = self.event.variance(changes[0], scores, centred, self.trend)
        if self.competing:
            variance += self.competing.variance(changes[1], scores, centred, self.trend)
        found = np.empty((*risk.shape, 4))
        found[..., 0], found[..., 1] = self.times, risk
        found[..., 2], found[..., 3] = risk_interval(risk, np.sqrt(variance))
        return np.maximum.accumulate(found, axis=1)

    def for_cohort(self, scores: Floats, outcome: Outcome, terms: Floats) -> "RiskCurve":
        """The same slopes with the baseline risk of these patients, stated within their follow-up.

        If that ends before the horizon, the present baseline carries the curve on to it.
        """
        assert outcome.follow_up
        up, centred = outcome.follow_up, self._centred(scores, terms)
        data = HazardData(up.time, up.event, scores, centred, self.ends, self.trend)
        other = replace(data, event=up.competing)
        return replace(
            self,
            times=tuple(
                time for time in self.times if time <= max(self.horizon, end_of_follow_up(up))
            ),
            event=with_baseline(self.event, data),
            competing=self.competing and with_baseline(self.competing, other),
        )

    def _shares(self, times: Sequence[float]) -> Floats:
        """How much of each step has passed by each time: (n_times, n_steps)."""
        starts = np.append(0, self.ends[:-1])
        return np.asarray((np.array(times)[:, None] - starts) / (self.ends - starts)).clip(0, 1)

    @cached_property
    def _stated_shares(self) -> Floats:
        return self._shares(self.times)

    def _centred(self, scores: Floats, terms: Floats | None) -> Floats:
        if terms is None or not self.term_means.size:
            return np.zeros((scores.size, self.term_means.size))
        return np.nan_to_num(terms - self.term_means)

    def _incidence(
        self, shares: Floats, scores: Floats, terms: Floats
    ) -> tuple[Floats, list[Floats]]:
        """The risk (n_samples, n_times), and its derivatives in the log of each hazard's steps."""
        own = self.event(scores, terms)[:, None] * shares
        if not self.competing:
            risk = -np.expm1(-own.sum(axis=-1))
            return risk, [own * (1 - risk)[..., None]]
        other = self.competing(scores, terms)[:, None] * shares
        both = own + other
        through = np.cumsum(both, axis=-1)
        free_after, part = np.exp(-through), own / (both + TINY)
        rise = np.exp(both - through) * -np.expm1(-both) * part
        so_far = np.cumsum(rise, axis=-1)
        risk = so_far[..., -1]
        swapped, left = rise * (1 - part), free_after * part - (risk[..., None] - so_far)
        return np.minimum(risk, 1), [own * left + swapped, other * left - swapped]


def fit_risk_curve(
    scores: Floats, follow_up: FollowUp, terms: Floats, patients: Ints, strata: Ints | None = None
) -> RiskCurve:
    """Cox models of both causes on held-out scores (n_samples,), with `terms` if there are two.

    With `strata` the slopes come from comparisons within them, as `for_cohort` wants.
    """
    time, times = follow_up.time.astype(float), stated_times(follow_up)
    scores = scores.astype(float)
    strata = np.zeros(time.size, int) if strata is None else strata
    of_event = _quantiles(time[follow_up.event], EVENT_STEPS)
    of_competing = _quantiles(time[follow_up.competing], COMPETING_STEPS)
    ends = np.unique(np.r_[of_event, of_competing, times, time.max()])
    ends = ends[ends > 0]
    trend = _quantiles(time[follow_up.event], PERIODS).searchsorted(ends) - 1.0
    # The score's weights for the covariates are off where those also drive a competing event, so
    # the event's hazard then gets them too.
    terms = terms if follow_up.competing.any() else terms[:, :0]
    scale = learn_term_scale(terms)
    data = HazardData(time, follow_up.event, scores, scaled_terms(scale, terms), ends, trend)
    # A patient's further samples bring no further events.
    repeats = time.size / np.unique(patients).size

    def hazard(ended: Bools, least_slope: float) -> Hazard:
        fitted = fit_hazard(replace(data, event=ended), strata, least_slope)
        return _per_unit(_widened(fitted, repeats), scale.spread[0])

    event = hazard(follow_up.event, LEAST_SLOPE)
    competing = hazard(follow_up.competing, -np.inf) if follow_up.competing.any() else None
    return RiskCurve(follow_up.horizon, times, ends, trend, event, competing, scale.mean[0])


def _quantiles(times: Floats, parts: int) -> Floats:
    """The times that cut these into equal parts; none if there are no times."""
    return np.sort(times)[np.arange(1, parts) * times.size // parts] if times.size else times


def _widened(hazard: Hazard, factor: float) -> Hazard:
    """The hazard with its variances times `factor`, and with the slope's `REFIT_ERROR`."""
    covariance = hazard.covariance * factor
    covariance[0, 0] += (REFIT_ERROR * hazard.slopes.mean()) ** 2
    return replace(hazard, log_variance=hazard.log_variance * factor, covariance=covariance)


def _per_unit(hazard: Hazard, spread: Floats) -> Hazard:
    """A hazard on terms that were divided by `spread` (n_terms,), in the terms' own units."""
    unit = np.r_[1, 1, np.where(spread > 0, spread, 1)]
    return replace(
        hazard,
        term_weights=hazard.term_weights / unit[2:],
        means=hazard.means * unit,
        covariance=hazard.covariance / np.outer(unit, unit),
    )


AnyRiskMap: TypeAlias = RiskMap | RiskCurve
"""A curve for a time to an event; a logistic map for classes and for models of format 1."""


def risks_at_stated_times(
    risk_map: AnyRiskMap, outcome: Outcome, scores: Floats, terms: Floats
) -> Floats | None:
    """The risks (n_samples, n_times) at the outcome's `stated_times`; None without a curve.

    The outcome's horizon is taken for the curve's, which puts times of another unit into its own.
    """
    if not (isinstance(risk_map, RiskCurve) and (up := outcome.follow_up)):
        return None
    times = [time / up.horizon * risk_map.horizon for time in stated_times(up)]
    return risk_map.at(times, scores, terms)

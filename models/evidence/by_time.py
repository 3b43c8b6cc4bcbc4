"""Discrimination and calibration at each stated time, and each risk group's observed risk."""

from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats
from models.data.outcome import FollowUp, Outcome
from models.data.outcomes.stated_times import FEWEST_FOLLOWED, end_of_follow_up
from models.data.outcomes.time_units import time_in_words
from models.evidence.curves import ROC_DECIMALS
from models.evidence.discrimination import with_interval
from models.evidence.held_out import HeldOutPredictions
from models.evidence.nulls import NullReasons
from models.evidence.results.over_time import AtTime, TimeRoc
from models.fields import Interval
from models.findings import Finding, note
from models.stats.brier import brier_scores
from models.stats.calibration import NEAREST_CERTAINTY, calibration_slope
from models.stats.concordance import auc, roc
from models.stats.incidence import ObservedRisk, aalen_johansen
from models.stats.normal import wald_interval


@dataclass(frozen=True)
class ByTime:
    """The evidence's parts that need a time to an event. All are empty for classes."""

    rows: list[AtTime] = field(default_factory=list)
    roc: list[TimeRoc] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def by_time(predictions: HeldOutPredictions) -> ByTime:
    """The figures and the ROC curve at each of the outcome's stated times."""
    if not (up := predictions.outcome.follow_up):
        return ByTime()
    times, incidence = predictions.times, aalen_johansen(up)
    rows, curves = [], []
    for k, time in enumerate(times):
        outcome = predictions.outcome.at(time)
        at_risk, risk = int((up.time >= time).sum()), _risk(predictions, up, k)
        rows.append(_at_time(predictions, outcome, time, at_risk, risk, incidence.by(time)))
        false, true = roc(predictions.scores, outcome, predictions.strata)
        if false.size and len(times) > 1:
            curves.append(_corners(time, false, true))
    return ByTime(rows, curves, _findings(up, times))


def _risk(predictions: HeldOutPredictions, up: FollowUp, position: int) -> Floats | None:
    """The predicted risks at one of the times, if the model states any."""
    if predictions.context.why_ungraded:
        return None
    if predictions.times[position] == up.horizon:
        return predictions.probability
    if predictions.risks is None or np.isnan(predictions.risks[:, position]).any():
        return None
    return predictions.risks[:, position]


def _at_time(
    predictions: HeldOutPredictions,
    outcome: Outcome,
    time: float,
    at_risk: int,
    risk: Floats | None,
    observed: ObservedRisk | None,
) -> AtTime:
    nulls, scores = NullReasons(), predictions.scores
    area = with_interval(auc(scores, outcome, strata=predictions.strata), predictions)
    brier = brier_scores(
        np.zeros(scores.size) if risk is None else risk, outcome, predictions.baselines
    ) or (None, None)
    predicted = None if risk is None else float(risk.mean())
    ratio, ratio_interval = _observed_to_expected(observed, predicted)
    slope = None if risk is None else calibration_slope(risk, outcome, _baselines(predictions))
    slope_interval = None
    if slope and predictions.se_inflation:
        error = slope.standard_error(predictions.patients) * predictions.se_inflation
        slope_interval = wald_interval(slope.value, error)
    return AtTime(
        time=time,
        events=int((outcome.label == 1).sum()),
        at_risk=at_risk,
        auc=nulls.take("auc", area.value),
        auc_ci=nulls.take("auc_ci", area.interval),
        brier_score=None if risk is None else brier[0],
        brier_score_without_model=brier[1],
        predicted=predicted,
        observed=observed.value if observed else None,
        observed_ci=observed.interval if observed else None,
        observed_to_expected=ratio,
        observed_to_expected_ci=ratio_interval,
        calibration_slope=slope.value if slope else None,
        calibration_slope_ci=slope_interval,
    )


def _baselines(predictions: HeldOutPredictions) -> int:
    """How many baseline risks were learned from these patients: none by a locked model."""
    if not predictions.cross_validation:
        return 0
    return 1 if predictions.baselines is None else np.unique(predictions.baselines).size


def _observed_to_expected(
    observed: ObservedRisk | None, expected: float | None
) -> tuple[float | None, Interval | None]:
    if observed is None or expected is None or expected < NEAREST_CERTAINTY:
        return None, None
    ends = observed.interval
    return observed.value / expected, ends and (ends[0] / expected, ends[1] / expected)


def _corners(time: float, false: Floats, true: Floats) -> TimeRoc:
    """The curve without the points that lie along a level or an upright stretch."""
    turns = np.r_[True, (false[2:] != false[:-2]) & (true[2:] != true[:-2]), True]
    return TimeRoc(
        time=time,
        false_positive_rate=false[turns].round(ROC_DECIMALS).tolist(),
        true_positive_rate=true[turns].round(ROC_DECIMALS).tolist(),
    )


def _findings(up: FollowUp, times: tuple[float, ...]) -> list[Finding]:
    if not (late := sorted(set(up.times or ()) - set(times))):
        return []
    last = time_in_words(end_of_follow_up(up), up.unit)
    text = (
        f"No risk is stated at {', '.join(f'{time:g}' for time in late)}: fewer than "
        f"{FEWEST_FOLLOWED} patients were followed beyond {last}."
    )
    return [note("times_past_follow_up", text)]

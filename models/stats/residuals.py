"""An outcome as one number a sample, so that it can be regressed on."""

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.data.outcome import Outcome
from models.data.standardisation import Standardisation
from models.data.strata import centred_within, rows_by_stratum


def response(outcome: Outcome, strata: Ints | None = None) -> Floats:
    """The standardised class, or residual of the null Cox model, to regress on.

    It is (n_permutations, n_samples), and higher for the positive class or an early event. With
    `strata` (n_samples,), each has its own baseline hazard and mean 0.
    """
    up = outcome.follow_up
    # Deviance residuals are lower on average where follow-up ends early, so whatever drives a
    # competing event would look protective. Martingale residuals have mean 0 however it ends.
    residuals = martingale_residuals if up and up.competing.any() else deviance_residuals
    if strata is None or not np.ptp(strata):
        values = residuals(up.time.T.copy(), up.event.T.copy()) if up else outcome.label.T
    else:
        by_sample = outcome.label.astype(float)
        for rows in rows_by_stratum(strata):
            if up:
                by_sample[rows] = residuals(up.time[rows].T, up.event[rows].T).T
        values = centred_within(by_sample, strata).T
    return Standardisation.of(values, axis=1)(values)


def martingale_residuals(time: Floats, event: Bools) -> Floats:
    """Observed less expected events. All arrays are (n_permutations, n_samples)."""
    return np.asarray(event - cumulative_hazard(time, event))


def deviance_residuals(time: Floats, event: Bools) -> Floats:
    """Martingale residuals made symmetric (Therneau, Grambsch and Fleming 1990).

    All arrays are (n_permutations, n_samples). An early event gives a positive residual.
    """
    hazard = cumulative_hazard(time, event)
    martingale = event - hazard
    deviance = -2 * (martingale + np.log(np.where(event, hazard, 1)))
    return np.asarray(np.copysign(np.sqrt(np.maximum(deviance, 0)), martingale))


def cumulative_hazard(time: Floats, event: Bools) -> Floats:
    """The Nelson-Aalen cumulative hazard (Aalen 1978) at each sample's own time.

    All arrays are (n_permutations, n_samples), and each row is estimated by itself.
    """
    count = time.shape[1]
    # Positions in the flattened arrays, by ascending time within each row.
    order = np.argsort(time, axis=1) + count * np.arange(len(time))[:, None]
    # The events at one time make one step, at the first sample with that time.
    is_first = np.diff(time.take(order), prepend=-np.inf) > 0
    first, steps, hazard = np.flatnonzero(is_first), np.zeros(time.shape), np.empty(time.shape)
    events = np.bincount(is_first.cumsum() - 1, event.take(order).ravel())
    steps.put(first, events / (count - first % count))
    hazard.put(order, steps.cumsum(axis=1))
    return hazard

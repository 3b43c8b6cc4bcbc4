"""Risk over time against a known truth, and on METABRIC."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from benchmarks.common import cohort_of, heading, row
from models.analyses.cross_validation.procedure import Procedure, fit_with_risk_map
from models.analyses.serial import train
from models.arrays import Floats
from models.data.outcome import FollowUp, Outcome
from models.data.study import Study
from models.methods.ridge.options import AutoOptions
from models.seed import Seed
from models.stats.calibration import calibration_slope
from models.stats.concordance import auc
from models.stats.incidence import aalen_johansen
from models.stats.normal import Z_95
from tests.support.data import read_cohort

TIMES, HORIZON = (12.0, 36.0, 60.0, 120.0), 60.0
GENES, INFORMATIVE, LEVEL, NOISE, NEW_PATIENTS = 200, 20, 8, 1.5, 500


@dataclass(frozen=True)
class Patients:
    """The event's hazard follows a factor that some genes measure, and the competing one age."""

    expression: Floats
    factor: Floats
    age: Floats
    follow_up: FollowUp


def true_risk(factor: Floats, age: Floats) -> Floats:
    """The cumulative incidence (..., n_times), by the midpoint rule over half months."""
    edges = np.arange(0, TIMES[-1] + 0.25, 0.5)
    own = np.exp(0.8 * factor)[..., None] * (edges / 160) ** 1.2
    other = np.exp(0.08 * (age - 65))[..., None] * (edges / 170) ** 1.5
    free = np.exp(-own - other)
    rise = -np.diff(free) * np.diff(own) / np.diff(own + other)
    return np.cumsum(rise, axis=-1)[..., (2 * np.array(TIMES)).astype(int) - 1]


def simulate(
    n: int, rng: np.random.Generator, genes: int = GENES, noise: float = NOISE
) -> Patients:
    factor, age = rng.normal(size=n), rng.normal(65, 10, n)
    expression = LEVEL + noise * rng.normal(size=(n, genes))
    expression[:, :INFORMATIVE] += factor[:, None]
    event = 160 * (rng.exponential(size=n) / np.exp(0.8 * factor)) ** (1 / 1.2)
    other = 170 * (rng.exponential(size=n) / np.exp(0.08 * (age - 65))) ** (1 / 1.5)
    ends = np.column_stack([rng.uniform(24, 240, n), event, other])
    follow_up = FollowUp(ends.min(axis=1), ends.argmin(axis=1), HORIZON, "months", TIMES)
    return Patients(expression, factor, age, follow_up)


def outcome_of(up: FollowUp) -> Outcome:
    return Outcome(up.status_at_horizon(), up)


def risks(cohorts=60):
    """The whole default procedure on 1,500 patients with age as a covariate, judged on new ones."""
    names = ("error, own risk", "least possible with score", "error, risk at score", "coverage")
    for genes, noise in ((25, 0.5), (GENES, NOISE)):
        print(f"\n{genes} genes, noise {noise}")
        found = [patient_errors(seed, genes, noise) for seed in range(100, 100 + cohorts)]
        _show(dict(zip(names, np.mean(found, axis=0), strict=True)))


def patient_errors(seed: int, genes: int, noise: float) -> Floats:
    """One cohort's rows of `risks`: (4, n_times)."""
    drawn = simulate(size := 1_500 + NEW_PATIENTS, np.random.default_rng(seed), genes, noise)
    rows, new, age = np.arange(1_500), np.arange(1_500, size), drawn.age[:, None]
    outcome = outcome_of(drawn.follow_up)
    study = Study(drawn.expression, age, outcome, np.arange(size), np.zeros(size, int))
    model = fit_with_risk_map(study, rows, Procedure(AutoOptions()), Seed(seed))
    scores = model.fitted.scores(new)[:, 0].astype(float)
    _, risk, lower, upper = np.moveaxis(model.risk_map.with_intervals(scores, age[new]), 2, 0)
    # The genes' part of the score is linear in normal variables, so given it the factor is normal.
    centred = drawn.expression[new] - LEVEL
    weights = np.linalg.lstsq(np.c_[np.ones(new.size), age[new], centred], scores)[0][2:]
    signal = weights[:INFORMATIVE].sum()
    variance = signal**2 + noise**2 * weights @ weights
    nodes, mass = np.polynomial.hermite_e.hermegauss(5)
    spread = np.sqrt(1 - signal**2 / variance)
    factors = (centred @ weights * signal / variance)[:, None] + spread * nodes
    alike = mass / mass.sum() @ true_risk(factors, age[new])
    own, covered = true_risk(drawn.factor[new], drawn.age[new]), (lower <= alike) & (alike <= upper)
    return np.mean([abs(risk - own), abs(alike - own), abs(risk - alike), covered], axis=1)


def risk_intervals(cohorts=400, n=400):
    """The evidence's intervals for a locked model whose risks are the true ones."""
    rng = np.random.default_rng(0)
    factor, age = rng.normal(size=20_000), rng.normal(65, 10, 20_000)
    risk = true_risk(factor, age)[np.argsort(factor)]
    areas = (risk * np.cumsum(1 - risk, axis=0)).sum(0) / (risk.sum(0) * (1 - risk).sum(0))
    found = np.full((cohorts, 4, len(TIMES)), np.nan)
    for covers in found:
        drawn = simulate(n, rng)
        stated, each = true_risk(drawn.factor, drawn.age), np.arange(n)
        for k, time in enumerate(TIMES):
            outcome = outcome_of(drawn.follow_up).at(time)
            lower, upper = aalen_johansen(drawn.follow_up).by(time).interval
            covers[:2, k] = [lower <= part[:, k].mean() <= upper for part in (risk, stated)]
            if slope := calibration_slope(stated[:, k], outcome):
                covers[2, k] = abs(slope.value - 1) <= Z_95 * slope.standard_error(each)
            area = auc(drawn.factor, outcome)
            margin = Z_95 * area.standard_error(each) / (area.value * (1 - area.value))
            covers[3, k] = abs(logit(area.value) - logit(areas[k])) <= margin
    names = ("observed", "observed to expected", "calibration slope", "AUC")
    _show(dict(zip(names, np.nanmean(found, axis=0), strict=True)))


def held_out_intervals(cohorts=100, n=300):
    """The intervals of whole `train` jobs, against the stored model's figures on 10,000 others."""
    found = np.full((cohorts, 3, len(TIMES)), np.nan)
    other = simulate(10_000, np.random.default_rng(10_000))
    truth, age = true_risk(other.factor, other.age), other.age[:, None]
    for seed, covers in enumerate(found):
        drawn = simulate(n, np.random.default_rng(seed))
        up = drawn.follow_up
        columns = {"time": up.time, "cause": up.cause, "age": drawn.age}
        outcome = {"event_value": 1, "competing_value": 2, "times": TIMES, "horizon": HORIZON}
        stored = _train(drawn.expression, columns, outcome, ["age"], 39).model
        scores = stored.locked.scores(other.expression, age)
        risks, ordered = stored.locked.risk_map.at(TIMES, scores, age), truth[np.argsort(scores)]
        areas = (ordered * np.cumsum(1 - ordered, 0)).sum(0) / (truth.sum(0) * (1 - truth).sum(0))
        for k, by in enumerate(stored.card.evidence.by_time):
            slope = calibration_slope(risks[:, k], outcome_of(other.follow_up).at(by.time))
            true = (truth[:, k].mean() / risks[:, k].mean(), slope and slope.value, areas[k])
            ends = (by.observed_to_expected_ci, by.calibration_slope_ci, by.auc_ci)
            covers[:, k] = [
                e[0] <= t <= e[1] if e and t else np.nan for t, e in zip(true, ends, strict=True)
            ]
    names = ("observed to expected", "calibration slope", "AUC")
    _show(dict(zip(names, np.nanmean(found, axis=0), strict=True)))


def metabric():
    """Held-out predicted against observed incidence of death from cancer."""
    expression, clinical = read_cohort("breast_metabric")
    known = clinical.cause != "unknown"
    expression, clinical = expression[known], clinical[known]
    columns = {name: clinical[name] for name in ("time", "cause", "age")}
    status = {"event_value": "cancer", "competing_value": "other", "censored_value": "censored"}
    cause = clinical.cause.map({"censored": 0, "cancer": 1, "other": 2}).to_numpy()
    old, up = (clinical.age >= 70).to_numpy(), FollowUp(clinical.time.to_numpy(), cause, 240)
    for covariates in ([], ["age"]):
        for horizon in (60, 120, 240) if covariates else (240,):
            outcome = status | {"horizon": horizon, "times": [60, 120, 240]}
            trained = _train(expression.to_numpy(), columns, outcome, covariates, 0)
            print(f"covariates {covariates}, horizon {horizon}")
            for by in trained.model.card.evidence.by_time if horizon == 240 else ():
                print(
                    f"  {by.time:g}: predicted {by.predicted:.3f}, observed {by.observed:.3f}, "
                    f"slope {by.calibration_slope:.2f}, AUC {by.auc:.3f}"
                )
            risk = np.array([each.event_probability for each in trained.samples.samples])
            observed = aalen_johansen(up[old]).by(horizon).value
            print(f"  70 or more: predicted {risk[old].mean():.3f}, observed {observed:.3f}")


def _train(expression, columns, outcome, covariates, permutations):
    request = {
        "data": {"cohort": "cohort"},
        "outcome": {"time": "time", "event": "cause", "unit": "months", **outcome},
        "covariates": covariates,
        "validation": {"permutations": permutations} | ({"repeats": 1} if permutations else {}),
    }
    return train({"cohort": cohort_of(expression, columns)}, request)


def _show(rows: dict[str, Floats]) -> None:
    heading("Months", *(f"{time:g}" for time in TIMES))
    for name, values in rows.items():
        row(name, *(f"{value:.3f}" for value in values))

"""Subgroups and treatment, on simulated cohorts of 200 patients in which no effect differs.

`sex` and a four-level `stage` are independent of everything. `subtype` follows a gene programme that
has no effect, and is used only where the genes have none. Where they have one, the true hazard ratio
is that of the stored model's groups among 20,000 new patients, and the treatment does nothing.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.common import cohort_of
from benchmarks.error_rates.simulation import (
    FOLLOWED,
    NEW_PATIENTS,
    PROGRAMMES,
    expression_of,
    follow_up_of,
    holds,
    tally,
    true_ratio,
)
from models.analyses.serial import train, validate
from models.evidence.results.evidence import LEVEL

PATIENTS, SHUFFLES = 200, 99
COLUMNS = {
    "interaction": "Subgroup interaction p ≤ 0.05",
    "subtype": "The same, `subtype`",
    "subgroup": "Subgroup covered",
    "treatment_interaction": "Treatment interaction p ≤ 0.05",
    "treatment": "Treatment covered",
    "follow_up": "Follow-up covered",
}


@dataclass(frozen=True)
class Scenario:
    """Effects are log hazard ratios, or for classes log odds ratios."""

    programme: float = 0.0
    treatment: float = 0.0
    classes: bool = False
    locked: bool = False

    @property
    def outcome(self):
        censored = {"time": "time", "event": "event", "horizon": 36}
        return {"label": "label"} if self.classes else censored


SCENARIOS = {
    "no_signal": Scenario(treatment=-0.5),
    "signal": Scenario(programme=0.6),
    "classes_no_signal": Scenario(treatment=-0.5, classes=True),
    "locked_signal": Scenario(programme=0.6, locked=True),
}


def draw(scenario, count, rng):
    activity, treated = rng.normal(size=(count, PROGRAMMES)), rng.integers(2, size=count)
    subtype = rng.integers(2, size=count)
    activity[:, 1] += 3 * subtype
    genes = expression_of(activity, rng)
    risk = scenario.programme * activity[:, 0] + scenario.treatment * treated
    return genes, follow_up_of(risk, rng) | {
        "label": (rng.logistic(size=count) < risk).astype(int),
        "sex": rng.integers(2, size=count),
        "stage": rng.choice(4, count, p=[0.4, 0.3, 0.2, 0.1]),
        "subtype": subtype,
        "treated": treated,
    }


def cohort(scenario, rng):
    return {"simulated": cohort_of(*draw(scenario, PATIENTS, rng))}


@cache
def new_patients(scenario):
    return draw(scenario, NEW_PATIENTS, np.random.default_rng(1))


@cache
def stored_model(scenario, method):
    options = {"data": {"cohort": "simulated"}, "outcome": scenario.outcome, "method": method}
    return train(cohort(scenario, np.random.default_rng(2)), options)


def trial(name, method, seed):
    scenario = SCENARIOS[name]
    cohorts = cohort(scenario, seed.stream("cohort"))
    options = {
        "data": {"cohort": "simulated"},
        "outcome": scenario.outcome,
        "subgroups": ["sex", "stage", *([] if scenario.programme else ["subtype"])],
        "treatment": "treated",
    }
    if scenario.locked:
        trained = stored_model(scenario, method)
        evidence = validate(trained, cohorts, options).evidence
    else:
        options |= {"method": method, "seed": seed.root, "validation": {"permutations": SHUFFLES}}
        trained = train(cohorts, options)
        evidence = trained.model.card.evidence
    truth = 0.5 if scenario.classes else 1
    if scenario.programme:
        truth = true_ratio(trained.model.locked, *new_patients(scenario))
    columns, arm = evidence.subgroups.columns, evidence.treatment.arms[0]

    def fired(tests):
        return [each.interaction_p_value <= LEVEL for each in tests if each.interaction_p_value]

    def covered(intervals, value):
        return [holds(ends, value) for ends in intervals if ends]

    follow_up = [each.median_follow_up_ci for each in evidence.table_one.groups[1:]]
    return {
        "interaction": fired(columns[:2]),
        "subtype": fired(columns[2:]),
        "subgroup": covered([level.ci for each in columns for level in each.levels], truth),
        "treatment_interaction": fired([arm]),
        "treatment": covered([each.ci for each in arm.groups], np.exp(scenario.treatment)),
        "follow_up": covered([ends for ends in follow_up if ends[0]], np.mean(FOLLOWED)),
    }


def subgroups(scenarios=tuple(SCENARIOS), cohorts=1_000, method="auto", cache=None):
    """The level of the interaction tests, and the coverage of the subgroups' and arms' intervals.

    Each cohort goes through `train` with the default folds and repeats and 99 shuffles, or through
    `validate` of one stored model.
    """
    tally(trial, COLUMNS, scenarios, cohorts, method, cache)

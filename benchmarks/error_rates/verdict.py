"""The claims of the verdict, on simulated cohorts of 100 patients and 100 genes."""

import sys
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.common import cohort_of
from benchmarks.error_rates.simulation import (
    GENES,
    NEW_PATIENTS,
    PROGRAMMES,
    expression_of,
    follow_up_of,
    holds,
    tally,
    true_ratio,
)
from models.analyses.serial import train
from models.data.outcomes.time_units import DAYS
from models.errors import InputError
from models.evidence.results.evidence import LEVEL

PATIENTS, SHUFFLES = 100, 199
STAGES, STAGE_EFFECTS = np.array(["I", "II", "III", "IV"]), np.array([-1, -0.7, 0.2, 1.5])
COLUMNS = {
    "significant": "`significant`",
    "genes_p": "`genes_p_value` ≤ 0.05",
    "genes_add": '"The genes add"',
    "covered": "Hazard ratio covered",
    "adjusted": "Adjusted ratio covered",
}


@dataclass(frozen=True)
class Scenario:
    """Effects are log hazard ratios: for one SD of a gene programme or covariate, or between sites."""

    programme: float = 0.0
    site: float = 0.0
    site_column: str = "site"
    """A site is named as `strata_column`. A batch is left for the default to find."""
    covariate: float = 0.0
    link: float = 0.0
    """The correlation of the covariate with the gene programme."""
    staged: bool = False
    """Whether the covariate is cut into four stages, whose effects are not evenly spaced."""
    covariate_field: str = "covariates"
    cohorts: int = 1
    """Several share the patients, and differ in platform and by up to `site` in survival."""


SCENARIOS = {
    "no_signal": Scenario(),
    "site_only": Scenario(site=np.log(2)),
    "batch_only": Scenario(site=np.log(3), site_column="batch"),
    "four_cohorts_only": Scenario(site=np.log(4), cohorts=4),
    "two_cohorts_only": Scenario(site=np.log(4), cohorts=2),
    "covariate_only": Scenario(covariate=0.8),
    "covariate_that_genes_follow": Scenario(covariate=0.8, link=0.7),
    "stage_that_genes_follow": Scenario(covariate=0.8, link=0.9, staged=True),
    "stage_only_adjusted_for": Scenario(
        covariate=0.8, link=0.9, staged=True, covariate_field="adjust_for"
    ),
    "weak_signal": Scenario(programme=0.4),
    "strong_signal": Scenario(programme=0.8),
    "signal_beside_covariate": Scenario(programme=0.6, covariate=0.8),
}


def draw(scenario, count, rng):
    activity, own = rng.normal(size=(count, PROGRAMMES)), rng.normal(size=count)
    site = rng.integers(2 if scenario.site else 1, size=count)
    genes = expression_of(activity, rng, site)
    covariate = scenario.link * activity[:, 0] + np.sqrt(1 - scenario.link**2) * own
    stage = np.digitize(covariate, [-0.67, 0, 0.67])
    risk = scenario.programme * activity[:, 0] + scenario.site * site
    risk += scenario.covariate * (STAGE_EFFECTS[stage] if scenario.staged else covariate)
    columns = {scenario.site_column: site, "covariate": covariate, "stage": STAGES[stage]}
    return genes, follow_up_of(risk, rng) | columns


@cache
def new_patients(scenario):
    return draw(scenario, NEW_PATIENTS, np.random.default_rng(1))


def on_own_platform(scenario, k, rng):
    """Cohort `k`, with its own level and gain for each gene. Every second is counts, and in days."""
    count, is_counts = PATIENTS // scenario.cohorts, k % 2 == 1
    expression, clinical = draw(Scenario(), count, rng)
    expression = (expression - 8) * rng.uniform(0.5, 1.5, GENES) + rng.normal(8, 1, GENES)
    if is_counts:
        expression = rng.poisson(2**expression * rng.uniform(0.5, 2, (count, 1))).astype(float)
    slower = np.exp(scenario.site * (k / (scenario.cohorts - 1) - 0.5))
    time = clinical["time"] * slower * (DAYS["months"] if is_counts else 1)
    item = {"cohort": str(k), "outcome": {"unit": "days" if is_counts else "months"}}
    return cohort_of(expression, {"time": time, "event": clinical["event"]}), item


def several_are_significant(scenario, method, seed):
    drawn = [
        on_own_platform(scenario, k, seed.stream("cohort", k)) for k in range(scenario.cohorts)
    ]
    options = {
        "data": [item for _, item in drawn],
        "outcome": {"time": "time", "event": "event", "horizon": 36, "unit": "months"},
        "validation": {"repeats": 1, "permutations": SHUFFLES},
        "method": method,
        "seed": seed.root,
    }
    cohorts = {item["cohort"]: cohort for cohort, item in drawn}
    try:
        return train(cohorts, options).model.card.evidence.significant
    except InputError as error:
        # By chance, two small cohorts' times can lie as far apart as two units. Nothing is claimed.
        if error.code != "time_unit_mismatch":
            raise
        print(f"Draw {seed.root} was refused.", file=sys.stderr)
        return False


def trial(name, method, seed):
    scenario = SCENARIOS[name]
    if scenario.cohorts > 1:
        return {"significant": [several_are_significant(scenario, method, seed)]}
    cohorts = {"simulated": cohort_of(*draw(scenario, PATIENTS, seed.stream("cohort")))}
    options = {
        "data": {"cohort": "simulated"},
        "outcome": {"time": "time", "event": "event", "horizon": 36},
        "method": method,
        "seed": seed.root,
    }
    validation = {
        "repeats": 1 if scenario.site else None,
        "permutations": SHUFFLES,
        "strata_column": "site" if scenario.site and scenario.site_column == "site" else None,
    }
    columns = ["stage" if scenario.staged else "covariate"] if scenario.covariate else []
    asked = options | {"validation": validation, scenario.covariate_field: columns}
    model = train(cohorts, asked).model
    evidence = model.card.evidence
    if scenario.site:
        return {"significant": [evidence.significant]}
    if not scenario.covariate:
        truth = true_ratio(model.locked, *new_patients(scenario))
        covered = holds(evidence.cox_hazard_ratio_ci, truth)
        return {"significant": [evidence.significant], "covered": [covered]}
    truth = 1
    if scenario.programme:
        quick = {"validation": {"folds": 2, "repeats": 1, "permutations": 0}}
        genes_alone = train(cohorts, options | quick).model.locked
        truth = true_ratio(genes_alone, *new_patients(scenario), "covariate")
    found = {"adjusted": [holds(evidence.adjusted_hazard_ratio_ci, truth)]}
    if evidence.genes_p_value is not None:
        found["genes_p"] = [evidence.genes_p_value <= LEVEL]
        found["genes_add"] = ["The genes add" in evidence.verdict]
    return found


def verdict(scenarios=tuple(SCENARIOS), cohorts=1_000, method="auto", cache=None):
    """How often the verdict claims a signal, and its intervals cover the truth.

    Each cohort goes through `train` with 10 folds and 199 shuffles: the default repeats where an
    interval is checked, and one elsewhere. The true hazard ratio is that of the stored model's
    groups among 20,000 new patients. The true adjusted ratio is that of a model without
    covariates, and 1 where the genes have no effect.
    """
    tally(trial, COLUMNS, scenarios, cohorts, method, cache)

"""Cohorts whose truth is known, and the tally of what many jobs claim about them."""

import numpy as np
from scipy.optimize import root
from scipy.stats import binomtest

from benchmarks.common import cached, heading, row
from models.seed import Seed
from models.stats.risk_groups import risk_groups

GENES, PROGRAMMES, NEW_PATIENTS = 100, 10, 20_000
FOLLOWED = (12, 120)
# Cohorts in each piece that `--cache` keeps.
BATCH = 25


def expression_of(activity, rng, site=0):
    """Half the genes follow one of the programmes. A second site also shifts every gene."""
    population = np.random.default_rng(0)
    loading = population.uniform(-1, 1, GENES) * (np.arange(GENES) < GENES // 2)
    shift = np.multiply.outer(site, population.normal(0, 0.5, GENES))
    genes = activity[:, np.arange(GENES) % PROGRAMMES] * loading + shift
    return genes + rng.normal(8, 0.6, genes.shape)


def follow_up_of(risk, rng):
    """The columns `time` and `event`, for log hazard ratios."""
    event, last_seen = rng.exponential(60 * np.exp(-risk)), rng.uniform(*FOLLOWED, risk.size)
    return {"time": np.minimum(event, last_seen), "event": (event <= last_seen).astype(int)}


def true_ratio(model, expression, clinical, *covariates):
    """The hazard ratio of a model's groups: the root of Cox's score equations, without tied times."""
    high = risk_groups(model.scores(expression, np.empty((len(expression), 0))), model.cutoffs)
    # Latest first, so that a running sum counts those at risk.
    order = np.argsort(-clinical["time"])
    design = np.column_stack([high, *(clinical[name] for name in covariates)])[order]
    event = clinical["event"][order] == 1

    def score(logs):
        hazard = np.exp(design @ logs)[:, None]
        return (design - (hazard * design).cumsum(0) / hazard.cumsum(0))[event].sum(0)

    return np.exp(root(score, np.zeros(design.shape[1])).x[0])


def holds(interval, truth):
    return interval is not None and bool(interval[0] <= truth <= (interval[1] or np.inf))


def rate(by_cohort):
    """With its 95% interval if each cohort has one claim, or else with the number of claims."""
    if not (claims := [claim for each in by_cohort for claim in each]):
        return ""
    if any(len(each) != 1 for each in by_cohort):
        return f"{np.mean(claims):.1%} of {len(claims):,}"
    low, high = binomtest(sum(claims), len(claims)).proportion_ci()
    return f"{np.mean(claims):.1%} ({100 * low:.1f} to {100 * high:.1f})"


def tally(trial, columns, scenarios, cohorts, method, cache):
    """`trial(scenario, method, seed)` gives, for the columns that apply, a list of what happened."""

    def batch(_, name, method, start, stop):
        return [trial(name, method, Seed(number).child(name)) for number in range(start, stop)]

    heading("Scenario", "Cohorts", *columns.values())
    for name in scenarios:
        spans = ((start, min(start + BATCH, cohorts)) for start in range(0, cohorts, BATCH))
        batches = (cached(cache, batch, trial.__module__, name, method, *span) for span in spans)
        found = [each for results in batches for each in results]
        row(name, f"{cohorts:,}", *(rate([each.get(key, []) for each in found]) for key in columns))

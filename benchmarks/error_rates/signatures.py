"""The error rates of `compare_with` and of enrichment."""

import numpy as np

from benchmarks.common import heading, row
from benchmarks.error_rates.simulation import holds
from models.data.genes.built_in_sets import SOURCES, built_in
from models.data.outcome import Outcome
from models.data.study import Study
from models.evidence.model_comparison import compare_scores
from models.scoring.enrichment import GeneList
from models.scoring.enrichment import enrichment as enriched_sets

# The true difference is the mean over this many cohorts of this size.
LARGE_COHORTS, LARGE = 20, 2_500


def two_models(rng, n, censored, other_noise):
    """A study, and two correlated scores (n, 2) of its true risk. The first has noise 1."""
    risk, shared = rng.normal(size=(2, n))
    scores = (risk + 0.7 * shared)[:, None] + rng.normal(size=(n, 2)) * [1, other_noise]
    if censored:
        event, end = rng.exponential(60 * np.exp(-risk)), rng.uniform(6, 100, n)
        outcome = Outcome.censored(np.ceil(np.minimum(event, end)), event < end, 36)
    else:
        outcome = Outcome((1.5 * risk + rng.logistic(size=n) > 0.5).astype(float))
    empty = np.empty((n, 0))
    return Study(empty, empty, outcome, np.arange(n), np.zeros(n, int)), scores


def comparisons(cohorts=2_000):
    """The coverage of the interval for the difference between two correlated scores."""
    heading("Measure", "True difference", "Coverage at 50 patients", "100", "300")
    rng = np.random.default_rng(0)
    for censored in (True, False):
        for noise in (1, 2):

            def compared(n, count, censored=censored, noise=noise):
                return [
                    compare_scores(*two_models(rng, n, censored, noise), "") for _ in range(count)
                ]

            large = compared(LARGE, LARGE_COHORTS * (noise != 1))
            truth = np.mean([each.difference for each in large]) if large else 0
            cells = []
            for n in (50, 100, 300):
                intervals = [each.difference_ci for each in compared(n, cohorts)]
                covered = [holds(ends, truth) for ends in intervals if ends]
                cells.append(f"{np.mean(covered):.1%} of {len(covered):,}")
            row("Concordance" if censored else "AUC", f"{truth:.3f}", *cells)


def enrichment(lists=300):
    """Enriched sets in random lists of genes."""
    heading("Collection", "Genes", "Lists with a set at FDR < 0.05", "Sets with p < 0.05")
    rng = np.random.default_rng(0)
    genes = sorted({g for name in SOURCES for s in built_in(name).sets.values() for g in s})
    background = frozenset(genes)
    for name in SOURCES:
        for size in (20, 200):
            drawn = ([genes[k] for k in rng.choice(len(genes), size, False)] for _ in range(lists))
            rates = []
            for found in (
                enriched_sets(GeneList(g, background), built_in(name).sets) for g in drawn
            ):
                small = sum(each.p_value < 0.05 for each in found.sets) / found.sets_tested
                rates.append((any(s.false_discovery_rate < 0.05 for s in found.sets), small))
            some, small = np.mean(rates, axis=0)
            row(name, f"{size} of {len(genes):,}", f"{some:.1%} of {lists}", f"{small:.1%}")

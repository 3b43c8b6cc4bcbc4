"""Which gene sets hold more of a model's signature than of the measured genes.

Only a published list is tested. A random list is no null for a learned signature, whose genes come in
co-expressed groups whatever the outcome.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools
from models.data.genes.identity import GeneIds
from models.data.normalisation_rules import COUNT_OFFSET, EXPRESSED_COUNT, EXPRESSED_SHARE
from models.fields import Frozen
from models.hypergeometric import hypergeometric_p_values
from models.scoring.locked import LockedModel
from models.scoring.stored_model import StoredModel
from models.stats.false_discovery import false_discovery_rates
from models.stats.normal import LEAST_P_VALUE

# A model with more genes than this, or with most of those measured, has made no choice of genes.
MOST_SIGNATURE_GENES = 2_000
# Its signature is then its most important genes: as many as a Hallmark set has, or this share.
LEADING_GENES, LEADING_SHARE = 200, 0.1
# In measured genes. A smaller set can show nothing, and a larger one names no one process.
SMALLEST_SET, LARGEST_SET = 5, 500
OF_LEARNED = (
    "This describes the model's genes, and is no test. Co-expressed genes enter a learned signature "
    "together, so a model of shuffled outcomes is rich in some sets too."
)
OF_PUBLISHED = (
    "The test sets the published list against random lists of the measured genes. It uses no outcome, "
    "and so does not link a set to one."
)


class EnrichedSet(Frozen):
    """A gene set that holds some of the signature."""

    name: str
    size: int
    """How many of the background's genes are in it."""
    genes: list[str]
    """The signature's genes in it, the most important first."""
    expected: float
    """How many a random list as long as the signature would have in it."""
    p_value: float | None
    """One-sided, from the hypergeometric distribution. Null for a learned signature."""
    false_discovery_rate: float | None
    """Benjamini and Hochberg's, among all of the collection's sets. Null for a learned signature."""


class Enrichment(Frozen):
    """The over-representation of a collection's gene sets in a model's signature."""

    signature: str
    """Which genes were taken as the signature, and which as the background."""
    signature_genes: int
    background_genes: int
    sets_tested: int
    """Those with 5 to 500 of the background's genes."""
    caveat: str
    sets: list[EnrichedSet]
    """The most over-represented first, by the hypergeometric tail. Only those with any of the signature."""


@dataclass(frozen=True)
class GeneList:
    """A signature, the most important gene first, and all genes that might have been in it."""

    genes: list[str]
    background: frozenset[str]
    description: str = ""
    learned: bool = False
    """Whether the genes were chosen or weighted on the cohort, and not given in advance."""


def gene_list(stored: StoredModel) -> GeneList | None:
    """A model's signature by approved symbol; None unless it has human genes.

    A gene counts once however many probes it has, and a probe of several genes counts for none.
    """
    model, scorer = stored.locked, stored.locked.scorer
    ids = GeneIds(model.variables.features, stored.symbols)
    mapped = ids.approved[[feature in stored.symbols for feature in ids.features]]
    if not (ids.are_human_genes or 2 * mapped.sum() > mapped.size):
        return None
    known = ids.approved & np.array([len(genes) == 1 for genes in ids.genes])
    importance: dict[str, float] = defaultdict(float)
    of_features = scorer.importance(model.spread[scorer.features])
    for k, value in zip(scorer.features.tolist(), of_features.tolist(), strict=True):
        if known[k]:
            importance[ids.genes[k][0]] += value
    if not (ranked := sorted(importance, key=lambda gene: -importance[gene])):
        return None
    measured = {ids.genes[k][0] for k in np.flatnonzero(known & _measured(model))} | set(ranked)
    learned = stored.card.method != "published"
    if len(ranked) <= min(MOST_SIGNATURE_GENES, len(measured) / 2):
        text = (
            f"The signature is all of the model's human genes ({len(ranked):,}), and the background "
            f"is the {len(measured):,} that the cohort measured."
        )
        return GeneList(ranked, frozenset(measured), text, learned)
    if not (count := min(LEADING_GENES, int(LEADING_SHARE * len(ranked)))):
        return None
    text = (
        f"The model weighs {len(ranked):,} human genes, which are the background. Its signature is "
        f"taken to be the {count:,} that move the score most, in either direction."
    )
    return GeneList(ranked[:count], frozenset(ranked), text, learned)


def _measured(model: LockedModel) -> Bools:
    """For each feature, whether it varied and, in counts, was abundant enough to be fitted."""
    varies, normalisation = model.spread > 0, model.normalisation
    if normalisation.assay != "counts" or normalisation.transform.name != "log2":
        return varies
    # The lowest mean that an expressed gene can have.
    least = np.log2(COUNT_OFFSET) + EXPRESSED_SHARE * np.log2(1 + EXPRESSED_COUNT / COUNT_OFFSET)
    return np.asarray(varies & (model.preprocessing.mean >= least))


def by_approved_symbol(sets: Mapping[str, Collection[str]]) -> dict[str, set[str]]:
    """Gene sets whose genes have any human ids, as `enrichment` takes them."""
    names = sorted({name for members in sets.values() for name in members})
    genes = dict(zip(names, GeneIds(names, {}).genes, strict=True))
    return {name: {g for each in members for g in genes[each]} for name, members in sets.items()}


def enrichment(signature: GeneList, sets: Mapping[str, Collection[str]]) -> Enrichment:
    """Each set's part of the signature beside its part of the background. Sets are of approved symbols."""
    measured = ((name, signature.background.intersection(genes)) for name, genes in sets.items())
    tested = {name: genes for name, genes in measured if SMALLEST_SET <= len(genes) <= LARGEST_SET}
    rank = {gene: k for k, gene in enumerate(signature.genes)}
    listed, names = frozenset(rank), list(tested)
    hits = [sorted(genes & listed, key=rank.__getitem__) for genes in tested.values()]
    sizes = np.array([len(genes) for genes in tested.values()], int)
    drawn, total = len(rank), len(signature.background)
    counts = np.array([len(each) for each in hits], int)
    p_values = np.maximum(hypergeometric_p_values(counts, sizes, drawn, total), LEAST_P_VALUE)
    rates = false_discovery_rates(p_values)
    return Enrichment(
        signature=signature.description,
        signature_genes=drawn,
        background_genes=total,
        sets_tested=len(tested),
        caveat=OF_LEARNED if signature.learned else OF_PUBLISHED,
        sets=[
            EnrichedSet(
                name=names[k],
                size=int(sizes[k]),
                genes=hits[k],
                expected=sizes[k] * drawn / total,
                p_value=None if signature.learned else p_values[k],
                false_discovery_rate=None if signature.learned else rates[k],
            )
            for k in np.argsort(p_values, kind="stable")
            if hits[k]
        ],
    )

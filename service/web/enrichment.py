"""The report's section on what a model's genes are."""

from functools import lru_cache

from models.data.genes.built_in_sets import SOURCES, Source, built_in
from models.evidence.results.evidence import LEVEL, Evidence
from models.scoring.enrichment import EnrichedSet, Enrichment, enrichment
from service.api.enrichment import signature_of
from service.store import models
from service.store.database import Database

FALSE_DISCOVERY_RATE = 0.05
# Without a test, a set is named if it has this many of the signature, and this multiple of its share.
FEWEST_GENES, LEAST_FOLD = 3, 2


@lru_cache(maxsize=32)
def enriched_sets(db: Database, model: str) -> list[tuple[Source, Enrichment]]:
    """Each built-in collection that the cohort measures, with only the sets that are worth naming.

    There are none for learned genes that were not shown to predict, since those describe noise.
    """
    signature, found = signature_of(db, model), []
    if not signature or (signature.learned and not _genes_predict(models.get(db, model).evidence)):
        return []
    for collection, source in SOURCES.items():
        if (every := enrichment(signature, built_in(collection).sets)).sets_tested:
            kept = list(filter(_is_named, every.sets))
            found.append((source, every.model_copy(update={"sets": kept})))
    return found


def _genes_predict(evidence: Evidence) -> bool:
    return bool(evidence.significant) and (evidence.genes_p_value or 0) <= LEVEL


def _is_named(found: EnrichedSet) -> bool:
    if found.false_discovery_rate is None:
        return len(found.genes) >= max(FEWEST_GENES, LEAST_FOLD * found.expected)
    return found.false_discovery_rate < FALSE_DISCOVERY_RATE

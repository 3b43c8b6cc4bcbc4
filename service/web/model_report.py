"""The report of a stored model, and of one prediction by it."""

from contextlib import suppress
from functools import partial
from typing import cast

from models.analyses.validate.record import with_record
from models.data.assay import IN_WORDS
from models.scoring.nomogram import nomogram
from models.scoring.signature import signature
from service.schemas.predictions import Prediction
from service.schemas.problems import NotFoundError
from service.store import calibrations, cohorts, gene_sets, jobs, models, validations
from service.store.database import Database
from service.store.gene_sets import GeneSetsView
from service.store.predictors import predictor
from service.store.records import unless_deleted
from service.web.enrichment import enriched_sets
from service.web.figures.evidence import evidence_charts
from service.web.figures.nomogram import nomogram_chart
from service.web.figures.patient import comparable_score, patient_charts, percentile
from service.web.figures.signature import fitness, gene_weights
from service.web.report import Report, by_name

MOST_GENES = 25


def gene_sets_of(db: Database, job: str | None) -> GeneSetsView | str | None:
    """The collection that a job ranked, or only its id if it was deleted. None if unknown."""
    asked = unless_deleted(jobs.get, db, job or "")
    if not (asked and (sets := asked.whole_request.get("gene_sets"))):
        return None
    return unless_deleted(gene_sets.get, db, str(sets)) or str(sets)


def model_report(db: Database, model: str) -> Report:
    summary, stored = models.get(db, model), models.load(db, model)
    card, locked, leading = stored.card, stored.locked, signature(stored, MOST_GENES)
    charts = list(evidence_charts(card.evidence, stored.curves, card.outcome))
    if leading.genes:
        towards = locked.variables.classes or ("lower risk", "higher risk")
        charts.append(gene_weights(leading.genes, locked.scorer.features.size, towards))
    if found := nomogram(stored):
        charts.append(nomogram_chart(found, card.outcome, locked.groups[-1]))
    if by_generation := card.chosen.get("fitness_by_generation"):
        charts.append(fitness(cast("list[float]", by_generation)))
    record = validations.of_model(db, model)
    context = {
        "model": summary,
        "evidence": with_record(card.evidence, record),
        "validations": record,
        "outcome": card.outcome,
        "signature": leading,
        "genes_used": locked.scorer.features.size,
        "genes_offered": len(locked.variables.features),
        "cohort": None if stored.cohorts else unless_deleted(cohorts.get, db, summary.cohort or ""),
        "is_pooled": bool(stored.cohorts),
        "calibrations": calibrations.of_cohorts(db, model) if stored.cohorts else [],
        "gene_sets": gene_sets_of(db, summary.job),
        "enriched_sets": partial(enriched_sets, db, model),
        "tries": models.tries(db, card),
    }
    scores = partial(models.samples, db, model)
    return Report(f"/v1/models/{model}", ["model.html"], context, by_name(charts), scores)


def patient_report(db: Database, prediction: Prediction) -> Report:
    """A prediction outlives its model, and is then shown without the cohort."""
    summary, stored, place, calibration = None, None, None, None
    with suppress(NotFoundError):
        summary, stored = models.get(db, prediction.model), models.load(db, prediction.model)
        if prediction.calibration:
            calibration = calibrations.get(db, prediction.model, prediction.calibration)
        if stored.cohorts and calibration:
            stored = predictor(db, prediction.model, calibration.id).stored
    if stored and (score := comparable_score(prediction)) is not None:
        place = percentile(stored, score)
    # A calibrated sample is of its calibration's assay, which is unknown once that is deleted.
    assay = calibration.assay if calibration else None
    if stored and not prediction.calibration:
        assay = stored.locked.normalisation.assay
    context = {
        "prediction": prediction,
        "model": summary,
        "locked": stored.locked if stored else None,
        "calibration": calibration,
        "assay": IN_WORDS[assay] if assay else None,
        "place": place,
    }
    charts = by_name(patient_charts(prediction, stored))
    return Report(f"/v1/predictions/{prediction.id}", ["patient.html"], context, charts)

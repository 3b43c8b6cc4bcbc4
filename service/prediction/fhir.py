"""A prediction as a FHIR R4 RiskAssessment."""

from collections.abc import Sequence
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from models.data.outcomes.columns import CensoredOutcome, OutcomeColumns
from models.findings import Finding
from service.schemas.intended_use import INTENDED_USE
from service.schemas.predictions import Prediction

MEDIA_TYPE = "application/fhir+json"
# FHIR's own code `high` means more likely than not, which a high-risk group need not be.
GROUPS = "urn:riskfold:risk-group"
CLASSES = "urn:riskfold:class"
FINDINGS = "urn:riskfold:finding"
INTERVAL = "urn:riskfold:95-percent-interval"
PERCENT = {"unit": "%", "system": "http://unitsofmeasure.org", "code": "%"}


def risk_assessment(prediction: Prediction, outcome: OutcomeColumns | None) -> dict[str, Any]:
    """`outcome` is None once the model has been deleted. A refusal is cancelled, with no prediction."""
    notes = [{"text": reason} for reason in prediction.reasons]
    notes += map(_note, prediction.findings)
    if prediction.borderline:
        notes.append({"text": "Borderline: the score is too near a cut-off to be stable."})
    resource = {
        "resourceType": "RiskAssessment",
        # FHIR allows no underscore in an id.
        "id": prediction.id.replace("_", "-"),
        "identifier": [{"system": "urn:riskfold:prediction", "value": prediction.id}],
        "status": "final" if prediction.status == "scored" else "cancelled",
        "method": {
            "coding": [
                {
                    "system": "urn:riskfold:model",
                    "version": prediction.model_hash,
                    "code": prediction.model,
                }
            ]
        },
        "subject": {"identifier": {"value": prediction.sample}, "display": prediction.sample},
        "occurrenceDateTime": prediction.created_at.isoformat(),
        "note": [*notes, {"text": INTENDED_USE}],
    }
    return resource | (
        {"prediction": _risks(prediction, outcome)} if prediction.score is not None else {}
    )


def _note(finding: Finding) -> dict[str, Any]:
    coding = {"system": FINDINGS, "code": finding.code}
    return {
        "extension": [
            {"url": FINDINGS, "valueCoding": coding},
            {"url": f"{FINDINGS}-level", "valueCode": finding.level},
        ],
        "text": f"Warning: {finding.text}" if finding.level == "warning" else finding.text,
    }


def _risks(prediction: Prediction, outcome: OutcomeColumns | None) -> list[dict[str, Any]]:
    """The call at the horizon, and then the risk by each other time."""
    main, others = _risk(prediction, outcome), []
    # Once the model is deleted, the horizon is known only by its risk.
    horizon = outcome.horizon if isinstance(outcome, CensoredOutcome) else None
    for each in prediction.risk_by_time:
        found = {}
        if each.probability_ci:
            low, high = ({"value": _percent(end), **PERCENT} for end in each.probability_ci)
            found["extension"] = [{"url": INTERVAL, "valueRange": {"low": low, "high": high}}]
        if each.time == horizon or (
            not horizon and each.probability == prediction.event_probability
        ):
            main |= found
        else:
            what, chance = {"text": _event_by(each.time, outcome)}, _percent(each.probability)
            others.append({**found, "outcome": what, "probabilityDecimal": chance})
    return [main, *others]


def _percent(probability: float) -> float:
    return round(100 * probability, 4)


def _event_by(time: float, outcome: OutcomeColumns | None) -> str:
    if not isinstance(outcome, CensoredOutcome):
        return f"The event by time {time:g}"
    unit = outcome.unit or f"({outcome.time_columns[0]})"
    return f"{outcome.event_name} by {time:g} {unit}"


def _risk(prediction: Prediction, outcome: OutcomeColumns | None) -> dict[str, Any]:
    if prediction.risk_group:
        what, chance = "The event by the model's horizon", prediction.event_probability
        system, code = GROUPS, prediction.risk_group
    else:
        what, chance = "The model's positive class", prediction.probability
        system, code = CLASSES, " ".join((prediction.label or "").split())
    if isinstance(outcome, CensoredOutcome):
        what = _event_by(outcome.horizon, outcome)
    elif outcome and outcome.positive is not None:
        what = f"{outcome.name or outcome.label}: {outcome.positive}"
    return {
        "outcome": {"text": what},
        "probabilityDecimal": _percent(chance or 0),
        "qualitativeRisk": {"coding": [{"system": system, "code": code}], "text": code},
        "rationale": f"Score {prediction.score:.3f}, in training standard deviations.",
    }


def bundle(assessments: Sequence[dict[str, Any]]) -> dict[str, Any]:
    entries = [
        {"fullUrl": f"urn:uuid:{uuid5(NAMESPACE_URL, each['id'])}", "resource": each}
        for each in assessments
    ]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}

"""A model's record: what is kept of each validation, and what they say together."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import ConfigDict

from models.data.outcomes.time_units import time_in_words
from models.errors import counted
from models.evidence.results.cohorts import CohortEvidence, ExternalValidation, MetaAnalysis
from models.evidence.results.evidence import Evidence
from models.fields import Frozen, Interval
from models.findings import Finding, warning

SAME_COHORT = "same_cohort"
_FIGURES = ("c_index", "c_index_ci", "cox_hazard_ratio", "cox_hazard_ratio_ci", "auc", "auc_ci")


class RecordedCohort(CohortEvidence):
    """A validation's evidence within one cohort, with what tells that cohort from others."""

    hash: str | None = None
    same_patients_as: str | None = None
    """An earlier validation's cohort that has these patients in other data."""

    @property
    def identities(self) -> set[str]:
        """Two cohorts that have one of these in common are of the same patients."""
        return set(filter(None, (self.cohort, self.hash, self.same_patients_as)))


class ValidationSummary(Frozen):
    """One validation's result. It holds nothing of a patient, so it outlives its job and cohorts."""

    cohorts: list[RecordedCohort]
    outcome: str | None
    """The event or class that was predicted, and any horizon."""
    calibration: str | None
    selected_by: list[str]
    """The columns of `where`."""
    same_cohort: bool
    """Whether all its patients were from a cohort that the model was trained on."""
    verdict: str
    significant: bool
    findings: list[Finding]
    n: int
    p_value: float | None
    c_index: float | None
    c_index_ci: Interval | None
    cox_hazard_ratio: float | None
    cox_hazard_ratio_ci: Interval | None
    auc: float | None
    auc_ci: Interval | None
    meta_analysis: MetaAnalysis | None


class Validation(ValidationSummary):
    """An entry of a model's record."""

    model_config = ConfigDict(title="RecordedValidation")

    job: str
    job_deleted: bool
    created_at: datetime


def summarise(request: Mapping[str, Any], result: Mapping[str, Any]) -> ValidationSummary:
    """The summary of a job's request and result as JSON, of this release or an earlier one."""
    evidence, data = result["evidence"], request["data"]
    items = data if isinstance(data, list) else [data]
    figures = {name: evidence.get(name) for name in _FIGURES}
    events = evidence.get("events") or evidence.get("class_sizes", {}).get(evidence.get("positive"))
    described = {
        each["cohort"]: {key: each.get(key) for key in ("name", "hash", "same_patients_as")}
        for each in result.get("cohorts", ())
    }
    only = {"cohort": items[0]["cohort"], "n": evidence["n"], "events": events or 0}
    cohorts = evidence.get("cohorts") or [only | figures]
    findings, outcome = evidence.get("findings", []), evidence.get("outcome")
    return ValidationSummary(
        cohorts=[RecordedCohort(**described.get(each["cohort"], {}) | each) for each in cohorts],
        outcome=outcome and _in_words(outcome),
        calibration=request.get("calibration"),
        selected_by=sorted({column for item in items for column in item.get("where", ())}),
        same_cohort=sum(each["code"] == SAME_COHORT for each in findings) >= len(cohorts),
        verdict=evidence["verdict"],
        significant=bool(evidence["significant"]),
        findings=findings,
        n=evidence["n"],
        p_value=evidence.get("km_p_value") or evidence.get("p_value"),
        meta_analysis=evidence.get("meta_analysis"),
        **figures,
    )


def _in_words(outcome: Mapping[str, Any]) -> str:
    name, horizon = f"“{outcome['name']}”", outcome.get("horizon")
    return f"{name} by {time_in_words(horizon, outcome['unit'])}" if horizon else name


def with_record(evidence: Evidence, record: Sequence[ValidationSummary]) -> Evidence:
    """A model's own evidence, with what its validations say in `external_validation`."""
    return evidence.model_copy(update={"external_validation": _together(record)})


def record_findings(evidence: Evidence) -> list[Finding]:
    """For a prediction: a warning if the model was validated, and never confirmed."""
    outside = evidence.external_validation
    return [warning("not_confirmed", outside.text)] if outside and not outside.significant else []


def _of_other_patients(entries: Sequence[Sequence[RecordedCohort]]) -> list[int]:
    """The positions of entries that share no patients. Of those that do, the largest and then first stays.

    No result has a say, so that trying again, or on a subgroup, cannot overturn one.
    """
    kept, seen = [], set[str]()
    for k in sorted(range(len(entries)), key=lambda k: -sum(each.n for each in entries[k])):
        own = {identity for each in entries[k] for identity in each.identities}
        if not own & seen:
            kept.append(k)
        seen |= own
    return kept


def _distinct(cohorts: Sequence[RecordedCohort]) -> list[RecordedCohort]:
    return [cohorts[k] for k in _of_other_patients([[each] for each in cohorts])]


def _together(record: Sequence[ValidationSummary]) -> ExternalValidation | None:
    if not record:
        return None
    counting = [record[k] for k in _of_other_patients([each.cohorts for each in record])]
    count, confirmed = len(counting), sum(each.significant for each in counting)
    others = _distinct([c for each in record if not each.same_cohort for c in each.cohorts])
    where = [counted(len(others), "other cohort")] if others else []
    where += ["unused patients of its own cohort"] * any(each.same_cohort for each in record)
    if count == 1:
        found = "It confirmed the model" if confirmed else "It did not confirm the model"
    elif confirmed == count:
        found = "Each confirmed it"
    else:
        found = f"{confirmed or 'None'} of the {count:,} confirmed it"
    text = f"This model has had {counted(count, 'validation')}, on {' and '.join(where)}. {found}."
    warned = [
        v for v in counting if v.significant and any(f.level == "warning" for f in v.findings)
    ]
    if warned:
        text += f" {counted(len(warned), 'confirmation')} came with a warning."
    cohorts = _distinct([c for each in record for c in each.cohorts])
    if known := sorted(filter(None, (each.c_index or each.auc for each in cohorts))):
        span = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (known[0], known[-1])))
        text += f" The {'concordance' if record[0].c_index else 'AUC'} there was {span}."
    if repeats := len(record) - count:
        significant = sum(each.significant for each in record) - confirmed
        text += (
            f" Not counted: {counted(repeats, 'further validation')} on the same cohorts or patients "
            f"({significant:,} significant)."
        )
    return ExternalValidation(
        validations=count, significant=confirmed, cohorts=len(others), repeats=repeats, text=text
    )

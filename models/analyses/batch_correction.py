"""Learning a model's batch correction from a reference cohort. The API calls it a calibration."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from models.analyses.cohort_list import OwnOutcome, completed_outcome
from models.analyses.repository import Repository
from models.arrays import Ints
from models.data.assay import Assay, require_possible
from models.data.eligibility import select_analysis_set
from models.data.outcomes.absent_statuses import as_cohort_holds
from models.data.outcomes.columns import ClassOutcome, OutcomeColumns
from models.data.samples import Samples
from models.errors import InputError
from models.fields import Frozen, Name
from models.scoring.reference_batch import ReferenceBatch, learn_reference_batch
from models.scoring.sample_scorer import SampleScorer
from models.scoring.stored_model import StoredModel

# With a larger share censored before the horizon, the outcomes say too little of the case mix.
MOST_CENSORED = 0.8


class CalibrationRequest(Frozen):
    """Reference samples from another lab or platform, and how their case mix is known."""

    data: Samples
    """Samples of at least 10 patients, measured and processed as the later ones will be."""
    outcome: OwnOutcome | None = None
    """Their outcomes, at the model's horizon, so that their case mix is not taken for a shift.

    If its time, event or horizon is left out, what it does not say is as in the model's outcome.
    """
    same_case_mix: bool = False
    """In place of `outcome`: your statement that they are like the training cohort's patients."""
    assay: Assay | None = None
    """What their values are, if not the cohort's `assay`. It also settles which way they run."""
    name: Name | None = None


class BatchSummary(Frozen):
    """What a batch correction was learned from."""

    cohort: str
    """The reference cohort, which may since have been deleted."""
    assay: Assay | None = None
    """What its values were taken for, and so what later samples must be."""
    case_mix: Literal["from_outcome", "same_as_training", "training_cohort"]
    """A `training_cohort` is one of several that the model learned from, and has its own baseline."""
    n_samples: int
    n_left_out: int
    """Reference samples with no outcome, or that failed the checks."""
    n_features_matched: int
    n_features_by_symbol: int
    missing_weight: float
    """The share of the model's weight that this platform does not measure."""


@dataclass(frozen=True)
class NewBatch:
    """A reference batch with its correction, and the summary that users see."""

    batch: ReferenceBatch
    summary: BatchSummary


def correct_batch(repository: Repository, model: str, request: CalibrationRequest) -> NewBatch:
    """The correction that brings samples like the request's to the scale that `model` knows."""
    stored, data = repository.model(model), request.data
    if (request.outcome is not None) == request.same_case_mix:
        raise InputError(
            "case_mix_unknown",
            "Send either `outcome`, or `same_case_mix: true` if these patients are like the training "
            "cohort's. Otherwise a sicker or healthier batch would be taken for a shift.",
        )
    about = repository.annotation(data.cohort)
    rows = data.rows(about)
    offered = rows.size
    if not stored.locked.variables.classes:
        rows = rows[~np.isin(about.samples, about.normal_tissue)[rows]]
    known = None
    patients: Ints = about.patient_index[rows]
    if request.outcome:
        outcome = completed_outcome(request.outcome, stored.card.outcome)
        outcome = as_cohort_holds(outcome, about, stored.card.outcome)
        like = replace(stored.locked.variables, covariates=())
        analysis_set = select_analysis_set(about, data, outcome, like=like)
        _require_same_horizon(analysis_set.outcome_columns, stored.card.outcome)
        analysis_set = analysis_set.in_unit_of(stored.follow_up)
        rows, known, patients = analysis_set.rows, analysis_set.outcome, analysis_set.patients
        label = known.label
        if np.isnan(label).mean() > MOST_CENSORED:
            raise InputError(
                "case_mix_unknown",
                f"{np.isnan(label).sum()} of the {label.size} reference patients were censored before "
                "the horizon, so their case mix is unknown. Check its unit, or use other patients.",
            )
    expression = repository.expression(data.cohort, rows, float)
    if request.assay:
        require_possible(expression, request.assay)
    batch = learn_reference_batch(stored, about, expression, known, patients, request.assay)
    summary = BatchSummary(
        cohort=data.cohort,
        assay=batch.correction.normalisation.assay,
        case_mix="from_outcome" if request.outcome else "same_as_training",
        n_samples=batch.correction.samples,
        n_left_out=offered - batch.correction.samples,
        n_features_matched=int((batch.columns >= 0).sum()),
        n_features_by_symbol=batch.by_symbol,
        missing_weight=SampleScorer(stored.locked, batch.correction).unmeasured_weight,
    )
    return NewBatch(batch, summary)


def training_batches(stored: StoredModel) -> list[NewBatch]:
    """The calibrations that come with a model of several cohorts, in the order of its `cohorts`."""
    features, found = stored.locked.variables.features, []
    for cohort in stored.cohorts:
        batch, correction = ReferenceBatch.of_training_cohort(cohort, features), cohort.correction
        summary = BatchSummary(
            cohort=cohort.cohort,
            assay=correction.normalisation.assay,
            case_mix="training_cohort",
            n_samples=correction.samples,
            n_left_out=cohort.left_out,
            n_features_matched=len(features),
            n_features_by_symbol=batch.by_symbol,
            missing_weight=SampleScorer(stored.locked, correction).unmeasured_weight,
        )
        found.append(NewBatch(batch, summary))
    return found


def _require_same_horizon(given: OutcomeColumns, own: OutcomeColumns) -> None:
    """The share of events at another horizon is not the case mix that the model knows."""
    if isinstance(given, ClassOutcome) or isinstance(own, ClassOutcome):
        return
    if not given.has_horizon_of(own):
        raise InputError(
            "horizon_mismatch",
            f"The model's horizon is {own.horizon:g} {own.unit or '(no unit given)'}, and this one "
            f"is {given.horizon:g}. Give the model's, in its unit, or with `unit` if both have one.",
        )

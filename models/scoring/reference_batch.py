"""A reference batch: a model's features on another platform, and their batch correction."""

from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats, Ints
from models.data.assay import Assay
from models.data.cohort import Annotation
from models.data.genes.identity import GeneIds
from models.data.outcome import Outcome
from models.data.same_patient.fingerprints import fingerprints
from models.errors import InputError
from models.scoring.batch_correction import FEWEST_SAMPLES, BatchCorrection, learn_batch_correction
from models.scoring.direction import outcome_z, require_direction
from models.scoring.sample_scorer import SampleScorer
from models.scoring.scale_check import ScaleCheck
from models.scoring.stored_model import StoredModel
from models.scoring.training_cohort import Baseline, TrainingCohort

# A platform that lacks more of the model's weight than it measures gives another model's score.
MOST_UNMEASURED_WEIGHT = 0.5
# A few failed arrays are left out. If a larger share fails once corrected, it is not one batch.
MOST_FAILING = 0.25


@dataclass(frozen=True)
class ReferenceBatch:
    """What is kept of reference samples, to score later ones like them. The API's calibration."""

    platform: tuple[str, ...]
    """The reference cohort's features."""
    columns: Ints
    """For each of the model's features, the platform's that stands for it, or -1."""
    by_symbol: int
    """How many features were matched by gene symbol, and not by id."""
    correction: BatchCorrection
    fingerprints: Ints
    """Of the reference samples' values, so that a validation can say if it assesses them."""
    baseline: Baseline | None = None
    """A training cohort's own. Any other batch has the model's."""

    @staticmethod
    def of_training_cohort(cohort: TrainingCohort, features: tuple[str, ...]) -> "ReferenceBatch":
        """The batch that a model with these features has for one of its cohorts."""
        renamed = sum(own != its for own, its in zip(cohort.platform, features, strict=True))
        columns, nobody = np.arange(len(features)), np.empty(0, np.int64)
        return ReferenceBatch(
            cohort.platform, columns, renamed, cohort.correction, nobody, cohort.baseline
        )

    def made_on(self, values: Floats) -> int:
        """How many of these samples, given in the model's features, were reference samples."""
        return int(np.isin(_without_ids(values), self.fingerprints).sum())


def _without_ids(values: Floats) -> Ints:
    return fingerprints([""] * len(values), values)


def learn_reference_batch(
    stored: StoredModel,
    about: Annotation,
    values: Floats,
    outcome: Outcome | None,
    patients: Ints,
    assay: Assay | None = None,
) -> ReferenceBatch:
    """Match a reference cohort's features to the model's, and learn their batch correction.

    `values` is reference samples × all the cohort's features. `outcome` and `patients` have one entry a
    sample; with no outcome, the case mix is taken as the training cohort's. `assay` overrides the
    cohort's. Samples that fail the checks once corrected are left out of a second fit.
    """
    model, label = stored.locked, outcome.label if outcome else np.full(len(values), np.nan)
    guessed = None if assay or about.assay_stated else about.assay
    taken = assay or about.assay or "log"
    match = GeneIds(model.variables.features, stored.symbols).among(about.features, about.symbols)
    match.require_some(model.variables.features, about.features)
    columns = match.brightest(np.nansum(values, axis=0))
    values = np.where(columns >= 0, values[:, columns], np.nan)
    marked = np.flatnonzero(np.isin(about.features, about.housekeepers))
    housekeepers = np.flatnonzero(np.isin(columns, marked))

    def learn(rows: Ints) -> SampleScorer:
        if (count := np.unique(patients[rows]).size) < FEWEST_SAMPLES:
            raise InputError(
                "too_few_reference_samples",
                f"A calibration needs usable samples of at least {FEWEST_SAMPLES} patients, and 30 "
                f"are better; found {count}. With fewer, chance would be taken for a shift.",
            )
        given = (values[rows], label[rows], stored.card.evidence.auc, taken, housekeepers)
        return SampleScorer(model, learn_batch_correction(model, *given))

    sample_scorer = learn(np.arange(len(values)))
    if sample_scorer.unmeasured_weight > MOST_UNMEASURED_WEIGHT:
        raise InputError(
            "missing_genes",
            f"The reference cohort lacks genes that carry {sample_scorer.unmeasured_weight:.0%} "
            f"of the model's weight; the limit is {MOST_UNMEASURED_WEIGHT:.0%}. "
            "Train on the genes that both share.",
        )
    terms = np.tile(model.covariate_scale.mean, (len(values), 1))
    predictions = sample_scorer.predict_each(values, terms)
    sound = np.flatnonzero([not prediction.failures for prediction in predictions])
    if (unlike := len(values) - sound.size) > MOST_FAILING * len(values):
        raise InputError(
            "reference_unlike",
            f"{unlike} of the {len(values)} reference samples fail the checks even when calibrated. "
            "Use samples of one lab, all processed in one way.",
        )
    correction = (learn(sound) if unlike else sample_scorer).correction
    assert correction
    limits = ScaleCheck(model, correction).batch_limits(values[sound])
    correction = replace(correction, limits=limits)
    scores = np.array([prediction.score for prediction in predictions])[sound]
    z = outcome_z(scores, outcome and outcome[sound], patients[sound])
    require_direction(stored, correction, guessed, len(about.features), z)
    seen = _without_ids(values[sound])
    return ReferenceBatch(about.features, columns, match.by_symbol, correction, seen)

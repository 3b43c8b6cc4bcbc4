"""`validate`: a locked model on other cohorts, with nothing refitted."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Literal, Self

from pydantic import ConfigDict, Field

from models.analyses.adjust_for import AdjustFor, check_adjust_for
from models.analyses.cohort_list import (
    CohortListRequest,
    OwnOutcome,
    completed_outcome,
)
from models.analyses.repository import Repository
from models.analyses.subgroups import Subgroups, check_subgroups
from models.analyses.validate.compare_with import other_model
from models.analyses.validate.new_patients import new_patients, training_selection
from models.analyses.validate.scored_cohort import score_cohort
from models.analyses.validate.shared_genes import require_genes
from models.data.analysis_set import AnalysisSet
from models.data.default_strata import with_default_strata
from models.data.eligibility import select_analysis_set
from models.data.outcomes.columns import OutcomeColumns
from models.data.patient_flow import Exclusion
from models.data.stacked_set import distinct_labels, in_cohort, stack
from models.errors import InputError
from models.evidence.model_comparison import ModelComparison
from models.evidence.results.evidence import Curves, Evidence
from models.evidence.results.sample_predictions import SamplePrediction
from models.fields import Frozen, Name
from models.findings import WithFindings

OWN = "own"


class Request(CohortListRequest):
    """Measure a stored model on patients that it was not trained on. Nothing is refitted."""

    model_config = ConfigDict(title="ValidateRequest")

    kind: Literal["validate"]
    model: Name
    outcome: OwnOutcome | None = None  # type: ignore[assignment]
    """By default the model's. Without all of `time`, `event` and `horizon`, it only amends that."""
    calibration: Name | None = None
    """For cohorts from another lab or platform: a calibration of the model, or "own" to align each
    on its own expression, without its outcomes."""
    strata_column: Name | None = None
    """Measure within its values. By default a plainly technical column such as `batch`; "none"
    pools everyone."""
    adjust_for: AdjustFor = None
    """Clinical columns for the Cox table. By default the model's covariates."""
    subgroups: Subgroups = Field([])
    """Clinical columns within whose levels to measure the model. Numbers are cut at their median."""
    treatment: Name | None = None
    """A column of treatment arms, to compare within each risk group."""
    compare_with: list[Name] = Field([], max_length=20)
    """Ids of models to set this one against, on the patients that are new to both."""

    def of_other(self, model: str) -> Self:
        """The same request for another model, to which a stored calibration does not apply."""
        calibration = OWN if self.calibration == OWN else None
        return self.model_copy(update={"model": model, "calibration": calibration})

    def whole_outcome(self, repository: Repository) -> OutcomeColumns:
        """The request's outcome, with what it leaves out taken from the model's."""
        return completed_outcome(self.outcome, repository.model(self.model).card.outcome)

    def by_cohort(self, repository: Repository) -> Iterator[tuple[str, Self]]:
        """Each cohort's label, which no other has, and the request for that cohort alone."""
        names = [repository.cohort_name(item.cohort) or item.cohort for item in self.cohorts]
        alone = self.each_cohort(repository, repository.model(self.model).card.outcome)
        return zip(distinct_labels(names), alone, strict=True)

    def naming(self, label: str) -> AbstractContextManager[None]:
        """With several cohorts, an error within this says which one it is about."""
        return in_cohort(label) if len(self.cohorts) > 1 else nullcontext()

    @property
    def stored_calibration(self) -> str | None:
        """The id of the calibration, if it is a stored one."""
        return None if self.calibration == OWN else self.calibration

    def analysis_set(self, repository: Repository) -> AnalysisSet:
        """The samples of a request for one cohort, with classes and covariates coded as the model's.

        In the training cohort, `group_column` defaults to the one that the model was trained with.
        """
        stored, group_column = repository.model(self.model), self.group_column
        known, outcome = stored.card.options.get("group_column"), self.whole_outcome(repository)
        if not group_column and isinstance(known, str) and self.in_training_cohort(repository):
            group_column = known
        selected = select_analysis_set(
            repository.annotation(self.samples.cohort),
            self.samples,
            outcome,
            group_column,
            strata_column=self.strata_column,
            like=stored.locked.variables,
        ).in_unit_of(stored.follow_up)
        return with_default_strata(selected, self.strata_column, outcome.columns)

    def in_training_cohort(self, repository: Repository) -> bool:
        """Whether the one cohort is the model's training cohort, or another upload of its data."""
        return training_selection(self.samples.cohort, self.model, repository) is not None

    def check(self, repository: Repository) -> None:
        """Refuse the training samples, too few genes, another scale, and a class left empty."""
        if len({self.model, *self.compare_with}) <= len(self.compare_with):
            detail = "`compare_with` must name other models than `model`, each once."
            raise InputError("conflicting_options", detail)
        for model in self.compare_with:
            repository.model(model)
        parts = {}
        for label, alone in self.by_cohort(repository):
            with self.naming(label):
                parts[label] = alone._checked(repository, super().inputs())
                for model in self.compare_with:
                    with other_model(model):
                        alone.of_other(model)._checked(repository, super().inputs())
        first, *others = parts.values()
        together = stack([first, *others], list(parts)) if others else first
        check_adjust_for(self.adjust_for, together, first.outcome_columns)
        check_subgroups(self.subgroups, self.treatment, together)

    def _checked(self, repository: Repository, listed: list[str]) -> AnalysisSet:
        analysis_set = self.analysis_set(repository)
        predictor = repository.predictor(self.model, self.stored_calibration)
        require_genes(predictor, analysis_set.annotation, listed)
        if training_selection(self.samples.cohort, self.model, repository) in (
            {},
            self.samples.where,
        ):
            raise InputError(
                "not_independent",
                "These are the samples that the model was trained on, so they would flatter it. "
                "Its cross-validated evidence is on the model; to validate it, use other patients.",
            )
        if analysis_set.outcome.follow_up:
            analysis_set.require_two_classes()

        def score(chosen: AnalysisSet) -> None:
            score_cohort(
                predictor, chosen, repository.expression(chosen.cohort, chosen.rows, float)
            )

        if not self.calibration:
            try:
                score(analysis_set)
            except InputError:
                # The search for training patients is slower, but decides: no calibration helps them.
                score(new_patients(analysis_set, self.model, repository)[0])
        return analysis_set

    def also_reads(self) -> list[str]:
        """The models of `compare_with`."""
        return self.compare_with

    def inputs(self) -> list[str]:
        """The ids of the cohorts, the model and any calibration."""
        return [*super().inputs(), self.model, *filter(None, [self.stored_calibration])]


class ValidatedCohort(Frozen):
    """One of a validation's cohorts, as it was when the job ran."""

    cohort: str
    name: str | None
    hash: str
    missing_weight: float
    """The share of the model's weight on genes that it lacks, in its typical sample."""
    same_patients_as: str | None = None
    """A cohort of an earlier validation of the model that has these patients in other data."""


class Result(WithFindings):
    """A stored model's evidence on other patients, and who was left out of it."""

    model_config = ConfigDict(title="ValidateResult")

    evidence: Evidence
    curves: Curves
    outcome_columns: OutcomeColumns | None = None
    """The first cohort's whole outcome, in whose unit all times are. Null for a job of 0.1.0."""
    cohorts: list[ValidatedCohort] = []
    comparisons: list[ModelComparison] = []
    """One for each model of `compare_with`."""
    left_out: list[Exclusion]
    """Training samples, samples without an outcome, and those that a prediction would refuse."""
    notices: list[str] = []
    """The sentences of the findings that are about the samples and genes."""


class ResultWithSamples(Result):
    """The result as it is stored. The API serves the samples apart."""

    sample_predictions: list[SamplePrediction]

"""`train`: fit a method, measure it by nested cross-validation, and store the model."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, JsonValue, create_model

from models import limits
from models.analyses.adjust_for import AdjustFor, check_adjust_for
from models.analyses.cohort_list import CohortListRequest
from models.analyses.cross_validation.request import CrossValidatedRequest
from models.analyses.repository import Repository
from models.analyses.subgroups import Subgroups, check_subgroups
from models.analyses.train.cohort_sets import select_cohorts
from models.analyses.train.pooled_genes import genes_to_choose_from
from models.analyses.train.published import refuse_changes, signature_features
from models.arrays import Ints
from models.choice import one_of
from models.data.analysis_set import AnalysisSet
from models.data.gene_roles import GeneRoles, choose_gene_roles
from models.data.outcomes.columns import ClassOutcome
from models.data.stacked_set import StackedSet
from models.errors import InputError
from models.evidence.results.evidence import Evidence
from models.fields import Name
from models.findings import WithFindings
from models.methods.table import ALL_METHODS
from models.options import MethodOptions

DEFAULT_METHOD = "auto"
# Of two cohorts, each left out in turn would test a model of one.
FEWEST_TO_LEAVE_OUT = 3
Genes = Annotated[list[Name], Field(min_length=1, max_length=limits.FEATURES)]


class TrainRequest(CohortListRequest, CrossValidatedRequest):
    """The fields of a `train` request that every method has. `FORMS` adds each method's own."""

    kind: Literal["train"]
    features: Genes | None = None
    """Use only these features, or the features with these symbols. `selection` is then `none`."""
    reference_genes: Genes | None = None
    """Normalise counts or Ct to these genes, on top of `max_features`. By default they are chosen."""
    exclude: Genes | None = None
    """Features, or genes, to leave out."""
    shared_with: list[Name] = Field([], max_length=50)
    """Cohort ids. Only genes that those cohorts measure too are used."""
    risk_groups: Literal[2, 3] = 2
    """Three groups are cut at the tertiles."""
    cutoff_quantile: Annotated[float, Field(ge=0.05, le=0.95)] | None = None
    """Cut two groups at this quantile of the scores instead of their mean."""
    adjust_for: AdjustFor = None
    """Clinical columns for the Cox table, beside a group from the genes alone. By default `covariates`."""
    subgroups: Subgroups = Field([])
    """Clinical columns within whose levels to measure the model. Numbers are cut at their median."""
    treatment: Name | None = None
    """A column of treatment arms, to compare within each risk group."""
    random_signatures: int = Field(99, ge=0, le=999)
    """With `features` or `max_features`, random gene lists to compare with in the permutation test."""

    @property
    def options(self) -> MethodOptions:
        """The method's options. With `features`, `selection` defaults to `none`."""
        method: type[MethodOptions] = ALL_METHODS[dict(self)["method"]].options
        given = {name: value for name, value in self if name in self.model_fields_set}
        defaults = {"selection": "none"} if self.features else {}
        return method(**{k: v for k, v in (defaults | given).items() if k in method.model_fields})

    @property
    def quantiles(self) -> tuple[float, ...]:
        """The quantiles of the scores at which risk groups are cut; none to cut at the mean."""
        if self.risk_groups == 3:
            return (1 / 3, 2 / 3)
        return (self.cutoff_quantile,) if self.cutoff_quantile else ()

    @property
    def permutations(self) -> int:
        """The number of permutations of the outcome: as asked for, or the method's default."""
        given = self.validation.permutations
        return self.options.default_permutations if given is None else given

    @property
    def is_pooled(self) -> bool:
        """Whether the model is trained on several cohorts."""
        return len(self.cohorts) > 1

    @property
    def leaves_cohorts_out(self) -> bool:
        """Whether each cohort is a fold: as asked for, or by default where there are enough."""
        if "folds" in self.validation.model_fields_set:
            return self.is_pooled and self.validation.folds == "leave_one_cohort_out"
        return len(self.cohorts) >= FEWEST_TO_LEAVE_OUT

    def analysis_set(self, repository: Repository) -> AnalysisSet:
        """The samples to analyse. Of several cohorts, repeated patients are still among them."""
        if not self.is_pooled:
            return self.each_cohort(repository)[0].selected(repository).require_two_classes()
        if self.validation.fold_column or self.options.transform != "auto":
            raise InputError(
                "conflicting_options",
                "`fold_column` and `transform` are for one cohort. Several are folded by cohort, and "
                "each is normalised by the `assay` of its upload.",
            )
        sets = select_cohorts(self.each_cohort(repository), repository)
        return sets.stacked(sets.shared(sets.columns()), self.outcome, self.covariates)

    def folds(self, analysis_set: AnalysisSet, default_repeats: int = 1) -> Ints:
        """Each sample's outer fold (n_repeats, n_samples), from 0."""
        if self.leaves_cohorts_out and isinstance(analysis_set, StackedSet):
            return analysis_set.cohort_index[None]
        return super().folds(analysis_set, default_repeats)

    def with_defaults(self) -> dict[str, Any]:
        """Those that depend on the method or on `features` too."""
        options, request = self.options, super().with_defaults()
        repeats = self.validation.repeats or options.default_repeats
        request["validation"] |= {"repeats": repeats, "permutations": self.permutations}
        if self.leaves_cohorts_out:
            request["validation"]["folds"] = "leave_one_cohort_out"
        return request | options.model_dump(mode="json")

    def also_reads(self) -> list[str]:
        """The cohorts of `shared_with`."""
        return self.shared_with

    def gene_roles(self, repository: Repository, analysis_set: AnalysisSet) -> GeneRoles:
        """The cohort's columns that may be used, that form the panel and that are reference genes."""
        if self.reference_genes and self.options.transform == "none":
            detail = '`reference_genes` normalises, and `transform` "none" does not. Leave one out.'
            raise InputError("conflicting_options", detail)
        annotation, exclude = analysis_set.annotation, self.exclude
        if isinstance(analysis_set, StackedSet):
            annotation, exclude = genes_to_choose_from(analysis_set, self.features, exclude)
        return choose_gene_roles(
            annotation,
            features=self.features or signature_features(self.options, annotation.gene_ids),
            reference_genes=self.reference_genes,
            exclude=exclude,
            shared_with=[repository.annotation(cohort) for cohort in self.shared_with],
        )

    def check(self, repository: Repository) -> None:
        """Refuse conflicting options, unknown features and a job past the limits."""
        if self.risk_groups == 3 and self.cutoff_quantile:
            detail = "`cutoff_quantile` cuts two groups. Leave it out, or set `risk_groups` to 2."
            raise InputError("conflicting_options", detail)
        if self.quantiles and isinstance(self.outcome, ClassOutcome):
            detail = (
                "Risk groups are for censored outcomes; a class model gives the likelier class."
            )
            raise InputError("conflicting_options", detail)
        analysis_set, options = self.analysis_set(repository), self.options
        refuse_changes(options, features=self.features, covariates=self.covariates)
        self.gene_roles(repository, analysis_set)
        check_adjust_for(self.adjust_for, analysis_set, analysis_set.outcome_columns)
        check_subgroups(self.subgroups, self.treatment, analysis_set)
        folds = self.folds(analysis_set, options.default_repeats)
        advice = "Use fewer folds, repeats or permutations."
        columns = (1 + self.permutations) * (2 if self.covariates else 1)
        limits.check(folds.size * columns, limits.HELD_OUT_SCORES, "held-out scores a job", advice)
        tasks = len(folds) * (folds.max() + 1) * (1 + -(-columns // options.shuffles_per_task))
        limits.check(tasks, limits.TASKS_PER_JOB, "tasks a job", advice)


def _request_for(method: str, options: type[MethodOptions]) -> Any:
    name = f"Train{method.title().replace('_', '')}Request"
    return create_model(
        name, __base__=(options, TrainRequest), __doc__=f"Train a model by `{method}`."
    )


FORMS = {name: _request_for(name, method.options) for name, method in ALL_METHODS.items()}
Request = one_of(FORMS, "method", DEFAULT_METHOD, implied_by={"weights": "published"})


class Result(WithFindings):
    """The id of the trained model, with its cross-validated evidence."""

    model_config = ConfigDict(title="TrainResult")

    model: str
    evidence: Evidence
    chosen: dict[str, JsonValue]
    """What the learner chose when it was fitted on everyone."""

"""What `ifr` and `pathways` share: training samples, and test samples that are independent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.analyses.feature_removal.results import Iteration, Setting, Side, Withheld
from models.analyses.repository import Repository
from models.analyses.request import JobRequest
from models.arrays import Bools, Ints
from models.data.analysis_set import AnalysisSet
from models.data.assay import ADDITIVE
from models.data.clinical import codes
from models.data.eligibility import select_analysis_set
from models.data.genes.identity import GeneIds, Match
from models.data.outcomes.absent_statuses import as_cohort_holds
from models.data.outcomes.reading import OutcomeReading, describe_outcome
from models.data.resampling.train_test_split import held_out_quarter, patients_by_class
from models.data.same_patient.independence import TRAINED_ON
from models.data.samples import Samples
from models.errors import InputError, listed
from models.findings import WithFindings
from models.seed import Seed
from models.stats.risk_groups import GROUP_NAMES

# One to test on, one to validate on, and one to learn from.
FEWEST_TO_WITHHOLD = 3


@dataclass(frozen=True)
class TrainTestSets:
    """The analysis sets of the training and of the test samples, which may be of two cohorts."""

    training: AnalysisSet
    test: AnalysisSet
    withheld: bool
    """Whether the job drew the test samples from `data` itself."""

    @cached_property
    def test_genes(self) -> Match:
        """The match from the test cohort's features to the training cohort's."""
        test = self.test.annotation
        return self.training.annotation.gene_ids.among(
            test.features, test.symbols, test.assay in ADDITIVE
        )

    @property
    def shared_gene_index(self) -> Ints:
        """The training cohort's columns of the genes that both cohorts have, ascending."""
        return np.unique(self.test_genes.features)

    def shared_genes(self) -> GeneIds:
        """The identity of those genes, under the training cohort's ids."""
        return self.training.annotation.gene_ids.subset(self.shared_gene_index)

    @property
    def outcome_reading(self) -> OutcomeReading:
        """How the outcome was read, in the training and the test samples together."""
        columns = self.training.outcome_columns
        return describe_outcome(columns, self.training.statuses, self.test.statuses)

    def setting(self) -> Setting:
        """The classes and the sample counts, as the result reports them."""
        low, high = self.training.variables.classes or GROUP_NAMES[2]
        return Setting(
            classes=(low, high),
            n_features=self.shared_gene_index.size,
            training=_sample_counts(self.training),
            test=_sample_counts(self.test),
            withheld=[Withheld(sample=s) for s in self.test.samples] if self.withheld else None,
        )


class DiscoveryRequest(JobRequest):
    """A job that learns from training samples and reports accuracy on separate test samples."""

    test: Samples | None = None
    """By default a quarter of the patients in `data` is withheld, stratified by class."""

    def analysis_sets(self, repository: Repository) -> TrainTestSets:
        """The training and test samples. Without `test`, the seed fixes which are withheld."""
        everyone = select_analysis_set(
            repository.annotation(self.data.cohort), self.data, self.outcome, self.group_column
        ).require_two_classes()
        if not self.test:
            return _withhold(everyone, Seed(self.seed))
        about = repository.annotation(self.test.cohort)
        test = select_analysis_set(
            about,
            self.test,
            as_cohort_holds(self.outcome, about, self.outcome),
            self.group_column,
            like=everyone.variables,
        )
        return TrainTestSets(everyone, test.in_unit_of(everyone.outcome.follow_up), withheld=False)

    def checked_analysis_sets(self, repository: Repository) -> TrainTestSets:
        """`analysis_sets`, refused if they share a patient or have no feature in common."""
        analysis_sets = self.analysis_sets(repository)
        training, test = analysis_sets.training, analysis_sets.test
        if not analysis_sets.shared_gene_index.size:
            raise InputError(
                "no_shared_features",
                "The test cohort must have the training cohort's features. It has "
                f"{listed(test.annotation.features)}, and none of "
                f"{listed(training.annotation.features)}.",
            )
        require_labels(test)
        same_cohort = repository.cohort_hash(training.cohort) == repository.cohort_hash(test.cohort)
        seen = _in_training(training, test, self.group_column, same_cohort)
        if shared := np.array(test.samples)[seen].tolist():
            raise InputError(
                "not_independent",
                "Test samples must come from other patients than the training samples, and "
                f"{listed(shared)} do not. Part them with `where` in both `data` and `test`, or "
                "leave `test` out. Patients in two cohorts need distinct ids in `group_column`.",
            )
        return analysis_sets


class DiscoveryResult(WithFindings):
    """What both `ifr` and `pathways` report."""

    outcome: OutcomeReading | None = None
    """How the outcome was read; null in a result of the first release."""
    setting: Setting
    iterations: list[Iteration]
    """Removal on all training samples. It ends early when a classifier uses no feature."""
    notices: list[str]
    """The sentences of the findings that are about the samples and genes."""


def require_labels(test: AnalysisSet) -> AnalysisSet:
    """The same test set, refused if none of its samples has a class."""
    if np.isnan(test.require_samples().outcome.label).all():
        detail = "Every test patient was censored before the horizon. Choose an earlier horizon."
        raise InputError("horizon_leaves_class_empty", detail)
    return test


def _in_training(
    training: AnalysisSet, test: AnalysisSet, group_column: str | None, same_cohort: bool
) -> Bools:
    """The test samples whose patient is also in training."""
    seen = np.zeros(test.rows.size, bool)
    if same_cohort:
        ids = np.array(test.annotation.patients or test.annotation.samples)
        seen |= np.isin(ids[test.rows], ids[training.rows])
    if group_column:
        groups = codes([*test.cells(group_column), *training.cells(group_column)])
        seen |= np.isin(groups[: seen.size], groups[seen.size :])
    return seen


def _withhold(everyone: AnalysisSet, seed: Seed) -> TrainTestSets:
    label, patients = everyone.outcome.label, everyone.patients
    test = held_out_quarter(label, patients, seed.stream("test"))
    if min(patients_by_class(label[~test], patients[~test])) < FEWEST_TO_WITHHOLD - 1:
        negative, positive = patients_by_class(label, patients)
        raise InputError(
            "class_too_small",
            f"To withhold test samples, each class needs at least {FEWEST_TO_WITHHOLD} patients; "
            f"they have {negative} and {positive}. Add patients, or give `test`.",
        )
    training = everyone.without(test, "withheld for the test")
    return TrainTestSets(training, everyone.without(~test, TRAINED_ON), withheld=True)


def _sample_counts(analysis_set: AnalysisSet) -> Side:
    label = analysis_set.outcome.label
    return Side(
        n=label.size,
        negative=int((label == 0).sum()),
        positive=int((label == 1).sum()),
        unlabelled=int(np.isnan(label).sum()),
        patients=np.unique(analysis_set.patients).size,
        patient_flow=analysis_set.flow,
    )

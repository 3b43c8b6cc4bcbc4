"""What the evidence says of each of several cohorts, and of them together."""

from models.fields import Frozen, Interval


class CohortEvidence(Frozen):
    """The evidence within one cohort. A figure is null where it has no value there."""

    cohort: str
    name: str | None = None
    n: int
    events: int
    """For classes, the patients of the positive class."""
    c_index: float | None = None
    c_index_ci: Interval | None = None
    cox_hazard_ratio: float | None = None
    cox_hazard_ratio_ci: Interval | None = None
    auc: float | None = None
    """For a censored outcome, at the horizon."""
    auc_ci: Interval | None = None

    @property
    def label(self) -> str:
        """What a reader knows the cohort by."""
        return self.name or self.cohort


class MetaAnalysis(Frozen):
    """The cohorts' mean by random effects: REML, with Hartung-Knapp intervals.

    Concordance and AUC are averaged as logits, and hazard ratios as logs. A prediction interval, from
    three cohorts on, is for the true figure in one more.
    """

    descriptive: bool
    """True if the cohorts trained each other's models. They are then not independent, so the
    intervals only describe them, and the test is the evidence's own."""
    n_cohorts: int
    """Those with a concordance (an AUC for classes) and its standard error."""
    i_squared: float | None = None
    """The share, 0 to 1, of the variance in concordance (AUC for classes) that is not chance."""
    c_index: float | None = None
    c_index_ci: Interval | None = None
    c_index_prediction_interval: Interval | None = None
    auc: float | None = None
    auc_ci: Interval | None = None
    auc_prediction_interval: Interval | None = None
    cox_hazard_ratio: float | None = None
    cox_hazard_ratio_ci: Interval | None = None
    cox_hazard_ratio_prediction_interval: Interval | None = None
    cox_hazard_ratio_i_squared: float | None = None
    cox_hazard_ratio_n_cohorts: int = 0
    """Those with a finite hazard ratio."""


class ExternalValidation(Frozen):
    """What a model's validations say together. The model's `validations` lists them."""

    validations: int
    """Of those on the same cohort or patients, only the largest counts, or the first of equals."""
    significant: int
    """How many of them showed that the model predicts the outcome."""
    cohorts: int
    """The cohorts that they used, other than the model's own."""
    repeats: int = 0
    """The validations that were not counted."""
    text: str

"""Requests whose `data` is one cohort or a list of them: `train` and `validate`."""

from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from models.analyses.repository import Repository
from models.analyses.request import JobRequest
from models.data.outcomes.absent_statuses import as_each_cohort_holds, named_statuses
from models.data.outcomes.columns import CensoredOutcome, ClassOutcome, OutcomeColumns, outcome_type
from models.data.outcomes.time_units import conversion
from models.data.samples import Samples
from models.errors import InputError
from models.fields import Name

MOST_COHORTS = 50
# The fields of an outcome that say how to read a column, and so do not carry over to another.
READ_WITH = {
    "event": ("event_value", "censored_value", "competing_value"),
    "time": ("start",),
}


class OwnCensoredOutcome(CensoredOutcome):
    """One cohort's own columns, coding or unit. What is left out is the request's."""

    time: Name | Annotated[list[Name], Field(min_length=1, max_length=10)] | None = None  # type: ignore[assignment]
    """The column, or columns, of times."""
    event: Name | None = None  # type: ignore[assignment]
    """The column that says whether the event happened."""
    horizon: Annotated[float, Field(gt=0)] | None = None  # type: ignore[assignment]
    """By default the request's, converted to this cohort's unit."""


OwnOutcome = Annotated[
    Annotated[OwnCensoredOutcome, Tag("<censored>")] | Annotated[ClassOutcome, Tag("<class>")],
    Discriminator(outcome_type),
]


class CohortSamples(Samples):
    """One of several cohorts, or those of its samples that meet some conditions."""

    outcome: OwnOutcome | None = None
    """Its own outcome columns, coding or time unit, where they differ from the request's."""

    def outcome_given(self, common: OutcomeColumns) -> OutcomeColumns:
        """The cohort's whole outcome: its own fields, and the others from `common`."""
        return _amended(common, self.outcome)


def completed_outcome(
    given: OwnOutcome | OutcomeColumns | None, of_model: OutcomeColumns
) -> OutcomeColumns:
    """The outcome that a request gives. One that lacks a time, event or horizon amends the model's."""
    if isinstance(given, ClassOutcome):
        return given
    if given and given.time and given.event and given.horizon:
        return CensoredOutcome(**dict(given))
    return _amended(of_model, given)


def _amended(common: OutcomeColumns, given: OwnOutcome | OutcomeColumns | None) -> OutcomeColumns:
    if given is None:
        return common
    if isinstance(given, ClassOutcome) != isinstance(common, ClassOutcome):
        detail = "The cohorts' outcomes must all be times to an event, or all be labels."
        raise InputError("outcome_mismatch", detail)
    own = {name: value for name, value in given if value not in (None, [])}
    inherited = dict(common)
    if isinstance(common, CensoredOutcome):
        for column, fields in READ_WITH.items():
            if own.get(column, inherited[column]) != inherited[column]:
                inherited = {k: v for k, v in inherited.items() if k not in fields}
        factor = conversion(common.unit, own.get("unit"))
        inherited["horizon"] *= factor
        if times := inherited.get("times"):
            inherited["times"] = [time * factor for time in times]
    return type(common)(**inherited | own)


def _one_or_several(value: Any) -> str:
    return "<several>" if isinstance(value, list) else "<one>"


Cohorts = Annotated[
    Annotated[Samples, Tag("<one>")]
    | Annotated[
        list[CohortSamples], Field(min_length=1, max_length=MOST_COHORTS), Tag("<several>")
    ],
    Discriminator(_one_or_several),
]


class CohortListRequest(JobRequest):
    """A request on one cohort or several."""

    data: Cohorts  # type: ignore[assignment]
    """The samples of one cohort, or a list of cohorts. An item may have an `outcome` of its own."""

    @model_validator(mode="before")
    @classmethod
    def _first_outcome_by_default(cls, given: Any) -> Any:
        """A request that needs an `outcome` and has none takes its first cohort's."""
        data = given.get("data") if isinstance(given, dict) else None
        first = data[0] if data and isinstance(data, list) else None
        needed = cls.model_fields["outcome"].is_required()
        if needed and isinstance(first, dict) and first.get("outcome") and "outcome" not in given:
            return {**given, "outcome": first["outcome"]}
        return given

    @property
    def cohorts(self) -> list[CohortSamples]:
        """The items of `data`, whether it is a list or not."""
        return self.data if isinstance(self.data, list) else [CohortSamples(**dict(self.data))]

    @property
    def samples(self) -> Samples:
        """The samples of the only cohort, or of the first."""
        return Samples(cohort=self.cohorts[0].cohort, where=self.cohorts[0].where)

    def each_cohort(
        self, repository: Repository, of_model: OutcomeColumns | None = None
    ) -> list[Self]:
        """The same request for each cohort alone, with that cohort's whole outcome.

        `of_model` is the outcome of a stored model, which completes the request's.
        """
        common = completed_outcome(self.outcome, of_model) if of_model else self.outcome
        outcomes = [item.outcome_given(common) for item in self.cohorts]
        if any(map(named_statuses, outcomes)):
            annotations = [repository.annotation(item.cohort) for item in self.cohorts]
            outcomes = as_each_cohort_holds(outcomes, annotations, of_model)
        return [
            self.model_copy(
                update={"data": Samples(cohort=item.cohort, where=item.where), "outcome": outcome}
            )
            for item, outcome in zip(self.cohorts, outcomes, strict=True)
        ]

    def inputs(self) -> list[str]:
        """The ids of the cohorts, each once."""
        return list(dict.fromkeys(item.cohort for item in self.cohorts))

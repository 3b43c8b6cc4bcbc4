"""Statuses that an outcome names for several cohorts, and that nobody in one of them has.

A status that no cohort has is left in the outcome, to be refused as a misspelling.
"""

from collections.abc import Sequence
from contextlib import suppress

from models.data import clinical
from models.data.cohort import Annotation
from models.data.outcomes.columns import CensoredOutcome, OutcomeColumns, Value, Values, as_list
from models.data.outcomes.events import Meaning, meaning
from models.errors import InputError


def named_statuses(columns: OutcomeColumns | None) -> set[Meaning]:
    """The statuses that an outcome names as the event or as a competing event."""
    if not isinstance(columns, CensoredOutcome):
        return set()
    return set(map(meaning, _listed(columns.event_value) + _listed(columns.competing_value)))


def as_cohort_holds(
    columns: OutcomeColumns, about: Annotation, trained_on: OutcomeColumns
) -> OutcomeColumns:
    """The outcome without the statuses that only the patients behind `trained_on` have."""
    return as_each_cohort_holds([columns], [about], trained_on)[0]


def as_each_cohort_holds(
    outcomes: Sequence[OutcomeColumns],
    cohorts: Sequence[Annotation],
    trained_on: OutcomeColumns | None = None,
) -> list[OutcomeColumns]:
    """Each cohort's outcome without the statuses that only other cohorts, or `trained_on`, have."""
    held = list(map(_held, outcomes, cohorts))
    anywhere = named_statuses(trained_on).union(*held)
    return [_without(columns, anywhere - own) for columns, own in zip(outcomes, held, strict=True)]


def _listed(values: Values | None) -> list[Value]:
    return as_list(values)


def _held(columns: OutcomeColumns, about: Annotation) -> set[Meaning]:
    if isinstance(columns, CensoredOutcome):
        # A missing column is reported when the outcome is read.
        with suppress(InputError):
            cells = clinical.column(about, columns.event)
            return set(map(meaning, clinical.categories(cells).values()))
    return set()


def _without(columns: OutcomeColumns, absent: set[Meaning]) -> OutcomeColumns:
    """A cohort with no value of the event at all is likelier coded otherwise, and stays refused."""
    if not isinstance(columns, CensoredOutcome) or absent.isdisjoint(named_statuses(columns)):
        return columns
    events, competing = (
        [value for value in _listed(values) if meaning(value) not in absent]
        for values in (columns.event_value, columns.competing_value)
    )
    return columns.model_copy(
        update={"event_value": events or columns.event_value, "competing_value": competing or None}
    )

"""The outcome as a request describes it: which columns hold it, and what their values mean."""

from typing import Annotated, Any, TypeVar

from pydantic import Discriminator, Field, Tag, model_validator

from models.data.outcomes.time_units import conversion, unit_in_name
from models.fields import Frozen, Name

T = TypeVar("T")
Value = Name | int | float | bool
Values = Value | Annotated[list[Value], Field(max_length=100)]
Label = Annotated[Name, Field(max_length=100)]
# As many as a table on the patient's one-page report has room for.
MOST_TIMES = 12


def as_list(given: T | list[T] | None) -> list[T]:
    """A field that takes one value or several, as a list."""
    return [] if given is None else given if isinstance(given, list) else [given]


class CensoredOutcome(Frozen):
    """A time to an event, which some patients had not had when last seen."""

    time: Name | Annotated[list[Name], Field(min_length=1, max_length=10)]
    """The column of times to the event or to the last follow-up. Of several columns, the first with
    a value counts."""
    event: Name
    """The column that says whether the event happened."""
    horizon: float = Field(gt=0)
    """The time, in the unit of the time column, by which risk is stated."""
    times: Annotated[list[Annotated[float, Field(gt=0)]], Field(max_length=MOST_TIMES)] | None = (
        None
    )
    """Further times to state risk at. By default a few round ones within the follow-up."""
    unit: Annotated[Name, Field(max_length=30)] | None = None
    """The unit of the times and the horizon; by default any that the time column's name states.
    Dates, and cells with a unit, are converted to it."""
    unit_confirmed: bool | None = None
    """True vouches for `unit`, where follow-up is so unlike the model's or another cohort's that it
    would be refused as being in another unit. A model does not pass it on."""
    event_value: Values | None = None
    """The value, or values, that mean the event. Needed unless the coding is 0/1, yes/no or
    dead/alive, and always for a column named like a censoring flag."""
    censored_value: Values | None = None
    """The value, or values, that mean censoring. Needed where the column has a third value."""
    competing_value: Values | None = None
    """The value, or values, that mean a competing event, such as death from another cause."""
    start: Name | None = None
    """A column of dates. `time` then holds dates too, and `unit` defaults to days."""
    name: Label | None = None
    """What the event is, such as `relapse`, for labels and sentences."""

    @model_validator(mode="before")
    @classmethod
    def _unit_from_the_name(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("unit") is not None or given.get("start"):
            return given
        units = {unit_in_name(str(name)) for name in as_list(given.get("time"))}
        return given | {"unit": units.pop()} if len(units) == 1 and None not in units else given

    @property
    def time_columns(self) -> list[str]:
        """The columns of times, in their order of preference."""
        return as_list(self.time)

    @property
    def columns(self) -> tuple[str, ...]:
        """The clinical columns that it is read from."""
        return (*self.time_columns, self.event, *as_list(self.start))

    @property
    def event_name(self) -> str:
        """Its `name`, or else words that point to the status column, whose own name is no event."""
        return self.name or ("event" if self.event == "event" else f"Event in “{self.event}”")

    def has_horizon_of(self, other: "CensoredOutcome") -> bool:
        """Whether the horizons are equal, as 36 months and 3 years are."""
        in_its_unit = self.horizon * conversion(self.unit, other.unit)
        # A month is not always 30.44 days.
        return abs(in_its_unit / other.horizon - 1) < 0.02


class ClassOutcome(Frozen):
    """Two classes, or one class against the rest."""

    label: Name
    """The column of classes."""
    positive: Value | None = None
    """The class that higher scores stand for; with more than two, this one against the rest. By
    default the last of two in numeric or alphabetical order: 1 of 0/1, 2 of 1/2, yes of no/yes."""
    name: Label | None = None
    """What the classes are of, such as `response`, for labels and sentences."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The clinical columns that it is read from."""
        return (self.label,)


def outcome_type(value: Any) -> str:
    """The tag by which pydantic tells the two kinds of outcome apart."""
    has_label = "label" in value if isinstance(value, dict) else isinstance(value, ClassOutcome)
    return "<class>" if has_label else "<censored>"


OutcomeColumns = Annotated[
    Annotated[CensoredOutcome, Tag("<censored>")] | Annotated[ClassOutcome, Tag("<class>")],
    Discriminator(outcome_type),
]

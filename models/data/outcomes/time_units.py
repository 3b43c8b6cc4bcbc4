"""Units of time, and the check that two cohorts' times are in the same one."""

import re

import numpy as np

from models.data.outcome import FollowUp
from models.errors import InputError
from models.findings import Finding, warning

DAYS = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_SPELLINGS = {
    "days": "d|days?",
    "weeks": "w|wks?|weeks?",
    "months": "m|mos?|mons?|mths?|months?",
    "years": "y|yrs?|years?",
}
# Days, months and years are 12 times apart or more, and two cohorts of one disease seldom 5 times.
OTHER_UNIT, OTHER_UNIT_THOUGH_STATED = 5, 8
# Fewer times than this say too little about their unit.
FEWEST_TIMES = 8


def unit_named(text: str | None) -> str | None:
    """The key of `DAYS` that a word such as "mo" stands for, if any."""
    word = (text or "").casefold().strip(" .")
    return next((unit for unit, same in _SPELLINGS.items() if re.fullmatch(same, word)), None)


def unit_in_name(column: str) -> str | None:
    """The unit that a column's name states, as "OS_MONTHS", "days_to_death" and "Time (d)" do.

    A period is no unit: "time_5_years" and "five_year_os" state none.
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold()
    name = re.sub(r"(\d|(?<![a-z])(one|two|three|five|ten))[\W_]*[a-z]+", " ", name)
    words = [word for word in re.findall(r"[a-z]+", name) if len(word) > 2]
    words += re.findall(r"[(\[](\w+)[)\]]", name)
    units = set(filter(None, map(unit_named, words)))
    return units.pop() if len(units) == 1 else None


def conversion(source: str | None, target: str | None) -> float:
    """The factor from one unit to another. Unless both are known, they are taken to be the same."""
    own, its = unit_named(source), unit_named(target)
    return DAYS[own] / DAYS[its] if own and its else 1.0


def time_in_words(time: float, unit: str | None) -> str:
    """A time with any unit, for a sentence: `1 year`, or `23.98 months` and not 23.9836."""
    shown = round(time, 2) if time > 1 else time
    if unit and unit in DAYS and shown == 1:
        unit = unit.removesuffix("s")
    return f"{shown:g} {unit or ''}".strip()


def check_time_unit(
    new: FollowUp, known: FollowUp, whose: str = "the model's"
) -> tuple[Finding, ...]:
    """Refuse times that are plainly in another unit than the `known` ones, named by `whose`.

    Times in another unit pass if the unit is given, or the horizon is in that unit too. Those
    whose unit is confirmed get only a warning.
    """
    if min(new.time.size, known.time.size) < FEWEST_TIMES:
        return ()
    own, its = (np.quantile(each.time, [0.5, 0.95]) for each in (new, known))
    if min(own[0], its[0]) <= 0:
        return ()
    factors = (conversion(new.unit, known.unit), known.horizon / new.horizon)
    # The median and the longest follow-up must both be off, and the same way.
    logs = [np.log(own * factor / its) for factor in factors]
    apart = np.exp(min(max(each.min(), -each.max()) for each in logs))
    if apart < OTHER_UNIT:
        return ()
    seen = (
        f"These times have a median of {time_in_words(own[0], new.unit)} and a horizon of "
        f"{time_in_words(new.horizon, new.unit)}, and {whose} have a median of "
        f"{time_in_words(its[0], known.unit)} and a horizon of {time_in_words(known.horizon, known.unit)}."
    )
    if new.unit and (new.unit_confirmed or apart < OTHER_UNIT_THOUGH_STATED):
        return (warning("time_unit_doubtful", f"{seen} Check that they are in {new.unit}."),)
    if_right = f" If they really are in {new.unit}, set outcome.unit_confirmed." if new.unit else ""
    raise InputError(
        "time_unit_mismatch",
        f"{seen} They seem to be in another unit. Give this cohort's unit in outcome.unit, and the "
        f"horizon in that unit.{if_right}",
    )

"""Strata: groups of samples, such as batches, within which all is learned and measured."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.data import clinical

NO_STRATA = "none"
"""The `strata_column` that turns the default off."""
# A smaller level holds too few pairs to compare: a run id for each sample is no stratum.
FEWEST_IN_A_LEVEL = 10

_SUFFIX = r"( ?(id|no|nr|num|number|name|code|label|date|ch\d|\d+))*"
# "Study" must stand alone, since "in study" or "on study" says something about the patient.
_TECHNICAL = re.compile(
    r"((.* )?(batch|plate|run|platform|flow ?cell)|((source|geo) )?(study|data ?set|series))"
    + _SUFFIX
)
_SITE = re.compile(
    r"(.* )?(site|cent(re|er)|hospital|clinic|institut(e|ion)|lab(oratory)?|cohort|country)"
    + _SUFFIX
)


def name_words(name: str) -> str:
    """A column's name as lower-case words: `tumorStage` and `TUMOR_STAGE` are "tumor stage"."""
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_technical(column: str) -> bool:
    """Whether the name is plainly that of a batch, plate, run, platform or study."""
    return bool(_TECHNICAL.fullmatch(name_words(column)))


def is_site(column: str) -> bool:
    """Whether the name is that of a site or centre, whose patients may truly differ."""
    return bool(_SITE.fullmatch(name_words(column)))


def usable_levels(cells: clinical.Cells, patients: Ints) -> int:
    """A column's number of levels; 0 if it has one, or most patients are not in large ones."""
    pairs = zip(cells, patients.tolist(), strict=True)
    members = {(clinical.key(cell), patient) for cell, patient in pairs if cell is not None}
    sizes = Counter(level for level, _ in members)
    in_large = {patient for level, patient in members if sizes[level] >= FEWEST_IN_A_LEVEL}
    return len(sizes) if len(sizes) > 1 and 2 * len(in_large) > np.unique(patients).size else 0


def rows_by_stratum(strata: Ints) -> Iterator[Ints]:
    """The rows of each stratum, ascending, in the order of the strata's numbers."""
    order = np.argsort(strata, kind="stable")
    return iter(np.split(order, np.flatnonzero(np.diff(strata[order])) + 1))


@dataclass(frozen=True)
class StratumMeans:
    """Each training stratum's mean of centred values, whose first axis is the samples."""

    means: dict[int, Floats]
    """Empty where there is one stratum."""

    @staticmethod
    def of(values: Floats, strata: Ints, gaps: Bools | None = None) -> "StratumMeans":
        """Learn the means from training values (n_samples, ...) and their strata (n_samples,).

        `gaps` marks the values that were missing and are 0 for now. They do not count.
        """
        means = {}
        for rows in rows_by_stratum(strata) if np.ptp(strata) else ():
            # Measured from one member, so that what is constant in a stratum becomes exactly 0.
            own = values[rows]
            if gaps is None:
                mean = own[0] + (own - own[0]).mean(axis=0, dtype=float)
            else:
                known = ~gaps[rows]
                first = np.take_along_axis(own, known.argmax(axis=0)[None], axis=0)[0]
                total = (own - first).sum(axis=0, dtype=float, where=known)
                mean = first + total / np.maximum(known.sum(axis=0), 1)
            means[int(strata[rows[0]])] = mean.astype(values.dtype)
        return StratumMeans(means)

    def centre(self, values: Floats, strata: Ints, gaps: Bools | None = None) -> Floats:
        """Subtract each row's stratum mean, in place. A stratum not seen in training keeps its own.

        `gaps` stay 0, and so are filled with their stratum's mean.
        """
        for stratum in self.means.keys() & set(strata.tolist()):
            values[strata == stratum] -= self.means[stratum]
        if gaps is not None:
            values[gaps] = 0
        return values


def centred_on(values: Floats, strata: Ints, rows: Ints | slice = slice(None)) -> Floats:
    """A copy of values (n_samples, ...), each less the mean of those `rows` that share its stratum."""
    centred = values - values[rows].mean(axis=0)
    return StratumMeans.of(centred[rows], strata[rows]).centre(centred, strata)


def centred_within(values: Floats, strata: Ints) -> Floats:
    """A copy of centred values (n_samples, ...) with mean 0 in each stratum."""
    return StratumMeans.of(values, strata).centre(values.copy(), strata)

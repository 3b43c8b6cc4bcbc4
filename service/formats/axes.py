"""The rows and columns of a grid that hold data, and their ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.errors import InputError, counted, listed
from service.formats import vocabulary
from service.formats.gene_columns import is_gene_id
from service.formats.join import require_names
from service.formats.orientation import Known
from service.formats.tables.grid import Grid

SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "median"})
# Two samples' log counts correlate above this. In this many rows, ids and a sample do not by chance.
SAMPLES_CORRELATE, FEWEST_TO_CORRELATE = 0.7, 30


@dataclass(frozen=True)
class Axis:
    """Some rows, or some columns, of a grid."""

    positions: Ints
    names: list[str]

    def where(self, keep: Bools | Sequence[bool]) -> "Axis":
        chosen = np.flatnonzero(keep)
        if len(chosen) == len(self.names):
            return self
        return Axis(self.positions[chosen], [self.names[at] for at in chosen.tolist()])


@dataclass(frozen=True)
class Oriented:
    grid: Grid
    features_in_rows: bool

    def take(self, array: Floats | Bools, samples: Axis, features: Axis) -> Floats | Bools:
        """Samples × features; a view where nothing is left out in between."""
        rows, columns = (features, samples) if self.features_in_rows else (samples, features)
        part = array[_index(rows.positions)][:, _index(columns.positions)]
        return part.T if self.features_in_rows else part

    def text(self, samples: Axis, features: Axis) -> list[list[str]]:
        """The cells of each of these features."""
        if self.features_in_rows:
            return self.grid.text(features.positions.tolist(), samples.positions.tolist())
        rows = self.grid.text(samples.positions.tolist(), features.positions.tolist())
        return [list(column) for column in zip(*rows, strict=True)]


def _index(positions: Ints) -> slice | Ints:
    unbroken = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    return slice(positions[0], positions[-1] + 1) if unbroken else positions


def find_axes(
    grid: Grid, known: Known, notices: list[str], id_column: str | None = None
) -> tuple[str, Axis, Axis]:
    """The heading of the ids, the rows and the columns."""
    header, file = grid.table.header, grid.table.body.name
    filled = grid.present | grid.words
    used = np.asarray(filled.any(axis=0))
    key, skipped = _id_column(grid, known, used, id_column)
    used[skipped] = False
    is_data = np.array([bool(name) for name in header]) | used
    is_data[skipped] = False
    lines = np.flatnonzero(filled.any(axis=1))
    filled[:, skipped] = False
    has_values = np.asarray(filled.any(axis=1))[lines]
    ids = _ids(grid, key, lines.tolist())

    corner = "" if key is None else header[key]
    columns = Axis(np.arange(len(header)), header).where(is_data)
    rows = Axis(lines, ids)
    if columns.names == [""]:
        columns = Axis(columns.positions, [file.rsplit(".", 1)[0] or "1"])
    if "" in columns.names:
        columns = _without_unnamed(grid, columns, notices)
    no_ids = {"", "NA", corner}
    is_note = np.array([n in no_ids or n[0] == "#" or n.lower() in SUMMARIES for n in ids], bool)
    last = np.flatnonzero(has_values).max(initial=-1)
    for row in np.flatnonzero(~has_values):
        is_footer = row > last and " " in ids[row]
        is_note[row] |= is_footer or not any(map(str.isalnum, ids[row]))
    if len(ids) > 1 and vocabulary.FEATURE.fullmatch(ids[0]):
        # Firehose has a second header, with the unit of each column.
        is_note[0] |= not grid.present[lines[0]].any()
    is_total = np.array([name.lower() in SUMMARIES for name in columns.names], bool)
    first_line = grid.table.body.line
    notes = [ids[row] or f"line {first_line + lines[row]}" for row in np.flatnonzero(is_note)]
    if notes := notes + columns.where(is_total).names:
        notices.append(
            f"Left out {counted(len(notes), 'row or column', 'rows or columns')} with no id, "
            f"a note or a total: {listed(notes)}."
        )
    return corner, rows.where(~is_note), columns.where(~is_total)


def _id_column(
    grid: Grid, known: Known, used: Bools, asked: str | None
) -> tuple[int | None, list[int]]:
    """The column of ids, if there is one, and all the columns that are spent on ids."""
    header = grid.table.header
    first = next((at for at, name in enumerate(header) if name or used[at]), 0)
    if asked:
        key = header.index(require_names("id_column", [asked], header)[0])
        return key, [key] if header[first] else [first, key]
    numeric = grid.present[:, first].sum() > grid.words[:, first].sum()
    named = [at for at, name in enumerate(header[:2000]) if vocabulary.names_an_id(name)]
    # R and pandas write row numbers before the ids.
    counts_rows = numeric and header[first].lower() in ("", "x", "#", "index", "unnamed: 0")
    if counts_rows and (first + 1 in named or _holds_ids(grid, first + 1)):
        return first + 1, [first, first + 1]
    if first in named or not header[first]:
        return first, [first]
    of_samples = [at for at in named if not vocabulary.FEATURE.fullmatch(header[at])]
    if of_samples and (numeric or vocabulary.CLINICAL.search(header[first])):
        return of_samples[0], of_samples[:1]
    if numeric and (wordy := [at for at in named if grid.words[:, at].any()]):
        return wordy[0], wordy[:1]
    is_covariate = header[first].casefold() in map(str.casefold, known.clinical)
    if (
        is_covariate
        or known.has_feature(header[first])
        or (numeric and len(header) > 2 and known.could_have_feature(header[first]))
    ):
        if not known.samples:
            return None, []
    elif not (numeric and _holds_measurements(grid, first, known)):
        return first, [first]
    raise InputError(
        "no_ids",
        f'The first column of "{grid.table.body.name}" must hold the ids of the features or '
        "samples, but holds measurements. Save the table with its row names, or set id_column.",
    )


def _holds_measurements(grid: Grid, column: int, known: Known) -> bool:
    """Whether a column of numbers is data. Whole ones may be counts, or Entrez or patients' ids."""
    header, numbers = grid.table.header, grid.values[grid.present[:, column], column]
    if (numbers != np.floor(numbers)).any():
        return True
    heading, following = header[column], header[column + 1 : column + 2]
    for is_named_like_data in (set(known.samples).__contains__, is_gene_id):
        if following and is_named_like_data(heading) and is_named_like_data(following[0]):
            return True
    # Row numbers follow the next column too, if the table is sorted by that.
    if not following or (np.diff(numbers) > 0).all():
        return False
    pairs = grid.values[grid.present[:, column : column + 2].all(axis=1), column : column + 2]
    logs = np.log1p(np.abs(pairs))
    if len(logs) < FEWEST_TO_CORRELATE or not np.ptp(logs, axis=0).all():
        return False
    return bool(np.corrcoef(logs.T)[0, 1] > SAMPLES_CORRELATE)


def _holds_ids(grid: Grid, column: int) -> bool:
    if column >= len(grid.labels):
        return False
    cells = list(filter(None, grid.labels[column]))
    return len(set(cells)) == len(cells) == grid.words[:, column].sum()


def _ids(grid: Grid, key: int | None, lines: list[int]) -> list[str]:
    if key is None:
        return [str(number) for number in range(1, len(lines) + 1)]
    ids = grid.column(key, lines)
    # cBioPortal names a gene by its Entrez id where it has no symbol.
    if {"", "NA"} & set(ids) and "entrez" in "".join(grid.table.header[key + 1 : key + 2]).lower():
        ids = [
            b if a in ("", "NA") else a
            for a, b in zip(ids, grid.column(key + 1, lines), strict=True)
        ]
    return ids


def _without_unnamed(grid: Grid, columns: Axis, notices: list[str]) -> Axis:
    unnamed = columns.where([not name for name in columns.names]).positions
    which = listed(unnamed + 1)
    if grid.present[:, unnamed].any():
        raise InputError(
            "unnamed_column",
            f'Column {which} of "{grid.table.body.name}" holds numbers but has no heading. Give '
            "every sample and feature an id.",
        )
    notices.append(f"Left out column {which}, which holds text and has no heading.")
    return columns.where([bool(name) for name in columns.names])

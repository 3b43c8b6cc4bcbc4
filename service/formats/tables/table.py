"""The one reader of delimited text. It gives Arrow arrays of cells, a block of lines at a time."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Ints
from models.errors import InputError
from service.formats.tables.cells import tidy
from service.formats.tables.text import Text


@dataclass(frozen=True)
class Table:
    header: list[str]
    separator: str
    body: Text
    top: list[list[str]]
    """The first few rows that are not empty."""


def _split(text: str, separator: str) -> pa.Array:
    """pyarrow.csv would pay for every column in every block, and a table may have 250,000."""
    if separator == " ":
        lines = pa.array(text.split("\n"), pa.string())
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    # Each cell follows a mark. NumPy finds those in far less time than Arrow's split_pattern takes.
    content = f"\n{text}\n".encode()
    codes = np.frombuffer(content, np.uint8)
    is_line_end = codes == ord("\n")
    marks = np.flatnonzero(is_line_end | (codes == ord(separator)))
    row_offsets = marks.searchsorted(np.flatnonzero(is_line_end)).astype(np.int32)
    buffers = [None, pa.py_buffer(marks.astype(np.int32)), pa.py_buffer(content)]
    after_marks = pa.Array.from_buffers(pa.binary(), len(marks) - 1, buffers)
    cells = pc.binary_slice(after_marks, 1, len(content)).view(pa.string())
    return pa.ListArray.from_arrays(row_offsets, cells)


def split_rows(block: Text, separator: str) -> pa.Array:
    """A list of cells for each line."""
    text = block.decoded().removesuffix("\n")
    rows = _split(text, separator)
    if '"' not in text:
        return rows
    cells = rows.values
    quoted = cells.filter(pc.starts_with(cells, '"'))
    simple = pc.match_substring_regex(quoted, '^"[^"]*"$').true_count
    if 2 * simple == text.count('"'):
        return pa.ListArray.from_arrays(rows.offsets, pc.ascii_trim(cells, '"'))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return pa.array(list(reader), pa.list_(pa.string()))
    except csv.Error as error:
        # Tab-separated files are mostly written without quoting, so there a quote is just text.
        if separator == "\t":
            return rows
        raise InputError(
            "bad_quotes",
            f'"{block.name}" has a quotation mark that does not pair up, on or above line '
            f"{block.line + reader.line_num - 1:,}. Close it, or remove it.",
        ) from error


def rectangle(block: Text, table: Table) -> tuple[pa.Array, Ints]:
    """The cells, row after row, at the header's width; and how many each row really had."""
    rows, width = split_rows(block, table.separator), len(table.header)
    lengths = rows.value_lengths().to_numpy()
    if (lengths == width).all():
        return rows.values, lengths
    beyond = pc.list_slice(rows, width)
    extra = pc.not_equal(pc.utf8_trim_whitespace(beyond.flatten()), "")
    if extra.true_count:
        row = pc.list_parent_indices(beyond).filter(extra)[0].as_py()
        raise InputError(
            "ragged_table",
            f'Line {block.line + row:,} of "{block.name}" has {lengths[row]:,} cells, but the '
            f"header has {width:,}. Name every column, and quote cells that hold the separator.",
        )
    fitted = pc.list_slice(rows, 0, width, return_fixed_size_list=True)
    return pc.fill_null(fitted.flatten(), ""), lengths


def take_columns(cells: pa.Array, width: int, columns: Sequence[int]) -> list[list[str]]:
    starts = np.arange(0, len(cells), width)
    return [[tidy(cell) for cell in cells.take(starts + at).to_pylist()] for at in columns]


def records(text: Text, separator: str) -> Iterator[list[str]]:
    """Every row that is not empty, as long as it was written."""
    for block in text.blocks():
        for row in split_rows(block, separator).to_pylist():
            cells = [tidy(cell) for cell in row]
            if any(cells):
                yield cells

"""A program: an RDS file in; its columns of numbers out as doubles, and the rest in the report.

It reads what rdata's parser gives. rdata's conversion would keep one of two columns of one name.
"""

import datetime
import sys
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np

from service.formats.binary._process import Report, serve

# The package itself is not run: it would load pandas and xarray, which is most of a small file's time.
if spec := find_spec("rdata"):
    sys.modules["rdata"] = module_from_spec(spec)

from rdata.parser import CharFlags, RObjectType, parse_data

_EPOCH = datetime.datetime(1970, 1, 1)
_SECONDS = {"Date": 86_400, "POSIXct": 1}


def _text(char: Any) -> str:
    """One of R's strings; empty for NA."""
    encoding = "latin_1" if char.info.gp & CharFlags.LATIN1 else "utf_8"
    return str(char.value or b"", encoding, "backslashreplace")


def _attributes(item: Any) -> Any:
    def converted(part: Any) -> Any:
        """Tags become text; values stay as parsed."""
        while part.info.type is RObjectType.REF:
            part = part.referenced_object
        if part.info.type is RObjectType.SYM:
            return _text(part.value)
        return part

    found, pair = {}, item.attributes
    while pair is not None and pair.info.type is RObjectType.LIST:
        found[converted(pair.tag)], pair = converted(pair.value[0]), pair.value[1]
    return found


def _strings(item: Any) -> list[str]:
    if item is None or item.info.type is RObjectType.NILVALUE:
        return []
    if item.info.type is not RObjectType.STR:
        return [str(number) for number in item.value]
    return [_text(char) for char in item.value]


def _vector(item: Any) -> Any:
    """An array of numbers with NaN for NA, or a list of text."""
    about, kind = _attributes(item), item.info.type
    if kind is RObjectType.STR:
        return _strings(item)
    classes = _strings(about.get("class"))
    if kind not in (RObjectType.REAL, RObjectType.INT, RObjectType.LGL) or "integer64" in classes:
        raise TypeError("neither numbers nor text")
    numbers = np.ma.filled(item.value.astype(float, copy=False), np.nan)
    if kind is RObjectType.LGL or "factor" in classes:
        levels = ["", *_strings(about["levels"])] if "factor" in classes else ["FALSE", "TRUE"]
        return [levels[int(code)] if code == code else "" for code in numbers.tolist()]
    for seconds in (_SECONDS[name] for name in classes if name in _SECONDS):
        days = (_EPOCH + datetime.timedelta(0, n * seconds) if n == n else "" for n in numbers)
        return [str(day).removesuffix(" 00:00:00") for day in days]
    return numbers


def _convert(content: bytes, request: Report) -> Report:
    table = parse_data(content, extension=".rds").object
    about = _attributes(table)
    classes = _strings(about.get("class"))
    report: Report = {"class": classes or [table.info.type.name.lower().replace("vec", "list")]}
    if "data.frame" in classes:
        header, columns = _strings(about["names"]), [_vector(item) for item in table.value]
        # R stores the row numbers 1 to n as NA and n.
        names = about["row.names"]
        automatic = names.info.type is RObjectType.INT and np.ma.is_masked(names.value)
        rows = [] if automatic else _strings(names)
        report["numbered"] = names.info.type is RObjectType.INT
    elif "dim" in about and len(about["dim"].value) == 2 and table.info.type is not RObjectType.VEC:
        (height, width), cells = map(int, about["dim"].value), _vector(table)
        rows, header = map(_strings, about["dimnames"].value) if "dimnames" in about else ([], [])
        if height * width != len(cells):
            raise ValueError("another size than declared")
        columns = [cells[at * height : (at + 1) * height] for at in range(len(header))]
    else:
        return report
    if len(header) != len(columns) or len({*map(len, columns), *[len(rows)] * bool(rows)}) > 1:
        raise ValueError("columns of different lengths")
    for column in columns:
        if not isinstance(column, list):
            sys.stdout.buffer.write(column.tobytes())
    texts = [column if isinstance(column, list) else None for column in columns]
    height = len(columns[0]) if columns else 0
    return report | {"header": header, "rows": rows, "texts": texts, "height": height}


if __name__ == "__main__":
    serve(_convert)

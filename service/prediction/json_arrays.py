"""Reading a JSON request's arrays of numbers, which are nearly all of it, in one pass."""

import re
from collections.abc import Callable
from itertools import count

import msgspec
import numpy as np

from models.arrays import Floats
from service.config import limits
from service.schemas.json_limits import Bytes, find

_OPENING = re.compile(rb'"expression"\s{0,64}:\s{0,64}\[')
_NUMBERS = msgspec.json.Decoder(list[float])
_PACKED_FLOAT = np.dtype([("type", "u1"), ("value", ">f8")])
# Longer than any sample within the limits needs, however it is indented.
LONGEST_ARRAY_BYTES = 64 * limits.FEATURES


def _numbers(text: Bytes) -> Floats | None:
    """None unless the text is an array of nothing but numbers."""
    try:
        found = _NUMBERS.decode(text)
    except (msgspec.DecodeError, ValueError):
        return None
    # The quickest way from a list to an array: in MessagePack it ends with records of one size.
    packed = msgspec.msgpack.encode(found)
    start = len(packed) - len(found) * _PACKED_FLOAT.itemsize
    return np.frombuffer(packed, _PACKED_FLOAT, offset=start)["value"].astype(float)


def cut_out(
    text: Bytes, most: int = limits.BATCH_SAMPLES, read: Callable[[Bytes], Floats | None] = _numbers
) -> tuple[bytes, list[Floats]] | None:
    """The text with `[k]` in place of its k-th `expression`, and their values.

    None unless there are 1 to `most`, and `read` takes all. The caller must find each `[k]` in sample k.
    """
    view, done = memoryview(text), 0
    rest: list[Bytes] = []
    arrays = []
    for k in count():
        if not (opening := _OPENING.search(view, done)):
            break
        start = opening.end() - 1
        closing = find(view, b"]", start, start + LONGEST_ARRAY_BYTES)
        if k == most or closing is None:
            return None
        if (values := read(view[start : closing + 1])) is None:
            return None
        rest += [view[done:start], b"[%d]" % k]
        arrays.append(values)
        done = closing + 1
    return (b"".join([*rest, view[done:]]), arrays) if arrays else None

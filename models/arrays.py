"""Array types. A frozen value that holds them can be stored as JSON plus arrays."""

from collections.abc import Iterator
from typing import Annotated, Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pydantic import GetPydanticSchema, ValidationInfo
from pydantic_core import core_schema


def _set_aside(array: NDArray[Any], info: core_schema.SerializationInfo[Any]) -> int:
    info.context.append(array)
    return len(info.context) - 1


def _take_back(position: object, info: ValidationInfo[Any]) -> object:
    if isinstance(position, np.ndarray):
        return position
    if not isinstance(position, int) or not 0 <= position < len(info.context or ()):
        raise ValueError("no such array")
    return info.context[position]


# In JSON an array stands as its position in a list, which travels as pydantic's context.
_BY_POSITION = GetPydanticSchema(
    lambda _type, _handler: core_schema.with_info_plain_validator_function(
        _take_back,
        serialization=core_schema.plain_serializer_function_ser_schema(_set_aside, info_arg=True),
    )
)

Floats = Annotated[NDArray[np.floating[Any]], _BY_POSITION]
Ints = Annotated[NDArray[np.integer[Any]], _BY_POSITION]
Bools = Annotated[NDArray[np.bool_], _BY_POSITION]
ArrayT = TypeVar("ArrayT", bound=NDArray[Any])
# Transposing this many rows at a time stays in the processor's cache, and takes half the time.
ROWS_PER_COPY = 256


def ratio(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, and 0 where the bottom is not positive."""
    return top / np.where(bottom > 0, bottom, np.inf)


def spaced_rows(rows: ArrayT, most: int) -> ArrayT:
    """Every k-th row from the first, with k just large enough to leave no more than `most`."""
    return cast("ArrayT", rows[:: max(1, -(-len(rows) // most))])


def transposed(values: Floats) -> Floats:
    """A copy of a matrix's transpose, each of whose rows lies together in memory."""
    copy = np.empty(values.shape[::-1], values.dtype)
    for start in range(0, len(values), ROWS_PER_COPY):
        copy[:, start : start + ROWS_PER_COPY] = values[start : start + ROWS_PER_COPY].T
    return copy


def row_bytes(values: Floats, dtype: DTypeLike, most: int) -> Iterator[memoryview]:
    """A matrix's bytes as `dtype`, row after row, in blocks of whole rows of up to `most` bytes.

    A matrix that lies in memory by columns is never copied whole.
    """
    step = max(1, most // max(1, values[:1].size * np.dtype(dtype).itemsize))
    for start in range(0, len(values), step):
        yield np.ascontiguousarray(values[start : start + step], dtype).data.cast("B")


def column_means(values: Floats) -> Floats:
    """Each column's mean without its NaN, or 0 where it has no value."""
    present = (~np.isnan(values)).sum(axis=0, dtype=float)
    return ratio(np.nansum(values, axis=0, dtype=float), present)

"""The one way that a loop is compiled, and what makes such loops run in vector steps."""

from collections.abc import Callable
from math import prod
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import DTypeLike, NDArray

F = TypeVar("F", bound=Callable[..., Any])
# The bytes of a cache line. A vector that lies across two takes twice as long to read.
LINE = 64
# Rows are padded to a multiple of this, so that no loop ends in scalar steps.
LANES = 16
# The low bits of a `sort_key`, which hold a position.
NUMBER_BITS = 0xFFFF


def compiled(**options: Any) -> Callable[[F], F]:
    """The code is kept beside the source or in the user's cache, unless both are read-only."""

    def compile_loop(loop: F) -> F:
        try:
            return cast("F", njit(loop, cache=True, nogil=True, **options))
        except RuntimeError:
            return cast("F", njit(loop, nogil=True, **options))

    return compile_loop


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array of zeros that starts on a cache line."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + LINE, np.uint8)
    return np.ndarray(shape, dtype, memory.data, -memory.ctypes.data % LINE)


@compiled()
def aligned_empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """For a compiled loop, an unfilled array that starts on a cache line."""
    size = 1
    for length in shape:
        size *= length
    memory = np.empty(size + LINE, dtype)
    start = (LINE - np.int64(memory.ctypes.data) % LINE) // memory.itemsize
    return memory[start : start + size].reshape(shape)


@compiled(inline="always")
def sort_key(value: float, position: int) -> int:
    """A positive float orders as its bits do, and the lowest bits can carry a position.

    So an integer maximum finds the best position, and unlike argmax it compiles to vector steps.
    """
    return int(np.float64(value).view(np.int64)) & ~NUMBER_BITS | position


@compiled()
def clear(array: NDArray[Any]) -> None:
    """Set a contiguous array to 0, in vector steps, which numba's `fill` does not take."""
    flat = array.reshape(-1)
    for at in range(flat.size):
        flat[at] = 0

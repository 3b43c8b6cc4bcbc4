"""The exponential function in single precision, of which a kernel search takes billions.

numba calls the C library's one value at a time, and NumPy's takes four times as long as this.
"""

from math import factorial, log

import numpy as np

from models.arrays import Floats
from models.compiled import aligned_empty, compiled

# The Taylor series of 2ˣ, highest power first. Within ½ of 0 it is exact to single precision.
SERIES = tuple(np.float32(log(2) ** power / factorial(power)) for power in range(7, -1, -1))
# A single-precision number's exponent has this bias, and lies above this many bits.
BIAS, FRACTION_BITS = 127, 23


@compiled(fastmath={"contract"})
def decay(values: Floats, rate: float) -> Floats:
    """exp(−rate × values), for contiguous single-precision `values`. Neither may be negative."""
    result = aligned_empty(values.shape, values.dtype)
    given, found, factor = values.reshape(-1), result.reshape(-1), np.float32(-rate / log(2))
    for at in range(given.size):
        exponent = max(given[at] * factor, np.float32(-BIAS))
        whole, power = np.rint(exponent), np.float32(0)
        for term in SERIES:
            power = power * (exponent - whole) + term
        found[at] = power * np.int32((np.int32(whole) + BIAS) << FRACTION_BITS).view(np.float32)
    return result

"""The false discovery rate among many tests."""

import numpy as np

from models.arrays import Floats


def false_discovery_rates(p_values: Floats) -> Floats:
    """The adjusted p-values (n,) of Benjamini and Hochberg (1995)."""
    order, rates = np.argsort(-p_values), np.empty(p_values.size)
    ranks = np.arange(p_values.size, 0, -1)
    rates[order] = np.minimum.accumulate(p_values[order] * p_values.size / ranks)
    return rates

"""The hypergeometric distribution's tail, for enrichment and for Fisher's exact test."""

import numpy as np

from models.arrays import Floats, Ints


def hypergeometric_p_values(hits: Ints, sizes: Ints, drawn: int, total: int) -> Floats:
    """For each set (n_sets,), the chance of `hits` or more of its members among `drawn` of `total`."""
    log_factorial = np.append(0, np.log(np.arange(1, total + 1)).cumsum())

    def log_ways(n: Ints | int, k: Ints | int) -> Floats:
        chosen = np.clip(k, 0, n)
        ways = log_factorial[n] - log_factorial[chosen] - log_factorial[n - chosen]
        return np.where(chosen == k, ways, -np.inf)

    distinct, which = np.unique(sizes, return_inverse=True)
    size, count = distinct[:, None], np.arange(min(drawn, sizes.max(initial=0)) + 1)
    ways = log_ways(size, count) + log_ways(total - size, drawn - count)
    tails = np.exp(ways - log_ways(total, drawn))[:, ::-1].cumsum(axis=1)[:, ::-1]
    return np.asarray(np.minimum(tails[which, hits], 1))

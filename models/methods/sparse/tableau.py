"""The dual simplex method with long steps on a dense tableau, whose variables are all bounded."""

import numpy as np
from numpy.typing import DTypeLike

from models.arrays import Floats, Ints
from models.compiled import LANES, NUMBER_BITS, aligned_zeros, clear, compiled, sort_key

# With z-scores, a violated bound or a pivot smaller than this is rounding error.
ROUNDING = {np.dtype(np.float64): 1e-9, np.dtype(np.float32): 1e-5}
# Among steps that tie to within this, the largest pivot wins (after Harris 1973).
LEEWAY = 1e-11
# Each sample's margin is raised by up to this much while pivoting, so that ties cannot cycle.
PERTURBATION = 1e-9
# Pivots a variable, after which the caller rebuilds the tableau free of rounding error.
PIVOTS_PER_VARIABLE = 20
# A pass updates this many variables' entries together, since storing costs more than adding.
TOGETHER = 2
# Pivots wait until one pass can apply so many, since reading the tableau is most of their cost.
# The edges' lengths are stale meanwhile, which takes a tenth more pivots.
WAITING = 4
# The rows to work in, after the waiting pivots' factors.
VALUE, LENGTH, COLUMN = range(WAITING, WAITING + 3)

Four = tuple[float, float, float, float]


def perturbed_margins(samples: int) -> Floats:
    """The objective's coefficient on each α: 1, and a little more that differs between samples."""
    return np.asarray(1 + PERTURBATION * (np.arange(1, samples + 1) * np.sqrt(2) % 1))


class Tableau:
    """The basic variables and the objective as linear forms in the variables at a bound.

    `entries[k, i]` is the coefficient of variable `bound[k]` in variable `basic[i]`, and `cost[k]`
    its coefficient in the objective. Pivots change `cost`, `basic` and `bound` in place.
    """

    def __init__(
        self, entries: Floats, cost: Floats, basic: Ints, bound: Ints, dtype: DTypeLike
    ) -> None:
        self.cost, self.basic, self.bound = cost, basic, bound
        height, width = bound.size + -bound.size % TOGETHER, basic.size + -basic.size % LANES
        memory = aligned_zeros((height + COLUMN + 1, width), dtype)
        memory[: bound.size, : basic.size] = entries
        self._entries, self._work = memory[:height], memory[height:]

    def optimise(self, at: Floats, low: Floats, high: Floats) -> Floats:
        """Pivot until no basic variable is out of bounds, and give their values.

        `at[k]`, which changes in place, is the value of variable `bound[k]`. `low` and `high` are by
        variable.
        """
        state = self.cost, self.basic, self.bound, at, low, high
        _pivot_to_optimum(self._entries, self._work, *state, ROUNDING[self._work.dtype])
        return self._work[VALUE, : self.basic.size]


@compiled(fastmath={"contract"})
def _pivoted(entry: float, pivots: Four, factors: Four) -> float:
    """An entry after the waiting pivots, from their parts for its two variables."""
    (p, q, r, s), (f, g, h, i) = pivots, factors
    return entry + p * f + q * g + r * h + s * i


@compiled()
def _waiting(parts: Floats, at: int) -> Four:
    return parts[0, at], parts[1, at], parts[2, at], parts[3, at]


@compiled(fastmath={"contract"})
def _apply(entries: Floats, work: Floats, pivots: Floats, back: bool) -> None:
    """Apply the waiting pivots, and in the same pass find each basic variable's squared edge.

    Passes go forth and `back`, so that each starts with what is still in the processor's cache.
    """
    length = work[LENGTH]
    for i in range(length.size):
        length[i] = 1e-12
    for done in range(0, len(entries), TOGETHER):
        k = max(len(entries) - TOGETHER - done, 0) if back else done
        p, q = _waiting(pivots, k), _waiting(pivots, k + 1)
        for i in range(length.size):
            factors = _waiting(work, i)
            a, b = _pivoted(entries[k, i], p, factors), _pivoted(entries[k + 1, i], q, factors)
            entries[k, i], entries[k + 1, i], length[i] = a, b, length[i] + a * a + b * b
    clear(pivots)


@compiled(fastmath={"contract"})
def _evaluate(entries: Floats, at: Floats, value: Floats) -> None:
    """Find the basic variables' values afresh, free of the rounding error of many moves."""
    clear(value)
    for k in range(at.size):
        own = value.dtype.type(at[k])
        for i in range(value.size if own else 0):
            value[i] += entries[k, i] * own


@compiled(fastmath={"contract"})
def _move(entries: Floats, work: Floats, pivots: Floats, k: int, by: float) -> None:
    """Move the variable at bound `k`, and the values with it. `COLUMN` gets its coefficients."""
    own, distance = _waiting(pivots, k), work.dtype.type(by)
    for i in range(work.shape[1]):
        work[COLUMN, i] = coefficient = _pivoted(entries[k, i], own, _waiting(work, i))
        work[VALUE, i] += coefficient * distance


@compiled(fastmath={"contract"}, error_model="numpy")
def _pivot_to_optimum(
    entries: Floats,
    work: Floats,
    cost: Floats,
    basic: Ints,
    bound: Ints,
    at: Floats,
    low: Floats,
    high: Floats,
    rounding: float,
) -> None:
    """The true tableau is `entries` plus, for each waiting pivot j, `pivots[j]` ⊗ `work[j]`."""
    rows, columns, value, length = basic.size, bound.size, work[VALUE], work[LENGTH]
    pivots, waiting = np.zeros((WAITING, len(entries)), work.dtype), 0
    row, inward, step = np.empty(columns), np.empty(columns), np.empty(columns)
    floor, ceiling = np.empty(rows), np.empty(rows)
    for i in range(rows):
        floor[i], ceiling[i] = low[basic[i]], high[basic[i]]
    for k in range(columns):
        inward[k] = 1.0 if at[k] == low[bound[k]] else -1.0
    for passes_left in range(PIVOTS_PER_VARIABLE * (rows + columns) // WAITING, -1, -1):
        _apply(entries, work, pivots, passes_left % 2 == 1)
        # Only fresh values can show the optimum.
        fresh = waiting < WAITING
        if fresh:
            _evaluate(entries, at, value)
        waiting = 0
        while passes_left and waiting < WAITING:
            steepest = 0
            for i in range(rows):
                beyond = max(value[i] - ceiling[i], floor[i] - value[i])
                slope = beyond * beyond / length[i] if beyond > rounding else 0.0
                steepest = max(steepest, sort_key(slope, i))
            if steepest <= NUMBER_BITS:
                break
            leaving = steepest & NUMBER_BITS
            direction = 1.0 if value[leaving] > ceiling[leaving] else -1.0
            target = ceiling[leaving] if direction > 0 else floor[leaving]

            factors = _waiting(work, leaving)
            for k in range(columns):
                row[k] = entries[k, leaving]
            for k in range(columns):
                row[k] = _pivoted(row[k], _waiting(pivots, k), factors)
                helps = -inward[k] * direction * row[k]
                reach = (max(-inward[k] * cost[k], 0.0) + LEEWAY) / helps
                step[k] = reach if helps > rounding else np.inf
            # The long step: variables cross to their other bound for as long as that is not enough.
            while True:
                entering = _least(step)
                lower, upper = low[bound[entering]], high[bound[entering]]
                remaining = direction * (value[leaving] - target)
                if entering < 0 or remaining - abs(row[entering]) * (upper - lower) <= rounding:
                    break
                _move(entries, work, pivots, entering, inward[entering] * (upper - lower))
                at[entering], step[entering] = upper if inward[entering] > 0 else lower, np.inf
                inward[entering] *= -1
            if entering < 0:
                break

            inverse = 1 / row[entering]
            distance = (target - value[leaving]) * inverse
            _move(entries, work, pivots, entering, distance)
            value[leaving] = at[entering] + distance
            length[leaving] *= inverse * inverse
            _exchange(entries, work, pivots, waiting, row, cost, entering, leaving)
            at[entering], floor[leaving], ceiling[leaving] = target, lower, upper
            inward[entering] = 1.0 if target == low[basic[leaving]] else -1.0
            basic[leaving], bound[entering] = bound[entering], basic[leaving]
            waiting += 1
        if fresh and not waiting:
            return


@compiled()
def _least(step: Floats) -> int:
    """The position of the shortest step, or −1 if none is finite."""
    least = sort_key(np.inf, 0)
    for k in range(step.size):
        least = min(least, sort_key(step[k], k))
    return least & NUMBER_BITS if step[least & NUMBER_BITS] < np.inf else -1


@compiled(fastmath={"contract"}, error_model="numpy")
def _exchange(
    entries: Floats,
    work: Floats,
    pivots: Floats,
    place: int,
    row: Floats,
    cost: Floats,
    entering: int,
    leaving: int,
) -> None:
    """Add a pivot to those that wait, from the leaving variable's `row` and the entering one's `COLUMN`."""
    inverse, gain = 1 / row[entering], cost[entering]
    for i in range(work.shape[1]):
        work[place, i], entries[entering, i] = work[COLUMN, i], 0
    for earlier in range(WAITING):
        work[earlier, leaving] = pivots[earlier, entering] = 0
    cost[entering], row[entering] = 0, -1
    for k in range(row.size):
        pivots[place, k] = -inverse * row[k]
        cost[k] -= gain * inverse * row[k]
    for k in range(row.size):
        entries[k, leaving] = pivots[place, k]

"""Each gene's sum and sum of squares over some samples, for the t-test and the fine selection."""

from models.arrays import Floats, Ints
from models.compiled import compiled

# Rows that are added in one pass, since storing a sum costs more than adding to it.
TOGETHER = 4


@compiled(fastmath={"contract"})
def add_rows(values: Floats, rows: Ints, count: int, sums: Floats, group: int) -> None:
    """Add the first `count` of `rows` to `sums[group]`, and their squares to `sums[2]`.

    `values` is samples × genes. `rows` goes on to a multiple of `TOGETHER` with a row of zeros.
    """
    for at in range(0, count, TOGETHER):
        a, b, c, d = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        for g in range(sums.shape[1]):
            w, x, y, z = values[a, g], values[b, g], values[c, g], values[d, g]
            sums[group, g] += (w + x) + (y + z)
            sums[2, g] += (w * w + x * x) + (y * y + z * z)

"""Jobs under random faults."""

import random
from collections import Counter

from benchmarks.common import heading, row
from tests.support.deployment import Distributed, Embedded, deployed
from tests.support.faults import FAULTS, drill

MODES = {"celery": Distributed, "embedded": Embedded}
LONGEST_RECOVERY = 60


def random_rounds(kinds, count, chance):
    """Every kind about equally often, one or two to a round, so that some meet a recovery."""
    drawn = [kinds[k % len(kinds)] for k in range(count)]
    chance.shuffle(drawn)
    while drawn:
        yield [drawn.pop() for _ in range(min(chance.choice((1, 2)), len(drawn)))]


def faults(modes=tuple(MODES), count=28, seed=0, lease=20.0):
    """Does each job end with the undisturbed result, through random faults?

    There are seven kinds of fault on Celery, and four when embedded.
    """
    heading(
        *("Mode", "Faults", "Jobs accepted", "Refused during a fault", "Lost or different"),
        *("Attempts interrupted", "Finished tasks redone", "Longest recovery, s"),
    )
    notes, passed = [], True
    for name in modes:
        rounds = list(random_rounds(FAULTS[MODES[name]], count, random.Random(seed)))
        options = {"workers": 2, "megabytes": 256, "lease_seconds": lease}
        with deployed(MODES[name], **options) as deployment:
            report = drill(deployment, rounds, jobs_before_a_fault=4, seeds=8)
        counts = report.accepted, report.refused, len(report.wrong), report.interrupted
        row(name, count, *counts, report.redone, f"{max(report.recoveries):.0f}")
        kinds = Counter(fault.__name__.replace("_", " ") for each in rounds for fault in each)
        notes += [
            f"{name}: " + ", ".join(f"{kind} × {n}" for kind, n in kinds.items()),
            *report.wrong,
        ]
        passed &= not (report.wrong or report.redone or max(report.recoveries) > LONGEST_RECOVERY)
    print("", *notes, sep="\n")
    return not passed

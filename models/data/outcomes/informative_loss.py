"""Whether the samples that are left out follow their status, which would bias every risk."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Bools
from models.hypergeometric import hypergeometric_p_values

# The shares lost of those with and without the event, this far apart and beyond chance at this level.
SEVERE_GAP, SEVERE_LEVEL = 0.2, 0.001
NOTABLE_GAP, NOTABLE_LEVEL = 0.1, 0.01
# To lose everyone of one status is severe at any p-value, if they are at least this many.
FEWEST_WIPED_OUT = 3


@dataclass(frozen=True)
class LossByStatus:
    """How many samples there were with and without the event, and how many of each were lost."""

    events: int
    events_lost: int
    others: int
    others_lost: int

    @staticmethod
    def of(lost: Bools, event: Bools) -> "LossByStatus":
        """The counts, from one flag of each kind a sample."""
        counts = (event, event & lost, ~event, ~event & lost)
        return LossByStatus(*(int(flags.sum()) for flags in counts))

    @property
    def is_severe(self) -> bool:
        """Whether a result without these samples would be wrong."""
        wiped_out = (self.events_lost == self.events >= FEWEST_WIPED_OUT) or (
            self.others_lost == self.others >= FEWEST_WIPED_OUT
        )
        return self._gap >= SEVERE_GAP and (wiped_out or self._p_value <= SEVERE_LEVEL)

    @property
    def is_notable(self) -> bool:
        """Whether a reader should be warned."""
        return self.is_severe or (self._gap >= NOTABLE_GAP and self._p_value <= NOTABLE_LEVEL)

    @property
    def _gap(self) -> float:
        if not (self.events and self.others):
            return 0.0
        return abs(self.events_lost / self.events - self.others_lost / self.others)

    @property
    def _p_value(self) -> float:
        """Fisher's exact test, as twice the smaller tail."""
        lost, sizes = np.array([[self.events_lost, self.others_lost], [self.events, self.others]])
        return 2 * float(hypergeometric_p_values(lost, sizes, lost.sum(), sizes.sum()).min())

    def __str__(self) -> str:
        return (
            f"{self.events_lost:,} of the {self.events:,} samples with the event and "
            f"{self.others_lost:,} of the {self.others:,} without"
        )

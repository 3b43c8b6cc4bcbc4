"""The Mann-Whitney U of many sets of scores, by which tuning compares its candidates."""

import numpy as np

from models.arrays import Floats
from models.compiled import LANES, compiled


def pairs_won(scores: Floats, labels: Floats) -> Floats:
    """Each candidate's AUC times the number of pairs, summed over the folds.

    `scores` is … × candidates × samples and `labels` is … × samples, with the folds on any leading
    axes. A label is 0, 1, or NaN to leave the sample out.
    """
    by_fold = np.ascontiguousarray(scores, float).reshape(-1, *scores.shape[-2:])
    return _count(by_fold, np.ascontiguousarray(labels, float).reshape(len(by_fold), -1))


@compiled()
def _count(scores: Floats, labels: Floats) -> Floats:
    won, controls = np.zeros(scores.shape[1]), np.empty(scores.shape[2] + LANES)
    for fold in range(len(scores)):
        ones, zeros = np.flatnonzero(labels[fold] == 1), np.flatnonzero(labels[fold] == 0)
        # No score beats or ties with the padding.
        controls[zeros.size : zeros.size + LANES] = np.nan
        for candidate in range(won.size):
            own, halves = scores[fold, candidate], 0
            for place in range(zeros.size):
                controls[place] = own[zeros[place]]
            for case in ones:
                for other in range(zeros.size + -zeros.size % LANES):
                    halves += (own[case] > controls[other]) + (own[case] >= controls[other])
            won[candidate] += halves / 2
    return won

"""The tuning folds' inner products and distances, found once for all candidate kernels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats, Ints
from models.methods.tuning import TuningProblem
from models.scoring.kernels import Geometry
from models.stats.exponential import decay
from models.stats.pairs_won import pairs_won

# The distances from this many samples to all give a steady median in linear time.
SAMPLES_FOR_DISTANCES = 80
# In median distances. Beyond this a Gaussian kernel is all but linear.
WIDEST = 4.0
# Bounds on the narrowest width, so that near-duplicates or many genes leave a range to search.
NARROWEST_FROM, NARROWEST_TO = 0.01, 0.5
# A more complex model must gain this many standard errors of the AUC: it is the best of many tried.
MARGIN = 0.5


def _some_distances(products: Floats, samples: Ints) -> Floats:
    """Squared distances from evenly spaced `samples` to all. Those that are 0 become infinite."""
    squares, some = (
        products.diagonal().copy(),
        samples[:: 1 + len(samples) // SAMPLES_FOR_DISTANCES],
    )
    distances = Geometry(products[some], squares[some], squares).squared_distances
    distances[distances <= 0] = np.inf
    return distances


def squared_median_distance(products: Floats, samples: Ints) -> float:
    """The squared median distance between distinct samples, from their Gram matrix.

    `samples` lists its rows in the cohort's order.
    """
    distances = _some_distances(products, samples).ravel()
    apart = np.count_nonzero(distances < np.inf)
    return float(np.partition(distances, apart // 2)[apart // 2]) if apart else 1.0


class TuningGeometry(Geometry):
    """A geometry in single precision, where the exponential function is faster."""

    decay = staticmethod(decay)


@dataclass(frozen=True)
class FoldKernels:
    """The tuning folds' Gram matrices, in median distances, with their classes.

    Each fold has its own matrix, with its training samples first and rows only for about those. If
    all folds have the same genes, they share one whole matrix.
    """

    geometry: Geometry
    """Matrices × rows × samples."""
    visible: Floats
    """Matrices × their folds × samples: the training samples' classes, and NaN for the others."""
    held_out: Floats
    """Likewise, the held-out samples' classes."""
    narrowest: float
    """The smallest useful width: half the median distance to the nearest neighbour."""

    @staticmethod
    def of(problem: TuningProblem) -> "FoldKernels":
        """Compute them on the problem's compared samples, each fold with its own genes."""
        rows, design = np.flatnonzero(problem.compared), problem.design
        lists = [fold.gene_index for fold in problem.folds]
        train = np.array([fold.train[rows] for fold in problem.folds])
        if all(np.array_equal(gene_index, lists[0]) for gene_index in lists):
            orders, train, count = np.arange(rows.size)[None], train[None], rows.size
        else:
            orders, count = np.argsort(~train, kind="stable"), train.sum(axis=1).max()
            train = np.take_along_axis(train, orders, axis=1)[:, None]
        stack = np.empty((len(orders), count, rows.size), np.float32)
        squares, narrowest = np.empty(orders.shape, np.float32), NARROWEST_TO
        for k, order in enumerate(orders):
            products = design.products(lists[k], problem.terms, rows[order], np.float32)
            samples = np.argsort(order)
            products /= squared_median_distance(products, samples)
            stack[k], squares[k] = products[:count], products.diagonal()
            if k == 0 and rows.size:
                nearest = np.median(_some_distances(products, samples).min(axis=1))
                narrowest = min(max(float(np.sqrt(nearest)) / 2, NARROWEST_FROM), NARROWEST_TO)
        label = problem.label[rows[orders]][:, None]
        return FoldKernels(
            TuningGeometry(stack, squares[:, :count], squares),
            np.where(train, label, np.nan),
            np.where(train, np.nan, label),
            narrowest,
        )

    def width(self, position: float) -> float:
        """A kernel width, at `position` from 0 to 1 on a log scale from `narrowest` to `WIDEST`.

        Below half the distance between neighbours, every sample resembles only itself.
        """
        return float(self.narrowest * (WIDEST / self.narrowest) ** position)

    @cached_property
    def _class_sizes(self) -> Ints:
        """2 × folds: the held-out samples of each class."""
        return np.array([(self.held_out == k).sum(axis=2).ravel() for k in (0, 1)])

    @cached_property
    def _pairs(self) -> int:
        return int(np.dot(*self._class_sizes))

    def auc(self, scores: Floats) -> Floats:
        """Each candidate's held-out AUC, over pairs that share a fold.

        `scores` is matrices × their folds × candidates × samples.
        """
        if not self._pairs:
            return np.full(scores.shape[2], 0.5)
        return pairs_won(scores, self.held_out) / self._pairs

    def margin(self, auc: float) -> float:
        """`MARGIN` standard errors of this AUC."""
        fewest = self._class_sizes.sum(axis=1).min()
        return float(MARGIN * np.sqrt(auc * (1 - auc) / max(fewest, 1)))

    def clearly_better(self, auc: float, than: float) -> bool:
        """Whether `auc` beats `than` by more than the margin."""
        return auc - than > self.margin(than)

"""What a learner is: prepare a training set once, then fit many permutations of its outcome.

Each method in `table.py` has `prepare(training, options) -> Learner`. The work that needs no
outcome belongs in `prepare`. A permutation's fit may not depend on the others, and one with a
single class or no events gives a constant score, not an error.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np
from pydantic import JsonValue

from models.arrays import Floats, Ints
from models.data.outcome import Outcome
from models.data.training_set import TrainingSet
from models.scoring.scorers import LinearScorer, Scorer


@dataclass(frozen=True)
class Targets:
    """The outcomes to fit, one a permutation. The real outcome is treated like any other."""

    outcome: Outcome
    """Samples × permutations."""
    covariates: Floats
    """Permutations × samples × terms, standardised. The genes' test moves them with the outcome."""

    def first(self) -> "Targets":
        """The first permutation alone."""
        return Targets(self.outcome[:, :1], self.covariates[:1])


@dataclass(frozen=True)
class Fit:
    """One fitted model, whose score is higher for higher risk."""

    scorer: Scorer
    chosen: dict[str, JsonValue] = field(default_factory=dict)
    """What the learner chose, for the record: components, kernel and the like."""


class Fits(Protocol):
    """A learner's fits, one a permutation. Scores are higher for higher risk."""

    def first(self) -> Fit:
        """The first permutation's fit, as a scorer that can be stored."""

    def scores(self, expression: Floats, covariates: Floats) -> Floats:
        """Scores of new samples, samples × permutations.

        `expression` is samples × all genes, preprocessed as the training set was. `covariates` is
        permutations × samples × terms, standardised.
        """

    def training_scores(self) -> Floats:
        """Scores of the training samples, samples × permutations."""


Learner = Callable[[Targets], Fits]


@runtime_checkable
class SubsetLearner(Protocol):
    """A learner whose inner folds share the work that `prepare` did without the outcome."""

    def scores_from(self, targets: Targets, rows: Ints) -> Floats:
        """All training samples' scores, samples × permutations, from the outcomes of `rows` alone.

        They are measured from the mean score of those rows in each stratum.
        """


@dataclass(frozen=True)
class SeparateFits:
    """The `Fits` of a learner that loops over the permutations."""

    fits: Sequence[Fit]
    training: TrainingSet
    targets: Targets

    def first(self) -> Fit:
        """The first permutation's fit."""
        return self.fits[0]

    def scores(self, expression: Floats, covariates: Floats) -> Floats:
        """Scores of new samples, samples × permutations; shapes as in `Fits.scores`."""
        pairs = zip((fit.scorer for fit in self.fits), covariates, strict=True)
        return np.column_stack(
            [score(expression[:, score.features], terms) for score, terms in pairs]
        )

    def training_scores(self) -> Floats:
        """Scores of the training samples, samples × permutations."""
        return self.scores(self.training.expression, self.targets.covariates)


def constant_fit(terms: int) -> Fit:
    """A model that scores everyone 0, for an outcome that leaves nothing to learn."""
    return Fit(LinearScorer(np.empty(0, int), np.empty(0), np.zeros(terms)))

"""What all tasks of an `ifr` or `pathways` job share."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from models.analyses.feature_removal.analysis_sets import TrainTestSets
from models.analyses.feature_removal.independent_test import independent_test
from models.analyses.feature_removal.locked_classifier import lock_classifier
from models.analyses.feature_removal.options import RemovalOptions
from models.analyses.feature_removal.removal import iterations, remove_features
from models.analyses.feature_removal.results import Iteration, Setting
from models.analyses.feature_removal.samples import (
    TrainTestSplit,
    Trials,
    labelled,
    standardise_split,
)
from models.analyses.repository import Repository
from models.data.assay import IN_WORDS, UNLOGGED, Assay
from models.errors import InputError
from models.evidence.conclusions.outcome_copies import outcome_copies
from models.evidence.loading import loading_findings
from models.findings import Finding, note, warning
from models.scoring.checks import QcFailure
from models.scoring.locked import LockedModel
from models.scoring.normalisation_text import normalisation_in_words
from models.scoring.sample_scorer import SampleScorer
from models.scoring.scorers import LinearScorer
from models.seed import Seed

# A trial of 30 iterations takes about a second at this many samples² × features.
WORK_PER_TASK = 400_000_000
# So that a small cohort's trials are still spread over the workers.
MOST_TRIALS_PER_TASK = 10
# Fewer refusals than this share of the test samples are expected of a model from few patients.
MANY_REFUSED = 0.1
SEPARATELY = 'If their class mix is like that in training, set `standardize_test` to "separately".'
# A gap in the positive class's share. This one shifts a gene by a fifth of its class difference.
UNLIKE_CLASS_MIX = 0.2


class RemovalData:
    """The training and test samples of `ifr` and `pathways`, on the features that both have."""

    def __init__(
        self,
        analysis_sets: TrainTestSets,
        options: RemovalOptions,
        repository: Repository,
        seed: Seed,
    ) -> None:
        self.options = options
        analysis_sets, self._independence = independent_test(analysis_sets, repository)
        training, test = analysis_sets.training, analysis_sets.test
        self.training = training.study(repository.expression(training.cohort, training.rows, float))
        self.shared_gene_index = analysis_sets.shared_gene_index
        measured = repository.expression(test.cohort, test.rows, float)
        self.analysis_sets, self.gene_ids = analysis_sets, analysis_sets.shared_genes()
        self.test = replace(
            test.study(analysis_sets.test_genes(measured)), gene_ids=self.training.gene_ids
        )
        study = labelled(self.training).with_genes(self.shared_gene_index)
        transform = options.transform or ("none" if study.assay == "intensity" else "auto")
        if transform == "auto":
            _require_like_assays(study.assay, self.test.assay)
        self.trials = Trials(study, transform, seed)

    def iterations(self) -> list[Iteration]:
        """Feature removal on all training samples, with each classifier's test accuracy."""
        return iterations(self.split, self.gene_ids, self.options)

    @cached_property
    def split(self) -> TrainTestSplit:
        """The training and test samples as z-scores of the shared genes."""
        study = self.trials.study
        everyone = np.arange(len(study.expression))
        return standardise_split(
            study,
            self.test.with_genes(self.shared_gene_index),
            *self.trials.learn(everyone),
            separately=self.options.standardize_test == "separately",
        )

    def locked(self, rule: LinearScorer) -> LockedModel:
        """A classifier of the shared genes' z-scores as a model of the training cohort's values."""
        variables = self.analysis_sets.training.variables
        return lock_classifier(
            self.training, variables, rule, self.split.z_scores, self.shared_gene_index
        )

    @cached_property
    def _unlike_training(self) -> list[QcFailure]:
        """For each test sample that a prediction by the first classifier would refuse, the reason."""
        if self.analysis_sets.withheld or self.options.standardize_test == "separately":
            return []
        if not (first := next(remove_features(self.split.training, self.options), None)):
            return []
        scorer = SampleScorer(self.locked(first.solution))
        reasons = (
            [each for each in prediction.failures if each.code != "missing_genes"]
            for prediction in scorer.predict(self.test.expression, self.test.covariates)
        )
        return [own[0] for own in reasons if own]

    def require_like_scale(self) -> None:
        """Refuse test samples that mostly fail a prediction's checks, as a validation does."""
        if 2 * len(unlike := self._unlike_training) > len(self.test.expression):
            raise InputError(
                "wrong_scale",
                f"{self._how_many_unlike()} {unlike[0].cause} Upload"
                f" both on one scale. {SEPARATELY}",
            )

    def _how_many_unlike(self) -> str:
        return (
            f"{len(self._unlike_training):,} of the {len(self.test.expression):,} test samples are "
            "unlike the training samples."
        )

    def setting(self) -> Setting:
        """The classes, the samples and the normalisation, as the result reports them."""
        words = normalisation_in_words(self.split.z_scores.preprocessing.normalisation)
        return self.analysis_sets.setting().model_copy(update={"normalisation": words})

    def trial_blocks(self, trials: int) -> list[tuple[int, int]]:
        """The trials cut into (start, stop) ranges that each take a second or so."""
        samples, features = self.trials.study.expression.shape
        slow = self.options.solver == "interior_point" or self.options.iterations is None
        size = (
            1 if slow else min(1 + WORK_PER_TASK // (samples**2 * features), MOST_TRIALS_PER_TASK)
        )
        return [(start, min(start + size, trials)) for start in range(0, trials, size)]

    @cached_property
    def copies_of_outcome(self) -> list[Finding]:
        """A warning for any feature that all but equals the training samples' outcome."""
        study = self.training.with_genes(self.shared_gene_index)
        return outcome_copies(study, self.gene_ids.features)

    def findings(self) -> list[Finding]:
        """What was left out, and whether the test samples are unlike the training ones."""
        training, test, sets = self.split.training, self.split.held_out, self.analysis_sets
        findings = list(dict.fromkeys(sets.training.findings + sets.test.findings))
        findings += loading_findings(self.split.z_scores.preprocessing.normalisation)
        if absent := self.training.expression.shape[1] - self.shared_gene_index.size:
            text = f"{absent:,} features that the test cohort lacks were left out."
            findings.append(note("features_left_out", text))
        shares = [(samples.sign > 0).mean() for samples in (training, test)]
        if self.options.standardize_test == "separately":
            if abs(shares[0] - shares[1]) > UNLIKE_CLASS_MIX:
                text = (
                    f"The positive class is {shares[0]:.0%} of the training samples and "
                    f"{shares[1]:.0%} of the test samples. Standardising them separately takes "
                    "that difference for a batch effect, which lowers test accuracy."
                )
                findings.append(warning("unlike_class_mix", text))
        elif len(self._unlike_training) > MANY_REFUSED * len(self.test.expression):
            text = f"{self._how_many_unlike()} A prediction would refuse them. {SEPARATELY}"
            findings.append(warning("test_samples_unlike_training", text))
        return findings + self._independence


def _require_like_assays(training: Assay | None, test: Assay | None) -> None:
    """Test samples are normalised as training samples are, which must not log or negate them wrongly."""
    if not (training and test):
        return
    if (training == "ct") != (test == "ct") or (training in UNLOGGED and test not in UNLOGGED):
        raise InputError(
            "wrong_assay",
            f"The training cohort holds {IN_WORDS[training]}, and the test cohort {IN_WORDS[test]}. "
            "Upload both on one scale, or with the right `assay` if one was mistaken.",
        )

"""Coarse and then fine selection, for a training set and afresh for each of its tuning folds.

The two steps are adapted from Land et al. 2011 (BMC Systems Biology 5(Suppl 3):S13). Unlike there,
selection is redone in each fold, pruning keeps a share of the genes instead of cutting at a
coefficient of variation, genes that pass Bonferroni's test go first, and covariates are not ranked.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import JsonValue

from models.arrays import Bools, Floats, Ints
from models.data.resampling.folds import patient_folds
from models.data.training_set import TrainingSet
from models.options import SelectionOptions
from models.selection.coarse import CoarseFilter, Filtered, Rule, largest
from models.selection.design import Design
from models.selection.fine import best_rank, rank_points
from models.selection.splits import RandomSplits
from models.selection.t_test import t_test

# The values of p that Land et al. try.
TUNED_KEEP = tuple(range(50, 551, 50))


@dataclass(frozen=True)
class Selected:
    """The genes chosen on the `train` samples, best first.

    `train` and `test` mask the training set's samples. Those without a class are in neither.
    """

    train: Bools
    test: Bools
    gene_index: Ints
    sizes: tuple[int, ...]
    """For each of the selector's values of p, how many of the leading genes it keeps."""
    filtered: Filtered | None = None
    """The step before any fine selection."""

    def record(self, position: int = 0) -> dict[str, JsonValue]:
        """What the selection did at this value of p, for `Fit.chosen`; empty if it did nothing."""
        if not (self.filtered and self.filtered.rule):
            return {}
        steps: dict[str, JsonValue] = {
            "t_test_passed": self.filtered.t_test_passed,
            "filter": self.filtered.rule,
            "filter_kept": self.filtered.gene_index.size,
            "selected": self.sizes[position],
        }
        return {"selection": steps}

    def with_genes(self, gene_index: Ints) -> "Selected":
        """The same samples with these genes instead, and no p left to tune."""
        return Selected(self.train, self.test, gene_index, (gene_index.size,))


class Selector:
    """Runs the selection that the options ask for. `keep` holds the values of p to tune over."""

    def __init__(self, training: TrainingSet, options: SelectionOptions) -> None:
        self.training = training
        self.options = options
        self.coarse = CoarseFilter(training, options)
        tuned = options.selection == "fine" and options.keep is None
        given = options.keep if options.selection == "fine" else None
        self.keep: tuple[int | None, ...] = TUNED_KEEP if tuned else (given,)

    @cached_property
    def design(self) -> Design:
        """The training set's design matrices, which the fine step shares with the learner."""
        return Design(self.training.expression)

    def on_all(self, labels: Floats) -> list[Selected]:
        """One selection a permutation, on all samples. `labels` is samples × permutations."""
        return self._select(labels, np.zeros(len(labels), bool), 0)

    def on_tuning_folds(self, labels: Floats) -> list[tuple[Selected, ...]]:
        """For each permutation one selection a tuning fold, made without that fold's classes."""
        rng = self.training.seed.stream("tuning")
        fold = patient_folds(self.training.patients, self.options.tuning_folds, rng)
        by_fold = [self._select(labels, fold == k, k + 1) for k in range(fold.max() + 1)]
        return list(zip(*by_fold, strict=True))

    def _select(self, labels: Floats, held_out: Bools, key: int) -> list[Selected]:
        visible = np.where(held_out[:, None], np.nan, labels)
        options, seed = self.options, self.training.seed.child("splits", key)
        splits, selections = RandomSplits(options.splits, options.split_share, seed), []
        for label, filtered in zip(labels.T, self._candidates(visible), strict=True):
            known, gene_index = ~np.isnan(label), filtered.gene_index
            train = known & ~held_out
            sizes = [gene_index.size] * len(self.keep)
            if self._ranks(gene_index.size) and train.any():
                gene_index, sizes = self._fine(gene_index, label, train, splits)
            most = min(max(sizes), self.options.max_features or gene_index.size)
            capped = tuple(min(size, most) for size in sizes)
            selections.append(
                Selected(train, known & held_out, gene_index[:most], capped, filtered)
            )
        return selections

    def _candidates(self, labels: Floats) -> list[Filtered]:
        if self.options.selection != "none":
            return self.coarse(labels)
        genes, most = self.training.expression.shape[1], self.options.max_features
        if most is None:
            return [Filtered(np.arange(genes), None)] * labels.shape[1]
        abs_t = np.abs(t_test(self.training.expression, labels).t)
        rule: Rule | None = "largest_t" if most < genes else None
        return [Filtered(largest(row, most), rule) for row in abs_t]

    def _ranks(self, genes: int) -> bool:
        """Whether there is a fine step. It is spared where it would keep all `genes` at every p."""
        options, least_p = self.options, self.keep[0] or 0
        most_kept = min(least_p, max(options.depths), options.max_features or genes)
        return options.selection == "fine" and genes > most_kept

    def _fine(
        self, gene_index: Ints, label: Floats, train: Bools, splits: RandomSplits
    ) -> tuple[Ints, list[int]]:
        values = self.design.by_gene[gene_index].T[train]
        blocks = splits(self.training.patients[train])
        rank = best_rank(rank_points(values, label[train], blocks, self.options.depths))
        order = np.argsort(rank, kind="stable")
        sizes = np.searchsorted(rank[order], [keep or 0 for keep in self.keep])
        return gene_index[order], sizes.tolist()

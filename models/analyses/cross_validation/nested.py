"""Nested cross-validation: one outer fold at a time, and the pooling of their held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.analyses.cross_validation.baselines import held_out_risks
from models.analyses.cross_validation.procedure import (
    Fitted,
    Procedure,
    fit,
    fit_with_risk_map,
    inner_scores,
    quantile_cutoffs,
    refit,
)
from models.arrays import Floats, Ints
from models.data.clinical_variables.covariates import recorded
from models.data.resampling.folds import Split
from models.data.resampling.permutations import Permutations, independent_units
from models.data.study import Study
from models.evidence.pooling import HeldOutScores, pool
from models.stats.concordance import rank_sum_z
from models.stats.logrank import logrank_z
from models.stats.permutation_test import PermutationTest
from models.stats.score_test import added_score_z


@dataclass(frozen=True)
class RealFold:
    """The held-out predictions of one outer fold, under the real outcome."""

    held_out: HeldOutScores
    probability: Floats
    """(n_held_out,) from this fold's risk map."""
    features: Ints
    """The genes that this fold's model used."""
    shuffled: HeldOutScores | None = None
    """The scores under any permutations that shared the fit."""
    genes_alone: Floats | None = None
    """(n_held_out,) for the Cox table, the scores of the same method without the covariates."""
    risks: Floats | None = None
    """(n_held_out, n_times) from this fold's risk curve, at the study's stated times."""
    genes_shuffled: HeldOutScores | None = None
    """The `fold_gene_scores` of any permutations that shared the fit."""


def real_fold(
    study: Study,
    split: Split,
    procedure: Procedure,
    permutations: Permutations | None = None,
    cohorts: Ints | None = None,
    of_genes: Permutations | None = None,
) -> RealFold:
    """Fit the procedure and its risk map on the split's training rows, and predict its test rows.

    `permutations`, whose first is the real outcome, share the fit, as do those `of_genes`, which move
    the covariates too. They must need no lighter options and no cut-offs of their own. With `cohorts`
    (n_samples,), each has its own baseline risk.
    """
    model = fit_with_risk_map(study, split.train, procedure, split.seed, permutations)
    scores = model.fitted.scores(split.test)
    probability, risks = held_out_risks(study, split, model, scores[:, 0], cohorts)
    has_cox_table = study.outcome.follow_up and study.covariates.size
    return RealFold(
        HeldOutScores.of(split.test, scores[:, :1], model.cutoffs[None]),
        probability,
        model.fitted.scorer().features.astype(np.int32),
        HeldOutScores.of(split.test, scores) if permutations else None,
        model.fitted.scores_without_covariates(split.test) if has_cox_table else None,
        risks,
        _gene_scores(refit(model.fitted, split.train, of_genes), split) if of_genes else None,
    )


def fold_scores(
    study: Study, split: Split, procedure: Procedure, permutations: Permutations
) -> HeldOutScores:
    """The test rows' scores and cut-offs under each permutation, without a risk map."""
    fitted = fit(study, split.train, permutations, procedure.options, split.seed)
    scores = fitted.scores(split.test)
    if not procedure.quantiles:
        return HeldOutScores.of(split.test, scores)
    inner = inner_scores(fitted, split.train, procedure.options, split.seed)
    return HeldOutScores.of(split.test, scores, quantile_cutoffs(inner, procedure.quantiles))


def fold_gene_scores(
    study: Study, split: Split, procedure: Procedure, permutations: Permutations
) -> HeldOutScores:
    """The genes' part of the test rows' scores under each permutation."""
    return _gene_scores(fit(study, split.train, permutations, procedure.options, split.seed), split)


def _gene_scores(fitted: Fitted, split: Split) -> HeldOutScores:
    return HeldOutScores.of(split.test, fitted.gene_scores(split.test))


def _by_outcome(study: Study, folds: Sequence[HeldOutScores], shuffles: Ints) -> HeldOutScores:
    """Pooled predictions, each moved to the patient whose outcome it was given.

    One outcome then serves all permutations. `shuffles` (n_permutations, n_samples) gives the row
    whose outcome each sample took.
    """
    unit = independent_units(study)
    pooled = pool(folds, unit)
    order = np.argsort(unit[shuffles[:, pooled.rows]].T, axis=0)
    scores = np.take_along_axis(pooled.scores, order, axis=0)
    return HeldOutScores(
        pooled.rows, scores, np.take_along_axis(pooled.cutoffs, order[..., None], 0)
    )


def gain_statistics(study: Study, blocks: Sequence[tuple[Sequence[HeldOutScores], Ints]]) -> Floats:
    """The z-score (n_permutations,) of what the genes' held-out scores add to the covariates.

    Each block has some permutations' `fold_gene_scores` and their shuffles, which moved outcome and
    covariates together. Only patients with every covariate count, since genes would get the credit
    for recovering one that was filled in.
    """
    pooled = [_by_outcome(study, *block) for block in blocks]
    known = recorded(study.covariates[pooled[0].rows])
    rows, scores = pooled[0].rows[known], np.hstack([each.scores[known] for each in pooled])
    return added_score_z(scores, study.outcome[rows], study.covariates[rows], study.strata[rows])


def statistics(study: Study, folds: Sequence[HeldOutScores], shuffles: Ints) -> Floats:
    """The log-rank or rank-sum z-score (n_permutations,) of the folds' pooled predictions.

    Each permutation's predictions are tested against its own outcome. A positive z means that
    higher scores go with worse outcomes.
    """
    pooled = _by_outcome(study, folds, shuffles)
    outcome, strata = study.outcome[pooled.rows], study.strata[pooled.rows]
    if outcome.follow_up:
        return logrank_z(pooled.groups, outcome.follow_up, strata)
    return rank_sum_z(pooled.scores, outcome.label, strata)


def permutation_test(z: Floats) -> PermutationTest:
    """The permutation test from `statistics`, whose first entry is of the real outcome."""
    return PermutationTest(float(z[0]), z[1:])

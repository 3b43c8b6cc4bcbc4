"""Simulated cohorts whose classes lie on either side of a known boundary."""

import numpy as np

from models.analyses.cross_validation.nested import fold_scores
from models.analyses.cross_validation.procedure import Procedure
from models.analyses.cross_validation.training_fold import training_set
from models.data.outcome import Outcome
from models.data.resampling.folds import repeated_folds, split_at
from models.data.resampling.permutations import Permutations
from models.data.study import Study
from models.evidence.pooling import pool
from models.methods.kernel.fold_kernels import FoldKernels
from models.methods.learner import Targets
from models.methods.table import METHODS, prepare
from models.methods.tuning import tuning_problems
from models.seed import Seed
from models.selection.pipeline import Selector
from models.stats.concordance import auc


def _normal(rule, genes=2):
    def draw(rng, n):
        x = rng.normal(size=(n, genes))
        return x, rule(x, rng)

    return draw


def _square(rule):
    def draw(rng, n):
        x = rng.random((n, 2))
        return (x - 0.5) * np.sqrt(12), rule(*x.T)

    return draw


def _spirals(rng, n):
    label, radius = rng.random(n) < 0.5, np.sqrt(rng.uniform(0.02, 1, n))
    angle = 3 * np.pi * radius + np.pi * label
    x = 2 * radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return x + rng.normal(0, 0.08, (n, 2)), label


SHAPES = {
    "ring": _normal(lambda x, _: (x * x).sum(axis=1) > 1.39),
    "xor": _normal(lambda x, _: x[:, 0] * x[:, 1] > 0),
    "sphere in 4 genes": _normal(lambda x, _: (x * x).sum(axis=1) > 3.36, 4),
    "band": _normal(lambda x, _: abs(np.hypot(*x.T) - 1.2) < 0.45),
    "3 × 3 board": _square(lambda u, v: (np.floor(3 * u) + np.floor(3 * v)) % 2 == 1),
    "4 × 4 board": _square(lambda u, v: (np.floor(4 * u) + np.floor(4 * v)) % 2 == 1),
    "stripes": _square(lambda u, v: np.sin(4 * np.pi * (u + v)) > 0),
    "spirals": _spirals,
    "linear, 3 genes": _normal(lambda x, rng: x.sum(axis=1) + rng.normal(0, 1.5, len(x)) > 0, 3),
    "linear, 30 genes": _normal(lambda x, rng: x.sum(axis=1) + rng.normal(0, 3, len(x)) > 0, 30),
}


def study_of(genes, label, covariates=None):
    n = len(genes)
    outcome = label if isinstance(label, Outcome) else Outcome(np.asarray(label, float))
    terms = np.empty((n, 0)) if covariates is None else covariates
    return Study(genes, terms, outcome, np.arange(n), np.zeros(n, int))


def shaped_study(shape, noise=0, n=300, seed=0):
    """The boundary's genes come last."""
    rng = np.random.default_rng(seed)
    x, label = SHAPES[shape](rng, n)
    return study_of(np.hstack([rng.normal(size=(n, noise)), x]).astype("f4") + 8, label)


def options_for(method, **options):
    return METHODS[method].options(method=method, **options)


def nested_auc(study, options, folds=5):
    seed, real = Seed(0), Permutations.real(len(study.expression))
    plan = repeated_folds(study.patients, folds, 1, seed)
    splits = [split_at(plan, 0, fold, seed) for fold in range(folds)]
    held_out = [fold_scores(study, split, Procedure(options), real) for split in splits]
    return auc(pool(held_out, study.patients).scores[:, 0], study.outcome).value


def training_of(study):
    return training_set(study, np.arange(len(study.expression)), options_for("pls"), Seed(0))


def targets_of(study):
    return Targets(study.outcome[:, None], study.covariates[None])


def fitted(study, method, **options):
    """The fit on everyone, with the covariates taken as they are."""
    return prepare(training_of(study), options_for(method, **options))(targets_of(study)).first()


def tuning_folds(study):
    """The kernel search's view of a study, without selection."""
    training = training_of(study)
    selector = Selector(training, options_for("pls", selection="none"))
    return FoldKernels.of(next(tuning_problems(selector, targets_of(study))))

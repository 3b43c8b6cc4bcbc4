"""What kernel PLS and the SVM share: choose the genes, tune a kernel on them, and fit it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from pydantic import JsonValue

from models.data.training_set import TrainingSet
from models.methods.kernel import pls
from models.methods.kernel.dual import DualFit, DualFits, PrimalFit, Solver, fit_dual
from models.methods.kernel.fold_kernels import FoldKernels
from models.methods.learner import Learner, Targets
from models.methods.tuning import TuningProblem, component_counts, tuning_problems
from models.options import KernelOptions
from models.scoring.kernels import Kernel, Linear
from models.selection.nonlinear import NonlinearSelector
from models.selection.pipeline import Selected, Selector


@dataclass(frozen=True)
class Choice:
    """A tuned kernel, with the solver that fits it at the tuned C or number of components."""

    kernel: Kernel
    auc: float
    """In the tuning folds."""
    solve: Solver
    components: int | None = None
    record: dict[str, JsonValue] = field(default_factory=dict)
    """What else the method has to say about its choice."""


Tuner = Callable[[FoldKernels], Choice]


def linear_unless_beaten(folds: FoldKernels, best: Choice, linear: Choice) -> Choice:
    """The linear kernel, unless `best` is clearly better in the tuning folds."""
    return best if folds.clearly_better(best.auc, linear.auc) else linear


@dataclass(frozen=True)
class ShortList:
    """The non-linear selection in the tuning folds, and the means to make it on the whole set."""

    folds: FoldKernels
    problem: Callable[[], TuningProblem]
    """Called only if the short list wins, since it costs as much as all the folds' together."""


def choose(
    tune: Tuner, problem: TuningProblem, short: ShortList | None
) -> tuple[TuningProblem, Choice]:
    """Tune on the linear selection. The non-linear `short` list replaces it if clearly better."""
    folds = FoldKernels.of(problem)
    choice = tune(folds)
    if short and folds.clearly_better((other := tune(short.folds)).auc, choice.auc):
        return short.problem(), other
    return problem, choice


def short_list(
    selector: NonlinearSelector, problem: TuningProblem, *, significant: bool
) -> ShortList | None:
    """The problem's non-linear selection, or None if there is none to try.

    It takes a `significant` screen, which spares nearly all permutations the work.
    """
    if not (significant or selector.keeps_every_gene):
        return None

    def select(parts: Sequence[Selected]) -> list[Selected]:
        return selector.short_lists(problem.label, parts, significant=significant)

    tuning = replace(problem, folds=tuple(select(problem.folds)))
    whole = cache(lambda: replace(tuning, final=select([problem.final])[0]))
    return ShortList(FoldKernels.of(tuning), whole)


def prepare_machine(training: TrainingSet, options: KernelOptions, tune: Tuner) -> Learner:
    """The learner of a kernel method: select genes, tune p, `tune` the kernel, and fit."""
    selector = Selector(training, options)
    design = selector.design
    selects = options.selection != "none" or (options.max_features or np.inf) < design.sd.size
    wanted = selects and options.nonlinear_selection
    nonlinear = NonlinearSelector(training, design, options) if wanted else None

    def fit_permutation(
        problem: TuningProblem, significant: bool
    ) -> tuple[DualFit | PrimalFit, dict[str, JsonValue]]:
        short = short_list(nonlinear, problem, significant=significant) if nonlinear else None
        # The fine selection's ranking is linear, so linear PLS says where to cut it.
        p_matters = any(len(set(fold.sizes)) > 1 for fold in problem.folds)
        position = pls.tune(problem, component_counts(None))[1] if p_matters else 0
        linear_selection = problem.final.record(position)
        linear = problem.with_keep(position)
        problem, choice = choose(tune, linear, short)
        chosen: dict[str, JsonValue] = {
            "kernel": choice.kernel.model_dump(mode="json"),
            "kernel_description": str(choice.kernel),
            "nonlinear_selection": problem is not linear,
            "nonlinear_list_tried": short is not None,
            **linear_selection,
            "keep": selector.keep[position] if problem is linear else None,
            **({"components": choice.components} if choice.components else {}),
            **choice.record,
        }
        # Linear PLS needs no kernel matrix, which takes most of its time unless it is shared.
        shared = design.shares_products(problem.final.gene_index)
        if choice.components and isinstance(choice.kernel, Linear) and not shared:
            return PrimalFit(problem, pls.fit_linear(problem, choice.components).scorer), chosen
        return fit_dual(problem, choice.kernel, choice.solve), chosen

    def fit(targets: Targets) -> DualFits:
        labels = targets.outcome.label
        found = nonlinear.screen.significant(labels) if nonlinear else [False] * labels.shape[1]
        permutations = map(fit_permutation, tuning_problems(selector, targets), found)
        fits, chosen = zip(*permutations, strict=True)
        return DualFits(fits, chosen[0])

    return fit

"""Every model of the comparison on one outer fold. They share selections and tuning folds."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from models.analyses.compare.results import Method, Selection
from models.analyses.cross_validation.training_fold import training_fold, training_set
from models.arrays import Floats
from models.data.normalisation_rules import learn_normalisation
from models.data.resampling.folds import Split
from models.data.resampling.permutations import Permutations
from models.data.standardisation import Standardisation
from models.data.study import Study
from models.methods.kernel import kernel_pls, pls, svm
from models.methods.kernel.dual import fit_dual
from models.methods.kernel.fold_kernels import FoldKernels
from models.methods.kernel.kernel_machine import Choice, Tuner, choose, short_list
from models.methods.kernel.options import KernelPlsOptions, SvmOptions
from models.methods.tuning import TuningProblem, component_counts, tuning_problems
from models.options import SelectionOptions
from models.scoring.kernels import Linear
from models.seed import Seed
from models.selection.nonlinear import NonlinearSelector
from models.selection.pipeline import Selected, Selector
from models.stats.concordance import auc

COMPONENT_COUNTS = component_counts(None)
PUBLISHED_SELECTIONS: tuple[Selection, ...] = ("coarse", "fine")


@dataclass(frozen=True)
class FoldModel:
    """One model fitted on one outer fold's training samples, with its held-out scores."""

    method: Method
    selection: Selection
    components: int | None
    tuned: bool
    """Whether the fold chose the number of components, or it is a point on the curve."""
    kernel: str
    n_features: int
    training_auc: float | None
    scores: Floats
    """Of the held-out samples, in training standard deviations from the training mean."""


def nested_models(study: Study, split: Split, options: SelectionOptions) -> list[FoldModel]:
    """Every method after every selection, all learned inside the fold as `train` does it.

    The order is the same in every fold. Non-linear selection comes last, and repeats fine
    selection's models where it adds nothing to them.
    """
    fold, fitted = _Fold(study, split, options), []
    for selection in PUBLISHED_SELECTIONS:
        problem, published = fold.published_models(selection, fold.problem(selection))
        fitted += published
    selector = NonlinearSelector(fold.training, problem.design, fold.evolution)
    significant = selector.screen.significant(problem.label[:, None])[0]
    nonlinear = short_list(selector, problem, significant=significant)
    if nonlinear:
        return fitted + [
            fold.fit(method, "nonlinear", *choose(tune, problem, nonlinear))
            for method, tune in fold.tuners.items()
        ]
    same = (model for model in published if model.tuned and model.method in fold.tuners)
    return fitted + [replace(model, selection="nonlinear") for model in same]


def with_whole_cohort_filter(study: Study, options: SelectionOptions) -> Study:
    """The study in which every fold is offered the same genes, so that one gene index serves all."""
    _, genes = learn_normalisation(study, np.arange(len(study.expression)), options.transform)
    if isinstance(genes, slice):
        return study
    return replace(study, gene_roles=replace(study.gene_roles, panel=genes))


def whole_cohort_genes(
    study: Study, options: SelectionOptions, seed: Seed
) -> dict[Selection, Selected]:
    """The genes that each selection picks from all patients, as in Land et al. 2011.

    This uses the held-out outcomes on purpose, to show how optimistic that protocol is.
    """
    training = training_set(study, np.arange(len(study.expression)), options, seed)
    label = study.outcome.label[:, None]
    return {
        s: Selector(training, _with_selection(options, s)).on_all(label)[0]
        for s in PUBLISHED_SELECTIONS
    }


def whole_cohort_models(
    study: Study, split: Split, options: SelectionOptions, selected: dict[Selection, Selected]
) -> list[FoldModel]:
    """`nested_models` without non-linear selection, on the genes of `whole_cohort_genes`."""
    fold, fitted = _Fold(study, split, options), []
    problem = fold.problem("none")
    for selection, known in selected.items():
        parts = (problem.final, *problem.folds)
        final, *folds = (
            replace(part, gene_index=known.gene_index, sizes=known.sizes) for part in parts
        )
        on_known_genes = replace(problem, final=final, folds=tuple(folds))
        fitted += fold.published_models(selection, on_known_genes)[1]
    return fitted


def _with_selection(options: SelectionOptions, selection: str) -> SelectionOptions:
    return options.model_copy(update={"selection": selection})


def _with_components(choice: Choice, count: int) -> Choice:
    return replace(choice, solve=partial(kernel_pls.solve, count), components=count)


class _Fold:
    def __init__(self, study: Study, split: Split, options: SelectionOptions) -> None:
        self.options = options
        real = Permutations.real(len(study.expression))
        fold = training_fold(study, split.train, real, options, split.seed)
        self.training, self.targets = fold.training, fold.targets
        expression, covariates = fold.scaling.inputs(split.test)
        self.held_out = expression, covariates[0]
        shared = options.model_dump(exclude={"method"})
        self.evolution = KernelPlsOptions(method="kernel_pls", **shared)
        self.tuners: dict[Method, Tuner] = {
            "kernel_pls": partial(kernel_pls.search, self.evolution, split.seed),
            "svm": partial(svm.search, SvmOptions(method="svm", **shared)),
        }

    def problem(self, selection: str) -> TuningProblem:
        selector = Selector(self.training, _with_selection(self.options, selection))
        return next(tuning_problems(selector, self.targets))

    def published_models(
        self, selection: Selection, problem: TuningProblem
    ) -> tuple[TuningProblem, list[FoldModel]]:
        """The problem at the tuned number of genes, and each method's models on it.

        The genes and the kernel are tuned once. The curves (Land et al. 2011, Figures 8 and 9) then
        vary only the number of components.
        """
        components, position = pls.tune(problem, COMPONENT_COUNTS)
        problem = problem.with_keep(position)
        folds = FoldKernels.of(problem)
        linear = kernel_pls.score_kernel(folds, component_counts(components), Linear())
        choices: dict[Method, Choice] = {"pls": linear}
        choices |= {method: tune(folds) for method, tune in self.tuners.items()}
        fitted = []
        for method, choice in choices.items():
            fitted.append(self.fit(method, selection, problem, choice))
            for count in COMPONENT_COUNTS if choice.components else ():
                model = self.fit(method, selection, problem, _with_components(choice, count))
                fitted.append(replace(model, tuned=False))
        return problem, fitted

    def fit(
        self, method: Method, selection: Selection, problem: TuningProblem, choice: Choice
    ) -> FoldModel:
        fit = fit_dual(problem, choice.kernel, choice.solve)
        training_auc = auc(
            fit.training_scores, self.targets.outcome[:, 0], strata=self.training.strata
        )
        return FoldModel(
            method,
            selection,
            choice.components,
            True,
            choice.kernel.type,
            problem.final.gene_index.size,
            training_auc.value if training_auc else None,
            Standardisation.of(fit.training_scores, axis=0)(fit.scores(*self.held_out)),
        )

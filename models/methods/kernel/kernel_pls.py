"""Kernel PLS, with kernel type and parameters evolved for the AUC in the tuning folds.

After Land et al. 2011 (BMC Systems Biology 5(Suppl 3):S13).
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from models.arrays import Floats
from models.data.training_set import TrainingSet
from models.methods.kernel.evolution import Fitness, evolve
from models.methods.kernel.fold_kernels import FoldKernels
from models.methods.kernel.kernel_machine import Choice, linear_unless_beaten, prepare_machine
from models.methods.kernel.options import LIGHT_GENERATIONS, KernelPlsOptions, KernelType
from models.methods.learner import Learner
from models.methods.tuning import component_counts
from models.scoring.kernels import (
    Combined,
    Exponential,
    Gaussian,
    Kernel,
    Linear,
    Polynomial,
    Simple,
    complexity,
)
from models.seed import Seed
from models.stats.pls import latent_fit

# A chromosome is five numbers from 0 to 1: how to combine, then two kernels' type and parameter.
CHROMOSOME = 5
# Each type has the share of the range that its parameter is worth.
FORMS = ("sum", "single", "single", "product")
TYPES = ("linear", "polynomial", *["gaussian"] * 4, *["exponential"] * 2)
# Higher powers of (u·v + 1) act like a narrow Gaussian kernel, which is searched anyway.
HIGHEST_DEGREE = 5
# A short search must start this share of the way to beating the linear kernel. Two in three do not,
# and in 253 searches on five cohorts none of those got there.
PROMISING = 0.5


def prepare(training: TrainingSet, options: KernelPlsOptions) -> Learner:
    """The kernel PLS learner."""
    if options.kernel in ("linear", Linear()):
        options = options.model_copy(update={"nonlinear_selection": False})
    return prepare_machine(training, options, partial(search, options, training.seed))


def search(options: KernelPlsOptions, seed: Seed, folds: FoldKernels) -> Choice:
    """The kernel and number of components with the best tuning AUC, by evolutionary search."""
    score = cache(partial(score_kernel, folds, component_counts(options.components)))
    wanted = Linear() if options.kernel == "linear" else options.kernel
    if not (wanted is None or isinstance(wanted, str)):
        return replace(score(wanted), record={"fitness_by_generation": []})

    def fitness(chromosome: Floats) -> Fitness:
        kernel = decode(chromosome, folds, wanted)
        return score(kernel).auc, -complexity(kernel)

    hopeless = -np.inf
    if wanted is None and options.patience and options.generations <= LIGHT_GENERATIONS:
        linear = score(Linear()).auc
        hopeless = linear + PROMISING * folds.margin(linear)
    evolved = evolve(fitness, CHROMOSOME, options, seed.stream("evolution"), hopeless)
    best = score(decode(evolved.best, folds, wanted))
    if wanted is None:
        best = linear_unless_beaten(folds, best, score(Linear()))
    return replace(best, record={"fitness_by_generation": [*evolved.fitness_by_generation]})


def score_kernel(folds: FoldKernels, counts: range, kernel: Kernel) -> Choice:
    """A kernel's tuning AUC at its best number of components; of equals, the fewest."""
    aucs = folds.auc(latent_fit(kernel(folds.geometry), folds.visible, counts[-1]).predictions)
    components = counts[int(aucs[counts[0] - 1 :].argmax())]
    auc = float(aucs[components - 1])
    return Choice(kernel, auc, partial(solve, components), components)


def solve(components: int, matrix: Floats, label: Floats) -> tuple[Floats, float]:
    """The `Solver` of kernel PLS: the aᵢ of equation 5, and the intercept."""
    latent = latent_fit(matrix[None], label[None, None], components)
    return latent.coefficients[0, 0, -1, : len(matrix)], float(latent.intercept[0, 0, -1])


def decode(chromosome: Floats, folds: FoldKernels, only: KernelType | None = None) -> Kernel:
    """The kernel that a chromosome stands for; with `only`, one of that type."""
    form, first_type, first, second_type, second = chromosome.tolist()
    name = only or FORMS[_slot(form, len(FORMS))]
    one, other = (TYPES[_slot(position, len(TYPES))] for position in (first_type, second_type))
    if name in ("sum", "product"):
        parts = (_simple(one, first, folds), _simple(other, second, folds))
        return Combined(type="sum" if name == "sum" else "product", of=parts)
    return _simple(only or one, first, folds)


def _slot(position: float, count: int) -> int:
    return min(int(position * count), count - 1)


def _simple(name: str, parameter: float, folds: FoldKernels) -> Simple:
    if name == "linear":
        return Linear()
    if name == "polynomial":
        return Polynomial(degree=1 + _slot(parameter, HIGHEST_DEGREE))
    width = folds.width(parameter)
    return Gaussian(width=width) if name == "gaussian" else Exponential(width=width)

"""The SVM on the product's kernels, tuned over a grid in the tuning folds."""

from functools import partial
from itertools import product

import numpy as np

from models.arrays import Floats
from models.compiled import LANES, compiled
from models.data.training_set import TrainingSet
from models.methods.kernel.fold_kernels import FoldKernels
from models.methods.kernel.kernel_machine import Choice, linear_unless_beaten, prepare_machine
from models.methods.kernel.options import SvmOptions
from models.methods.learner import Learner
from models.scoring.kernels import Gaussian, Kernel, Linear, Polynomial, Sigmoid, complexity
from models.stats.smo import smo

# A large C on classes that overlap can take millions of steps that barely move the ranking.
STEPS_PER_SAMPLE = 200
# The sigmoid kernel is indefinite, so above this C a solver ends in one of many local optima. One that
# won the tuning by luck would say nothing of the final fit, so they are tried only on request.
LARGEST_SIGMOID_COST = 1


def prepare(training: TrainingSet, options: SvmOptions) -> Learner:
    """The kernel SVM learner."""
    return prepare_machine(training, options, partial(search, options))


def grid(options: SvmOptions, folds: FoldKernels) -> list[Kernel]:
    """The kernels to try, simplest first."""
    if not (options.kernel is None or isinstance(options.kernel, str)):
        return [options.kernel]
    inner = list(product(options.gamma, options.coefficient))
    kernels: list[Kernel] = [
        Linear(),
        *(Polynomial(degree=d, gamma=g, coefficient=c) for d in options.degree for g, c in inner),
        *(Gaussian(width=folds.width((k + 0.5) / options.widths)) for k in range(options.widths)),
        *(Sigmoid(gamma=g, coefficient=c) for g, c in inner),
    ]
    return sorted((k for k in kernels if options.kernel in (None, k.type)), key=complexity)


def search(options: SvmOptions, folds: FoldKernels) -> Choice:
    """The kernel and C of the grid with the best tuning AUC."""
    choices = [_score(folds, _costs(options, kernel), kernel) for kernel in grid(options, folds)]
    # max takes the first of equals.
    best = max(choices, key=lambda choice: choice.auc)
    return best if options.kernel else linear_unless_beaten(folds, best, choices[0])


def _costs(options: SvmOptions, kernel: Kernel) -> list[float]:
    """The values of C to try with a kernel, ascending."""
    costs = sorted(options.c)
    if options.kernel or not isinstance(kernel, Sigmoid):
        return costs
    return [c for c in costs if c <= LARGEST_SIGMOID_COST] or costs[:1]


def _score(folds: FoldKernels, costs: list[float], kernel: Kernel) -> Choice:
    """The kernel with its best C; of equals, the smallest."""
    matrices = kernel(folds.geometry)
    coefficients = _fit_all(matrices, folds.visible, np.array(costs, float))[0]
    aucs = folds.auc(coefficients.astype(matrices.dtype) @ matrices[:, None])
    c = costs[int(aucs.argmax())]
    return Choice(kernel, float(aucs.max()), partial(solve, c), record={"c": c})


def solve(c: float, matrix: Floats, label: Floats) -> tuple[Floats, float]:
    """The `Solver` of the SVM: each labelled sample's αy, and the intercept."""
    coefficients, intercepts = _fit_all(matrix[None], label[None, None], np.array([c], float))
    return coefficients[0, 0, 0], float(intercepts[0, 0, 0])


@compiled()
def _fit_all(matrices: Floats, labels: Floats, costs: Floats) -> tuple[Floats, Floats]:
    """Coefficients (one a row) and intercepts, each matrices × labels × costs.

    Shapes are as in `latent_fit`. The classes weigh the same, or on a weak signal the best SVM calls
    everyone the larger.
    """
    shape = (labels.shape[0], labels.shape[1], costs.size)
    coefficients, intercepts = np.zeros((*shape, matrices.shape[1])), np.zeros(shape)
    rows = np.empty(labels.shape[2], np.uint64)
    for m, r in np.ndindex(labels.shape[:2]):
        label, count, cases = labels[m, r], 0, 0
        for t in range(label.size):
            rows[count] = t
            count += not np.isnan(label[t])
            cases += label[t] == 1
        if cases in (0, count):
            continue
        size = count + -count % LANES
        inside, sign, weights = np.zeros((size, size)), np.zeros(size), np.zeros(size)
        for i in range(count):
            own, source = label[rows[i]], matrices[m, rows[i]]
            sign[i], weights[i] = 2 * own - 1, 0.5 * count / (cases if own else count - cases)
            for j in range(count):
                inside[i, j] = source[rows[j]]
        for k in range(costs.size):
            most_steps = STEPS_PER_SAMPLE * count
            beta, intercepts[m, r, k] = smo(inside, sign, costs[k] * weights, most_steps)
            for i in range(count):
                coefficients[m, r, k, rows[i]] = beta[i]
    return coefficients, intercepts

"""The default method: the covariates first, then ridge regression of the residual on the genes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pydantic import JsonValue

from models.arrays import Floats, Ints
from models.data.outcome import Outcome
from models.data.strata import centred_on
from models.data.training_set import TrainingSet
from models.methods.learner import Fit, Learner, Targets
from models.methods.ridge.basis import Basis, learn_basis
from models.methods.ridge.fit import RidgeFit, fit_ridge
from models.methods.ridge.options import AutoOptions
from models.methods.ridge.panel import PanelFitter, Panels
from models.scoring.scorers import LinearScorer
from models.stats.residuals import response

# The covariates' ridge penalty is this times their number of terms, which gives them together the
# prior variance that all genes have at the prior's median penalty.
CLINICAL_PENALTY = 2.0
Chosen = dict[str, JsonValue]


@dataclass(frozen=True)
class AutoFits:
    """The default method's fit to each permutation: a gene score plus a covariate score."""

    of_genes: RidgeFit | Panels
    covariate_weights: Floats
    """Permutations × terms."""
    covariate_scores: Floats
    """Permutations × training samples: the covariates' part of the scores."""
    chosen: Chosen
    """How the first permutation's genes were picked, if they were."""

    def first(self) -> Fit:
        """The first permutation's fit, without the genes of weight 0."""
        gene_index, weights = self.of_genes.first()
        used = weights != 0
        scorer = LinearScorer(gene_index[used], weights[used], self.covariate_weights[0])
        return Fit(scorer, self.chosen)

    def scores(self, expression: Floats, covariates: Floats) -> Floats:
        """Scores of new samples, samples × permutations; shapes as in `Fits.scores`."""
        return np.asarray(
            self.of_genes(expression) + np.matvec(covariates, self.covariate_weights).T
        )

    def training_scores(self) -> Floats:
        """Scores of the training samples, samples × permutations."""
        return (self.of_genes.fitted + self.covariate_scores).T


@dataclass(frozen=True)
class AllGenes:
    """The default method's learner for a score of all genes. Permutations share its basis."""

    basis: Basis

    def __call__(self, targets: Targets) -> AutoFits:
        weights, clinical, ridge = _fit(self.basis, targets)
        return AutoFits(ridge, weights, clinical, {"panel": None})

    def scores_from(self, targets: Targets, rows: Ints) -> Floats:
        """All training samples' scores, samples × permutations; see `SubsetLearner`."""
        basis, strata = self.basis, self.basis.strata
        terms = centred_on(targets.covariates.swapaxes(0, 1), strata, rows).swapaxes(0, 1)
        known = Targets(targets.outcome[rows], terms[:, rows])
        weights, _, ridge = _fit(basis.for_rows(rows), known)
        scores = ridge.of_basis() + np.matvec(terms, weights).T
        return centred_on(scores, strata, rows)


def prepare(training: TrainingSet, options: AutoOptions) -> Learner:
    """The default method's learner. All permutations share its one eigendecomposition."""
    basis = learn_basis(training.expression, training.patients, training.strata)
    varying = int(np.count_nonzero(basis.prior_sd))
    size = options.max_features or varying
    if not varying or (options.selection == "none" and size >= varying):
        return AllGenes(basis)
    to_panel = _panel_step(
        training, PanelFitter(training.expression, basis.prior_sd), options, size
    )

    def fit(targets: Targets) -> AutoFits:
        weights, clinical, ridge = _fit(basis, targets)
        panels, chosen = to_panel(ridge, targets.outcome)
        return AutoFits(panels, weights, clinical, chosen)

    return fit


def _fit(basis: Basis, targets: Targets) -> tuple[Floats, Floats, RidgeFit]:
    """The covariates' weights and scores, and the genes' fit to what those leave."""
    responses, terms = response(targets.outcome, basis.strata_of_rows), targets.covariates
    penalty = CLINICAL_PENALTY * terms.shape[2] * np.eye(terms.shape[2])
    weights = np.linalg.solve(terms.mT @ terms + penalty, terms.mT @ responses[..., None])[..., 0]
    clinical = np.matvec(terms, weights)
    return weights, clinical, fit_ridge(basis, responses - clinical)


def _panel_step(
    training: TrainingSet, fitter: PanelFitter, options: AutoOptions, size: int
) -> Callable[[RidgeFit, Outcome], tuple[Panels, Chosen]]:
    """From the score of all genes to that of the genes that the options allow."""
    if options.selection == "none":
        return lambda ridge, _: (fitter.select(ridge, size), {"panel": "forward_selection"})
    # Loading numba takes longer than a small default job, which never gets here.
    from models.selection.pipeline import Selector

    selector = Selector(training, options)

    def refit(ridge: RidgeFit, outcome: Outcome) -> tuple[Panels, Chosen]:
        selections = selector.on_all(outcome.label)
        panels = fitter.refit(ridge.fitted, [selected.gene_index for selected in selections])
        return panels, {"panel": "selected_genes", **selections[0].record()}

    return refit

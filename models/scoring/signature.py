"""A model's genes and weights, in a form that reproduces its score by hand."""

from collections.abc import Iterator, Sequence

import numpy as np

from models.arrays import Floats, ratio
from models.data.assay import Assay
from models.data.clinical_variables.covariates import Covariate
from models.data.normalisation import Transform
from models.fields import Frozen
from models.scoring.normalisation_text import (
    CALIBRATED,
    aligned_in_words,
    normalisation_in_words,
    normalised_value,
)
from models.scoring.risk_formula import (
    RiskStep,
    RiskTerm,
    probability_formula,
    risk_steps,
    risk_terms,
)
from models.scoring.scorers import LinearScorer
from models.scoring.stored_model import StoredModel
from models.scoring.training_summary import weight_shares


class SignatureGene(Frozen):
    """One gene of a model, with its weight. A positive weight raises the score."""

    feature: str
    symbols: tuple[str, ...]
    weight: float | None
    """The change in score for one unit of the normalised value; null in a kernel model."""
    mean: float
    """In training, after normalisation. It stands in for a missing value."""
    importance: float
    """The gene's share of the model's weight."""
    selection_frequency: float | None
    """The share of the cross-validation folds whose model used this gene."""
    lowest: float | None = None
    offset: float | None = None
    """For skewed z-scores, the two constants of this gene's logarithm in the formula."""


class ReferenceGene(Frozen):
    """A gene that a sample is normalised to, and so must supply."""

    feature: str
    symbols: tuple[str, ...]
    level: float
    """Its training mean of log2 count, or of −Ct."""


class SignatureTerm(Frozen):
    """One covariate term of a linear model, with the change in score for one unit of it."""

    term: str
    """A numeric covariate, or `name=level`, which is 1 at that level and else 0."""
    weight: float


class Signature(Frozen):
    """A model's genes and weights, and the formulas for its score and probability."""

    formula: str | None
    """Null in a kernel model, whose score is no sum over genes."""
    assay: Assay | None
    """Null in a model of format 1."""
    normalisation: str
    transform: Transform
    reference_genes: list[ReferenceGene]
    intercept: float | None
    cutoffs: list[float]
    """A score above a cut-off is in the next group of `groups`."""
    groups: tuple[str, ...]
    probability_formula: str
    risk_steps: list[RiskStep]
    """The risk curve. Without a competing event, the risk by a step's end is 1 - exp(-Σ hazard ×
    exp(slope × score)) over the steps up to it."""
    risk_covariates: list[RiskTerm]
    covariates: list[SignatureTerm]
    genes: list[SignatureGene]
    """The most important first."""


def _terms(covariates: Sequence[Covariate], weights: Floats) -> Iterator[SignatureTerm]:
    """A stage has one weight in the model. Here each level has its own, as a category's do."""
    ends = np.cumsum([len(covariate.terms) for covariate in covariates], dtype=int)
    for covariate, own in zip(covariates, np.split(weights, ends), strict=False):
        if not covariate.levels:
            yield SignatureTerm(term=covariate.name, weight=own[0])
        for level in covariate.levels or ():
            weight = own @ covariate.encode(level)
            yield SignatureTerm(term=f"{covariate.name}={level}", weight=weight)


def signature(stored: StoredModel, most_genes: int | None = None) -> Signature:
    """A model's signature, with weights on the scale of the normalised values and the reported score.

    With `most_genes` it lists only the most important.
    """
    model, scorer = stored.locked, stored.locked.scorer
    mean, normalisation = model.preprocessing.mean[scorer.features], model.normalisation
    logs, reference = normalisation.gene_logs, normalisation.reference
    importance = weight_shares(scorer, model.spread)
    names = [term for covariate in model.variables.covariates for term in covariate.terms]
    weights, terms, intercept, formula = None, [], None, None
    if isinstance(scorer, LinearScorer):
        weights = ratio(scorer.weights, model.score_scale.spread)
        scale = model.covariate_scale
        term_weights = ratio(scorer.covariate_weights, scale.spread[0] * model.score_scale.spread)
        terms = list(_terms(model.variables.covariates, term_weights))
        at_the_means = model.score_scale(np.array([scorer.intercept]))[0]
        intercept = at_the_means - weights @ mean - term_weights @ scale.mean[0]
        value, where = normalised_value(normalisation)
        formula = f"score = intercept + Σ weight × {value} over genes"
        formula += " + Σ weight × term over covariates" if terms else ""
        formula += CALIBRATED if stored.cohorts else where
    risk_map = model.risk_map
    features = [model.variables.features[k] for k in scorer.features]
    references = [model.variables.features[k] for k in normalisation.reference_features]
    return Signature(
        formula=formula,
        assay=None if stored.cohorts else normalisation.assay,
        normalisation=aligned_in_words(stored.cohorts) or normalisation_in_words(normalisation),
        transform=normalisation.transform,
        reference_genes=[
            ReferenceGene(feature=name, symbols=stored.symbols.get(name, ()), level=level)
            for name, level in zip(references, reference.level if reference else (), strict=True)
        ],
        intercept=intercept,
        cutoffs=model.cutoffs.tolist(),
        groups=model.groups,
        probability_formula=probability_formula(risk_map),
        risk_steps=risk_steps(risk_map),
        risk_covariates=risk_terms(risk_map, names),
        covariates=terms,
        genes=[
            SignatureGene(
                feature=features[k],
                symbols=stored.symbols.get(features[k], ()),
                weight=None if weights is None else weights[k],
                mean=mean[k],
                importance=importance[k],
                selection_frequency=None if stored.stability is None else stored.stability[k],
                lowest=logs.lowest[scorer.features[k]] if logs else None,
                offset=logs.offset[scorer.features[k]] if logs else None,
            )
            for k in np.argsort(-importance, kind="stable")[:most_genes]
        ],
    )

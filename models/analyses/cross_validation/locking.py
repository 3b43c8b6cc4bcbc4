"""From a fit to the model that is stored."""

from dataclasses import replace

import numpy as np

from models.analyses.cross_validation.procedure import FitWithRiskMap
from models.analyses.cross_validation.stratum_shift import without_stratum_shift
from models.arrays import Floats, ratio
from models.data.normalisation import Normalisation
from models.data.preprocessing import learn_preprocessing
from models.data.standardisation import Standardisation, gene_sd
from models.data.strata import centred_within
from models.data.study import Study
from models.data.term_scaling import learn_term_scale, scaled_terms
from models.data.variables import Variables
from models.scoring.locked import LockedModel
from models.scoring.scorers import LinearScorer, Scorer
from models.scoring.training_summary import summarise_training
from models.stats.risk_curve import AnyRiskMap

# A scorer copies its samples to double precision, so it is given only this many.
AT_A_TIME = 32


def lock(
    study: Study,
    variables: Variables,
    normalisation: Normalisation,
    scorer: Scorer,
    cutoffs: Floats,
    risk_map: AnyRiskMap,
    *,
    keep_weights: bool = False,
) -> LockedModel:
    """The locked model of a scorer that was fitted on all of `study`.

    The cut-offs (n_cutoffs,) and the risk map are on the scale of the standardised training scores.
    Unless `keep_weights`, a linear scorer is corrected for the shift between strata.
    """
    preprocessing, expression = learn_preprocessing(study.expression, normalisation)
    covariate_scale = learn_term_scale(study.covariates)
    uses_all = np.array_equal(scorer.features, np.arange(expression.shape[1]))
    used = expression if uses_all else expression.take(scorer.features, axis=1)
    if not keep_weights:
        scorer = without_stratum_shift(scorer, used, study.strata)
    terms, starts = scaled_terms(covariate_scale, study.covariates), range(0, len(used), AT_A_TIME)
    scores = np.concatenate(
        [scorer(used[k : k + AT_A_TIME], terms[k : k + AT_A_TIME]) for k in starts]
    )
    spread, score_scale = gene_sd(expression), Standardisation.of(scores, axis=0)
    if np.ptp(study.strata):
        # The cut-offs and the risk map were learned in standard deviations within strata.
        within = Standardisation.of(centred_within(scores, study.strata), axis=0)
        score_scale = replace(score_scale, spread=within.spread)
    training = summarise_training(
        study, expression, preprocessing, spread, scorer, score_scale(scores)
    )
    if variables.covariates and isinstance(scorer, LinearScorer):
        of_genes = ratio(used @ scorer.weights, score_scale.spread)
        least, most = np.quantile(of_genes, (0.01, 0.99)).round(2).tolist()
        training = replace(training, gene_score_range=(least, most))
    return LockedModel(
        variables,
        preprocessing,
        spread,
        covariate_scale,
        scorer,
        score_scale,
        cutoffs,
        risk_map,
        training,
    )


def lock_fit(
    study: Study, variables: Variables, final: FitWithRiskMap, *, keep_weights: bool = False
) -> LockedModel:
    """The locked model of a fit on all of `study`."""
    normalisation, scorer = final.fitted.scaling.preprocessing.normalisation, final.fitted.scorer()
    return lock(
        study,
        variables,
        normalisation,
        scorer,
        final.cutoffs,
        final.risk_map,
        keep_weights=keep_weights,
    )

"""The stored form of models, cohorts, gene sets and reference batches, apart from Python's names.

To add a stored field: give it a default in its dataclass, which is what older files then get, and
name it in `FIELDS`. If older files need more than a constant, fill it in under `FROM_FORMAT_1`.
To rename an attribute: change only the right of its entry, as in `feature_sd="spread"`.

Pydantic models (the card, the curves, the sample predictions) are not listed. They are stored under their
names in the API, which do not change.
"""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from models.data.clinical_variables.covariates import Covariate
from models.data.cohort import Annotation
from models.data.genes.gene_sets import GeneSets
from models.data.normalisation import GeneLogs, Normalisation, ReferenceGenes, Transform
from models.data.preprocessing import Preprocessing
from models.data.standardisation import Standardisation
from models.data.variables import Variables
from models.evidence.format_1 import upgrade_evidence
from models.scoring.batch_correction import BatchCorrection
from models.scoring.gene_covariance import GeneCovariance
from models.scoring.locked import LockedModel
from models.scoring.mistakes import BatchLimits, MistakeTests
from models.scoring.reference_batch import ReferenceBatch
from models.scoring.scorers import KernelScorer, LinearScorer
from models.scoring.stored_model import StoredModel
from models.scoring.training_cohort import Baseline, TrainingCohort
from models.scoring.training_samples import TrainingProfiles
from models.scoring.training_summary import TrainingSummary
from models.stats.hazards import Hazard
from models.stats.permutation_test import PermutationTest
from models.stats.risk_curve import RiskCurve
from models.stats.risk_map import RiskMap

FORMAT_VERSION: Final = 2
Document = dict[str, Any]


def _keys(*same: str, **different: str) -> dict[str, str]:
    return {key: key for key in same} | different


# For each stored dataclass: the key in the document → the Python attribute.
FIELDS: dict[type, dict[str, str]] = {
    StoredModel: _keys(
        "card",
        "locked",
        "curves",
        "symbols",
        "stability",
        "fingerprints",
        "fingerprint_blocks",
        "cohorts",
    ),
    LockedModel: _keys(
        "variables",
        "preprocessing",
        "covariate_scale",
        "scorer",
        "score_scale",
        "cutoffs",
        "risk_map",
        feature_sd="spread",
        training_summary="training",
    ),
    Variables: _keys("features", "covariates", "classes"),
    Covariate: _keys("name", "levels", "scale"),
    Preprocessing: _keys("normalisation", "mean"),
    Normalisation: _keys("assay", "transform", "reference", "gene_logs"),
    ReferenceGenes: _keys("features", "level"),
    GeneLogs: _keys("lowest", "offset"),
    Transform: _keys("name", "floor", "offset"),
    Standardisation: _keys("mean", "spread"),
    LinearScorer: _keys("kind", "features", "weights", "covariate_weights", "intercept"),
    KernelScorer: _keys(
        "kind", "features", "scale", "support", "kernel", "coefficients", "intercept", "sensitivity"
    ),
    RiskMap: _keys("intercept", "slope"),
    RiskCurve: _keys("horizon", "times", "ends", "trend", "event", "competing", "term_means"),
    Hazard: _keys("baseline", "slopes", "term_weights", "log_variance", "means", "covariance"),
    TrainingSummary: _keys(
        "all_genes_tests",
        "signature_tests",
        "score_limit",
        "missing_limit",
        "unlogged",
        "typical_values",
        "term_ranges",
        "gene_score_range",
        "class_difference",
        "class_spreads",
        "positive_share",
    ),
    MistakeTests: _keys("covariance", "thresholds"),
    GeneCovariance: _keys(
        "features", "gene_sd", "loadings", "residual_sd", "distance_mean", "distance_sd"
    ),
    ReferenceBatch: _keys(
        "platform", "columns", "by_symbol", "correction", "fingerprints", "baseline"
    ),
    TrainingCohort: _keys(
        "cohort", "name", "hash", "platform", "correction", "baseline", "left_out"
    ),
    Baseline: _keys("risk_map", "cutoffs"),
    BatchCorrection: _keys("normalisation", "centre", "gain", "samples", "limits"),
    BatchLimits: _keys("distance_mean", "distance_sd", "shift_threshold"),
    Annotation: _keys(
        "features",
        "samples",
        "clinical",
        "symbols",
        "patients",
        "normal_tissue",
        "assay",
        "housekeepers",
        "assay_stated",
        "tumour_ranks",
    ),
    TrainingProfiles: _keys("samples", "gene_index", "transform", "expression"),
    GeneSets: _keys("sets", "notices"),
}


def _rename(document: Document, **new_to_old: str) -> None:
    for new, old in new_to_old.items():
        document[new] = document.pop(old)


def _upgrade_model(document: Document) -> None:
    evidence, shuffled = document["card"]["evidence"], document["curves"]["shuffled_statistics"]
    upgrade_evidence(evidence)
    evidence["se_inflation"] = PermutationTest(0, np.array(shuffled)).se_inflation
    locked = document["locked"]
    _rename(locked, variables="vocabulary", feature_sd="spread", risk_map="curve")
    _rename(locked, training_summary="reference")
    preprocessing = locked["preprocessing"]
    preprocessing["normalisation"] = {"transform": preprocessing.pop("transform")}
    # Its sample checks are made again from the genes' means and SDs.
    del locked["training_summary"]["whole"], locked["training_summary"]["signature"]


def _upgrade_reference_batch(document: Document) -> None:
    _rename(document, correction="adjustment")
    correction = document["correction"]
    correction["normalisation"] = {"transform": correction.pop("transform")}


# Each rewrites a format 1 document in place. A type that is not here needs only its defaults.
FROM_FORMAT_1: dict[type, Callable[[Document], None]] = {
    StoredModel: _upgrade_model,
    ReferenceBatch: _upgrade_reference_batch,
}

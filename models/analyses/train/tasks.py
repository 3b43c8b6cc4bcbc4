"""The tasks of `train`, one type a purpose, and the part that each gives."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, JsonValue

from models.analyses.cross_validation.nested import RealFold
from models.analyses.identifiers import Identifiers
from models.arrays import Floats
from models.evidence.pooling import HeldOutScores
from models.findings import Finding
from models.scoring.locked import LockedModel
from models.scoring.training_cohort import TrainingCohort

Block = tuple[int, int]
"""The numbers, from and up to, of some permutations or random signatures."""


@dataclass(frozen=True)
class FitFinalModel:
    """Fit the model that is stored, on all patients."""

    purpose: Literal["model"] = "model"


@dataclass(frozen=True)
class FitFold:
    """Fit the real outcome in one outer fold, and score the fold's held-out patients."""

    repeat: int
    fold: int
    permutations: Block | None
    """Those that need no lighter setting, and so can share this fit's outcome-free work."""
    purpose: Literal["fold"] = "fold"


@dataclass(frozen=True)
class FitPermutations:
    """Fit a block of permutations in one outer fold."""

    repeat: int
    fold: int
    permutations: Block
    genes_only: bool
    """Whether the covariates move with the outcome, which tests what the genes add to them."""
    purpose: Literal["permutations"] = "permutations"


@dataclass(frozen=True)
class FitCovariatesAlone:
    """Cross-validate a model of the covariates without genes."""

    purpose: Literal["covariates"] = "covariates"


@dataclass(frozen=True)
class FitRandomSignatures:
    """Cross-validate a block of random gene lists of the signature's size."""

    signatures: Block
    purpose: Literal["random"] = "random"


@dataclass(frozen=True)
class FinalModel:
    """The model to store, and all that can be said of it before the folds have ended."""

    model: LockedModel
    chosen: dict[str, JsonValue]
    stratum_shift: float
    """How far a stratum moves the score."""
    cohorts: tuple[TrainingCohort, ...]
    """Where there are several."""
    identifiers: Identifiers
    findings: tuple[Finding, ...]
    purpose: Literal["model"] = "model"


@dataclass(frozen=True)
class PermutedScores:
    """One fold's held-out scores under a block of permutations; with `genes_only`, the genes' part."""

    permutations: Block
    genes_only: bool
    held_out: HeldOutScores
    purpose: Literal["permutations"] = "permutations"


@dataclass(frozen=True)
class FoldScores:
    """One fold's held-out scores under the real outcome, and any permutations that shared its fit."""

    real: RealFold
    permuted: tuple[PermutedScores, ...]
    purpose: Literal["fold"] = "fold"


@dataclass(frozen=True)
class CovariateScores:
    """Each patient's held-out score from the covariates alone."""

    scores: Floats
    purpose: Literal["covariates"] = "covariates"


@dataclass(frozen=True)
class RandomSignatureScores:
    """The held-out concordance, or AUC for classes, of each of a block of random gene lists."""

    discrimination: Floats
    purpose: Literal["random"] = "random"


Task: TypeAlias = Annotated[
    FitFinalModel | FitFold | FitPermutations | FitCovariatesAlone | FitRandomSignatures,
    Field(discriminator="purpose"),
]
Part: TypeAlias = Annotated[
    FinalModel | FoldScores | PermutedScores | CovariateScores | RandomSignatureScores,
    Field(discriminator="purpose"),
]

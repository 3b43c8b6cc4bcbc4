"""Where an analysis finds its cohorts, gene sets and models, by the ids in its request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from models.arrays import Floats, Ints
from models.data.cohort import Annotation, Cohort
from models.data.genes.gene_sets import GeneSets
from models.errors import InputError
from models.evidence.results.sample_predictions import SamplePredictions
from models.scoring.model_file import cohort_hash
from models.scoring.predictor import Predictor
from models.scoring.reference_batch import ReferenceBatch
from models.scoring.stored_model import StoredModel
from models.scoring.training_samples import TrainingProfiles


class Repository(Protocol):
    """The inputs of analyses. The service keeps them in its database, and `InMemory` in dicts."""

    def annotation(self, cohort: str) -> Annotation:
        """A cohort's features, samples and clinical table."""

    def expression(self, cohort: str, rows: Ints, dtype: DTypeLike) -> Floats:
        """These rows of the cohort × all its features, as uploaded. Not to be written to."""

    def cohort_name(self, cohort: str) -> str | None:
        """The name that a user gave the cohort, if any."""

    def cohort_hash(self, cohort: str) -> str:
        """Equal for two uploads of the same data."""

    def cohort_with_hash(self, content_hash: str) -> str | None:
        """The id of a cohort with this hash, if one is stored."""

    def gene_sets(self, collection: str) -> GeneSets:
        """A collection of gene sets."""

    def model(self, model: str) -> StoredModel:
        """A trained model."""

    def sample_predictions(self, model: str) -> SamplePredictions:
        """The patients behind a model's evidence; none once their cohort is deleted."""

    def predictor(self, model: str, calibration: str | None) -> Predictor:
        """A model, with one of its calibrations or none, ready to score samples."""

    def calibrated_on_outcomes(self, model: str, calibration: str) -> bool:
        """Whether the calibration took its case mix from the reference samples' outcomes."""

    def validated_cohorts(self, model: str) -> list[str]:
        """The ids of the stored cohorts that the model was validated on, the earliest first."""


def whole_cohort(repository: Repository, cohort: str) -> Cohort:
    """All of a cohort's samples, in single precision."""
    annotation = repository.annotation(cohort)
    rows = np.arange(len(annotation.samples))
    return Cohort(annotation, repository.expression(cohort, rows, np.float32))


@dataclass(frozen=True)
class NewModel:
    """A model that an analysis has trained."""

    model: StoredModel
    samples: SamplePredictions
    name: str | None
    cohort: str
    """The id of the training cohort."""
    profiles: TrainingProfiles | None = None


class Workspace(Repository, Protocol):
    """A repository that also takes the models that an analysis trains."""

    def add_model(self, new: NewModel) -> str:
        """The id under which the model will be found."""


@dataclass
class InMemory:
    """A `Workspace` of plain values, under ids of the caller's choice."""

    cohorts: Mapping[str, Cohort]
    collections: Mapping[str, GeneSets] = field(default_factory=dict)
    models: dict[str, NewModel] = field(default_factory=dict)
    calibrations: Mapping[str, tuple[ReferenceBatch, bool]] = field(default_factory=dict)
    """Each with whether it was made on the reference samples' outcomes."""

    def annotation(self, cohort: str) -> Annotation:
        return self._cohort(cohort).annotation

    def expression(self, cohort: str, rows: Ints, dtype: DTypeLike) -> Floats:
        return np.asarray(self._cohort(cohort).values[rows], dtype)

    def cohort_name(self, cohort: str) -> str | None:
        return None

    def cohort_hash(self, cohort: str) -> str:
        found = self._cohort(cohort)
        return cohort_hash(found.annotation, found.values)

    def cohort_with_hash(self, content_hash: str) -> str | None:
        return next((name for name in self.cohorts if self.cohort_hash(name) == content_hash), None)

    def gene_sets(self, collection: str) -> GeneSets:
        return self.collections[collection]

    def model(self, model: str) -> StoredModel:
        return self.models[model].model

    def sample_predictions(self, model: str) -> SamplePredictions:
        return self.models[model].samples

    def predictor(self, model: str, calibration: str | None) -> Predictor:
        batch = self.calibrations[calibration][0] if calibration else None
        return Predictor(self.model(model), batch)

    def calibrated_on_outcomes(self, model: str, calibration: str) -> bool:
        return self.calibrations[calibration][1]

    def validated_cohorts(self, model: str) -> list[str]:
        return []

    def add_model(self, new: NewModel) -> str:
        model = f"model {len(self.models) + 1}"
        self.models[model] = new
        return model

    def _cohort(self, cohort: str) -> Cohort:
        if cohort not in self.cohorts:
            raise InputError("not_found", f'There is no cohort "{cohort}".')
        return self.cohorts[cohort]

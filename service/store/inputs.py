"""The database as the repository that analyses read."""

from dataclasses import dataclass

from numpy.typing import DTypeLike
from sqlalchemy import select

from models.arrays import Floats, Ints
from models.data.cohort import Annotation
from models.data.genes.gene_sets import GeneSets
from models.evidence.results.sample_predictions import SamplePredictions
from models.scoring.predictor import Predictor
from models.scoring.stored_model import StoredModel
from service.store import calibrations, cohorts, gene_sets, models, predictors, tables, validations
from service.store.database import Database


@dataclass
class StoredInputs:
    """A `models.analyses.repository.Repository` of what users have stored."""

    db: Database

    def annotation(self, cohort: str) -> Annotation:
        return cohorts.annotation(self.db, cohort)

    def expression(self, cohort: str, rows: Ints, dtype: DTypeLike) -> Floats:
        values = cohorts.values(self.db, cohort, dtype)
        return values if rows.size == len(values) else values[rows]

    def cohort_name(self, cohort: str) -> str | None:
        return cohorts.get(self.db, cohort).name

    def cohort_hash(self, cohort: str) -> str:
        return cohorts.get(self.db, cohort).hash

    def cohort_with_hash(self, content_hash: str) -> str | None:
        same = select(tables.cohorts.c.id).where(tables.cohorts.c.hash == content_hash).limit(1)
        with self.db.reading() as connection:
            cohort: str | None = connection.scalar(same)
        return cohort

    def gene_sets(self, collection: str) -> GeneSets:
        return gene_sets.load(self.db, collection)

    def model(self, model: str) -> StoredModel:
        return models.load(self.db, model)

    def sample_predictions(self, model: str) -> SamplePredictions:
        return models.samples(self.db, model)

    def predictor(self, model: str, calibration: str | None) -> Predictor:
        return predictors.predictor(self.db, model, calibration)

    def calibrated_on_outcomes(self, model: str, calibration: str) -> bool:
        return calibrations.get(self.db, model, calibration).case_mix == "from_outcome"

    def validated_cohorts(self, model: str) -> list[str]:
        record = validations.of_model(self.db, model)
        named = list(dict.fromkeys(each.cohort for entry in record for each in entry.cohorts))
        kept = select(tables.cohorts.c.id).where(tables.cohorts.c.id.in_(named))
        with self.db.reading() as connection:
            return sorted(connection.scalars(kept), key=named.index)

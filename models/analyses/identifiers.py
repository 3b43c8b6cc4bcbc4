"""What a stored model needs to name its genes and to recognise its training samples."""

from dataclasses import dataclass

from models.arrays import Floats, Ints
from models.data.analysis_set import AnalysisSet
from models.scoring.locked import LockedModel
from models.scoring.training_samples import training_fingerprints


@dataclass(frozen=True)
class Identifiers:
    """The fields of `StoredModel` with these names."""

    symbols: dict[str, tuple[str, ...]]
    fingerprints: Ints
    fingerprint_blocks: Ints

    @staticmethod
    def of(model: LockedModel, trained_on: AnalysisSet, uploaded: Floats) -> "Identifiers":
        """From the training samples × the model's features, as uploaded."""
        shown = trained_on.annotation.gene_ids.shown_symbols
        symbols = {name: shown[name] for name in model.variables.features if name in shown}
        return Identifiers(symbols, *training_fingerprints(model, trained_on.samples, uploaded))

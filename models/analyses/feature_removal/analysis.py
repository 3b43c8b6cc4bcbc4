"""`ifr`: one task removes features on all training samples, and others on splits of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from models.analyses.analysis import Analysis
from models.analyses.feature_removal.removal_data import RemovalData
from models.analyses.feature_removal.request import Request, Result
from models.analyses.feature_removal.results import Iteration
from models.analyses.feature_removal.stop import split_accuracies, suggest_stop
from models.analyses.repository import Workspace
from models.arrays import Floats
from models.findings import ordered, texts, warning

NO_EVIDENCE = warning(
    "no_evidence", "There is no evidence that a sparse classifier predicts the outcome."
)


@dataclass(frozen=True)
class RemoveFeatures:
    """Run feature removal on all training samples."""

    purpose: Literal["removal"] = "removal"


@dataclass(frozen=True)
class RemoveOnSplits:
    """Run feature removal on random splits of the training samples, numbered from and up to."""

    splits: tuple[int, int]
    purpose: Literal["splits"] = "splits"


@dataclass(frozen=True)
class Iterations:
    """The classifiers of feature removal on all training samples, in order."""

    iterations: list[Iteration]
    purpose: Literal["removal"] = "removal"


@dataclass(frozen=True)
class SplitAccuracies:
    """For each of some splits, iterations × (accuracy, balanced accuracy)."""

    accuracies: list[Floats]
    purpose: Literal["splits"] = "splits"


Task: TypeAlias = Annotated[RemoveFeatures | RemoveOnSplits, Field(discriminator="purpose")]
Part: TypeAlias = Annotated[Iterations | SplitAccuracies, Field(discriminator="purpose")]


class FeatureRemoval(Analysis[Request, Task, Part, Result]):
    """Fit a sparse classifier, remove its genes and repeat, and suggest where to stop."""

    task_type, part_type = Task, Part

    def __init__(self, request: Request, workspace: Workspace) -> None:
        super().__init__(request, workspace)
        self.data = RemovalData(request.analysis_sets(workspace), request, workspace, self.seed)

    def plan(self) -> list[Task]:
        """One removal on all training samples, and the splits that suggest the stop."""
        self.data.require_like_scale()
        return [
            RemoveFeatures(),
            *map(RemoveOnSplits, self.data.trial_blocks(self.request.stop_splits)),
        ]

    def run(self, task: Task) -> Part:
        """The classifiers on all training samples, or some splits' validation accuracies."""
        if isinstance(task, RemoveFeatures):
            return Iterations(self.data.iterations())
        splits = (self.data.trials[number] for number in range(*task.splits))
        return SplitAccuracies([split_accuracies(split, self.request) for split in splits])

    def assemble(self, parts: Sequence[Part]) -> Result:
        """The classifiers, with the stop that the splits suggest."""
        iterations = next(part.iterations for part in parts if isinstance(part, Iterations))
        splits = [each for p in parts if isinstance(p, SplitAccuracies) for each in p.accuracies]
        stop = suggest_stop(splits, len(iterations), self.request)
        findings, no_evidence = self.data.findings(), [] if stop.iteration else [NO_EVIDENCE]
        return Result(
            findings=ordered([*no_evidence, *self.data.copies_of_outcome, *findings]),
            outcome=self.data.analysis_sets.outcome_reading,
            setting=self.data.setting(),
            iterations=iterations,
            notices=texts(findings),
            suggested_stop=stop.iteration,
            stop_reason=stop.reason,
            validation=stop.curve,
        )

"""What every analysis is: tasks that can run anywhere, and a result assembled from their parts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from pydantic import JsonValue

from models.analyses.identifiers import Identifiers
from models.analyses.repository import NewModel, Workspace
from models.analyses.request import JobRequest
from models.arrays import Floats
from models.data.analysis_set import AnalysisSet
from models.data.study import Study
from models.evidence.results.evidence import Assessment
from models.evidence.results.sample_predictions import SamplePredictions
from models.fields import Frozen
from models.scoring.locked import LockedModel
from models.scoring.stored_model import ModelCard, StoredModel
from models.scoring.training_samples import training_profiles
from models.seed import Seed

RequestT = TypeVar("RequestT", bound=JobRequest)
TaskT = TypeVar("TaskT")
PartT = TypeVar("PartT")
ResultT = TypeVar("ResultT", bound=Frozen)
RECORDED_VERSIONS = ("riskfold", "numpy", "scipy", "scikit-learn", "lifelines")


class Analysis(ABC, Generic[RequestT, TaskT, PartT, ResultT]):
    """One request on its inputs. An instance holds what all of the request's tasks share.

    Each step may run more than once, in any process, so it depends on its arguments and on the
    request alone. Random streams are keyed by fold, shuffle or trial, and never by task.
    """

    task_type: ClassVar[Any]
    part_type: ClassVar[Any]
    """The types of the tasks and of their parts, by which a scheduler stores them."""

    def __init__(self, request: RequestT, workspace: Workspace) -> None:
        self.request = request
        self.workspace = workspace
        self.seed = Seed(request.seed)

    @abstractmethod
    def plan(self) -> Sequence[TaskT]:
        """The first round's tasks, which are independent of each other."""

    @abstractmethod
    def run(self, task: TaskT) -> PartT:
        """One task's part of the result."""

    @abstractmethod
    def assemble(self, parts: Sequence[PartT]) -> ResultT | list[TaskT]:
        """The result, or another round's tasks. `parts` are all so far, in their tasks' order."""

    def load(self, analysis_set: AnalysisSet, dtype: DTypeLike = np.float32) -> Study:
        """An analysis set with its expression.

        Single precision halves the time and memory of learning, and exceeds any assay's.
        """
        expression = self.workspace.expression(analysis_set.cohort, analysis_set.rows, dtype)
        return analysis_set.study(expression)

    def add_model(
        self,
        locked: LockedModel,
        trained_on: AnalysisSet,
        expression: Floats,
        identifiers: Identifiers,
        assessment: Assessment,
        samples: SamplePredictions,
        *,
        method: str,
        options: dict[str, JsonValue],
        chosen: dict[str, JsonValue],
        stability: Floats | None = None,
        name: str | None = None,
        completed: Callable[[NewModel], NewModel] = lambda new: new,
    ) -> str:
        """Hand a trained model to the workspace, for its id. `expression` is `trained_on`'s.

        `completed` adds what only this analysis knows.
        """
        request = self.request
        general = request.model_dump(mode="json", include={"kind", "group_column"})
        card = ModelCard(
            method=method,
            outcome=trained_on.outcome_columns,
            options={
                **general,
                "where": request.samples.model_dump(mode="json")["where"],
                **options,
            },
            chosen=chosen,
            seed=request.seed,
            cohort_hash=self.workspace.cohort_hash(trained_on.cohort),
            versions={package: version(package) for package in RECORDED_VERSIONS},
            evidence=assessment.evidence,
        )
        model = StoredModel(
            card, locked, assessment.curves, stability=stability, **vars(identifiers)
        )
        profiles = training_profiles(locked, trained_on.samples, expression)
        new = NewModel(model, samples, name or request.name, trained_on.cohort, profiles)
        return self.workspace.add_model(completed(new))

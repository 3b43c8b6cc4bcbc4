"""`train` on several cohorts: each fold aligns them afresh, and the model has a calibration for each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.analyses.cross_validation.baselines import cohort_risk_maps
from models.analyses.cross_validation.procedure import FitWithRiskMap, learn_risk_map
from models.analyses.repository import NewModel, Workspace
from models.analyses.train.aligned_cohorts import AlignedCohorts
from models.analyses.train.alignment import CommonScale
from models.analyses.train.analysis import Train
from models.analyses.train.own_refusals import own_refusals
from models.analyses.train.request import TrainRequest
from models.analyses.train.tasks import FinalModel
from models.arrays import Floats, Ints
from models.data.analysis_set import AnalysisSet
from models.data.resampling.folds import Split
from models.data.stacked_set import of_cohort
from models.data.strata import StratumMeans, centred_within
from models.data.study import Study
from models.evidence.held_out import CohortRows, EvidenceContext
from models.findings import Finding, note
from models.hashing import content_hash
from models.scoring.locked import LockedModel
from models.scoring.training_cohort import Baseline, TrainingCohort
from models.scoring.training_samples import training_profiles
from models.stats.risk_curve import AnyRiskMap
from models.stats.risk_map import RiskMap

ALIGNED_ON_ITSELF = note(
    "aligned_on_own_expression",
    "Each cohort left out was aligned on its own expression, without its outcomes. So the evidence "
    "speaks for a lab that has a calibration, and does not grade absolute risk.",
)
SAME_COHORTS = note(
    "folds_within_cohorts",
    "Every cohort was in every training set, so the evidence speaks for new patients of these "
    "cohorts' labs, and says little about another hospital or platform.",
)
UNGRADED = "A cohort left out has no baseline risk of its own, so absolute risk was not graded."


def train_analysis(request: TrainRequest, workspace: Workspace) -> Train:
    """The analysis for a request on one cohort or on several."""
    return (PooledTrain if request.is_pooled else Train)(request, workspace)


class PooledTrain(Train):
    """Fit a method on the aligned stack of several cohorts, comparing patients only within each."""

    def _load(self) -> tuple[AnalysisSet, Study]:
        self.pool = AlignedCohorts(self.request, self.workspace)
        self.cohort_index = self.pool.cohort_index
        if self.request.leaves_cohorts_out:
            self.source = "leave_one_cohort_out"
        return self.pool.analysis_set, self.pool.study(np.arange(self.pool.cohort_index.size))

    def _study_of(self, split: Split) -> Study:
        return self.pool.study(split.train)

    def _locked(self, final: FitWithRiskMap) -> tuple[LockedModel, tuple[TrainingCohort, ...]]:
        study, index = self.study, self.pool.cohort_index
        model, everyone = super()._locked(final)[0], np.arange(index.size)
        # Folds measure covariates from their cohort's mean, and the stored model from that of all.
        terms = _filled_by_cohort(study.covariates, model.covariate_scale.mean, index)
        stored = model.scores(study.expression, terms)
        shift = stored - centred_within(stored, index)
        scores = final.inner_scores + shift
        pooled = learn_risk_map(study, everyone, scores)
        maps = cohort_risk_maps(study, everyone, scores, index)
        cutoffs = model.cutoffs
        baselines = [
            Baseline(own, _cutoffs(own, cutoffs + shift[index == k][0])) for k, own in maps.items()
        ]
        model = replace(model, risk_map=pooled, cutoffs=_cutoffs(pooled, cutoffs))
        return model, self._training_cohorts(baselines)

    def _as_uploaded(self) -> Floats:
        return np.vstack([each.expression for each in self.pool.cohorts])

    def _training_cohorts(self, baselines: list[Baseline]) -> tuple[TrainingCohort, ...]:
        pool, cohorts = self.pool, []
        common = CommonScale.of(pool.scales)
        for part, label, columns, scale, baseline in zip(
            pool.analysis_set.parts,
            pool.analysis_set.labels,
            pool.columns,
            pool.scales,
            baselines,
            strict=True,
        ):
            platform = tuple(part.annotation.features[k] for k in columns)
            name = None if label == part.cohort else label
            digest = self.workspace.cohort_hash(part.cohort)
            own = (platform, common.correction(scale), baseline, len(part.left_out))
            cohorts.append(TrainingCohort(part.cohort, name, digest, *own))
        return tuple(cohorts)

    def _own_refusals(self, model: LockedModel, cohorts: Sequence[TrainingCohort]) -> list[Finding]:
        return [
            of_cohort(cohort.label, found)
            for cohort, own in zip(cohorts, self.pool.cohorts, strict=True)
            for found in own_refusals(model, own.expression, cohort.correction)
        ]

    def _fold_names(self) -> list[int | str]:
        if not self.request.leaves_cohorts_out:
            return super()._fold_names()
        return [self.pool.analysis_set.parts[k].cohort for k in self.pool.cohort_index]

    def _context(self, final: FinalModel) -> EvidenceContext:
        context, left_out = super()._context(final), self.request.leaves_cohorts_out
        ids, names = zip(*((each.cohort, each.name) for each in final.cohorts), strict=True)
        return replace(
            context,
            findings=(*context.findings, ALIGNED_ON_ITSELF if left_out else SAME_COHORTS),
            why_ungraded=UNGRADED if left_out else None,
            cohorts=CohortRows(ids, names, self.pool.cohort_index),
        )

    def _completed(self, new: NewModel, final: FinalModel) -> NewModel:
        """Near copies of training samples are known once calibrated, so profiles are too."""
        locked, samples = final.model, self.analysis_set.samples
        centred = self.study.expression - locked.preprocessing.mean.astype(
            self.study.expression.dtype
        )
        items = {item.cohort: item for item in self.request.cohorts}
        used = [items[each.cohort].model_dump(mode="json") for each in final.cohorts]
        options = new.model.card.options | {"where": {}, "cohorts": used}
        if self.request.leaves_cohorts_out and isinstance(plan := options["validation"], dict):
            options["validation"] = plan | {"folds": "leave_one_cohort_out"}
        card = new.model.card.model_copy(
            update={
                "cohort_hash": content_hash(*sorted(each.hash.encode() for each in final.cohorts)),
                "options": options,
            }
        )
        model = replace(new.model, card=card, cohorts=final.cohorts)
        return replace(new, model=model, profiles=training_profiles(locked, samples, centred))


def _filled_by_cohort(terms: Floats, mean: Floats, cohorts: Ints) -> Floats:
    """Samples × terms, with a gap at its cohort's mean, or at `mean` if that has no value at all."""
    gaps = np.isnan(terms)
    own = StratumMeans.of(np.nan_to_num(terms - mean), cohorts, gaps).means
    return np.where(gaps, mean + np.array([own[k] for k in cohorts.tolist()]), terms)


def _cutoffs(risk_map: AnyRiskMap, of_risk_groups: Floats) -> Floats:
    """Classes are cut where they are equally likely."""
    return np.array([risk_map.even_odds]) if isinstance(risk_map, RiskMap) else of_risk_groups

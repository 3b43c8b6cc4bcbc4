"""`validate` is quick, so it has no tasks between its plan and its assembly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.analyses.analysis import Analysis
from models.analyses.batch_correction import CalibrationRequest, correct_batch
from models.analyses.locked_evidence import locked_evidence
from models.analyses.validate import caveats
from models.analyses.validate.compare_with import comparison, other_model, scores_of_same_samples
from models.analyses.validate.new_patients import new_patients
from models.analyses.validate.request import (
    OWN,
    Request,
    Result,
    ResultWithSamples,
    ValidatedCohort,
)
from models.analyses.validate.scored_cohort import ScoredCohort, score_cohort
from models.analyses.validate.shared_genes import gene_findings
from models.analyses.validate.validated_before import validated_before
from models.data.analysis_set import AnalysisSet
from models.data.cohort import Cohort
from models.data.patient_flow import Exclusion
from models.data.same_patient.independence import FEWEST_REMAINING
from models.data.same_patient.repeated_between import REPEATED, analysed_samples, without_repeats
from models.data.stacked_set import of_cohort, stack
from models.evidence.held_out import CohortRows, EvidenceContext
from models.evidence.model_comparison import ModelComparison
from models.findings import Finding, note, texts
from models.methods.published.matching import PUBLISHED
from models.scoring.predictor import Predictor


@dataclass(frozen=True)
class _Part:
    """One listed cohort, scored."""

    label: str
    scored: ScoredCohort
    findings: list[Finding]


class Validate(Analysis[Request, None, None, Result]):
    """A locked model's evidence on other patients, each checked as a prediction would be."""

    task_type = part_type = None

    def plan(self) -> list[None]:
        """No tasks: `assemble` does all the work."""
        return []

    def run(self, task: None) -> None:
        """There are no tasks."""

    def assemble(self, parts: Sequence[None]) -> Result:
        """Score the new patients, and report the evidence with what limits it."""
        request, stored = self.request, self.workspace.model(self.request.model)
        listed = [self._part(*each) for each in request.by_cohort(self.workspace)]
        cohorts, findings = _distinct(self._counted_once(listed))
        sets = [each.scored.analysis_set for each in cohorts]
        analysis_set = stack(sets, [each.label for each in cohorts]) if sets[1:] else sets[0]
        findings += [self._named(each, finding) for each in cohorts for finding in each.findings]
        # With a training cohort's calibration, the model has that cohort's baseline risk.
        model = cohorts[0].scored.predictor.stored.locked
        model, ungraded = caveats.at_horizon(
            model, analysis_set.outcome_columns, stored.card.outcome
        )
        if request.calibration == OWN:
            ungraded = caveats.own_calibration(stored.locked, len(cohorts))
        findings += [ungraded] if ungraded else []
        gene_scores = [own for each in cohorts if (own := each.scored.gene_scores()) is not None]
        assessment, predictions = locked_evidence(
            model,
            analysis_set,
            np.concatenate([each.scored.scores for each in cohorts]),
            "independent_cohort",
            EvidenceContext(
                findings=tuple(findings),
                why_ungraded=ungraded.text if ungraded else None,
                adjust_for=request.adjust_for,
                subgroups=request.subgroups,
                treatment=request.treatment,
                cohorts=_cohort_rows(cohorts) if isinstance(request.data, list) else None,
            ),
            np.concatenate(gene_scores) if gene_scores else None,
        )
        return ResultWithSamples(
            evidence=assessment.evidence,
            curves=assessment.curves,
            outcome_columns=analysis_set.outcome_columns,
            cohorts=[self._described(each.scored) for each in cohorts],
            comparisons=[self._against(m, cohorts, analysis_set) for m in request.compare_with],
            left_out=[out for each in cohorts for out in self._left_out(each.scored)],
            findings=assessment.evidence.findings,
            notices=texts(findings),
            sample_predictions=predictions.samples,
        )

    def _part(self, label: str, alone: Request) -> _Part:
        with self.request.naming(label):
            selected = alone.analysis_set(self.workspace)
            analysis_set, findings = new_patients(selected, alone.model, self.workspace)
            predictor = self._predictor(alone)
            scored = score_cohort(
                predictor, analysis_set, self.load(analysis_set, float).expression
            )
        if (calibration := alone.stored_calibration) and predictor.batch:
            on_outcomes = self.workspace.calibrated_on_outcomes(alone.model, calibration)
            references = predictor.batch.made_on(scored.expression)
            findings += caveats.calibrated_on_these(references, on_outcomes=on_outcomes)
            findings += predictor.findings
        listed = [item.cohort for item in self.request.cohorts]
        findings += gene_findings(predictor, analysis_set.annotation, scored.missing_weight, listed)
        findings += caveats.many_refused(scored) + caveats.copies_of_outcome(scored)
        if predictor.stored.card.method == "published":
            findings.append(PUBLISHED)
        return _Part(label, scored, findings)

    def _against(self, model: str, cohorts: list[_Part], stacked: AnalysisSet) -> ModelComparison:
        """Another model is scored and checked as the validated one was."""
        requests, pairs = dict(self.request.by_cohort(self.workspace)), []
        findings: list[Finding] = []
        for own in cohorts:
            scored = None
            with other_model(model):
                other = self._part(own.label, requests[own.label].of_other(model))
                scored = other.scored
                findings += [self._named(other, each) for each in other.findings]
            pairs.append([own.scored.scores, scores_of_same_samples(own.scored, scored)])
        return comparison(stacked, np.hstack(pairs).T, model, findings)

    def _predictor(self, alone: Request) -> Predictor:
        """Its own calibration takes all of a cohort's selected samples, with an outcome or not."""
        if alone.calibration != OWN:
            return self.workspace.predictor(alone.model, alone.calibration)
        asked = CalibrationRequest(data=alone.samples, same_case_mix=True)
        batch = correct_batch(self.workspace, alone.model, asked).batch
        return Predictor(self.workspace.model(alone.model), batch)

    def _counted_once(self, listed: list[_Part]) -> list[_Part]:
        """Each cohort without the patients of those before it."""
        if len(listed) < 2:
            return listed
        sets = [each.scored.analysis_set for each in listed]
        kept = without_repeats(
            sets, list(map(self._samples, sets)), [each.label for each in listed]
        )
        return [
            replace(each, scored=each.scored.only(rest))
            for each, rest in zip(listed, kept, strict=True)
        ]

    def _named(self, part: _Part, finding: Finding) -> Finding:
        return of_cohort(part.label, finding) if len(self.request.cohorts) > 1 else finding

    def _described(self, scored: ScoredCohort) -> ValidatedCohort:
        cohort, own = scored.analysis_set.cohort, self._samples(scored.analysis_set)
        return ValidatedCohort(
            cohort=cohort,
            name=self.workspace.cohort_name(cohort),
            hash=self.workspace.cohort_hash(cohort),
            missing_weight=scored.missing_weight,
            same_patients_as=validated_before(self.workspace, self.request.model, cohort, own),
        )

    def _samples(self, part: AnalysisSet) -> Cohort:
        return analysed_samples(part, part.annotation, self.load(part, float).expression)

    def _left_out(self, scored: ScoredCohort) -> list[Exclusion]:
        cohort = scored.analysis_set.cohort if isinstance(self.request.data, list) else None
        return [out.model_copy(update={"cohort": cohort}) for out in scored.analysis_set.left_out]


def _distinct(listed: list[_Part]) -> tuple[list[_Part], list[Finding]]:
    """The cohorts that are not an earlier one again, and a note on each that is."""
    kept, findings = [], []
    for each in listed:
        own = each.scored.analysis_set
        repeated = sum(out.reason == REPEATED for out in own.left_out)
        if own.rows.size >= min(repeated, FEWEST_REMAINING):
            kept.append(each)
            continue
        text = (
            f'Cohort "{each.label}" was left out: {repeated:,} of its {repeated + own.rows.size:,} '
            "samples are of patients of the cohorts listed before it."
        )
        findings.append(note("repeated_between_cohorts", text))
    return kept, findings


def _cohort_rows(cohorts: list[_Part]) -> CohortRows:
    ids = tuple(each.scored.analysis_set.cohort for each in cohorts)
    names = (None if each.label in ids else each.label for each in cohorts)
    sizes = [each.scored.scores.size for each in cohorts]
    return CohortRows(ids, tuple(names), np.repeat(np.arange(len(ids)), sizes))

"""The expression of several training cohorts, and their alignment for any training set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from models.analyses.repository import Repository
from models.analyses.train.alignment import CohortScale, CommonScale
from models.analyses.train.cohort_sets import CohortSets, select_cohorts, why_too_small
from models.analyses.train.request import TrainRequest
from models.arrays import Floats, Ints
from models.data.analysis_set import AnalysisSet
from models.data.cohort import Annotation
from models.data.gene_roles import GeneRoles
from models.data.same_patient.repeated_between import analysed_samples, without_repeats
from models.data.study import Study
from models.errors import InputError, listed
from models.findings import Finding, note


class AlignedCohorts:
    """A request's cohorts on the genes that they share, with each patient once."""

    def __init__(self, request: TrainRequest, repository: Repository) -> None:
        sets = select_cohorts(request.each_cohort(repository), repository)
        values = [repository.expression(part.cohort, part.rows, np.float32) for part in sets.parts]
        columns = sets.columns([np.nansum(each, axis=0) for each in values])
        values = [each.take(own, axis=1) for each, own in zip(values, columns, strict=True)]
        genes = sets.shared(columns)
        sets, values, kept = _each_patient_once(sets, genes, values)
        self.columns: Ints = columns[kept]
        """Cohorts × shared genes: each cohort's own column."""
        self.analysis_set = sets.stacked(genes, request.outcome, request.covariates)
        self.cohort_index = self.analysis_set.cohort_index
        self.roles = request.gene_roles(repository, self.analysis_set)
        self.cohorts = [
            _own_study(*each, genes, self.roles)
            for each in zip(sets.parts, values, self.columns, strict=True)
        ]
        """Each cohort's samples × the shared genes, as uploaded."""
        self._short = request.options.max_features is not None

    @cached_property
    def scales(self) -> list[CohortScale]:
        """Each cohort's scale, learned from all its samples."""
        return [
            CohortScale.of(each, np.arange(len(each.expression)), short=self._short)
            for each in self.cohorts
        ]

    def study(self, training: Ints) -> Study:
        """All samples, aligned as the `training` rows alone decide.

        A cohort with none of them is aligned on its own expression, and has no say in the scale.
        """
        trains = np.isin(np.arange(self.cohort_index.size), training)
        masks = [trains[self.cohort_index == k] for k in range(len(self.cohorts))]
        scales = [
            CohortScale.of(cohort, np.flatnonzero(mask), short=self._short)
            if mask.any() and not mask.all()
            else self.scales[k]
            for k, (cohort, mask) in enumerate(zip(self.cohorts, masks, strict=True))
        ]
        of_training = list(compress(scales, map(np.any, masks)))
        common, roles = CommonScale.of(of_training), replace(self.roles, reference=None)
        offered = np.all([each.offered for each in of_training], axis=0)
        if roles.panel is None and offered.any() and not offered.all():
            roles = GeneRoles(np.flatnonzero(offered))
        pairs = zip(self.cohorts, scales, strict=True)
        aligned = np.vstack([common.aligned(each.expression, scale) for each, scale in pairs])
        return replace(self.analysis_set.study(aligned), gene_roles=roles)


def _own_study(
    part: AnalysisSet, values: Floats, columns: Ints, genes: Annotation, roles: GeneRoles
) -> Study:
    """Reference genes are the request's, or else those that the cohort's own file marks."""
    marked = GeneRoles.of(part.annotation).reference
    if roles.reference is None and marked is not None:
        roles = replace(roles, reference=np.flatnonzero(np.isin(columns, marked)))
    return replace(part.study(values), gene_ids=genes.gene_ids, gene_roles=roles)


def _each_patient_once(
    sets: CohortSets, genes: Annotation, values: Sequence[Floats]
) -> tuple[CohortSets, list[Floats], list[bool]]:
    """The sets and their values without repeated patients, and which cohorts have enough left."""
    cohorts = [analysed_samples(part, genes, x) for part, x in zip(sets.parts, values, strict=True)]
    parts = without_repeats(sets.parts, cohorts, sets.labels)
    kept = [not why_too_small(part) for part in parts]
    findings: tuple[Finding, ...] = ()
    if dropped := [label for label, stays in zip(sets.labels, kept, strict=True) if not stays]:
        text = f"All or nearly all patients of {listed(dropped)} are in an earlier cohort too"
        if sum(kept) < 2:
            raise InputError("not_independent", f"{text}. Train on the first cohort alone.")
        findings = (note("cohort_repeats_others", f"{text}, so it was left out whole."),)
    rest = [
        x if after.rows.size == len(x) else x[np.isin(before.rows, after.rows)]
        for x, before, after in compress(zip(values, sets.parts, parts, strict=True), kept)
    ]
    remaining = CohortSets(list(compress(parts, kept)), list(compress(sets.labels, kept)), findings)
    return remaining, rest, kept

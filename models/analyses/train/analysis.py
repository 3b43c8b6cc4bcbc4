"""`train`: the stored model, each outer fold and the permutations, and the evidence from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from pydantic import JsonValue

from models.analyses.analysis import Analysis
from models.analyses.cross_validation import nested
from models.analyses.cross_validation.locking import lock_fit
from models.analyses.cross_validation.nested import RealFold
from models.analyses.cross_validation.procedure import FitWithRiskMap, Procedure, fit_with_risk_map
from models.analyses.cross_validation.stratum_shift import remaining_shift
from models.analyses.identifiers import Identifiers
from models.analyses.repository import NewModel, Workspace
from models.analyses.train import controls
from models.analyses.train.own_refusals import own_refusals
from models.analyses.train.published import signature_findings
from models.analyses.train.request import Result, TrainRequest
from models.analyses.train.tasks import (
    Block,
    CovariateScores,
    FinalModel,
    FitCovariatesAlone,
    FitFinalModel,
    FitFold,
    FitPermutations,
    FitRandomSignatures,
    FoldScores,
    Part,
    PermutedScores,
    RandomSignatureScores,
    Task,
)
from models.arrays import Floats, Ints
from models.data import clinical
from models.data.analysis_set import AnalysisSet
from models.data.resampling.folds import Split, split_at
from models.data.resampling.permutations import Permutations, as_permutations, shuffled_rows
from models.data.study import Study
from models.evidence.conclusions.outcome_copies import outcome_copies
from models.evidence.held_out import CrossValidation, EvidenceContext
from models.evidence.loading import loading_findings
from models.evidence.pooling import mean_by, pool
from models.evidence.results.evidence import RandomSignatures, Source
from models.evidence.samples import evidence_of
from models.findings import Finding
from models.scoring.locked import LockedModel
from models.scoring.training_cohort import TrainingCohort
from models.stats.permutation_test import PermutationTest

# Keeps a task of random signatures about as long as the others.
MOST_SIGNATURES_PER_TASK = 25


class Train(Analysis[TrainRequest, Task, Part, Result]):
    """Fit a method on all patients, and measure it by nested cross-validation and permutation."""

    task_type, part_type = Task, Part
    source: Source = "nested_cross_validation"
    cohort_index: Ints | None = None
    """Each sample's cohort, where there are several."""

    def __init__(self, request: TrainRequest, workspace: Workspace) -> None:
        super().__init__(request, workspace)
        self.analysis_set, self.study = self._load()
        self.procedure = Procedure(request.options, request.quantiles)
        self.folds = request.folds(self.analysis_set, request.options.default_repeats)
        """Repeats × samples: each sample's outer fold."""
        self.n_folds = int(self.folds.max() + 1)
        roles = self.study.gene_roles
        sizes = (request.options.max_features, 0 if roles.panel is None else roles.panel.size)
        self.signature_size = min(filter(None, sizes), default=0)

    def plan(self) -> list[Task]:
        request, options = self.request, self.procedure.options
        places = list(np.ndindex(len(self.folds), self.n_folds))
        count = request.permutations + 1 if request.permutations else 0
        blocks = _blocks(count, options.shuffles_per_task)
        shared = blocks[0] if blocks and self.procedure == Procedure(options.lighter()) else None
        tasks: list[Task] = [FitFinalModel(), *(FitFold(r, k, shared) for r, k in places)]
        covariates = self.analysis_set.variables.covariates
        if covariates:
            tasks.append(FitCovariatesAlone())
        if blocks and options.learns_weights and 0 < self.signature_size < self._usable_genes.size:
            most = np.clip(options.shuffles_per_task // self.n_folds, 1, MOST_SIGNATURES_PER_TASK)
            tasks += map(FitRandomSignatures, _blocks(request.random_signatures, int(most)))
        tests = (False, True) if covariates else (False,)
        for block, genes_only in product(blocks[1:] if shared else blocks, tests):
            tasks += [FitPermutations(r, k, block, genes_only) for r, k in places]
        return tasks

    def run(self, task: Task) -> Part:
        study, procedure = self.study, self.procedure
        match task:
            case FitFinalModel():
                everyone = np.arange(len(study.expression))
                final = fit_with_risk_map(study, everyone, procedure, self.seed.child("model"))
                return self._final_model(final)
            case FitFold(repeat, fold, block):
                return self._fold(split_at(self.folds, repeat, fold, self.seed), block)
            case FitPermutations(repeat, fold, block, genes_only):
                split = split_at(self.folds, repeat, fold, self.seed)
                permutations = self._permutations(block, genes_only=genes_only)
                score = nested.fold_gene_scores if genes_only else nested.fold_scores
                held_out = score(self._study_of(split), split, procedure.lighter(), permutations)
                return PermutedScores(block, genes_only, held_out)
            case FitCovariatesAlone():
                splits = self._splits(len(self.folds))
                return CovariateScores(controls.covariates_alone(study, splits))
            case FitRandomSignatures(block):
                seeds = (self.seed.child("signature", number) for number in range(*block))
                among, size = self._usable_genes, self.signature_size
                lists = [np.sort(s.stream().choice(among, size, replace=False)) for s in seeds]
                found = controls.random_signatures(study, self._splits(1), procedure.options, lists)
                return RandomSignatureScores(found)

    def assemble(self, parts: Sequence[Part]) -> Result:
        analysis_set = self.analysis_set
        final = next(part for part in parts if isinstance(part, FinalModel))
        folds = [part.real for part in parts if isinstance(part, FoldScores)]
        rows = np.concatenate([fold.held_out.rows for fold in folds])
        sites = self._sites
        genes_alone = [fold.genes_alone for fold in folds if fold.genes_alone is not None]
        risks = [fold.risks for fold in folds if fold.risks is not None]
        assessment, samples = evidence_of(
            final.model.variables,
            final.model.groups,
            analysis_set,
            self.study,
            self.source,
            pool([fold.held_out for fold in folds], np.arange(analysis_set.rows.size)),
            mean_by(rows, np.concatenate([fold.probability for fold in folds])),
            folds=self._fold_names(),
            sites=[sites[fold] for fold in self.folds[0]] if sites else [],
            cross_validation=self._cross_validation(parts, folds),
            risks=mean_by(rows, np.concatenate(risks)) if risks else None,
            gene_scores=mean_by(rows, np.concatenate(genes_alone)) if genes_alone else None,
            context=self._context(final),
        )
        model = self.add_model(
            final.model,
            analysis_set,
            self.study.expression,
            final.identifiers,
            assessment,
            samples,
            method=self.procedure.options.method,
            options=self._options_as_used(),
            chosen=final.chosen,
            stability=self._selection_frequency(folds)[final.model.scorer.features],
            completed=lambda new: self._completed(new, final),
        )
        evidence = assessment.evidence
        return Result(
            findings=evidence.findings, model=model, evidence=evidence, chosen=final.chosen
        )

    def _load(self) -> tuple[AnalysisSet, Study]:
        analysis_set = self.request.analysis_set(self.workspace)
        roles = self.request.gene_roles(self.workspace, analysis_set)
        return analysis_set, replace(self.load(analysis_set), gene_roles=roles)

    def _study_of(self, split: Split) -> Study:
        """The study as one fold sees it."""
        return self.study

    def _fold(self, split: Split, block: Block | None) -> FoldScores:
        shared = block and self._permutations(block, genes_only=False)
        adjusted = block if self.analysis_set.variables.covariates else None
        of_genes = adjusted and self._permutations(adjusted, genes_only=True)
        real = nested.real_fold(
            self._study_of(split), split, self.procedure, shared, self.cohort_index, of_genes
        )
        permuted = tuple(
            PermutedScores(block, genes_only, scores)
            for genes_only, scores in ((False, real.shuffled), (True, real.genes_shuffled))
            if block and scores
        )
        return FoldScores(replace(real, shuffled=None, genes_shuffled=None), permuted)

    def _final_model(self, final: FitWithRiskMap) -> FinalModel:
        options, chosen = self.procedure.options, final.fitted.fits.first().chosen
        model, cohorts = self._locked(final)
        findings = (
            *self._copies_of_outcome(),
            *self._own_refusals(model, cohorts),
            *loading_findings(model.normalisation),
            *signature_findings(options, chosen, model.variables.features),
        )
        identifiers = Identifiers.of(model, self.analysis_set, self._as_uploaded())
        shift = remaining_shift(model, self.study)
        return FinalModel(model, chosen, shift, cohorts, identifiers, findings)

    def _locked(self, final: FitWithRiskMap) -> tuple[LockedModel, tuple[TrainingCohort, ...]]:
        given = not self.procedure.options.learns_weights
        return lock_fit(self.study, self.analysis_set.variables, final, keep_weights=given), ()

    def _as_uploaded(self) -> Floats:
        return self.study.expression

    def _completed(self, new: NewModel, final: FinalModel) -> NewModel:
        """The model as it is stored."""
        return new

    @cached_property
    def _sites(self) -> list[str]:
        column = self.request.validation.fold_column
        return list(clinical.categories(self.analysis_set.cells(column)).values()) if column else []

    def _fold_names(self) -> list[int | str]:
        """Each sample's fold in the first repeat."""
        names = [int(site) if site.isdecimal() else site for site in self._sites]
        return [names[fold] if names else int(fold) + 1 for fold in self.folds[0]]

    def _context(self, final: FinalModel) -> EvidenceContext:
        return EvidenceContext(
            adjust_for=self.request.adjust_for,
            subgroups=self.request.subgroups,
            treatment=self.request.treatment,
            findings=final.findings,
        )

    def _own_refusals(self, model: LockedModel, cohorts: Sequence[TrainingCohort]) -> list[Finding]:
        return own_refusals(model, self.study.expression)

    def _copies_of_outcome(self) -> list[Finding]:
        variables = self.analysis_set.variables
        names, study = variables.features, self.study
        if (offered := study.gene_roles.offered) is not None:
            names, study = tuple(names[k] for k in offered), study.with_genes(offered)
        return outcome_copies(study, names, variables.covariates)

    @cached_property
    def _usable_genes(self) -> Ints:
        return controls.usable_genes(self.study)

    @cached_property
    def _shuffled_rows(self) -> Ints:
        return shuffled_rows(self.study, range(self.request.permutations + 1), self.seed)

    def _permutations(self, block: Block, *, genes_only: bool) -> Permutations:
        return as_permutations(self._shuffled_rows[slice(*block)], genes_only=genes_only)

    def _splits(self, repeats: int) -> list[Split]:
        places = np.ndindex(repeats, self.n_folds)
        return [split_at(self.folds, repeat, fold, self.seed) for repeat, fold in places]

    def _selection_frequency(self, folds: Sequence[RealFold]) -> Floats:
        """For each of the cohort's features, the share of the folds whose model used it."""
        used = np.concatenate([fold.features for fold in folds])
        return np.bincount(used, minlength=self.study.expression.shape[1]) / len(folds)

    def _options_as_used(self) -> dict[str, JsonValue]:
        request, given = self.request, self.request.validation
        validation = given.model_dump() | {
            "folds": self.n_folds,
            "repeats": len(self.folds),
            "permutations": request.permutations,
            "strata_column": self.analysis_set.strata_column,
        }
        own = request.model_dump(
            mode="json",
            include={
                "features",
                "reference_genes",
                "exclude",
                "shared_with",
                "risk_groups",
                "cutoff_quantile",
            },
        )
        own["covariates"] = [each.name for each in self.analysis_set.variables.covariates]
        return {**own, "validation": validation, **self.procedure.options.model_dump(mode="json")}

    def _cross_validation(self, parts: Sequence[Part], folds: list[RealFold]) -> CrossValidation:
        options = self.procedure.options
        full, light = options.model_dump(mode="json"), options.lighter().model_dump(mode="json")
        alone = (part.scores for part in parts if isinstance(part, CovariateScores))
        return CrossValidation(
            test=self._permutation_test(parts, genes_only=False),
            genes_test=self._permutation_test(parts, genes_only=True),
            setting={k: v for k, v in light.items() if v != full[k] and self.request.permutations},
            covariates_alone=next(alone, None),
            random_signatures=self._rank_among_random(parts, folds),
            stratum_shift=next(p.stratum_shift for p in parts if isinstance(p, FinalModel)),
        )

    def _permutation_test(
        self, parts: Sequence[Part], *, genes_only: bool
    ) -> PermutationTest | None:
        by_block = defaultdict(list)
        for part in parts:
            for each in part.permuted if isinstance(part, FoldScores) else [part]:
                if isinstance(each, PermutedScores) and each.genes_only == genes_only:
                    by_block[each.permutations].append(each.held_out)
        blocks = [(folds, self._shuffled_rows[slice(*block)]) for block, folds in by_block.items()]
        if not blocks:
            return None
        if genes_only:
            return nested.permutation_test(nested.gain_statistics(self.study, blocks))
        z = [nested.statistics(self.study, *block) for block in blocks]
        return nested.permutation_test(np.concatenate(z))

    def _rank_among_random(
        self, parts: Sequence[Part], folds: list[RealFold]
    ) -> RandomSignatures | None:
        random = [part.discrimination for part in parts if isinstance(part, RandomSignatureScores)]
        if not random:
            return None
        first_repeat = [fold.held_out for fold in folds[: self.n_folds]]
        observed = controls.pooled_discrimination(self.study, first_repeat)
        return controls.rank_among_random(observed, np.concatenate(random), self.signature_size)


def _blocks(count: int, most: int) -> list[Block]:
    """The numbers up to `count` in blocks of about equal size, none larger than `most`."""
    edges = np.linspace(0, count, -(-count // most) + 1).round().astype(int).tolist()
    return list(pairwise(edges))

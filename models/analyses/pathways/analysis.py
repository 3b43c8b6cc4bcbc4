"""`pathways`: the trials, then a second round for the best pathways' pairs, then the test."""

from collections.abc import Sequence

import numpy as np

from models.analyses.analysis import Analysis
from models.analyses.feature_removal.analysis import Iterations, RemoveFeatures
from models.analyses.feature_removal.locked_classifier import for_batch
from models.analyses.feature_removal.removal_data import RemovalData
from models.analyses.feature_removal.results import Iteration
from models.analyses.identifiers import Identifiers
from models.analyses.locked_evidence import locked_evidence
from models.analyses.pathways import baselines, membership, trials
from models.analyses.pathways.assessment import PathwayAssessment
from models.analyses.pathways.final_model import with_risk_map
from models.analyses.pathways.options import PathwayOptions
from models.analyses.pathways.ranking import (
    PathwayRanking,
    pathways_to_pair,
    rank_pairs,
    rank_pathways,
    rank_sparse_selections,
    tie_findings,
)
from models.analyses.pathways.request import RankingWithModel, Request, Result
from models.analyses.pathways.results import BaselineName, Family
from models.analyses.pathways.tasks import (
    FitBaseline,
    FittedBaseline,
    PairResults,
    Part,
    RunTrials,
    Task,
    TrialResults,
    ValidatePairs,
)
from models.analyses.repository import Workspace
from models.evidence.held_out import EvidenceContext
from models.evidence.results.evidence import Evidence
from models.findings import ordered, texts, warning
from models.scoring.scorers import LinearScorer

METHOD: dict[Family, str] = {
    "single": "pathway_svm",
    "pairs": "pathway_pair_svm",
    "sparse_svm": "sparse_selection_svm",
}
NO_EVIDENCE = warning("no_evidence", "There is no evidence that a pathway predicts the outcome.")
SEPARATELY = warning(
    "standardised_separately",
    "The test samples were standardised on their own, so this holds for samples like them only"
    " with a calibration batch.",
)


class Pathways(Analysis[Request, Task, Part, Result]):
    """Rank gene sets and their pairs as classifiers, test them, and store the best of each kind.

    It follows "Cross-validation pathway selection" in O'Hara et al. 2013, BMC Genomics 14:832.
    """

    task_type, part_type = Task, Part

    def __init__(self, request: Request, workspace: Workspace) -> None:
        super().__init__(request, workspace)
        self.data = RemovalData(request.analysis_sets(workspace), request, workspace, self.seed)
        gene_ids, sets = self.data.gene_ids, request.sets(workspace)
        self.membership = membership.match(sets, gene_ids)

    def plan(self) -> list[Task]:
        """The penalised baselines, the trials, and one removal on all training samples."""
        self.data.require_like_scale()
        fits = [FitBaseline("lasso"), FitBaseline("elastic_net")] if self.request.baselines else []
        return [
            *fits,
            *map(RunTrials, self.data.trial_blocks(self.request.trials)),
            RemoveFeatures(),
        ]

    def run(self, task: Task) -> Part:
        """One task's part. Only `RemoveFeatures` scores test samples."""
        data, request = self.data, self.request
        match task:
            case RemoveFeatures():
                return Iterations(data.iterations())
            case RunTrials(block):
                splits = (data.trials[k] for k in range(*block))
                return TrialResults([trials.run_trial(s, self.membership, request) for s in splits])
            case ValidatePairs(block, pathways, usable_genes):
                pairs = []
                for k, gene_index in zip(range(*block), usable_genes, strict=True):
                    present = self.membership.among(gene_index)
                    lists = [present[pathway] for pathway in pathways]
                    pairs.append(trials.validate_pairs(data.trials, k, lists, request.svm_c))
                return PairResults(pairs)
            case FitBaseline(name):
                rule = baselines.penalised_regression(data.split.training, name, self.seed)
                return FittedBaseline(name, rule)

    def assemble(self, parts: Sequence[Part]) -> Result | list[Task]:
        """After the first round, the tasks that validate pairs, if any; then the result."""
        request = self.request
        all_trials = [each for p in parts if isinstance(p, TrialResults) for each in p.trials]
        pairs = [each for p in parts if isinstance(p, PairResults) for each in p.validations]
        single = rank_pathways(all_trials, self.membership, request)
        paired = pathways_to_pair(single, request)
        if len(paired) > 1 and not pairs:
            numbers = [gene_list.pathways[0] for gene_list in paired]
            return [
                ValidatePairs(
                    block, numbers, [trial.usable_genes for trial in all_trials[slice(*block)]]
                )
                for block in self.data.trial_blocks(request.trials)
            ]
        rankings: dict[Family, PathwayRanking] = {
            "single": single,
            "pairs": rank_pairs(all_trials, paired, pairs, request),
            "sparse_svm": rank_sparse_selections(all_trials, request),
        }
        iterations = next(part.iterations for part in parts if isinstance(part, Iterations))
        fitted = (part for part in parts if isinstance(part, FittedBaseline))
        return self._result(rankings, iterations, {each.name: each.rule for each in fitted})

    def _result(
        self,
        rankings: dict[Family, PathwayRanking],
        iterations: list[Iteration],
        baseline_rules: dict[BaselineName, LinearScorer],
    ) -> Result:
        data, request = self.data, self.request
        selected_in = {feature: each.iteration for each in iterations for feature in each.features}
        iteration = np.array([selected_in.get(feature, 0) for feature in data.gene_ids.features])
        assessment = PathwayAssessment(data.split, data.gene_ids, self.membership, iteration)
        rules, reported, panels = {}, {}, []
        for family, ranking in rankings.items():
            rules[family] = assessment.refit(ranking, request.ranking_length, request.svm_c)
            tested = assessment.test_ranking(family, ranking, rules[family])
            model, evidence = None, None
            if ranking.gene_lists:
                best_name, best_rule = ranking.gene_lists[0].name, rules[family][0]
                model, evidence = self._store(family, ranking, best_rule)
                panels.append(assessment.panel(family, best_name, best_rule))
            reported[family] = RankingWithModel(**dict(tested), model=model, evidence=evidence)
        if request.baselines and (best := rules["pairs"] or rules["single"] or rules["sparse_svm"]):
            like_best = (data.split.training, best[0].features.size, request.svm_c)
            top = baselines.top_t_test(*like_best)
            baseline_rules = {
                "top_t_test": top,
                **baseline_rules,
                "svm_rfe": baselines.svm_rfe(*like_best),
            }
            panels.append(assessment.panel("top_t_test", "Top t-test genes", top))
        welch_tests, paired_comparisons = assessment.compare(rules, baseline_rules)
        sets = request.sets(self.workspace)
        findings, of_best = data.findings(), reported["single"].evidence
        return Result(
            findings=ordered([*(of_best.findings if of_best else [NO_EVIDENCE]), *findings]),
            outcome=data.analysis_sets.outcome_reading,
            setting=data.setting(),
            iterations=iterations,
            notices=texts(findings),
            single=reported["single"],
            pairs=reported["pairs"],
            sparse_svm=reported["sparse_svm"],
            overlap=membership.overlap(sets, data.gene_ids),
            pathway_counts=assessment.counts(rankings["single"]),
            panels=panels,
            baselines=[assessment.baseline(name, rule) for name, rule in baseline_rules.items()],
            welch_tests=welch_tests,
            paired_comparisons=paired_comparisons,
        )

    def _store(
        self, family: Family, ranking: PathwayRanking, rule: LinearScorer
    ) -> tuple[str, Evidence]:
        """Store a ranking's best classifier, for the model's id and its test-set evidence."""
        data, request, best = self.data, self.request, ranking.gene_lists[0]
        split, trained_on = data.split, data.analysis_sets.training
        decisions = trials.held_out_decisions(
            data.trials, ranking.best_genes_by_trial, request.svm_c
        )
        model = with_risk_map(data.locked(rule), data.training, decisions)
        tested = for_batch(model, rule, split.held_out_z_scores, data.shared_gene_index)
        scores = tested.scores(data.test.expression, data.test.covariates)
        findings = [SEPARATELY] if request.standardize_test == "separately" else []
        findings += [*data.copies_of_outcome, *tie_findings(ranking), *data.findings()]
        context = EvidenceContext(findings=tuple(findings))
        assessment, predictions = locked_evidence(
            tested, data.analysis_sets.test, scores, "test_set", context
        )
        title = f"Sparse SVM's genes, {best.name}" if family == "sparse_svm" else best.name
        stored = self.add_model(
            model,
            trained_on,
            data.training.expression,
            Identifiers.of(model, trained_on, data.training.expression),
            assessment,
            predictions,
            method=METHOD[family],
            options=request.model_dump(mode="json", include=set(PathwayOptions.model_fields)),
            chosen={"name": best.name, "genes": rule.features.size},
            stability=np.mean(
                [np.isin(rule.features, each) for each in ranking.best_genes_by_trial], axis=0
            ),
            name=": ".join(filter(None, (request.name, title)))[:500],
        )
        return stored, assessment.evidence

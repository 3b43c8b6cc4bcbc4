from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import accuracy
from models.analyses import serial
from models.analyses.compare.folds import with_whole_cohort_filter
from models.analyses.cross_validation.training_fold import training_set
from models.data.assay import infer_assay
from models.data.genes.gene_sets import GeneSets
from models.data.normalisation import row_medians
from models.data.normalisation_rules import learn_normalisation
from models.errors import InputError
from models.options import SelectionOptions
from models.scoring.signature import signature
from models.seed import Seed
from tests.assays.cohorts import FEATURES, LOADING, LOGS, QUICK, VALUES, cohort_of
from tests.auto.cohorts import study_of, survival
from tests.support.service import CENSORED

NEW, NO_TERMS = slice(120, None), np.empty((40, 0))
JOB = {"data": {"cohort": "c"}, "outcome": CENSORED}


def train(cohort, others=None, **options):
    cohorts = {"c": cohort, **(others or {})}
    return serial.train(cohorts, {**JOB, "validation": QUICK, **options}).model


@cache
def model_of(assay, size=None, method="auto"):
    light = {"selection": "coarse"} if method != "auto" else {}
    return train(cohort_of(VALUES[assay]), max_features=size, method=method, **light)


def scores(model, values):
    return model.locked.scores(values[NEW], NO_TERMS)


@pytest.mark.parametrize("assay", VALUES)
def test_each_assay_is_recognised_and_gives_the_model_of_the_logs(assay):
    assert infer_assay(VALUES[assay]) == assay == model_of(assay).locked.normalisation.assay
    own, logged = scores(model_of(assay), VALUES[assay]), scores(model_of("log"), VALUES["log"])
    assert np.corrcoef(own, logged)[0, 1] > 0.9


@pytest.mark.parametrize("size", [None, 10])
@pytest.mark.parametrize("assay", VALUES)
def test_the_formula_gives_the_score_by_hand(assay, size):
    model = model_of(assay, size)
    told, sample = signature(model), dict(zip(FEATURES, VALUES[assay][-1], strict=True))
    python = told.formula.replace("−", "-").replace("×", "*").replace("^", "**")
    term, _, clause = python.removeprefix("score = intercept + Σ ").partition(" over genes")
    names = {"log2": np.log2}
    if clause:
        name, _, rule = clause.removeprefix(", where ").partition(" = ")
        power, _, each = rule.removesuffix(" over reference_genes").partition("median of ")
        median = np.median(
            [
                eval(each, names | {"value": sample[g.feature], **dict(g)})
                for g in told.reference_genes
            ]
        )
        names[name] = 2**median if power else median
    by_hand = sum(eval(term, names | {"value": sample[g.feature], **dict(g)}) for g in told.genes)
    assert told.intercept + by_hand == pytest.approx(scores(model, VALUES[assay])[-1], abs=1e-6)


@pytest.mark.parametrize(("size", "method"), [(None, "auto"), (10, "auto"), (None, "pls")])
@given(st.floats(-3, 3))
def test_the_amount_of_rna_does_not_move_the_score(size, method, doublings):
    for assay, changed in [
        ("counts", VALUES["counts"] * 2**doublings),
        ("ct", VALUES["ct"] - abs(doublings)),
    ]:
        model = model_of(assay, size, method)
        assert scores(model, changed) == pytest.approx(scores(model, VALUES[assay]), abs=1e-6)


def test_an_outcome_that_follows_depth_alone_is_not_predicted():
    up = survival(np.random.default_rng(1), 3 * LOADING[:, 0]).follow_up
    clinical = [{"time": t, "event": int(e)} for t, e in zip(up.time, up.event, strict=True)]
    cohort = cohort_of(VALUES["counts"], slice(None), clinical=clinical)
    outcome = {**CENSORED, "horizon": float(np.median(up.time))}
    raw, normalised = (
        train(cohort, outcome=outcome, transform=choice).card.evidence.c_index
        for choice in ("none", "auto")
    )
    assert normalised < 0.58 < 0.65 < raw


@pytest.mark.parametrize("assay", ["counts", "z_score", "ct"])
def test_held_out_samples_do_not_change_what_is_frozen(assay):
    study = replace(
        study_of(VALUES[assay], survival(np.random.default_rng(0), LOGS[:, 0])), assay=assay
    )
    other = study.expression.copy()
    other[NEW] = other[NEW, ::-1]
    first, second = (
        learn_normalisation(each, np.arange(120), short=True)
        for each in (study, replace(study, expression=other))
    )
    np.testing.assert_array_equal(first[0](other, first[1]), second[0](other, second[1]))


@pytest.mark.parametrize("assay", ["counts", "ct"])
@pytest.mark.parametrize("panel", [{"max_features": 6}, {"features": FEATURES[:6]}])
def test_a_panel_needs_only_its_genes_and_eight_reference_genes(assay, panel):
    tested = {**QUICK, "permutations": 19}
    model = train(cohort_of(VALUES[assay]), validation=tested, random_signatures=3, **panel)
    needed = model.locked.needed
    assert (model.locked.scorer.features.size, needed.size) == (6, 14)
    measured = np.full_like(VALUES[assay], np.nan)
    measured[:, needed] = VALUES[assay][:, needed]
    np.testing.assert_array_equal(scores(model, measured), scores(model, VALUES[assay]))
    assert model.card.evidence.random_signatures.count == 3


def test_a_panel_takes_the_assay_of_its_cohort():
    rare = train(cohort_of(VALUES["counts"]), features=FEATURES[-5:])
    assert rare.locked.normalisation.assay == "counts"
    assert infer_assay(VALUES["counts"][:, -5:]) != "counts"


def test_named_reference_genes_and_genes_left_out():
    other = cohort_of(VALUES["log"][:, :60], features=tuple(f.lower() for f in FEATURES[:60]))
    roles = {"exclude": FEATURES[:20], "shared_with": ["other"]}
    counts = cohort_of(VALUES["counts"])
    assert set(train(counts, {"other": other}, **roles).locked.needed) == set(range(20, 60))
    named = train(counts, {"other": other}, reference_genes=["G21", "g22"], **roles).locked
    assert named.normalisation.reference_features.tolist() == [21, 22]
    assert set(named.scorer.features) == set(range(20, 60)) - {21, 22}


@pytest.mark.parametrize(
    ("assay", "options", "code"),
    [
        ("log", {"reference_genes": ["G1"]}, "conflicting_options"),
        ("counts", {"reference_genes": ["G1"], "transform": "none"}, "conflicting_options"),
        ("counts", {"reference_genes": ["G1"], "exclude": ["G1"]}, "conflicting_options"),
        ("counts", {"exclude": ["absent"]}, "features_not_found"),
        ("counts", {"exclude": FEATURES}, "no_features_left"),
    ],
)
def test_roles_that_cannot_be_met_are_refused(assay, options, code):
    with pytest.raises(InputError) as refusal:
        train(cohort_of(VALUES[assay]), **options)
    assert refusal.value.code == code


def test_feature_removal_and_pathways_normalise_counts():
    job = {**JOB, "test": {"cohort": "test"}, "iterations": 3}
    sets = GeneSets({f"set {k}": FEATURES[k:200:5] for k in range(5)})
    training, results = cohort_of(VALUES["counts"]), []
    for depth in (1, 4):
        cohorts = {"c": training, "test": cohort_of(VALUES["counts"] * depth, NEW)}
        results.append(serial.feature_removal(cohorts, {**job, "stop_splits": 1}))
    assert results[0].iterations == results[1].iterations
    assert "size factor" in results[0].setting.normalisation
    _, models = serial.pathways(cohorts, sets, {**job, "trials": 3})
    assert models
    for each in models.values():
        deep = scores(each.model, 4 * VALUES["counts"])
        assert deep == pytest.approx(scores(each.model, VALUES["counts"]), abs=1e-6)
    with pytest.raises(InputError, match="Ct"):
        serial.feature_removal({"c": training, "test": cohort_of(VALUES["ct"], NEW)}, job)


def test_the_comparison_names_the_same_genes_in_folds_that_filter_differently():
    study = study_of(
        VALUES["counts"][:, ::-1].copy(), survival(np.random.default_rng(0), LOGS[:, 0])
    )
    study.expression[:45, 0] = 50
    options = SelectionOptions(method="pls")

    def offered(study):
        halves = (np.arange(80), np.arange(80, 160))
        return {tuple(training_set(study, rows, options, Seed(0)).genes) for rows in halves}

    assert len(offered(study)) == 2
    assert len(offered(with_whole_cohort_filter(study, options))) == 1


@given(st.lists(st.floats(-9, 9) | st.just(np.nan), max_size=9))
def test_row_medians_skip_missing_values(row):
    values = np.array([[*row, 1.0]])
    assert row_medians(values) == pytest.approx(np.nanmedian(values, axis=1))


@pytest.mark.parametrize(("method", "most"), [("auto", 0.03), ("auto_15_genes", 0.05)])
def test_a_quarter_of_the_reads_changes_few_real_calls(method, most):
    assert accuracy.changed_calls(method, "melanoma_riaz_counts")[0] <= most


def test_real_z_scores_of_unlogged_values_beat_the_forest():
    assert accuracy.study_of("tcga_skcm_z1500").assay == "z_score"
    assert accuracy.measure("auto", ["tcga_skcm_z1500"]).mean(axis=None) > 0.6223

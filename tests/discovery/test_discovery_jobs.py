from dataclasses import replace

import numpy as np
import pytest

from tests.support.service import CENSORED, Server

CLASSES = {"label": "subtype"}
QUICK = {"iterations": 3, "trials": 6}
FAMILIES = ("single", "pairs", "sparse_svm")
# The simulated genes 1, 21, 41 … follow the programme that sets the outcome.
SETS = {f"programme {k}": [f"gene{k + step}" for step in range(0, 300, 20)] for k in range(1, 7)}


def upload_sets(api, sets):
    text = "\n".join("\t".join([name, "", *genes]) for name, genes in sets.items())
    return api.ok(api.post("/v1/gene-sets", files={"file": ("sets.gmt", text)}), 201)["id"]


def refusal(response):
    assert response.status_code == 422, response.text
    return response.json()


def choices(result):
    """All that the test samples must not touch."""
    kept = ("name", "features", "validation_mean", "validation_sd")
    return [[[entry[key] for key in kept] for entry in result[f]["ranking"]] for f in FAMILIES]


@pytest.fixture(scope="module")
def sets(api):
    return upload_sets(api, SETS)


@pytest.fixture(scope="module")
def new_patients(api, simulated):
    return {"cohort": api.upload(simulated, slice(120, None))}


@pytest.fixture(scope="module")
def result(api, cohort, sets, new_patients):
    return api.run(cohort, "pathways", CLASSES, gene_sets=sets, test=new_patients, **QUICK)


def predictions(api, model, simulated):
    rows = zip(simulated.samples[120:], simulated.values[120:].tolist(), strict=True)
    return api.predict(model, [{"id": name, "expression": x} for name, x in rows])["predictions"]


def test_the_planted_pathway_wins_and_every_figure_has_its_data(result):
    assert result["single"]["ranking"][0]["name"] == "programme 1"
    assert "programme 1" in result["pairs"]["ranking"][0]["pathways"]
    assert len(result["pairs"]["ranking"]) == 15
    first_five = [entry["test_accuracy"] for entry in result["pairs"]["ranking"][:5]]
    assert result["pairs"]["top5_test_accuracy"] == pytest.approx(np.mean(first_five))
    planted = {gene.upper() for gene in SETS["programme 1"]}
    counts = [len(planted & set(each["features"])) for each in result["iterations"]]
    assert result["pathway_counts"][0] == {"name": "programme 1", "counts": counts}
    baselines = {each["name"]: each for each in result["baselines"]}
    assert list(baselines) == ["top_t_test", "lasso", "elastic_net", "svm_rfe"]
    assert len(baselines["svm_rfe"]["features"]) == len(result["pairs"]["ranking"][0]["features"])
    assert baselines["lasso"]["test_accuracy"] > 0.7
    assert [panel["of"] for panel in result["panels"]] == [*FAMILIES, "top_t_test"]
    assert result["panels"][-1]["genes"][0]["t_rank"] == 1
    assert result["overlap"]["genes_matched"] == 90


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stored_model_makes_the_svms_own_calls(api, result, simulated, family):
    best, model = result[family]["ranking"][0], result[family]["model"]
    calls = [each["label"] for each in predictions(api, model, simulated)]
    truth = [cells["subtype"] for cells in simulated.clinical[120:]]
    assert np.mean(np.array(calls) == truth) == best["test_accuracy"]
    evidence = api.read(f"/v1/models/{model}")["evidence"]
    assert (evidence["source"], evidence["n"]) == ("test_set", 80)
    assert evidence["accuracy"] == best["test_accuracy"]


def test_test_samples_change_no_choice_and_no_probability(api, cohort, sets, simulated, result):
    scrambled = replace(simulated, values=np.roll(simulated.values, 10, axis=0))
    other = {"cohort": api.upload(scrambled, slice(150, None))}
    again = api.run(cohort, "pathways", CLASSES, gene_sets=sets, test=other, **QUICK)
    assert choices(again) == choices(result)
    assert again["single"]["evidence"]["auc"] != result["single"]["evidence"]["auc"]
    before, after = (predictions(api, r["pairs"]["model"], simulated) for r in (result, again))
    assert [each["probability"] for each in before] == [each["probability"] for each in after]


def test_the_result_does_not_depend_on_the_workers(tmp_path, simulated, result):
    with Server(tmp_path, workers=2) as server:
        api = server.api
        cohort, test = api.upload(simulated, slice(120)), api.upload(simulated, slice(120, None))
        options = {"gene_sets": upload_sets(api, SETS), "test": {"cohort": test}, **QUICK}
        again = api.run(cohort, "pathways", CLASSES, **options)
    for family in FAMILIES:
        again[family]["model"] = result[family]["model"]
    assert again == result


def test_standardising_separately_undoes_a_change_of_scale(api, cohort, sets, simulated):
    def run(values):
        test = {"cohort": api.upload(replace(simulated, values=values), slice(120, None))}
        options = {"test": test, "standardize_test": "separately", "baselines": False, **QUICK}
        return api.run(cohort, "pathways", CLASSES, gene_sets=sets, **options)["single"]

    plain, bright = run(simulated.values), run(12 * simulated.values + 5)
    assert bright["ranking"] == plain["ranking"]
    assert bright["evidence"]["accuracy"] == bright["ranking"][0]["test_accuracy"] > 0.7


def test_a_censored_outcome_gives_risk_groups_with_test_set_evidence(api, cohort, sets):
    found = api.run(cohort, "pathways", CENSORED, gene_sets=sets, pathway_genes="all", **QUICK)
    test, single = found["setting"]["test"], found["single"]
    assert test["unlabelled"] > 0
    assert single["evidence"]["n"] == test["n"] == len(found["setting"]["withheld"])
    assert len(single["ranking"][0]["features"]) == 15
    calls = api.read(f"/v1/models/{single['model']}/samples")["samples"]
    known = [call for call in calls if call["event"] or call["time"] >= 36]
    correct = [(c["risk_group"] == "high") == bool(c["event"] and c["time"] <= 36) for c in known]
    assert np.mean(correct) == single["ranking"][0]["test_accuracy"]


def test_a_c_too_small_to_select_anything_gives_empty_results_with_reasons(api, cohort, sets):
    found = api.run(cohort, "pathways", CLASSES, gene_sets=sets, c=1e-4, **QUICK)
    assert all(found[f]["model"] is None and found[f]["reason"] for f in FAMILIES)
    removal = api.run(cohort, "ifr", CLASSES, c=1e-4)
    assert (removal["iterations"], removal["suggested_stop"]) == ([], 0)


def test_the_suggested_stop_ignores_the_test_samples(api, cohort, simulated, new_patients):
    scrambled = replace(simulated, values=np.roll(simulated.values, 10, axis=0))
    other = {"cohort": api.upload(scrambled, slice(150, None))}
    a, b = (api.run(cohort, "ifr", CLASSES, test=t, iterations=None) for t in (new_patients, other))
    assert a["validation"] == b["validation"]
    assert a["iterations"][0]["test_accuracy"] != b["iterations"][0]["test_accuracy"]
    assert 0 < a["suggested_stop"] == b["suggested_stop"]


def test_the_withheld_quarter_keeps_a_subjects_samples_together(api, simulated):
    clinical = [{"subtype": "AB"[k // 5 % 2], "subject": k // 5} for k in range(200)]
    cohort = api.upload(replace(simulated, clinical=clinical), slice(80))
    setting = api.run(cohort, "ifr", CLASSES, group_column="subject", iterations=1)["setting"]
    subjects = [simulated.samples.index(each["sample"]) // 5 for each in setting["withheld"]]
    assert np.unique(subjects, return_counts=True)[1].tolist() == [5] * 4
    assert (setting["test"]["negative"], setting["test"]["positive"]) == (10, 10)


def test_the_list_of_withheld_samples_is_erased_with_the_cohort(api, simulated):
    cohort = api.upload(simulated, slice(40))
    job = api.wait(api.start(cohort, "ifr", CLASSES, iterations=1, stop_splits=1))
    assert len(job["result"]["setting"]["withheld"]) == 10
    api.delete(f"/v1/cohorts/{cohort}")
    assert "SIM-" not in api.get(f"/v1/jobs/{job['id']}").text
    assert "withheld at random" in api.get(f"/v1/jobs/{job['id']}/report").text


def test_the_sparse_models_name_says_what_it_is(api, result):
    name = api.read(f"/v1/models/{result['sparse_svm']['model']}")["name"]
    assert name == f"Sparse SVM's genes, {result['sparse_svm']['ranking'][0]['name']}"


def test_a_test_cohort_is_matched_by_feature_and_cleared_of_training_samples(
    api, cohort, simulated
):
    def run(features, rows):
        names = np.array(simulated.features)[features].tolist()
        other = replace(simulated, features=names, values=simulated.values[:, features])
        test = {"cohort": api.upload(other, rows)}
        return api.run(cohort, "ifr", CLASSES, test=test, iterations=2, stop_splits=1)

    plain = run(np.arange(100), slice(120, None))
    awkward = run(np.arange(100)[::-1], slice(110, None))
    assert awkward["iterations"] == plain["iterations"]
    assert "could not be fully checked" in awkward["notices"][2]
    assert awkward["notices"][:2] == [
        "200 features that the test cohort lacks were left out.",
        "10 samples of training patients had to be left out.",
    ]


def test_test_samples_that_also_train_are_refused(api, cohort):
    test = {"cohort": cohort, "where": {"stage": ["I"]}}
    assert refusal(api.submit(cohort, "ifr", CLASSES, test=test))["code"] == "not_independent"
    data = {"cohort": cohort, "where": {"stage": ["II", "III"]}}
    grouped = api.submit(data, "ifr", CLASSES, test=test, group_column="age")
    assert refusal(grouped)["code"] == "not_independent"


def test_a_class_too_small_to_split_is_refused(api, simulated):
    clinical = [{"subtype": "AB"[k < 2]} for k in range(200)]
    cohort = api.upload(replace(simulated, clinical=clinical), slice(20))
    assert refusal(api.submit(cohort, "ifr", CLASSES))["code"] == "class_too_small"


def test_gene_sets_without_overlap_are_refused_with_ids_from_both_sides(api, cohort):
    sets = upload_sets(api, {"apoptosis": ["TP53", "BAX"]})
    problem = refusal(api.submit(cohort, "pathways", CLASSES, gene_sets=sets))
    assert problem["code"] == "no_gene_overlap"
    assert "TP53" in problem["detail"]
    assert "GENE1" in problem["detail"]


def test_the_sparse_svm_trains_with_nested_evidence_and_few_genes(api, cohort):
    validation = {"folds": 3, "permutations": 39}
    found = api.run(cohort, "train", CLASSES, method="sparse_svm", validation=validation)
    assert found["evidence"]["source"] == "nested_cross_validation"
    assert found["evidence"]["significant"]
    assert found["evidence"]["auc"] > 0.8
    # Most of the 300 genes are noise, so tuning must stay well short of the hard margin.
    assert found["chosen"]["c"] < 0.2

"""The paired comparison of two models in a validation."""

import subprocess

import numpy as np
import pandas as pd
import pytest

from benchmarks.error_rates.signatures import two_models
from models.analyses.repository import InMemory
from models.analyses.serial import run
from models.analyses.table import parse_request
from models.errors import InputError
from models.evidence.model_comparison import compare_scores
from models.stats.normal import Z_95
from tests.signatures.cohorts import OTHERS, OUTCOME, QUICK, WEIGHTS, cohort_of, table, upload
from tests.support.data import program

IN_R = """library(survival); d <- read.csv(file("stdin"))
both <- concordance({fit}(%s ~ a, data = d), {fit}(%s ~ b, data = d)); w <- c(1, -1)
cat(format(c(coef(both), sqrt(w %%*%% vcov(both) %%*%% w)), digits = 15))"""
NOISE = dict.fromkeys(OTHERS[1:6], 1)


@pytest.mark.parametrize("censored", [True, False])
def test_the_difference_and_its_error_are_those_of_r_with_ties(censored):
    study, scores = two_models(np.random.default_rng(0), 150, censored, 2)
    scores, up = scores.round(), study.outcome.follow_up
    cells = {"time": up.time, "event": 1 * up.event} if up else {"label": study.outcome.label}
    frame = pd.DataFrame(cells).assign(a=scores[:, 0], b=scores[:, 1])
    fit, response = ("coxph", "Surv(time, event)") if up else ("glm", "label")
    command = [program("Rscript"), "-e", IN_R.format(fit=fit) % (response, response)]
    printed = subprocess.run(
        command, input=frame.to_csv(), text=True, capture_output=True, check=True
    )
    ours = compare_scores(study, scores, "other")
    error = (ours.difference_ci[1] - ours.difference) / Z_95
    in_r = np.array(printed.stdout.split(), float)
    assert [ours.value, ours.other_value, error] == pytest.approx(in_r, abs=1e-9)


def test_equal_models_seldom_differ():
    rng = np.random.default_rng(1)
    found = [compare_scores(*two_models(rng, 100, True, 1), "").p_value for _ in range(400)]
    assert 0.02 < np.mean(np.array(found) < 0.05) < 0.08


def test_no_interval_from_a_few_events_or_from_one_ranking():
    study, scores = two_models(np.random.default_rng(0), 100, True, 1)
    few = compare_scores(study.with_samples(np.arange(12)), scores[:12], "")
    same = compare_scores(study, scores[:, [0, 0]], "")
    assert (few.p_value, same.p_value, same.difference) == (None, None, 0)
    assert "10 events" in few.why_null


@pytest.fixture(scope="module")
def workspace():
    values, clinical = table(160, seed=2)
    clinical["part"] = ["seen"] * 60 + ["new"] * 100
    return InMemory({"a": cohort_of(*table()), "b": cohort_of(values, clinical, prefix="B")})


def job(workspace, kind, data, outcome=OUTCOME, **options):
    request = {"kind": kind, "data": data, "outcome": outcome, **options}
    return run(parse_request(request), workspace)


def model(workspace, weights, data=None, outcome=OUTCOME):
    data, quick = data or {"cohort": "a"}, QUICK | {"permutations": 0}
    return job(workspace, "train", data, outcome, weights=weights, validation=quick).model


def test_patients_that_the_other_model_trained_on_are_left_out(workspace):
    own, everyone = model(workspace, WEIGHTS), model(workspace, NOISE, {"cohort": "b"})
    some = model(workspace, NOISE, {"cohort": "b", "where": {"part": ["seen"]}})
    result = job(workspace, "validate", {"cohort": "b"}, model=own, compare_with=[some, everyone])
    found, empty = result.comparisons
    assert (result.evidence.n, found.n, found.left_out) == (160, 100, 60)
    assert (empty.n, empty.left_out, empty.difference) == (0, 160, None)
    new = {"cohort": "b", "where": {"part": ["new"]}}
    alone = [job(workspace, "validate", new, model=m).evidence.c_index for m in (own, some)]
    assert [found.value, found.other_value] == pytest.approx(alone)
    assert found.difference_ci[0] > 0
    assert "published_signature" in {each.code for each in result.findings}
    (back,) = job(
        workspace, "validate", {"cohort": "b"}, model=some, compare_with=[own]
    ).comparisons
    assert (back.n, back.difference) == (100, pytest.approx(-found.difference))


def test_a_model_of_the_opposite_class_is_turned_round(workspace):
    fast, slow = ({"label": "type", "positive": name} for name in ("fast", "slow"))
    own = model(workspace, WEIGHTS, outcome=fast)
    mirror = model(workspace, {g: -w for g, w in WEIGHTS.items()}, outcome=slow)
    result = job(workspace, "validate", {"cohort": "b"}, None, model=own, compare_with=[mirror])
    assert (result.comparisons[0].measure, result.comparisons[0].difference) == ("auc", 0)
    with pytest.raises(InputError, match=f'"{own}" of `compare_with`'):
        job(
            workspace,
            "validate",
            {"cohort": "b"},
            model=model(workspace, NOISE),
            compare_with=[own],
        )


def test_the_report_has_the_comparison(api):
    first, second = upload(api, *table(60)), upload(api, *table(60, seed=3), prefix="N")
    own, other = (
        api.run(first, weights=weights, validation=QUICK, name=name)["model"]
        for name, weights in (("Proliferation", WEIGHTS), ("Five genes", NOISE))
    )
    request = {"kind": "validate", "data": {"cohort": second}, "model": own}
    assert api.post("/v1/jobs", json=request | {"compare_with": [own]}).status_code == 422
    assert api.post("/v1/jobs", json=request | {"compare_with": ["none"]}).status_code == 404
    started = api.ok(api.post("/v1/jobs", json=request | {"compare_with": [other]}))["id"]
    (found,) = api.wait(started)["result"]["comparisons"]
    report = api.get(f"/v1/jobs/{started}/report").text
    assert "Five genes" in report
    assert f"{found['difference']:+.3f}" in report

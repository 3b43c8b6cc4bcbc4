import csv
import html
import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest

from models.data.simulation import simulate
from tests.support.service import CENSORED, Server, until

QUICK = {"folds": 3, "repeats": 1, "permutations": 39}


def text_of(api, route):
    answer = api.get(f"{route}/report")
    assert answer.status_code == 200, answer.text
    # The contents list repeats the headings by which tests find a section.
    body = re.sub(r'<nav class="contents".*?</nav>', " ", answer.text, flags=re.S)
    body = re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", body, flags=re.S)
    return " ".join(html.unescape(body).split())


def data_of(api, route, figure):
    return list(csv.DictReader(io.StringIO(api.get(f"{route}/figures/{figure}.csv").text)))


@pytest.fixture(scope="module")
def route(trained):
    return f"/v1/models/{trained['model']}"


def test_a_report_opens_with_the_verdict_and_gives_the_cautions(api, trained, route):
    text, evidence = text_of(api, route), trained["evidence"]
    assert 0 < text.index(evidence["verdict"]) < text.index("Hazard ratio")
    for statement in (
        "Research use only",
        "trained on this cohort and outcome",
        "With 99 shuffles it cannot fall below 0.02",
        "Nominal log-rank p (optimistic)",
        "The outcome has no competing event",
        "120 samples in the cohort",
        "nested 5-fold cross-validation:",
        "TRIPOD+AI and REMARK",
    ):
        assert statement in text


def test_a_report_may_load_nothing(api, route):
    answer = api.get(f"{route}/report")
    policy = answer.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert {source[:5] for source in re.findall(r' src="([^"]*)', answer.text)} == {"data:"}


def test_noise_is_reported_as_noise_and_tries_are_counted(api):
    cohort = api.upload(simulate(60, 30, effect=0, seed=3))
    first, _ = (api.run(cohort, validation=QUICK, seed=seed) for seed in (0, 1))
    route = f"/v1/models/{first['model']}"
    text = text_of(api, route)
    assert "no evidence that this model predicts the outcome" in text
    assert "2 models have been trained" in text
    [call] = api.predict(first["model"], api.read(f"{route}/example")["samples"])["predictions"]
    assert "Do not rely on this result" in text_of(api, f"/v1/predictions/{call['id']}")


def test_a_figure_comes_in_each_format(api, route):
    figures = {figure["name"]: figure for figure in api.read(f"{route}/figures")["figures"]}
    names = ["kaplan-meier", "hazard-ratios", "roc", "calibration", "roc-by-time"]
    names += ["decision-curve", "permutations", "gene-weights"]
    assert list(figures) == names
    files = {form: api.get(path).content for form, path in figures["roc"]["files"].items()}
    assert ElementTree.fromstring(files["svg"]).tag.endswith("svg")
    # A PNG's width stands at byte 16: 3.5 inches at 300 dots an inch.
    assert int.from_bytes(files["png"][16:20]) == 1050
    assert files["pdf"].startswith(b"%PDF")
    assert b"/Type3" not in files["pdf"]
    missing = api.get(f"{route}/figures/fitness.svg")
    assert missing.status_code == 404
    assert "kaplan-meier" in missing.json()["detail"]


def test_the_figures_data_reproduce_the_evidence(api, trained, route):
    evidence = trained["evidence"]
    real, *shuffled = (float(row["z"]) for row in data_of(api, route, "permutations"))
    assert 2 * (1 + sum(z >= real for z in shuffled)) / 100 == evidence["km_p_value"]
    x, y = np.array([list(row.values()) for row in data_of(api, route, "roc")], float).T
    # The curve's points are rounded to five places.
    assert np.trapezoid(y, x) == pytest.approx(evidence["auc"], abs=1e-4)
    steps = data_of(api, route, "kaplan-meier")
    assert sum(int(step["events"]) for step in steps) == evidence["events"]


def test_a_patients_place_is_that_among_the_held_out_scores(api, trained, route, simulated):
    sample = {"id": "new", "expression": simulated.values[150].tolist()}
    [call] = api.predict(trained["model"], [sample])["predictions"]
    scores = np.array([each["score"] for each in api.read(f"{route}/samples")["samples"]])
    text = text_of(api, f"/v1/predictions/{call['id']}")
    place = int(re.search(r"(\d+)% of its patients scored lower", text)[1])
    # One point from rounding down, and one patient in 120 from interpolating.
    assert place == pytest.approx(100 * (scores < call["score"]).mean(), abs=2)
    drivers = data_of(api, f"/v1/predictions/{call['id']}", "drivers")
    assert drivers[0]["feature"] == call["drivers"][0]["feature"]


def test_a_refused_sample_gets_reasons_and_no_group(api, trained, simulated):
    sample = {"id": "unlogged", "expression": (2 ** simulated.values[150]).tolist()}
    [call] = api.predict(trained["model"], [sample])["predictions"]
    text = text_of(api, f"/v1/predictions/{call['id']}")
    assert call["reasons"][0] in text
    assert "Risk group" not in text


def test_reports_outlive_what_they_came_from(api, small):
    cohort = api.upload(small, slice(50))
    job = api.wait(api.start(cohort, validation=QUICK | {"permutations": 0}, risk_groups=3))
    route, verdict = f"/v1/models/{job['result']['model']}", job["result"]["evidence"]["verdict"]
    sample = {"id": "new", "expression": small.values[60].tolist()}
    [call] = api.predict(job["result"]["model"], [sample])["predictions"]
    imported = api.ok(api.post("/v1/models", content=api.get(f"{route}/export").content))
    steps = data_of(api, route, "kaplan-meier")
    api.delete(f"/v1/cohorts/{cohort}")
    api.delete(route)

    assert "was imported" in text_of(api, f"/v1/models/{imported['id']}")
    assert data_of(api, f"/v1/models/{imported['id']}", "kaplan-meier") == steps
    assert f"{call['risk_group']}-risk" in text_of(api, f"/v1/predictions/{call['id']}")
    # `train` has no template of its own, so this is the plain report that any new kind gets.
    plain = text_of(api, f"/v1/jobs/{job['id']}")
    assert verdict in plain
    assert "patient_flow in_cohort 50" in plain


@pytest.mark.parametrize(
    ("options", "statement"),
    [
        ({"method": "pls", "components": 2, "splits": 20}, "2 components"),
        ({"method": "kernel_pls", "population": 4, "selection": "coarse"}, "population 4"),
        ({"method": "svm", "selection": "none", "kernel": "linear"}, "kernel: linear"),
        ({"method": "sparse_svm", "c": 0.5}, "C = 0.5"),
    ],
)
def test_the_methods_paragraph_follows_the_options(api, small_cohort, options, statement):
    result = api.run(small_cohort, validation={"folds": 2, "permutations": 0}, **options)
    route = f"/v1/models/{result['model']}"
    methods = text_of(api, route).partition(" Methods ")[2].partition("Reporting checklist")[0]
    assert statement in methods
    assert ("t-test" in methods) == (options["method"] in ("pls", "kernel_pls"))
    assert "permutation test was skipped" in methods
    if options["method"] == "kernel_pls":
        fitness = [float(row["fitness"]) for row in data_of(api, route, "fitness")]
        assert fitness == result["chosen"]["fitness_by_generation"]


def test_an_unfinished_job_has_no_report(api, small_cohort):
    job = api.start(small_cohort, "compare", CENSORED)
    api.post(f"/v1/jobs/{job}/cancel")
    answer = api.get(f"/v1/jobs/{job}/report")
    assert (answer.status_code, answer.json()["code"]) == (409, "job_not_succeeded")


def test_the_api_process_never_imports_matplotlib():
    code = "import sys, service.server.app; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_drawing_process_is_replaced_and_ends_with_the_service(api, route, tmp_path):
    def ended(process):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE

    def drawer(figure):
        assert own.api.get(f"/v1/models/{model}/figures/{figure}.svg").is_success
        children = psutil.Process(own.process.pid).children()
        parent = next(child for child in children if "canvas" in " ".join(child.cmdline()))
        return parent, *parent.children()

    with Server(tmp_path, workers=0) as own:
        model = own.api.ok(own.api.post("/v1/models", content=api.get(f"{route}/export").content))[
            "id"
        ]
        parent, first = drawer("roc")
        first.kill()
        until(lambda: ended(first))
        same, second = drawer("calibration")
        assert same == parent
        for process in (parent, second):
            process.kill()
        until(lambda: ended(parent) and ended(second))
        last = drawer("kaplan-meier")
        own.process.kill()
        until(lambda: all(map(ended, last)), what="the drawing processes to end")

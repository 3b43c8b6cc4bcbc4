"""Scoring, validating and calibrating from a model's page, and the patient's report."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.formats.files import delimited
from tests.support.service import CENSORED
from tests.web.browsing import check_page, keep_only, press, tab_to
from tests.web.steps import open_section, printed_pages

QUICK = {"folds": 3, "repeats": 1, "permutations": 0}
SAME_MIX = {"same_case_mix": True, "assay": "log"}


@pytest.fixture(scope="module")
def model(api, cohort):
    outcome = CENSORED | {"name": "relapse", "unit": "months"}
    return api.run(cohort, outcome=outcome, validation=QUICK, covariates=["age"])["model"]


@pytest.fixture(scope="module")
def others(api, simulated):
    return api.upload(simulated, slice(120, 200))


def calibrate(api, model, cohort, name):
    body = {"data": {"cohort": cohort}, "name": name, **SAME_MIX}
    return api.ok(api.post(f"/v1/models/{model}/calibrations", json=body), 201)["id"]


def test_a_lab_is_calibrated_and_scored_by_keyboard(page, server, api, simulated, model):
    twins = [api.upload(simulated, slice(120, end)) for end in (150, 160)]
    for cohort in twins:
        api.ok(api.patch(f"/v1/cohorts/{cohort}", json={"name": "Twin"}))
    page.goto(f"{server.url}/console/models/{model}")
    for form, button in (("#calibrate-form", "Add calibration"), ("#score-cohort", "Score cohort")):
        if form == "#score-cohort":
            expect(page.locator("tr", has_text="Twin")).to_be_visible()
            tab_to(page, page.get_by_text("Score a stored cohort"))
            page.keyboard.press("Enter")
        tab_to(page, page.locator(f"{form} [name='data.cohort']"))
        page.keyboard.type("Twin (30 samples")
        tab_to(page, page.get_by_role("button", name=button))
        page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Patient report")).to_have_count(30)
    expect(page.get_by_text("calibration “Twin”")).to_be_visible()


def test_calibrating_and_scoring_a_cohort_use_only_the_chosen_samples(
    page, server, api, model, others
):
    columns = api.read(f"/v1/cohorts/{others}")["columns"]
    wanted = next(each for each in columns if each["name"] == "subtype")["values"]["A"]
    page.goto(f"{server.url}/console/models/{model}")
    form = page.locator("#calibrate-form")
    form.locator("[name='data.cohort']").select_option(others)
    keep_only(form, "data", "subtype", "A")
    form.locator("[name=name]").fill("Only A")
    press(page, "Add calibration")
    row = page.locator("tr", has_text="Only A")
    expect(row.locator("[data-label=Samples]")).to_have_text(str(wanted))
    check_page(page)

    open_section(page, "Score a stored cohort")
    form = page.locator("#score-cohort")
    form.locator("[name='data.cohort']").select_option(others)
    keep_only(form, "data", "subtype", "A")
    press(page, "Score cohort")
    expect(page.get_by_role("link", name="Patient report")).to_have_count(wanted)
    page.go_back()
    expect(form.locator("[data-conditions] :checked")).to_have_count(1)

    page.once("dialog", lambda question: question.accept())
    row.get_by_role("button", name="Delete").click()
    expect(row).to_have_count(0)


def test_a_scored_file_is_a_batch_with_its_own_page_and_file(
    page, server, api, model, others, simulated
):
    calibration = calibrate(api, model, others, "Second lab")
    api.ok(api.post(f"/v1/models/{model}/predictions", json={"data": {"cohort": others}}))
    values = simulated.values[120:126].round(3)
    values[4] = np.exp2(values[4])
    genes = api.read(f"/v1/models/{model}/features")["features"]
    rows = [["sample", "age", *genes], *([f"N{k}", 50 + k, *row] for k, row in enumerate(values))]
    file = {"name": "new.tsv", "mimeType": "text/plain", "buffer": delimited(rows)}
    page.goto(f"{server.url}/console/models/{model}")
    page.set_input_files("#score [name=expression]", file)
    page.select_option("#score [name=calibration]", calibration)
    press(page, "Score patients")
    expect(page.locator("h1")).to_have_text("5 scored, 1 refused")
    expect(page.locator("tbody tr").first).to_contain_text("N4")
    expect(page.locator("#score [name=calibration]")).to_have_value(calibration)
    check_page(page)

    address = page.get_by_role("link", name="This batch as CSV").get_attribute("href")
    table = list(csv.DictReader(io.StringIO(api.get(address).text)))
    assert [row["sample"] for row in table] == [f"N{k}" for k in range(6)]
    assert {row["calibration_name"] for row in table} == {"Second lab"}
    stored = api.read(f"/v1/predictions/{table[2]['id']}")
    assert stored["findings"]
    assert all(each["text"] in table[2]["findings"] for each in stored["findings"])

    page.fill("[name=q]", "n2")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Patient report").click()
    for words in ("relapse by 36 months", "log scale", "Second lab, from", "Checks passed"):
        expect(page.locator("main")).to_contain_text(words)
    part = f"{stored['covariate_contribution']:+.2f}".replace("-", "−")
    expect(page.locator(".facts")).to_contain_text(f"Covariates' part{part}")
    expect(page.locator("#risk-by-time")).to_be_visible()
    check_page(page)
    assert printed_pages(page) == {1}

    page.goto(f"{server.url}/console/models/{model}?q=N2")
    page.get_by_role("link", name="N2 and 5 others").click()
    expect(page.locator("h1")).to_have_text("5 scored, 1 refused")


def test_the_covariates_part_is_what_they_change_in_the_score(api, model, cohort, simulated):
    clinical = csv.DictReader(
        io.StringIO(api.get(f"/v1/cohorts/{cohort}/clinical").text), None, dialect="excel-tab"
    )
    mean = np.mean([float(row["age"]) for row in clinical])
    sample = {"id": "P", "expression": simulated.values[130].tolist()}
    samples = [sample | {"covariates": {"age": age}} for age in (mean, mean + 15)]
    average, older = api.predict(model, samples)["predictions"]
    assert average["covariate_contribution"] == pytest.approx(0, abs=1e-5)
    assert older["score"] != average["score"]
    difference = older["score"] - average["score"]
    assert older["covariate_contribution"] == pytest.approx(difference, abs=1e-5)


def test_validate_offers_the_models_own_calibrations_and_its_job_can_be_deleted(
    page, server, api, model, cohort, others
):
    another = api.run(cohort, validation=QUICK)["model"]
    calibrate(api, another, others, "Of another model")
    calibrate(api, model, others, "Of this model")
    page.goto(f"{server.url}/console/models/{model}")
    page.select_option("#validate [name=cohort]", others)
    press(page, "Continue")
    expect(page.locator("[name='outcome.horizon']")).to_have_value("36")
    offered = page.locator("[name=calibration]:enabled")
    expect(offered).to_contain_text("Of this model")
    expect(offered).not_to_contain_text("Of another model")
    expect(page.get_by_role("alert")).to_have_count(0)
    check_page(page)
    tab_to(page, offered)
    page.keyboard.type("Align")
    open_section(page, "Comparison")
    page.check(f"[name=compare_with][value={another}]")
    tab_to(page, page.get_by_role("button", name="Start job"))
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Its model").click()
    row = page.locator("tr", has_text="Aligned on its own expression")
    page.once("dialog", lambda question: question.accept())
    row.get_by_role("button", name="Delete").click()
    expect(row).to_contain_text("job deleted")


def test_a_class_model_is_calibrated_on_its_cohorts_test_split(page, server, api):
    cohort = api.upload_real("prostate_singh")
    data = {"cohort": cohort, "where": {"split": ["train"]}}
    model = api.run(data, outcome={"label": "label"}, validation=QUICK, max_features=50)["model"]
    page.goto(f"{server.url}/console/models/{model}")
    form = page.locator("#calibrate-form")
    form.locator("[name='data.cohort']").select_option(cohort)
    keep_only(form, "data", "split", "test")
    press(page, "Add calibration")
    expect(page.locator("[data-label=Samples]")).to_have_text("34")


def test_a_report_with_many_findings_still_prints_on_one_page(page, server, api, simulated):
    few = api.upload(simulated, slice(40))
    outcome = CENSORED | {"name": "distant metastasis or death from the disease", "unit": "months"}
    options = {"features": ["GENE200", "GENE201", "GENE202"], "covariates": ["age", "stage"]}
    model = api.run(few, outcome=outcome, validation=QUICK | {"permutations": 39}, **options)[
        "model"
    ]
    route = f"/v1/models/{model}/predictions"
    made = api.ok(api.post(route, json={"data": {"cohort": few}}))["predictions"]
    fullest = max(made, key=lambda each: (len(each["findings"]), each["borderline"]))
    assert len(fullest["findings"]) >= 2
    page.goto(f"{server.url}/v1/predictions/{fullest['id']}/report")
    assert printed_pages(page) == {1}

    api.delete(f"/v1/cohorts/{few}").raise_for_status()
    assert fullest["covariate_contribution"] is not None
    assert api.read(f"/v1/predictions/{fullest['id']}")["covariate_contribution"] is None


def test_a_calibration_refuses_an_assay_that_its_values_cannot_be(api, simulated, model):
    centred = api.upload(replace(simulated, values=simulated.values - 8), slice(120, 160))
    body = {"data": {"cohort": centred}, **SAME_MIX, "assay": "counts"}
    assert api.post(f"/v1/models/{model}/calibrations", json=body).json()["code"] == "wrong_assay"

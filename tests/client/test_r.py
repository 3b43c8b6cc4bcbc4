"""The R client: `R CMD check`, and its own tests and the manual's examples against a real service."""

import os
import re
import signal
import subprocess

import pytest

from tests.support.data import ROOT, program
from tests.support.lossy import lossy_proxy
from tests.support.manual import NEW_PATIENTS, examples, write_example_files
from tests.support.service import Server, until

PACKAGE = ROOT / "clients" / "r"
KEY = "a-key-for-the-tests-of-the-r-client"


def run(command, folder, status=0, **variables):
    env = os.environ | variables
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The folder of `R CMD check`, which is also a library that holds the package."""
    folder = tmp_path_factory.mktemp("r")
    # The check would otherwise fetch the repositories' lists of packages.
    (folder / "src/contrib").mkdir(parents=True)
    (folder / "src/contrib/PACKAGES").touch()
    names = ("CRAN", "BioCsoft", "BioCann", "BioCexp")
    repositories = ", ".join(f'{name} = "{folder.as_uri()}"' for name in names)
    (folder / "profile").write_text(f"options(repos = c({repositories}))\n")
    run([program("R"), "CMD", "build", PACKAGE], folder)
    command = [program("R"), "CMD", "check", "--no-manual", "--no-tests", *folder.glob("*.tar.gz")]
    run(command, folder, R_PROFILE_USER=str(folder / "profile"))
    return folder / "riskfold.Rcheck"


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), 1, {"RISKFOLD_API_KEY": KEY}) as server:
        yield server


@pytest.fixture
def variables(checked, keyed):
    return {"R_LIBS": str(checked), "RISKFOLD_URL": keyed.url, "RISKFOLD_API_KEY": KEY}


def script(folder, code):
    (folder / "script.R").write_text(code)
    return [program("Rscript"), "script.R"]


@pytest.mark.slow
def test_the_package_passes_r_cmd_check(checked):
    log = (checked / "00check.log").read_text()
    assert re.search(r"^Status: (OK|\d+ NOTEs?)$", log, re.M), log


@pytest.mark.slow
def test_its_own_tests_pass_against_a_service(checked, keyed, variables):
    service = {"RISKFOLD_TEST_URL": keyed.url, "RISKFOLD_TEST_KEY": KEY}
    tests = checked / "00_pkg_src/riskfold/tests"
    printed = run([program("Rscript"), "testthat.R"], tests, **variables, **service)
    assert "FAIL 0 | WARN 0 | SKIP 0" in printed


def test_the_whole_job_takes_ten_lines_of_r(variables, tmp_path):
    (code,) = examples("docs/r.md", "r")
    assert code.count("\n") <= 10
    write_example_files(tmp_path)
    printed = run(script(tmp_path, code), tmp_path, **variables)
    assert "aligned on its own" in printed
    assert "Among 60 new patients" in printed
    assert re.findall(r"(SIM-\d+) +(?:high|low) +0\.\d", printed) == NEW_PATIENTS


@pytest.mark.slow
def test_a_lost_answer_makes_nothing_twice(checked, api, trained, tmp_path):
    def newest(name):
        return [item["id"] for item in api.read(f"/v1/{name}", limit=5)["items"]]

    before = {name: newest(name) for name in ("models", "predictions")}
    code = f"""
        library(riskfold)
        service <- rf_connect()
        model <- rf_get(service, "{trained["model"]}")
        calls <- predict(model, c(GENE1 = 7, GENE2 = 8))
        error <- tryCatch(rf_import(service, rf_export(model, "model")), error = identity)
        cat(nrow(calls), error$code)
    """
    with lossy_proxy(api) as url:
        printed = run(script(tmp_path, code), tmp_path, R_LIBS=str(checked), RISKFOLD_URL=url)
    # An import has no key, so it is not sent again.
    assert "1 unreachable" in printed
    assert [len(set(newest(name)) - set(ids)) for name, ids in before.items()] == [1, 1]
    api.delete(f"/v1/models/{api.read('/v1/models')['items'][0]['id']}")


def test_an_interrupt_cancels_the_job(keyed, variables, simulated, tmp_path):
    code = f"""
        riskfold::rf_train(
            riskfold::rf_connect(), "{keyed.api.upload(simulated)}", name = "Interrupted",
            time = "time", event = "event", horizon = 36, method = "kernel_pls", permutations = 9999)
    """

    def status():
        jobs = keyed.api.read("/v1/jobs")["items"]
        return next((job["status"] for job in jobs if job["name"] == "Interrupted"), None)

    with subprocess.Popen(script(tmp_path, code), cwd=tmp_path, env=os.environ | variables) as r:
        until(lambda: status() == "running" or r.poll())
        r.send_signal(signal.SIGINT)
    until(lambda: status() != "running")
    assert status() == "cancelled"


def test_the_example_without_the_client_shows_an_errors_detail(keyed, tmp_path):
    (code,) = examples("docs/lab-integration.md", "r")
    wrong = {"RISKFOLD_URL": keyed.url, "RISKFOLD_API_KEY": "wrong"}
    problem = keyed.api.get("/v1/models", headers={"Authorization": "Bearer wrong"}).json()
    assert problem["detail"] in run(script(tmp_path, code), tmp_path, 1, **wrong)

"""The manual's `sh`, `python` and `r` examples run as they are printed, and its links lead somewhere."""

import os
import re
import subprocess
import sys
import zlib
from pathlib import Path

import pandas as pd
import pytest

from tests.support.data import ROOT, program, read_cohort
from tests.support.manual import NEW_PATIENTS, examples, write_example_files
from tests.support.service import Server

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_examples(page, language, folder, **variables):
    interpreter = {
        "sh": lambda: [program("bash"), "-euo", "pipefail"],
        "python": lambda: [sys.executable],
        "r": lambda: [program("Rscript")],
    }[language]()
    (folder / "example").write_text("\n".join(examples(page, language)))
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("RISKFOLD_")
    }
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = inherited | {"PATH": path, "RISKFOLD_DATA_DIR": str(folder / "store"), **variables}
    done = subprocess.run(
        [*interpreter, "example"], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    program("curl"), program("jq")
    with Server(tmp_path_factory.mktemp("demo"), arguments=["--demo"]) as server:
        yield server


@pytest.mark.parametrize("language", ["sh", "python", "r"])
def test_a_lab_can_follow_the_integration_page(demo, tmp_path, language):
    printed = run_examples("docs/lab-integration.md", language, tmp_path, RISKFOLD_URL=demo.url)
    assert re.search(r"\b(high|low)\b", printed)


def test_the_api_page_trains_a_model(demo, tmp_path):
    assert "held-out patients" in run_examples("docs/api.md", "sh", tmp_path, RISKFOLD_URL=demo.url)


def test_the_whole_job_takes_ten_lines_of_shell(server, tmp_path):
    assert examples("docs/command.md", "sh")[0].count("\n") <= 10
    write_example_files(tmp_path)
    printed = run_examples("docs/command.md", "sh", tmp_path, RISKFOLD_URL=server.url)
    assert "Among 60 new patients" in printed
    scores = pd.read_csv(tmp_path / "scores.csv", index_col="sample")
    assert dict(scores.status) == dict.fromkeys(NEW_PATIENTS, "scored")


@pytest.mark.slow
def test_the_tutorial_runs_on_a_tenth_of_its_cohorts_genes(server, tmp_path):
    names = {name: f"glioma_{name}" for name in ("freije", "phillips", "nutt", "joo")}
    for name, public in (names | {"tcga": "tcga_gbm_rsem"}).items():
        expression, clinical = read_cohort(public)
        values = expression.T[[zlib.crc32(gene.encode()) % 10 == 0 for gene in expression]]
        if name == "joo":
            values.iloc[:, :2].to_csv(tmp_path / "patients.csv")
            values = values.iloc[:, 2:]
        values.to_csv(tmp_path / f"{name}.tsv.gz", sep="\t")
        clinical.to_csv(tmp_path / f"{name}_clinical.tsv", sep="\t")
    printed = run_examples("docs/tutorial.md", "sh", tmp_path, RISKFOLD_URL=server.url)
    assert "158, 117 events" in printed
    assert "new patients of 2 cohorts" in printed
    assert re.search(r"job_\w+ +TCGA", printed)
    assert set(pd.read_csv(tmp_path / "scores.csv").risk_group) <= {"high", "low"}
    assert "158 held-out patients" in (tmp_path / "model.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            }

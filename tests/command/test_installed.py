"""The product away from its checkout."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.data import ROOT, program
from tests.support.manual import NEW_PATIENTS, examples, write_example_files


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a program of an installed wheel, beside a user's own modules of the same names."""
    tmp_path = tmp_path_factory.mktemp("installed")
    uv, environment = program("uv", Path(sys.executable).parent), tmp_path / "environment"
    subprocess.run([uv, "build", "-q", "--wheel", "-o", tmp_path, ROOT], check=True)
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, environment], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run(
        [uv, "pip", "install", "-q", "--no-deps", "--python", environment, wheel], check=True
    )
    # The libraries are borrowed. Their folder's .pth files, which point at the checkout, are not read.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    for name in ("models", "service", "workers", "migrations"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    write_example_files(tmp_path)
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("RISKFOLD_", "PYTHONPATH"))
    }

    def run(name, *arguments, **variables):
        env = inherited | {"RISKFOLD_DATA_DIR": str(tmp_path / "store"), **variables}
        command = [environment / "bin" / name, *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.slow
def test_the_whole_job_takes_ten_lines_of_python(run):
    (example,) = examples("docs/python.md", "python")
    assert example.count("\n") <= 10
    printed = run("python", "-c", example, PYTHONPATH=".")
    assert "Among 60 new patients" in printed
    assert re.findall(r"(SIM-\d+) +(?:high|low) +0\.\d", printed) == NEW_PATIENTS


@pytest.mark.slow
def test_the_demo_runs(run):
    printed = run("riskfold", "demo")
    for words in (
        "simulated",
        "Risk group",
        "Kaplan-Meier p-value",
        "Cox hazard ratio",
        "research use",
    ):
        assert words in printed

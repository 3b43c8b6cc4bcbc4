"""Remake the README's output and pictures, on public cohorts."""

import io
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.common import run_one_of, served
from tests.support.browser import chromium
from tests.support.data import ROOT, read_cohort

COHORTS = {"rnaseq": "tcga_lgg_z1500", "arrays": "glioma_freije"}
COMMANDS = (
    "train rnaseq.tsv clinical.tsv --time days --event death --horizon 1095",
    "validate latest arrays.tsv arrays_clinical.tsv --time months",
    "predict latest patients.tsv",
)


def save(picture, name, colours):
    # A palette makes the file a third of the size, and shows no difference.
    image = Image.open(io.BytesIO(picture)).convert("RGB").quantize(colours)
    image.save(ROOT / "docs" / "images" / name, optimize=True)


def write_files(folder):
    """The last two RNA-seq patients are kept out of training, to be the new ones."""
    values, clinical = read_cohort(COHORTS["rnaseq"])
    values[:-2].T.to_csv(folder / "rnaseq.tsv", sep="\t")
    values[-2:].T.to_csv(folder / "patients.tsv", sep="\t")
    clinical = clinical.loc[values.index[:-2]].rename(columns={"time": "days", "event": "death"})
    clinical.to_csv(folder / "clinical.tsv", sep="\t")
    values, clinical = read_cohort(COHORTS["arrays"])
    values.T.to_csv(folder / "arrays.tsv", sep="\t")
    clinical = clinical.rename(columns={"time": "months", "event": "death"})
    clinical.to_csv(folder / "arrays_clinical.tsv", sep="\t")


def first_screen():
    """Run the commands of the first screen, and redraw its figure."""
    with TemporaryDirectory() as folder, served() as server:
        write_files(Path(folder))
        for command in COMMANDS:
            print(f"$ riskfold {command}", flush=True)
            line = [Path(sys.executable).with_name("riskfold"), *shlex.split(command)]
            subprocess.run(
                line, cwd=folder, env=os.environ | {"RISKFOLD_URL": server.url}, check=True
            )
        validation = server.api.read("/v1/jobs")["items"][0]["id"]
        figure = server.api.get(f"/v1/jobs/{validation}/figures/kaplan-meier.png")
    save(figure.content, "kaplan-meier.png", 64)


def console():
    """The picture of the console: a lymphoma model's page."""
    outcome = {"time": "time", "event": "event", "horizon": 3, "unit": "years", "name": "death"}
    with served(1) as server, chromium() as browser:
        cohort = server.api.upload_real("dlbcl_lenz_chop")
        model = server.api.run(cohort, outcome=outcome, name="Lymphoma, CHOP")["model"]
        page = browser.new_page(viewport={"width": 1040, "height": 900})
        page.goto(f"{server.url}/console/models/{model}")
        box = page.locator("#score").bounding_box()
        top = {"x": 0, "y": 0, "width": 1040, "height": box["y"] + box["height"] + 12}
        save(page.screenshot(full_page=True, clip=top), "console.png", 128)


if __name__ == "__main__":
    run_one_of(__doc__, first_screen, console)

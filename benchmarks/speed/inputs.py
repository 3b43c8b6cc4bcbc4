"""The simulated cohorts and files that Riskfold and its peers are both given."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.glmnet import ridge_cox
from models.data.outcome import Outcome
from models.data.simulation import HORIZON, Simulated, simulate
from models.data.study import Study

SMALL, LARGE = "97x2311", "442x22283"
HOSPITALS = 5
PARTS = ("first_", "second_", "third_")
NEW_PATIENTS = 100
SEED = 20_270_102
GENE_SETS = 2_000


def shape(size):
    return tuple(map(int, size.split("x")))


def shown(size):
    return "{:,} × {:,}".format(*shape(size))


def simulate_counts(samples, genes):
    """Ten programmes, of which one sets the hazard. Two genes in five are expressed."""
    rng = np.random.default_rng(0)
    activity = rng.standard_normal((samples, 10), np.float32)
    values = activity @ (0.15 * rng.standard_normal((10, genes), np.float32))
    values += 0.5 * rng.standard_normal(values.shape, np.float32)
    values = rng.poisson(np.exp2(values + rng.normal(1.5, 5, genes).clip(max=16)))
    death, seen = rng.exponential(60 * np.exp(-0.8 * activity[:, 0])), rng.uniform(12, 120, samples)
    pairs = zip(death, seen, strict=True)
    clinical = [{"time": round(min(d, s), 2), "event": int(d <= s)} for d, s in pairs]
    ids = [f"ENSG{100_000 + 3 * k:011d}" for k in range(genes)]
    return Simulated(ids, [f"S{k}" for k in range(samples)], values, clinical)


def as_files(cohort, rows=slice(None)):
    """The two parts of an upload, each a name and its bytes."""
    samples, table = cohort.samples[rows], io.BytesIO()
    columns = {"gene": cohort.features, **dict(zip(samples, cohort.values[rows], strict=True))}
    csv.write_csv(pa.table(columns), table, csv.WriteOptions(delimiter="\t", quoting_style="none"))
    clinical = pd.DataFrame(cohort.clinical[rows], pd.Index(samples, name="sample")).to_csv()
    return {
        "expression": ("expression.tsv", table.getvalue()),
        "clinical": ("clinical.csv", clinical.encode()),
    }


def glmnet_seconds(values, clinical):
    """Of one `cv.glmnet` ridge Cox fit."""
    table, rows = pd.DataFrame(clinical), np.arange(len(values))
    # glmnet refuses a time of 0.
    time, event = np.maximum(table.time.to_numpy(), 0.05), table.event.to_numpy() == 1
    study = Study(
        values, np.empty((rows.size, 0)), Outcome.censored(time, event, HORIZON), rows, 0 * rows
    )
    return ridge_cox(study, [rows >= 0])[0][0]


@dataclass(frozen=True)
class Inputs:
    folder: Path
    cohort: Simulated
    samples: int
    clinical: pd.DataFrame

    def path(self, name):
        return self.folder / name

    def files(self, prefix=""):
        names = ("expression", "clinical")
        return {name: self.path(f"{prefix}{name}.tsv") for name in names}


def _clinical(cohort, rng):
    """`cause` is 2 where the event competes."""
    table = pd.DataFrame(cohort.clinical, pd.Index(cohort.samples, name="sample"))
    sites = [f"Hospital {k}" for k in rng.integers(HOSPITALS, size=len(table))]
    return table.assign(site=sites, cause=table.event * rng.choice([1, 1, 2], len(table)))


def write_inputs(folder, size):
    """The training patients whole, as counts and in three labs; new ones in that lab and another."""
    samples, features = shape(size)
    cohort = simulate(samples + NEW_PATIENTS, features, effect=0.6, seed=SEED)
    rng = np.random.default_rng(SEED)
    inputs = Inputs(Path(folder), cohort, samples, _clinical(cohort, rng))

    def write(prefix, rows, measure=lambda values: values):
        paths, genes = inputs.files(prefix), pd.Index(cohort.features, name="gene")
        values = pd.DataFrame(measure(cohort.values[rows]).T, genes, cohort.samples[rows])
        values.to_csv(paths["expression"], sep="\t")
        inputs.clinical[rows].to_csv(paths["clinical"], sep="\t")

    def in_another_lab(values):
        return (0.8 * values + rng.normal(2, 0.7, features)).round(3)

    def as_counts(values):
        return rng.poisson(2**values * rng.uniform(0.5, 2, (len(values), 1)))

    training, new = slice(samples), slice(samples, None)
    write("", training)
    write("new_", new)
    write("outside_", new, in_another_lab)
    write("counts_", training, as_counts)
    for k, prefix in enumerate(PARTS):
        write(prefix, slice(k, samples, len(PARTS)), in_another_lab)
    members = (rng.permutation(features)[: rng.integers(10, 200)] for _ in range(GENE_SETS))
    lines = (
        "\t".join([f"SET{k}", "", *(cohort.features[g] for g in genes)])
        for k, genes in enumerate(members)
    )
    inputs.path("sets.gmt").write_text("\n".join(lines))
    return inputs

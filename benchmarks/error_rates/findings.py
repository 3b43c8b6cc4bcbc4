"""The findings of jobs on the public cohorts, and on sound simulated ones."""

from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd

from benchmarks.common import cached, heading, row
from models.analyses import serial
from models.data.simulation import HORIZON, simulate
from models.errors import InputError
from service.formats.cohort import cohort_from_arrays, read_cohort
from service.formats.gene_sets.read import read_gmt
from service.formats.upload import Upload
from tests.support.data import DATA

COVARIATES = ("age", "stage", "t_stage", "n_stage")
LIGHT = {"validation": {"repeats": 1, "permutations": 199}}
PLATFORM = "platforms/GPL8300_HG-U95Av2.tsv"
PROBE_MAPS = {"lung_gordon": PLATFORM, "prostate_singh": PLATFORM}
WITH_PATHWAYS = ("lung_gordon", "flu_h3n2_huang", "breast_gse42568")
SIMULATED_PATIENTS, SIMULATED_GENES = 150, 200


def upload(path):
    return Upload(path, (DATA / path).read_bytes())


@lru_cache(maxsize=1)
def public(name):
    """The cohort as an upload reads it, the request's common fields, and its covariates."""
    platform = upload(PROBE_MAPS[name]) if name in PROBE_MAPS else None
    files = upload(f"{name}/expression.tsv.gz"), upload(f"{name}/clinical.tsv")
    clinical = pd.read_csv(DATA / name / "clinical.tsv", sep="\t")
    outcome = {"label": "label"}
    if "time" in clinical:
        horizon = float(clinical.time[clinical.event == 1].median())
        outcome = {"time": "time", "event": "event", "horizon": horizon}
    request = {"data": {"cohort": name}, "outcome": outcome}
    request |= {"group_column": "subject"} if "subject" in clinical else {}
    covariates = [column for column in COVARIATES if column in clinical]
    return {name: read_cohort(*files, platform)}, request, covariates


def default(name):
    cohorts, request, _ = public(name)
    return serial.train(cohorts, request).model.card.evidence


def with_covariates(name):
    cohorts, request, covariates = public(name)
    options = request | LIGHT | {"covariates": covariates}
    return serial.train(cohorts, options).model.card.evidence if covariates else None


def twenty_genes(name):
    cohorts, request, _ = public(name)
    options = request | LIGHT | {"max_features": 20, "random_signatures": 39}
    return serial.train(cohorts, options).model.card.evidence


def hallmark_pathways(name):
    if name not in WITH_PATHWAYS:
        return None
    cohorts, request, _ = public(name)
    return serial.pathways(cohorts, read_gmt(upload("genesets/hallmark_v7.0.gmt")), request)[0]


@lru_cache(maxsize=1)
def simulated(seed):
    """A model of a cohort with a true signal, and as many new patients of the same kind."""
    drawn = simulate(2 * SIMULATED_PATIENTS, SIMULATED_GENES, seed=seed)
    halves = {"first": slice(SIMULATED_PATIENTS), "second": slice(SIMULATED_PATIENTS, None)}
    cohorts = {
        name: cohort_from_arrays(
            drawn.features, drawn.samples[rows], drawn.values[rows], drawn.clinical[rows]
        )
        for name, rows in halves.items()
    }
    request = {"outcome": {"time": "time", "event": "event", "horizon": HORIZON}}
    trained = serial.train(cohorts, request | LIGHT | {"data": {"cohort": "first"}})
    return trained, cohorts, request | {"data": {"cohort": "second"}}


def simulated_train(seed):
    return simulated(seed)[0].model.card.evidence


def simulated_validate(seed):
    return serial.validate(*simulated(seed))


PUBLIC = {job.__name__: job for job in (default, with_covariates, twenty_genes, hallmark_pathways)}
SIMULATED = {job.__name__: job for job in (simulated_train, simulated_validate)}


def findings_of(job, cohort):
    """Each finding as [level, code, text], or None if the job does not apply to the cohort."""
    try:
        result = (PUBLIC | SIMULATED)[job](cohort)
    except InputError as error:
        return [["refusal", error.code, error.detail]]
    return result and [[each.level, each.code, each.text] for each in result.findings]


def print_table(results):
    counts = {
        job: Counter(key for found in runs for key in {(level, code) for level, code, _ in found})
        for job, runs in results.items()
    }
    heading("Finding", *(f"{job} ({len(runs)})" for job, runs in results.items()))
    for key in sorted(set().union(*counts.values()), key=lambda key: (key[0] != "warning", key)):
        name = f"`{key[1]}`" + ("" if key[0] == "warning" else f" ({key[0]})")
        row(name, *(f"{counts[job][key] / len(runs):.0%}" for job, runs in results.items()))
    clean = (
        np.mean([all(level == "note" for level, _, _ in found) for found in runs])
        for runs in results.values()
    )
    row("No warning", *(f"{share:.0%}" for share in clean))


def findings(jobs=(*PUBLIC, *SIMULATED), simulated=100, texts=False, cache=None):
    """How often each finding fires. A censored outcome's horizon is the median time of an event."""
    names = sorted(path.parent.name for path in DATA.glob("*/clinical.tsv"))
    results = {job: [] for job in jobs}
    for cohorts, kinds in ((names, PUBLIC), (range(simulated), SIMULATED)):
        for cohort in cohorts:
            for job in filter(kinds.__contains__, jobs):
                if (found := cached(cache, findings_of, job, cohort)) is not None:
                    results[job].append(found)
                for finding in (found or ()) if texts else ():
                    print(job, cohort, *finding, flush=True)
    print_table({job: runs for job, runs in results.items() if runs})

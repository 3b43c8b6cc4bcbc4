"""Who is taken for the same patient, within and between the public cohorts."""

from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.common import cohort_of
from models.data.same_patient.overlap import repeated_patients, shared_patients
from tests.support.data import DATA, read_cohort


def anonymous(frame, prefix, clinical=None):
    """A cohort whose sample ids say nothing."""
    samples = [f"{prefix}{k}" for k in range(len(frame))]
    return cohort_of(frame.to_numpy(np.float32), clinical, frame.columns, samples)


def between(first, second):
    shared = shared_patients(anonymous(first, "a"), anonymous(second, "b"))
    return [(first.index[i], second.index[k]) for i, k in shared.pairs], shared.unchecked


def within(frame, clinical=None):
    """The pairs that are joined, and those that are as alike but have other records."""
    about = (cohort := anonymous(frame, "a", clinical)).annotation
    found = repeated_patients(about.samples, cohort.values, about.clinical)
    return [
        [tuple(frame.index[pair]) for pair in pairs] for pairs in (found.pairs, found.contradicted)
    ]


def tally(label, pairs, true):
    right = sum(a == b for a, b in pairs)
    print(f"{label}: {right} of {true} patients found, and {len(pairs) - right} other pairs")


def two_pipelines(counts, rsem):
    both = counts.index.intersection(rsem.index)
    tally("Two pipelines", between(counts, rsem)[0], len(both))
    counts, rsem = counts.loc[both], rsem.loc[both]
    tally("Two pipelines, 30 samples", between(counts, rsem[:30])[0], 30)
    tally("Two pipelines, 80 and 80 samples", between(counts[:80], rsem[-80:])[0], 160 - len(both))
    genes = pd.read_csv(DATA / "genes/hgnc_2024-07.tsv.gz", sep="\t", dtype=str)
    ensembl = next(name for name in genes if "ensembl" in name.lower())
    symbol = next(name for name in genes if "symbol" in name.lower())
    names = dict(zip(genes[ensembl], genes[symbol], strict=True))
    counts = counts.rename(columns=lambda name: names.get(name.split(".")[0], name))
    merged = pd.concat(
        [each.loc[:, ~each.columns.duplicated()] for each in (counts, rsem)], join="inner"
    )
    tally("Two pipelines in one cohort", within(merged)[0], len(rsem))
    tally("Ten of them in the other's cohort", within(merged[: len(counts) + 10])[0], 10)


def same_patient():
    """True repeats that are found, and other pairs, with every id replaced."""
    names = sorted(path.parent.name for path in DATA.glob("*/expression.tsv.gz"))
    tables = {name: read_cohort(name) for name in names}
    frames = {name: expression for name, (expression, _) in tables.items()}
    two_pipelines(frames["tcga_gbm_counts"], frames["tcga_gbm_rsem"])
    rng, rounded = np.random.default_rng(0), []
    for name, frame in frames.items():
        halves = (frame[::2], frame[1::2])
        panels = [rng.choice(frame.shape[1], min(n, frame.shape[1]), False) for n in (20, 100, 300)]
        cut = [len(between(*(half.iloc[:, genes] for half in halves))[0]) for genes in panels]
        print(
            f"{name} ({len(frame)}): within {within(*tables[name])}; halves {between(*halves)[0]}, cut {cut}"
        )
        rounded += between(frame, frame.iloc[:, panels[1]].round(1))[0]
    samples = sum(map(len, frames.values()))
    tally("Cut to 100 genes and rounded to one decimal", rounded, samples)
    checked, cohorts = 0, {name: anonymous(frame, name) for name, frame in frames.items()}
    for first, second in combinations(names, 2):
        if (first, second) != ("tcga_gbm_counts", "tcga_gbm_rsem"):
            shared = shared_patients(cohorts[first], cohorts[second])
            checked += not shared.unchecked
            for i, k in shared.pairs:
                print(first, frames[first].index[i], second, frames[second].index[k])
    print(f"{len(names)} cohorts of {samples:,} samples; {checked} other pairs fully checked")

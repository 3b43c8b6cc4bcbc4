"""Recognising the same patient twice, between two cohorts or within one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Ints, column_means
from models.data import clinical
from models.data.assay import UNLOGGED, Assay, infer_assay
from models.data.cohort import Cohort
from models.data.normalisation import Transform
from models.data.normalisation_rules import log_transform
from models.data.same_patient import sample_matching as matching
from models.data.same_patient.fingerprints import exact_copies
from models.errors import counted

# A TCGA barcode up to its patient, or a GEO sample. Other ids recur by chance, as "S001" does.
_ACCESSION = re.compile(r"(?<![A-Z0-9])(TCGA[-._]\w\w[-._][A-Z0-9]{4}|GSM\d+)(?![A-Z0-9])")
# Columns of a patient's own numbers, unlike a sample's purity or serial number.
_AGE_OR_TIME = re.compile(r"time|day|month|year|surviv|follow|(?<![a-z])age", re.IGNORECASE)


@dataclass(frozen=True)
class Repeats:
    """Pairs × (earlier row, later row) of one cohort's samples."""

    pairs: Ints
    """Those that are of one patient."""
    contradicted: Ints
    """Those that are as alike, but differ in every age and time that is recorded for both."""


@dataclass(frozen=True)
class SharedPatients:
    """The samples of two cohorts that are of one patient."""

    pairs: Ints
    """Pairs × (row of the first cohort, row of the second)."""
    unchecked: str | None = None
    """A clause on why a sample that was processed again could have been missed, if so."""


def shared_patients(first: Cohort, second: Cohort) -> SharedPatients:
    """Samples with one accession, near copies, and samples that were processed again.

    The cohorts may differ in their genes, gene ids and assays. Values are as uploaded.
    """
    one, other = first.annotation, second.annotation
    pairs = [same_accession(one.samples, other.samples)]
    if one.patients or other.patients:
        pairs.append(same_accession(one.patients or one.samples, other.patients or other.samples))
    match = one.gene_ids.among(other.features, other.symbols)
    columns = match.brightest(column_means(matching.spaced(second.values)))
    shared = np.flatnonzero(columns >= 0)
    if not shared.size:
        return SharedPatients(np.vstack(pairs), "the cohorts share no gene")
    a, b = _variable_genes(
        matching.GENES_CORRELATED,
        (first.values, shared, one.assay),
        (second.values, columns[shared], other.assay),
    )
    pairs.append(matching.near_copies(a, b))
    if threshold := matching.same_patient_correlation(a, b):
        pairs.append(matching.same_patients(*matching.best_matches(a, b), threshold))
    return SharedPatients(np.unique(np.vstack(pairs), axis=0), _why_unchecked(a, b))


def repeated_patients(
    samples: Sequence[str], values: Floats, columns: Mapping[str, clinical.Cells] | None = None
) -> Repeats:
    """The repeats among samples × features, given any clinical columns.

    An accession or an exact copy is proof. Likeness is not, since two tumours of a rare subtype have
    it too; and a pair with different outcomes cannot flatter a model.
    """
    copies = np.array(exact_copies(values), int).reshape(-1, 2)
    proven = _ordered(same_accession(samples, samples), copies)
    alike = _ordered(*_look_alikes(values))
    own = [cells for name, cells in (columns or {}).items() if _AGE_OR_TIME.search(name)]
    differ = np.array([_records_differ(own, *pair) for pair in alike.tolist()], bool)
    return Repeats(_ordered(proven, alike[~differ]), alike[differ])


def _look_alikes(values: Floats) -> list[Ints]:
    if len(values) <= matching.REFERENCE_NEIGHBOUR:
        return []
    [logs] = _variable_genes(matching.GENES_CORRELATED_WITHIN, (values, slice(None), None))
    pairs = [matching.near_copies(logs)]
    if matching.can_correlate(logs):
        threshold = matching.SAME_PATIENT_CORRELATION_WITHIN
        pairs.append(matching.same_patients(*matching.best_matches_within(logs), threshold))
    return pairs


def _ordered(*pairs: Ints) -> Ints:
    """Each pair of two different rows once, the earlier row first."""
    found = np.unique(np.sort(np.vstack([matching.NO_PAIRS, *pairs])), axis=0)
    return np.asarray(found[found[:, 0] < found[:, 1]])


def _records_differ(columns: list[clinical.Cells], first: int, second: int) -> bool:
    numbers = ((clinical.number(cells[first]), clinical.number(cells[second])) for cells in columns)
    differs = [a != b for a, b in numbers if a is not None and b is not None]
    return bool(differs) and all(differs)


def accession(name: str) -> str | None:
    """The TCGA patient or the GSM number in an id, in one spelling."""
    found = _ACCESSION.search(name.upper())
    return re.sub("[._]", "-", found[1]) if found else None


def same_accession(first: Iterable[str], second: Iterable[str]) -> Ints:
    """Pairs × (position in the first ids, position in the second) that hold one accession."""
    positions: dict[str | None, list[int]] = {}
    for k, name in enumerate(first):
        positions.setdefault(accession(name), []).append(k)
    positions.pop(None, None)
    pairs = [(i, k) for k, name in enumerate(second) for i in positions.get(accession(name), ())]
    return np.array(pairs, int).reshape(-1, 2)


def _variable_genes(
    count: int, *cohorts: tuple[Floats, Ints | slice, Assay | None]
) -> list[Floats]:
    """Of each matrix's given columns, the `count` that vary most in all, on a log scale."""
    # `take` would first copy the whole of a matrix that was read with genes in rows.
    some, transforms = [], []
    for values, columns, assay in cohorts:
        rows = matching.spaced(values, matching.SAMPLES_FOR_SPREAD)
        some.append(rows[:, columns].astype(np.float32, order="C"))
        unlogged = (assay or infer_assay(some[-1])) in UNLOGGED
        transforms.append(log_transform(some[-1]) if unlogged else Transform())
    logs = (transform(values) for transform, values in zip(transforms, some, strict=True))
    genes = matching.most_variable(count, *logs)
    return [
        transform(
            values[:, np.arange(values.shape[1])[columns][genes]].astype(np.float32, order="C")
        )
        for transform, (values, columns, _) in zip(transforms, cohorts, strict=True)
    ]


def _why_unchecked(first: Floats, second: Floats) -> str | None:
    if matching.can_correlate(first, second):
        return None
    if (samples := min(len(first), len(second))) < matching.FEWEST_SAMPLES:
        return f"one cohort has only {counted(samples, 'sample')}"
    return f"the cohorts share only {counted(first.shape[1], 'gene')}"

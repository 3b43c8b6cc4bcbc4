"""The rules for features: rows that are no genes, genes that became dates, and repeated ids."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from models.arrays import Floats
from models.data.assay import ADDITIVE, Assay
from models.errors import counted, listed
from service.formats import vocabulary
from service.formats.draft import Draft, numbered, repeated

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|mär|okt|dez)"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d( .*)?|\d\d?[/.]\d\d?[/.]\d{{4}}",
    re.I,
)
# 1-Mar and 2-Mar are left out: each is either of two genes, MARC or MARCH.
_WAS = (
    {f"{n}-Mar": f"MARCH{n}" for n in range(3, 12)}
    | {f"{n}-Sep": f"SEPT{n}" for n in range(1, 15)}
    | {"15-Sep": "SEP15", "1-Dec": "DEC1"}
)


def looks_like_date(name: str) -> bool:
    return bool(_DATE.fullmatch(name))


def date_symbols(features: list[str]) -> dict[str, tuple[str, ...]]:
    return {name: (_WAS[name],) for name in features if name in _WAS}


def without_summary_rows(draft: Draft, keep: Collection[str]) -> Draft:
    """Counting programs end with the reads that fell in no gene. `keep` are features all the same."""
    rows = list(filter(vocabulary.SUMMARY_ROW.fullmatch, draft.features))
    if not (rows := [name for name in rows if name not in keep]):
        return draft
    notice = f"Set aside {listed(rows, 10)}: counts of reads that belong to no gene."
    left_out = set(rows)
    genes = [at for at, name in enumerate(draft.features) if name not in left_out]
    features = [draft.features[at] for at in genes]
    return replace(
        draft, features=features, values=draft.values[:, genes], notices=(*draft.notices, notice)
    )


def distinct_features(
    draft: Draft, assay: Assay | None, notices: list[str]
) -> tuple[list[str], Floats]:
    """One column for each id: the sum of its rows for counts and TPM, and else their mean."""
    names = draft.features
    dates = list(filter(_DATE.fullmatch, names))
    if dates:
        genes = [f"{name} is {_WAS[name]}" for name in dates if name in _WAS]
        notices.append(
            f"The feature ids {listed(dates)} look like genes that a spreadsheet turned into "
            "dates. They keep these ids and are never merged."
            + (f" For gene sets, {', '.join(genes)}." if genes else "")
        )
        dated = set(dates)
        names = [
            new if old in dated else old for old, new in zip(names, numbered(names), strict=True)
        ]
    if len(set(names)) == len(names):
        return names, draft.values
    rows: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        rows.setdefault(name, []).append(at)
    values = draft.values[:, [same[0] for same in rows.values()]]
    for at, same in enumerate(rows.values()):
        if len(same) > 1:
            values[:, at] = _merged(draft.values[:, same], assay)
    twice = repeated(names)
    notices.append(
        f"{counted(len(twice), 'duplicate feature id')}, {listed(twice)}, "
        f"{'each ' * (len(twice) > 1)}became one feature, the {'sum' if assay in ADDITIVE else 'mean'} of "
        f"its rows: {len(names):,} rows gave {counted(len(rows), 'feature')}."
    )
    return list(rows), values


def _merged(rows: Floats, assay: Assay | None) -> Floats:
    # Sorted, so that not even rounding depends on the order of the rows.
    rows = np.sort(rows, axis=1)
    counts = np.count_nonzero(~np.isnan(rows), axis=1)
    divisor = counts
    if assay in ADDITIVE:
        divisor = np.ones_like(counts)
    elif assay in ("log", "intensity"):
        # A row that got no reads, such as a gene's copy on Y, must not halve the other.
        divisor = counts - np.count_nonzero(rows == 0, axis=1)
    return np.where(counts, np.nansum(rows, axis=1) / divisor.clip(1), np.nan)

"""Counts saved without their row names, whose first column is whole numbers as ids may be."""

import numpy as np
import pandas as pd
import pytest

from tests.formats.files import read, refusal

GENES = ["TP53", "ESR1", "EGFR", "MYC"]


def counts(genes, samples=6):
    rng = np.random.default_rng(genes)
    level = rng.normal(6, 3, (genes, 1)) + rng.normal(0, 0.5, (genes, samples))
    return pd.DataFrame(rng.poisson(np.exp2(level)), columns=[f"P{k}" for k in range(samples)])


@pytest.mark.parametrize("genes", [40, 3_000])
def test_a_sample_is_not_taken_for_the_genes_ids(genes):
    assert refusal(read, counts(genes).to_csv(index=False)).code == "no_ids"


def test_nor_in_a_short_panel_whose_clinical_table_names_it():
    table = counts(8)
    clinical = "sample,time\n" + "".join(f"{name},{k + 1}\n" for k, name in enumerate(table))
    assert refusal(read, table.to_csv(index=False), clinical).code == "no_ids"


def test_a_gene_is_not_taken_for_the_samples_ids():
    table = counts(len(GENES), 12).set_axis(GENES).T
    assert refusal(read, table.to_csv(index=False)).code == "no_ids"


@pytest.mark.parametrize("order", ["random", "by expression"])
def test_numbers_under_any_heading_are_still_ids(order):
    table = counts(200)
    ids = np.random.default_rng(0).choice(50_000, 200, replace=False) + 1
    if order == "by expression":
        table, ids = table.sort_values("P0"), np.arange(1, 201)
    table.insert(0, "V1", ids)
    assert read(table.to_csv(index=False)).annotation.features == tuple(map(str, ids))

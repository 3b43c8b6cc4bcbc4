"""Built-in gene sets, and the enrichment of a signature."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from models.analyses.serial import train
from models.data.genes.built_in_sets import SOURCES, built_in, file_of
from models.data.genes.built_in_sets_table import table as table_of_gmt
from models.hypergeometric import hypergeometric_p_values
from models.scoring.enrichment import GeneList, enrichment, gene_list
from models.stats.false_discovery import false_discovery_rates
from tests.signatures.cohorts import (
    DRIVERS,
    GENES,
    HALLMARK,
    OUTCOME,
    QUICK,
    WEIGHTS,
    cohort_of,
    table,
    upload,
)

VALUES, CLINICAL = table()


@given(st.integers(20, 30_000), st.integers(0, 2**32))
def test_p_values_and_rates_are_scipys(total, seed):
    rng = np.random.default_rng(seed)
    drawn, sizes = rng.integers(1, min(total, 300)), rng.integers(1, min(total, 500), 20)
    hits = rng.integers(0, np.minimum(sizes, min(drawn, 40)) + 1)
    p_values = hypergeometric_p_values(hits, sizes, drawn, total)
    assert p_values == pytest.approx(
        stats.hypergeom.sf(hits - 1, total, sizes, drawn), rel=1e-6, abs=0
    )
    assert false_discovery_rates(p_values) == pytest.approx(
        stats.false_discovery_control(p_values), rel=1e-9, abs=0
    )


def test_random_lists_are_seldom_enriched():
    rng, genes = np.random.default_rng(0), sorted(set().union(*HALLMARK.values()))
    lists = (GeneList(rng.choice(genes, 100, False).tolist(), frozenset(genes)) for _ in range(100))
    assert (
        sum(enrichment(each, HALLMARK).sets[0].false_discovery_rate < 0.05 for each in lists) <= 8
    )


def test_the_table_has_approved_human_symbols_only():
    assert table_of_gmt("A\tid\tH2AFX\ttat\tNEC1\tTP53\nB\tid\tgag\n") == "A\tH2AX\tTP53\n"
    assert [len(built_in(name).sets) for name in SOURCES] == [50, 2489]
    assert sum(file_of(name).stat().st_size for name in SOURCES) < 300_000


def signature_of(features, values=VALUES, symbols=None, **options):
    quick = QUICK | {"permutations": 0}
    request = {"data": {"cohort": "c"}, "outcome": OUTCOME, "validation": quick, **options}
    return gene_list(
        train({"c": cohort_of(values, CLINICAL, features, symbols=symbols)}, request).model
    )


def test_the_signature_of_an_all_gene_model_is_its_leading_tenth():
    signature = signature_of(GENES)
    assert (len(signature.genes), len(signature.background)) == (len(GENES) // 10, len(GENES))
    assert enrichment(signature, HALLMARK).sets[0].name == "HALLMARK_E2F_TARGETS"


def test_a_gene_counts_once_however_many_probes_it_has():
    genes = (*GENES, *DRIVERS)
    symbols = {f"{k}_at": (gene,) for k, gene in enumerate(genes)}
    values = np.hstack([VALUES, VALUES[:, : len(DRIVERS)] + 0.1])
    signature = signature_of(symbols, values, symbols, weights=WEIGHTS)
    assert sorted(signature.genes) == sorted(WEIGHTS)
    assert signature.background == set(GENES)


def test_mouse_genes_have_no_enrichment():
    assert signature_of([gene.capitalize() for gene in GENES]) is None


@pytest.fixture(scope="module")
def human(api):
    return upload(api, VALUES, CLINICAL)


def test_the_api_and_the_report_give_a_published_signatures_enrichment(api, human):
    model = api.run(human, weights=WEIGHTS, validation=QUICK)["model"]
    best = api.read(f"/v1/models/{model}/enrichment")["sets"][0]
    assert (best["name"], set(best["genes"])) == ("HALLMARK_E2F_TARGETS", set(DRIVERS[:10]))
    own = api.ok(
        api.post("/v1/gene-sets", files={"file": "\t".join(["MINE", "x", *DRIVERS]).encode()})
    )
    (found,) = api.read(f"/v1/models/{model}/enrichment", gene_sets=own["id"])["sets"]
    assert found["p_value"] == pytest.approx(
        stats.hypergeom.sf(9, len(GENES), 30, 11), rel=1e-6, abs=0
    )
    report = api.get(f"/v1/models/{model}/report").text
    for words in ("E2F TARGETS", "CC BY", "published signature of 11 genes", "flatters it"):
        assert words in report


def test_a_learned_signature_is_described_and_not_tested(api, human):
    model = api.run(human, validation=QUICK)["model"]
    sets = api.read(f"/v1/models/{model}/enrichment")["sets"]
    assert sets[0]["name"] == "HALLMARK_E2F_TARGETS"
    assert {(each["p_value"], each["false_discovery_rate"]) for each in sets} == {(None, None)}
    report = api.get(f"/v1/models/{model}/report").text
    assert all(words in report for words in ("E2F TARGETS", "is no test"))
    assert not any(words in report for words in ("FDR", "are enriched", "is enriched"))


def test_the_report_of_shuffled_outcomes_names_no_set(api):
    shuffled = upload(api, VALUES, {name: cells[::-1] for name, cells in CLINICAL.items()})
    model = api.run(shuffled, validation=QUICK)["model"]
    first = api.read(f"/v1/models/{model}/enrichment")["sets"][0]
    assert len(first["genes"]) > 2 * first["expected"]
    assert "What the genes are" not in api.get(f"/v1/models/{model}/report").text


def test_other_ids_get_no_section(api, trained):
    assert api.get(f"/v1/models/{trained['model']}/enrichment").json()["code"] == "no_human_genes"
    assert "What the genes are" not in api.get(f"/v1/models/{trained['model']}/report").text


def test_pathways_needs_no_upload(api, human):
    request = {"kind": "pathways", "data": {"cohort": human}, "outcome": {"label": "type"}}
    job = api.ok(api.post("/v1/jobs", json=request | {"trials": 2, "iterations": 2}))["id"]
    assert api.wait(job)["result"]["overlap"]["sets"] == 50
    assert "Liberzon" in api.get(f"/v1/jobs/{job}/report").text
    assert api.read("/v1/gene-sets/reactome")["n_sets"] == 2489
    assert api.delete("/v1/gene-sets/hallmark").status_code == 409


def test_the_console_offers_the_built_in_collections(api, human):
    assert '<option value="reactome">Reactome' in api.get(f"/console/cohorts/{human}").text

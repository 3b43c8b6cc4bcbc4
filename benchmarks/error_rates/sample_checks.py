"""The sample checks and calibration, with default models of the public cohorts."""

from itertools import permutations

import numpy as np

from benchmarks.common import heading, row, served
from models.scoring.batch_correction import learn_batch_correction
from tests.lab import mistaken
from tests.lab.cohorts import QUICK, TEST, TRAIN, correct_calls, refused_share
from tests.support.data import data_path, read_cohort

GLIOMAS = ("glioma_freije", "glioma_phillips", "glioma_ducray", "glioma_joo")
COHORTS = (
    *("lung_beer", "breast_gse42568", "lung_shedden_947", *GLIOMAS, "dlbcl_lenz_chop"),
    *("dlbcl_rosenwald", "aml_bullinger", "breast_metabric", "tcga_lgg_z1500", "tcga_kirc_z1500"),
    *("tcga_acc_counts", "melanoma_riaz_counts", "tcga_gbm_rsem"),
)
SIZES, LABEL = (None, 15), {"label": "label"}


def cell(shares):
    """Percent when each patient is sent alone and, if it differs, when they are sent together."""
    alone, together = (f"{100 * share:.1f}".removesuffix(".0") for share in shares)
    return alone if alone == together else f"{alone} ({together})"


def shares_row(name, genes, shares):
    row(name, genes or "all", *map(cell, shares))


def sample_checks():
    """Percent of sound patients refused, and of mistaken ones scored into another group."""
    cohorts = {name: mistaken.survival_cohort(name) for name in (*COHORTS, "dlbcl_lenz_rchop")}
    mistakes = ("Natural logs", "Log10", "One -999", "Z-scores", "ΔCt", "Another platform")
    heading("Cohort (patients)", "Genes", "Sound, refused", *mistakes)
    for genes in SIZES:
        for name in COHORTS:
            shares = mistaken.held_out_errors(cohorts[name], genes).values()
            shares_row(f"`{name}` ({len(cohorts[name].values)})", genes, shares)
        model = mistaken.trained(cohorts["dlbcl_lenz_chop"], genes).locked
        values = cohorts["dlbcl_lenz_rchop"].values
        shares = (each.mean(axis=1) for each in mistaken.errors(model, values, genes).values())
        shares_row(f"R-CHOP by a CHOP model ({len(values)})", genes, shares)
    heading("Model, and other cohorts (patients)", "Genes", "Refused", "In another group")
    for genes in SIZES:
        platforms("Four gliomas, each on the other three", permutations(GLIOMAS, 2), cohorts, genes)
        pair = [("tcga_lgg_z1500", "glioma_freije")]
        platforms("`tcga_lgg_z1500` on `glioma_freije`", pair, cohorts, genes)


def platforms(title, pairs, cohorts, genes):
    """A patient's own group is the one after a calibration on their whole cohort."""
    models, refusals, wrong = {}, [], []
    for own, other in pairs:
        if own not in models:
            models[own] = mistaken.trained(cohorts[own], genes).locked
        model = models[own]
        values = mistaken.in_features_of(model, cohorts[other])
        values = mistaken.only_needed(model, values) if genes else values
        unknown = np.full(len(values), np.nan)
        correction = learn_batch_correction(model, values, unknown, None, "log")
        groups, refused = mistaken.calls(model, values)
        refusals.append(refused)
        wrong.append((groups != mistaken.calls(model, values, correction)[0]) & ~refused)
    both = [np.hstack(each) for each in (refusals, wrong)]
    shares_row(f"{title} ({both[0].shape[1]})", genes, (each.mean(axis=1) for each in both))


def calibrations(api):
    heading("Test set", "Model", "Refused", "Correct", "With labels", "With `same_case_mix`")
    gmt = next(data_path("genesets").glob("go_bp*"))
    sets = api.ok(api.post("/v1/gene-sets", files={"file": gmt.read_bytes()}))["id"]
    for name in ("prostate_singh", "lung_gordon"):
        cohort = api.upload_real(name, "GPL8300_HG-U95Av2.tsv")
        train, test = ({"cohort": cohort, "where": where} for where in (TRAIN, TEST))
        models = {
            method: api.run(train, outcome=LABEL, method=method, validation=QUICK)["model"]
            for method in ("auto", "pls")
        }
        found = api.run(
            train, "pathways", LABEL, gene_sets=sets, test=test, standardize_test="separately"
        )
        models |= {f"pathways, {kind}": found[kind]["model"] for kind in ("single", "pairs")}
        expression, clinical = read_cohort(name)
        chosen = (clinical["split"] == "test").to_numpy()
        values, labels = expression.to_numpy(float)[chosen], clinical["label"][chosen]
        for method, model in models.items():
            path = f"/v1/models/{model}/calibrations"
            batches = [
                api.ok(api.post(path, json={"data": test, **mix}))["id"]
                for mix in ({"outcome": LABEL}, {"same_case_mix": True})
            ]
            right = (correct_calls(api, model, values, labels, b) for b in (None, *batches))
            refused = round(refused_share(api, model, values) * len(values))
            row(f"`{name}` ({len(values)})", method, refused, *right)


def calibration():
    """Correct calls on the papers' test sets, before and after a calibration on them."""
    with served() as server:
        calibrations(server.api)

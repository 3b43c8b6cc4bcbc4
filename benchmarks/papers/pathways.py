"""The feature removal paper's Table 6."""

from benchmarks.common import heading, row, served, timed
from tests.support.data import data_path, read_cohort

PROBES = "GPL8300_HG-U95Av2.tsv"
FAMILIES = ("single", "pairs", "sparse_svm")
# Validation mean / SD, test and top-five accuracy of each family (the paper's Table 6).
PAPER = {
    "lung_gordon": ("95.5/7.0, 99.3, 96.9", "98.8/3.7, 98.0, 98.8", "99.8/1.7, 98.0, 96.8"),
    "prostate_singh": ("78.9/14.2, 79.4, 77.6", "81.8/14.0, 79.4, 78.2", "91.0/5.7, 79.4, 80.6"),
    "flu_h3n2_huang": ("98.6/2.9, 96.0, 95.5", "99.0/2.3, 97.3, 97.6", "98.9/2.3, 92.0, 92.8"),
    "dlbcl_alizadeh": ("89.5/12.3, 83.3, 75.0", "91.8/12.4, 83.3, 78.3", "87.8/12.4, 83.3, 80.0"),
}


def request(api, name):
    sets = data_path("genesets/go_bp_10_500.gmt").read_bytes()
    if name == "flu_h3n2_huang":
        data = {"cohort": api.upload_real(name), "where": {"hours": [69, 77, 84, 93]}}
        options = {"group_column": "subject"}
    elif name == "dlbcl_alizadeh":
        # Its features have no symbols, so one set of them all stands in for the ontology.
        sets = "\t".join(["all", "", *map(str, read_cohort(name)[0].columns)]).encode()
        data = {"cohort": api.upload_real(name)}
        options = {"iterations": 20, "standardize_test": "separately"}
    else:
        cohort = api.upload_real(name, PROBES)
        data, test = ({"cohort": cohort, "where": {"split": [side]}} for side in ("train", "test"))
        separately = {"standardize_test": "separately"} if name == "prostate_singh" else {}
        options = {"test": test, **separately}
    stored = api.ok(api.post("/v1/gene-sets", files={"file": ("sets.gmt", sets)}))
    return data, {"gene_sets": stored["id"], **options}


def cell(ranking):
    mean, sd, top = (ranking[k] for k in ("validation_mean", "validation_sd", "top5_test_accuracy"))
    best = ranking["ranking"][0]["test_accuracy"]
    return f"{100 * mean:.1f}/{100 * sd:.1f}, {100 * best:.1f}, {100 * top:.1f}"


def pathways(cohorts=tuple(PAPER), seeds=(0,)):
    """The paper's Table 6 beside ours, from whole `pathways` jobs."""
    heading("Cohort", "By", "Single pathways", "Pairs", "Sparse SVM", "Baselines", "Job, s")
    with served() as server:
        for name in cohorts:
            row(name, "paper", *PAPER[name], "", "")
            data, options = request(server.api, name)
            for seed in seeds:
                result, seconds = timed(
                    server.api.run, data, "pathways", {"label": "label"}, seed=seed, **options
                )
                shown = FAMILIES[2:] if name == "dlbcl_alizadeh" else FAMILIES
                cells = (cell(result[f]) if f in shown else "–" for f in FAMILIES)
                others = ", ".join(f"{100 * b['test_accuracy']:.1f}" for b in result["baselines"])
                row("", f"seed {seed}", *cells, others, f"{seconds:.1f}")

"""The kernel PLS paper's comparison, and its kernels and search on simulated boundaries."""

from functools import partial

import numpy as np

from benchmarks.common import heading, row, served
from models.methods.kernel.evolution import evolve
from models.methods.kernel.kernel_pls import CHROMOSOME, decode, score_kernel
from models.scoring.kernels import complexity
from tests.kernels.cohorts import SHAPES, nested_auc, options_for, shaped_study, tuning_folds
from tests.support.data import data_path, read_cohort
from tests.support.service import CENSORED

METHODS = ("pls", "kernel_pls", "svm")
# A shape, and the noise genes beside it.
PROBLEMS = {"ring": 0, "xor": 3, "4 × 4 board": 0, "stripes": 0, "linear, 30 genes": 0}


def shedden(api, horizon):
    cohort, covariates = api.upload_real("lung_shedden_947"), ["age", "sex", "t_stage", "n_stage"]
    return api.run(cohort, "compare", {**CENSORED, "horizon": horizon}, covariates=covariates)


def shuffled_lenz(api):
    clinical = read_cohort("dlbcl_lenz_chop")[1]
    moved = clinical.iloc[np.random.default_rng(0).permutation(len(clinical))]
    files = {
        "expression": ("x.tsv.gz", data_path("dlbcl_lenz_chop/expression.tsv.gz").read_bytes()),
        "clinical": ("clinical.tsv", moved.set_axis(clinical.index).to_csv(sep="\t")),
    }
    cohort = api.ok(api.post("/v1/cohorts", files=files), 201)["id"]
    return api.run(cohort, "compare", {**CENSORED, "horizon": 3})


def compare(runs=("36", "60", "shuffled")):
    """`compare` on the paper's cohort at a horizon in months, or on one with shuffled outcomes."""
    with served() as server:
        for run in runs:
            found = (
                shuffled_lenz(server.api) if run == "shuffled" else shedden(server.api, int(run))
            )
            print(f"\n{run}: {found['n']} patients. {found['verdict']['summary']}")
            heading(
                "Selection", "Method", "Genes", "Components", "Training", "Nested", "Whole cohort"
            )
            for each in found["tuned"]:
                areas = (each[f"auc_{name}"] for name in ("training", "nested", "whole_cohort"))
                about = (
                    each[key] or "" for key in ("selection", "method", "n_features", "components")
                )
                row(*about, *(f"{area:.3f}" if area else "" for area in areas))


def shapes(shapes=tuple(SHAPES)):
    """Nested AUC on boundaries in 300 patients: alone, and hidden among 500 noise genes."""

    def cell(shape, method, noise, selection):
        options = options_for(method, selection=selection)
        # On linear data the differences are small, so they are averaged over three cohorts.
        seeds = (1, 2, 3) if shape.startswith("linear") else (1,)
        areas = [nested_auc(shaped_study(shape, noise, seed=seed), options) for seed in seeds]
        return f"{np.mean(areas):.3f}"

    heading("Boundary", *(f"`{method}`{where}" for where in ("", ", hidden") for method in METHODS))
    for shape in shapes:
        row(shape, *(cell(shape, m, *how) for how in ((0, "none"), (500, "fine")) for m in METHODS))


def fitness(folds, chromosome):
    kernel = decode(chromosome, folds)
    return score_kernel(folds, range(1, 6), kernel).auc, -complexity(kernel)


def contest(shape, seed):
    """The best AUC of evolution and of as many random candidates, and their number."""
    options, rng = options_for("kernel_pls"), np.random.default_rng(seed)
    score = partial(fitness, tuning_folds(shaped_study(shape, PROBLEMS[shape], n=200, seed=seed)))
    history = evolve(score, CHROMOSOME, options, rng).fitness_by_generation
    count = options.population * len(history)
    return history[-1], max(map(score, rng.random((count, CHROMOSOME))))[0], count


def search(seeds=20):
    """Evolutionary programming against random search with as many candidates."""
    heading("Problem", "Candidates", "Evolution", "Random", "Difference ± SE", "Won, tied, lost")
    results = {shape: [contest(shape, seed) for seed in range(seeds)] for shape in PROBLEMS}
    for name, runs in {**results, "all": np.vstack(list(results.values()))}.items():
        evolved, random, count = np.transpose(runs)
        gain = evolved - random
        row(
            name,
            f"{count.mean():.0f}",
            f"{evolved.mean():.4f}",
            f"{random.mean():.4f}",
            f"{gain.mean():+.4f} ± {gain.std(ddof=1) / np.sqrt(gain.size):.4f}",
            f"{(gain > 0).sum()}, {(gain == 0).sum()}, {(gain < 0).sum()}",
        )

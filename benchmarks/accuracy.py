"""How well do the models rank held-out patients of the public cohorts?"""

import subprocess
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.stats import t as student

from benchmarks.common import cached, cohort_of, heading, row, run_one_of, timed
from benchmarks.glmnet import ridge_cox
from models.analyses.cross_validation.locking import lock_fit
from models.analyses.cross_validation.procedure import Procedure, fit, fit_with_risk_map
from models.analyses.repository import InMemory
from models.analyses.serial import train
from models.analyses.table import parse_request
from models.analyses.train.aligned_cohorts import AlignedCohorts
from models.data.assay import infer_assay
from models.data.genes.identity import GeneIds
from models.data.outcome import Outcome
from models.data.resampling.folds import patient_folds
from models.data.resampling.permutations import Permutations
from models.data.study import Study
from models.data.variables import Variables
from models.methods.table import METHODS
from models.seed import Seed
from models.stats.concordance import concordance
from tests.support.data import data_path, read_cohort

# Three years in each cohort's unit. Only the methods that cut survival into classes use it.
HORIZONS = {
    "dlbcl_lenz_chop": 3,
    "dlbcl_lenz_rchop": 3,
    "dlbcl_rosenwald": 3,
    "breast_hatzis_desmedt": 3,
    "breast_gse42568": 36,
    "aml_bullinger": 1096,
    "lung_beer": 36,
    "lung_shedden_947": 36,
}
COUNTS = ("tcga_gbm_counts", "tcga_acc_counts", "melanoma_riaz_counts")
GLIOMAS = ("ducray", "freije", "joo", "nutt", "paugh", "phillips", "vital")
OURS = {name: method.options(method=name) for name, method in METHODS.items()}
OURS |= {f"auto_{n}_genes": METHODS["auto"].options(max_features=n) for n in (15, 50)}
FIXED, FOLDS = ("repeat1", "repeat2"), 5
# No choice about the default method was made on the draws from this seed.
FRESH = Seed(2027)
SHARES_OF_READS = (1 / 4, 1 / 16)


def fixed_folds(cohort):
    return pd.read_csv(data_path(cohort) / "folds.tsv", sep="\t", index_col=0)


@lru_cache(maxsize=len(HORIZONS))
def study_of(cohort, everyone=False):
    """By default the patients of the fixed folds: those with a time above 0."""
    genes, clinical = read_cohort(cohort)
    if not everyone:
        genes, clinical = (table.loc[fixed_folds(cohort).index] for table in (genes, clinical))
    time, event, count = clinical.time.to_numpy(float), clinical.event.to_numpy() == 1, len(genes)
    values = np.ascontiguousarray(genes, np.float32)
    return Study(
        values,
        np.empty((count, 0)),
        Outcome.censored(time, event, HORIZONS.get(cohort, np.median(time))),
        np.arange(count),
        np.zeros(count, int),
        GeneIds(list(map(str, genes.columns)), {}),
        infer_assay(values),
    )


def training_masks(cohort, draw):
    """A draw is a column of the fixed folds, or the number of a fresh one."""
    if draw in FIXED:
        fold = fixed_folds(cohort)[draw].to_numpy()
    else:
        fold = patient_folds(study_of(cohort).patients, FOLDS, FRESH.stream(cohort, draw))
    return [fold != k for k in np.unique(fold)]


def fitted_on(study, mask, method):
    return fit(study, np.flatnonzero(mask), Permutations.real(mask.size), OURS[method], Seed(0))


def mean_concordance(method, cohort, draw):
    """The mean over one draw's folds."""
    study, masks = study_of(cohort), training_masks(cohort, draw)
    if method == "glmnet_ridge":
        scores = ridge_cox(study, masks)[1]
    else:
        scores = [fitted_on(study, mask, method).scores(study.patients)[:, 0] for mask in masks]
    pairs = zip(scores, masks, strict=True)
    shares = [concordance(s[~mask], study.outcome[~mask].follow_up) for s, mask in pairs]
    return np.mean([share.value for share in shares if share])


def measure(method, cohorts=tuple(HORIZONS), draws=FIXED, cache=None):
    """Cohorts × draws."""
    rows = [[cached(cache, mean_concordance, method, c, d) for d in draws] for c in cohorts]
    return pd.DataFrame(rows, index=list(cohorts))


def show(table):
    heading("Cohort", *table.columns)
    for name, values in [*table.iterrows(), ("**Mean**", table.mean())]:
        row(name, *(f"{value:.3f}" for value in values))


def beside_recorded_peers(name, methods, cache):
    peers = pd.read_csv(data_path(name), sep="\t", index_col=0)
    ours = {method: measure(method, peers.index, cache=cache).mean(axis=1) for method in methods}
    show(pd.DataFrame(ours).join(peers).assign(best_peer_in_hindsight=peers.max(axis=1)))


def fixed(methods=("auto_50_genes", *METHODS), cache=None):
    """Every method on the fixed folds of eight cohorts, beside the peers' recorded figures."""
    beside_recorded_peers("peer_concordance.tsv", sorted(methods), cache)


def assays(cache=None):
    """The default method on the fixed folds of 16 more cohorts, of three assays."""
    beside_recorded_peers("peer_concordance_more.tsv", ["auto"], cache)


def fresh(draws=4, cohorts=tuple(HORIZONS), cache=None):
    """The default method and glmnet's ridge Cox, on newly drawn folds."""
    auto, ridge = (measure(m, cohorts, range(draws), cache) for m in ("auto", "glmnet_ridge"))
    both = {"auto": auto, "glmnet_ridge": ridge, "lead": auto - ridge}
    show(pd.DataFrame({name: table.mean(axis=1) for name, table in both.items()}))
    for axis, over in enumerate(["draws of folds on these cohorts", "cohorts"]):
        leads = both["lead"].mean(axis=axis)
        low, high = student.interval(0.95, leads.size - 1, leads.mean(), leads.sem())
        print(f"\nLead {leads.mean():.3f}; 95% interval over {over}: {low:.3f} to {high:.3f}.")


def external(methods=("auto", "auto_50_genes")):
    """Trained on the Lenz CHOP cohort and applied, locked, to the R-CHOP cohort."""
    chop, rchop = (study_of(f"dlbcl_lenz_{arm}", everyone=True) for arm in ("chop", "rchop"))
    names = Variables(tuple(map(str, range(chop.expression.shape[1]))))
    heading("Method", "Concordance on R-CHOP", "Standard error")
    for name in methods:
        fitted = fit_with_risk_map(chop, chop.patients, Procedure(OURS[name]), Seed(0))
        scores = lock_fit(chop, names, fitted).scores(rchop.expression, rchop.covariates)
        share = concordance(scores, rchop.outcome.follow_up)
        row(name, f"{share.value:.3f}", f"{share.standard_error(rchop.patients):.3f}")


def changed_calls(method, cohort):
    """For each of `SHARES_OF_READS`, the share of held-out calls that change with only those."""
    study, changed = study_of(cohort), []
    rng, reads = np.random.default_rng(0), study.expression.round().astype(int)
    thinned = [rng.binomial(reads, share).astype(np.float32) for share in SHARES_OF_READS]
    for mask in (mask for draw in FIXED for mask in training_masks(cohort, draw)):
        rows, fitted = np.flatnonzero(~mask), fitted_on(study, mask, method)
        scalings = (replace(fitted.scaling, study=replace(study, expression=x)) for x in thinned)
        calls = [replace(fitted, scaling=each).scores(rows)[:, 0] > 0 for each in scalings]
        changed.append(np.array(calls) != (fitted.scores(rows)[:, 0] > 0))
    return np.hstack(changed).mean(axis=1)


def depth(cohorts=COUNTS):
    """Held-out calls that change when a patient's reads are thinned."""
    heading("Cohort", "Model", "Changed at 1/4", "at 1/16")
    for cohort in cohorts:
        for method in ("auto", "auto_15_genes"):
            row(cohort, method, *(f"{share:.1%}" for share in changed_calls(method, cohort)))


def several(cohorts=(*(f"glioma_{name}" for name in GLIOMAS), "tcga_gbm_rsem"), patience=60.0):
    """The default job on several cohorts, each left out in turn, in this process.

    The peer is glmnet's ridge Cox, stratified by cohort, on the same aligned genes. Only its fits
    are timed, and it is stopped after `--patience` seconds.
    """
    loaded = {}
    for name in cohorts:
        genes, clinical = read_cohort(name)
        values = np.ascontiguousarray(genes, float)
        loaded[name] = cohort_of(values, clinical[["time", "event"]], genes.columns, genes.index)
    in_days = {"outcome": {"unit": "days"}}
    request = {
        "kind": "train",
        "data": [{"cohort": name} | (in_days if "tcga" in name else {}) for name in cohorts],
        "outcome": {"time": "time", "event": "event", "horizon": 12, "unit": "months"},
    }

    def show_row(name, each, seconds):
        row(name, *(f"{c:.3f}" for c in (*each, np.mean(each))), f"{seconds:.1f}")

    trained, seconds = timed(train, loaded, request)
    evidence, genes = trained.model.card.evidence, trained.model.locked.variables.features
    print(f"{evidence.n} patients, {len(genes):,} genes")
    heading("Left out", *cohorts, "Mean", "Seconds")
    show_row("Riskfold", [each.c_index for each in evidence.cohorts], seconds)
    pool = AlignedCohorts(parse_request(request), InMemory(loaded))
    index = pool.cohort_index
    study, masks = pool.study(np.arange(index.size)), [index != k for k in range(len(cohorts))]
    try:
        seconds, scores = ridge_cox(study, masks, index, patience)
    except subprocess.TimeoutExpired:
        print(f"\nglmnet had not ended after {patience:g} s.")
        return
    up, pairs = study.outcome.follow_up, zip(scores, masks, strict=True)
    show_row("glmnet", [concordance(s[~m], up[~m]).value for s, m in pairs], seconds.sum())


if __name__ == "__main__":
    run_one_of(__doc__, fixed, assays, fresh, external, depth, several)

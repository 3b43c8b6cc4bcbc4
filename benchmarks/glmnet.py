"""R's `cv.glmnet` ridge Cox (5 folds, 30 lambdas), the peer for accuracy and speed."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def ridge_cox(study, trains, strata=None, patience=None):
    """For each mask of training rows: the seconds of the fit alone, and everybody's scores."""
    up = study.outcome.follow_up
    genes = np.where(
        np.isnan(study.expression), np.nanmean(study.expression, axis=0), study.expression
    )
    marks = {f"train{k}": train.astype(int) for k, train in enumerate(trains)}
    outcome = pd.DataFrame({"time": up.time, "event": up.event.astype(int), **marks})
    if strata is not None:
        outcome["stratum"] = strata + 1
    with tempfile.TemporaryDirectory() as folder:
        genes.T.astype(float).tofile(Path(folder, "genes.bin"))
        outcome.to_csv(Path(folder, "outcome.tsv"), sep="\t", index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), folder]
        subprocess.run(command, check=True, timeout=patience)
        results = np.loadtxt(Path(folder, "results.tsv"), ndmin=2)
    return results[0], results[1:].T

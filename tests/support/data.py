"""The public cohorts, which are not part of the project, and tools that tests may need."""

import os
import shutil
from functools import lru_cache
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("RISKFOLD_TEST_DATA", ROOT.parent / "shared" / "data"))


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def data_path(name):
    require((DATA / name).exists(), f"{name} is not in RISKFOLD_TEST_DATA")
    return DATA / name


def program(name, extra_path=""):
    found = shutil.which(name, path=f"{extra_path}:{os.environ['PATH']}")
    require(found, f"{name} is not installed")
    return found


@lru_cache(maxsize=8)
def _expression(name):
    return pd.read_csv(data_path(name) / "expression.tsv.gz", sep="\t", index_col=0).T


def read_cohort(name):
    """Expression with samples in rows, and the clinical table in the same order."""
    expression = _expression(name).copy()
    clinical = pd.read_csv(data_path(name) / "clinical.tsv", sep="\t", index_col=0)
    return expression, clinical.loc[expression.index]

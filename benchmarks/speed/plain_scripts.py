"""The seconds of what a competent user would otherwise run, without its imports.

Each leaves out part of Riskfold's work, so it errs in the script's favour.
"""

import io
import warnings
from functools import cache

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import logrank_test, proportional_hazard_test
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import timed
from benchmarks.speed.inputs import glmnet_seconds

FIGURES = 6


def seconds(action):
    with warnings.catch_warnings(action="ignore"):
        return timed(action)[1]


class PlainScripts:
    def __init__(self, inputs):
        self.inputs, n = inputs, inputs.samples
        self.clinical, self.genes = inputs.clinical[:n], inputs.cohort.values[:n]
        self.model = make_pipeline(StandardScaler(), Ridge()).fit(self.genes, self.clinical.event)
        self.auto = self.counts = self.competing = self.strata = self.cohorts = cache(
            lambda: glmnet_seconds(self.genes, self.clinical)
        )

    def read(self, name):
        return pd.read_csv(self.inputs.path(name), sep="\t", index_col=0)

    def scores(self, prefix):
        return self.model.predict(self.read(f"{prefix}expression.tsv").to_numpy().T)

    def upload(self):
        return seconds(lambda: self.read("expression.tsv").to_parquet(io.BytesIO()))

    def cohort_page(self):
        def describe():
            self.clinical.describe(include="all")
            PCA(2).fit_transform(self.genes)
            np.quantile(self.genes, [0.25, 0.5, 0.75], axis=1)

        return seconds(describe)

    def predict(self):
        return seconds(lambda: self.scores("new_"))

    def outside(self):
        def assess():
            scores, table = self.scores("outside_"), self.read("outside_clinical.tsv")
            table = table[["time", "event"]].assign(high=scores > np.median(scores))
            cox = CoxPHFitter().fit(table, "time", "event")
            proportional_hazard_test(cox, table, time_transform="km")
            high, low = table[table.high], table[~table.high]
            logrank_test(high.time, low.time, high.event, low.event)
            return [KaplanMeierFitter().fit(group.time, group.event) for group in (high, low)]

        return seconds(assess)

    def calibration(self):
        name = "outside_expression.tsv"
        return seconds(lambda: StandardScaler().fit(self.read(name).to_numpy().T))

    def report(self, formats=("svg",)):
        def draw():
            axes = (figure := Figure()).subplots()
            for _, group in self.clinical.groupby("subtype"):
                KaplanMeierFitter().fit(group.time, group.event).plot(ax=axes, show_censors=True)
            for name in formats:
                figure.savefig(io.BytesIO(), format=name, bbox_inches="tight")

        return sum(seconds(draw) for _ in range(FIGURES))

    def zip(self):
        return self.report(("svg", "png", "pdf"))

"""What the default method finds. Among 1,000 new patients a concordance is good to about 0.01."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from benchmarks.accuracy import HORIZONS, measure
from models.data.outcome import Outcome
from models.stats.concordance import discrimination
from tests.auto.cohorts import accuracy, new_scores, programmes, study_of, survival, train
from tests.support.data import data_path

KNOWN, ALL = 200, 1200


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def best_possible(study, risk):
    return discrimination(risk[KNOWN:], study.outcome[np.arange(KNOWN, ALL)]).value


@pytest.mark.parametrize("features", [5, 50, 2000])
@pytest.mark.parametrize("censored", [True, False])
def test_a_programme_is_found_in_a_panel_or_an_array(rng, features, censored):
    expression, activity = programmes(rng, ALL, features)
    expression[:, :4] += activity[:, :1]
    risk = activity[:, 0]
    outcome = survival(rng, risk) if censored else Outcome((risk > rng.normal(size=ALL)) * 1.0)
    study = study_of(expression, outcome)
    # Four noisy genes cannot give the programme itself, which costs about 0.04.
    assert accuracy(study, KNOWN) > best_possible(study, risk) - 0.06


def test_one_gene_that_acts_alone_is_found_among_thousands(rng):
    expression, _ = programmes(rng, ALL, 3000)
    risk = 1.5 * expression[:, -1] / expression[:, -1].std()
    study = study_of(expression, survival(rng, risk - risk.mean()))
    assert accuracy(study, KNOWN) > best_possible(study, risk) - 0.05
    assert train(study, KNOWN, max_features=1).fits.first().scorer.features.tolist() == [2999]


def test_without_genes_it_is_nearly_a_cox_model(rng):
    covariates = rng.normal(size=(ALL, 4)) * [1, 10, 0.1, 1]
    study = study_of(np.empty((ALL, 0)), survival(rng, covariates @ [1, 0.05, -3, 0]), covariates)
    up = study.outcome.follow_up
    table = pd.DataFrame(covariates).assign(time=up.time, event=up.event)[:KNOWN]
    cox = covariates[KNOWN:] @ CoxPHFitter().fit(table, "time", "event").params_
    assert np.corrcoef(new_scores(study, KNOWN), cox)[0, 1] > 0.99


def test_noise_genes_do_not_drown_a_covariate_and_real_ones_add_to_it(rng):
    expression, activity = programmes(rng, ALL, 1000)
    stage = rng.normal(size=(ALL, 1))

    def gain(risk):
        study = study_of(expression, survival(rng, risk), stage)
        return accuracy(study, KNOWN) - accuracy(study.with_genes(np.empty(0, int)), KNOWN)

    assert gain(stage[:, 0]) > -0.02
    assert gain(stage[:, 0] + activity[:, 0]) > 0.05


def test_a_short_signature_covers_both_causes_rather_than_copies_of_the_stronger(rng):
    expression, activity = programmes(rng, ALL, 1200)
    study = study_of(expression, survival(rng, activity[:, :2] @ [1, 0.7]))
    chosen = train(study, KNOWN, max_features=10).fits.first().scorer.features
    assert chosen.size == 10
    assert set(chosen[chosen < 600] % 6) >= {0, 1}
    assert accuracy(study, KNOWN, max_features=10) > accuracy(study, KNOWN) - 0.04


def test_replicates_do_not_pass_for_signal(rng):
    expression, _ = programmes(rng, 50, 300)
    patients, label = np.repeat(np.arange(50), 4), rng.integers(2, size=50) * 1.0
    expression = expression[patients] + rng.normal(0, 0.1, (200, 300))

    def closeness(known_as):
        fits = train(study_of(expression, Outcome(label[patients]), patients=known_as), 200).fits
        return np.corrcoef(fits.training_scores()[:, 0], label[patients])[0, 1]

    # Taken for independent patients, the replicates are learned by heart.
    assert closeness(patients) < 0.97
    assert closeness(np.arange(200)) > 0.99


def test_the_public_cohorts_keep_their_accuracy():
    peers = pd.read_csv(data_path("peer_concordance.tsv"), sep="\t", index_col=0).loc[
        list(HORIZONS)
    ]
    whole, short = (measure(name).mean(axis=1) for name in ("auto", "auto_50_genes"))
    assert whole.mean() >= 0.675
    assert (whole - peers.glmnet_ridge).min() >= -0.03
    assert short.mean() >= peers.glmnet_lasso.mean() + 0.04

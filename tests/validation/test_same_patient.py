"""The same patient is recognised after being cut, rounded, renamed or processed again."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from models.analyses import serial
from models.data.cohort import Annotation, Cohort
from models.data.same_patient.overlap import repeated_patients, shared_patients
from models.data.same_patient.sample_matching import normal_scores
from models.data.simulation import simulate
from models.errors import InputError
from service.formats.cohort import cohort_from_arrays
from tests.lab.cohorts import QUICK
from tests.support.data import read_cohort
from tests.support.service import CENSORED

NOISE = simulate(150, 300, effect=0, seed=5)
LARGE = simulate(100, 1_200, seed=6)
GLIOMA = ("ducray", "freije", "joo", "nutt", "paugh", "phillips", "vital")


def cohort(people, values=None, rows=slice(None), genes=slice(None), name="other {}"):
    values = (people.values if values is None else values)[rows, genes]
    samples = [name.format(sample) for sample in people.samples[rows]]
    return cohort_from_arrays(people.features[genes], samples, values, people.clinical[rows])


def again(values, sd=0.3):
    """Another pipeline: each gene on a scale of its own, with new noise."""
    rng = np.random.default_rng(0)
    return (values + rng.normal(0, sd, values.shape)) * rng.uniform(0.8, 1.2, values.shape[1])


def train(training, outcome=CENSORED):
    return serial.train(
        {"a": training}, {"data": {"cohort": "a"}, "outcome": outcome, "validation": QUICK}
    )


def validate(model, new, training=None, outcome=CENSORED):
    cohorts = {"b": new} | ({"a": training} if training else {})
    return serial.validate(model, cohorts, {"data": {"cohort": "b"}, "outcome": outcome})


def codes(result):
    return [finding.code for finding in result.findings]


def public(name):
    expression, clinical = read_cohort(name)
    cells = {column: list(map(str, clinical[column])) for column in ("time", "event")}
    samples = tuple(f"{name} {k}" for k in range(len(expression)))
    return Cohort(Annotation(tuple(expression.columns), samples, cells), expression.to_numpy(float))


@pytest.fixture(scope="module")
def noise():
    training = cohort(NOISE, name="{}")
    return training, train(training)


@pytest.mark.parametrize("stored", [True, False], ids=["stored", "erased"])
@pytest.mark.parametrize("genes", [slice(1, None), slice(270)])
def test_a_model_of_noise_is_refused_its_own_patients_less_some_genes(noise, stored, genes):
    training, model = noise
    with pytest.raises(InputError, match="All 150 samples are of patients that the model was"):
        validate(model, cohort(NOISE, genes=genes), training if stored else None)


@pytest.mark.parametrize(
    "values",
    [NOISE.values.round(1), 2**NOISE.values, stats.zscore(NOISE.values), again(NOISE.values)],
    ids=["rounded", "unlogged", "standardised", "processed again"],
)
def test_nor_may_their_values_have_changed(noise, values):
    with pytest.raises(InputError, match="All 150 samples"):
        validate(noise[1], cohort(NOISE, values), noise[0])


def test_an_id_with_the_same_follow_up_is_the_same_patient(noise):
    unrelated = simulate(150, 300, seed=7).values
    with pytest.raises(InputError, match="All 150 samples"):
        validate(noise[1], cohort(NOISE, unrelated, name="{}"), noise[0])


def test_the_verdict_says_just_what_could_not_be_checked():
    training = cohort(LARGE, rows=slice(60))
    model, new = train(training), cohort(LARGE, rows=slice(60, None))
    sound = validate(model, new, training)
    assert (sound.evidence.n, "independence_unchecked" in codes(sound)) == (40, False)
    few = validate(model, cohort(LARGE, rows=slice(75, None)), training)
    assert "not be fully checked, since one cohort has only 25 samples" in few.evidence.verdict
    erased = validate(model, new)
    assert "its training cohort is not stored here" in erased.evidence.verdict
    assert [f.level for f in erased.findings if f.code == "independence_unchecked"] == ["note"]


def test_training_patients_leave_a_test_set():
    cohorts = {
        "a": cohort(LARGE, rows=slice(60)),
        "b": cohort(LARGE, again(LARGE.values), slice(50, None), name="b{}"),
    }
    options = {"data": {"cohort": "a"}, "test": {"cohort": "b"}, "outcome": {"label": "subtype"}}
    options |= {"iterations": 1, "stop_splits": 1, "standardize_test": "separately"}
    result = serial.feature_removal(cohorts, options)
    assert result.setting.test.n == 40
    assert "training_patients_left_out" in codes(result)


def test_an_accession_is_proof_but_another_id_is_not():
    def named(*samples):
        return Cohort(Annotation(("gene",), samples), np.arange(4.0)[:, None])

    first = named("TCGA-06-0139-01A", "GSM1234", "S1", "GSM99")
    second = named("S1", "gsm1234_tumour.CEL.gz", "GSM991", "tcga.06.0139.02")
    assert shared_patients(first, second).pairs.tolist() == [[0, 3], [1, 1]]


@pytest.mark.parametrize("change", [lambda x: x.round(1), lambda x: x + np.sin(x * 1e3) * 0.35])
def test_repeats_within_a_cohort_are_one_patient_in_one_fold(change):
    rows = [*range(100), *range(8)]
    twice = replace(
        LARGE, samples=[f"S{k}" for k in range(108)], clinical=[LARGE.clinical[k] for k in rows]
    )
    joined = cohort(twice, np.vstack([LARGE.values, change(LARGE.values[:8])]))
    assert joined.annotation.patients == tuple(f"other S{k}" for k in rows)
    assert any("8 samples repeat an earlier one" in notice for notice in joined.notices)
    model = train(joined)
    folds = [each.fold for each in model.samples.samples]
    assert (model.model.card.evidence.n, folds[100:]) == (100, folds[:8])


def test_look_alikes_with_other_records_stay_apart_with_a_notice():
    values = LARGE.values.copy()
    values[1] = values[0].round(1)
    apart = cohort(LARGE, values)
    assert apart.annotation.patients is None
    assert any("ages and times differ" in notice for notice in apart.notices)


def test_a_model_without_blocks_of_genes_knows_exact_copies(noise):
    stored = noise[1].model
    as_in_format_1 = replace(
        stored, fingerprints=stored.fingerprints[:150], fingerprint_blocks=None
    )
    with pytest.raises(InputError, match="All 150 samples"):
        validate(replace(noise[1], model=as_in_format_1), cohort(NOISE))


@pytest.mark.parametrize("seed", range(12))
def test_strangers_are_not_joined(seed):
    rng = np.random.default_rng(seed)
    people = simulate(int(rng.integers(6, 150)), int(rng.choice([3, 10, 25, 120, 950])), seed=seed)
    coarse = (people.values > np.median(people.values, axis=0)).astype(float)
    gaps = np.where(rng.random(people.values.shape) < 0.3, np.nan, people.values)
    gaps[:2] = np.nan
    failed = np.vstack([np.zeros((2, len(people.features))), people.values[2:]])
    for values in (failed, people.values, people.values.round(), coarse, gaps):
        assert not repeated_patients(people.samples, values).pairs.size


def test_normal_scores_are_the_textbook_ones():
    values = np.random.default_rng(0).poisson(2, (40, 6)).astype(float)
    expected = stats.norm.ppf((stats.rankdata(values, axis=0) - 0.5) / 40)
    # Single precision.
    assert normal_scores(values) == pytest.approx(expected - expected.mean(axis=0), abs=1e-5)


def test_the_same_tumours_are_known_through_another_pipeline():
    counts, outcome = public("tcga_gbm_counts"), {**CENSORED, "horizon": 365}
    # Each of the two has one patient that the other lacks.
    with pytest.raises(InputError, match="152 of the 153 samples"):
        validate(train(counts, outcome), public("tcga_gbm_rsem"), counts, outcome)


def test_nobody_is_shared_between_the_glioma_arrays():
    for first, second in combinations([public(f"glioma_{name}") for name in GLIOMA], 2):
        shared = shared_patients(first, second)
        assert (shared.pairs.size, shared.unchecked) == (0, None)

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from models.analyses.serial import train
from models.data.cohort import Annotation, Cohort
from models.scoring.model_file import decode, encode
from models.scoring.reference_batch import ReferenceBatch, learn_reference_batch
from models.scoring.sample_scorer import SampleScorer
from tests.lab.cohorts import (
    QUICK,
    TEST,
    TRAIN,
    calls,
    correct_calls,
    refused_share,
    scores,
    upload_frames,
)
from tests.support.data import read_cohort
from tests.support.service import CENSORED

LABEL = {"label": "label"}


def calibrate(api, model, data, **fields):
    data = data if isinstance(data, dict) else {"cohort": data}
    return api.post(f"/v1/models/{model}/calibrations", json={"data": data, **fields})


def paper_split(api, name):
    """A default model of the training set, its calibration on the test set, and that set."""
    cohort, (expression, clinical) = api.upload_real(name), read_cohort(name)
    model = api.run({"cohort": cohort, "where": TRAIN}, outcome=LABEL, validation=QUICK)["model"]
    batch = api.ok(calibrate(api, model, {"cohort": cohort, "where": TEST}, outcome=LABEL), 201)
    test = clinical["split"] == "test"
    return model, batch["id"], expression[test].to_numpy(float), clinical["label"][test]


def test_a_brighter_lab_is_refused_until_it_is_calibrated(api):
    model, batch, values, labels = paper_split(api, "prostate_singh")
    assert refused_share(api, model, values) == 1
    assert correct_calls(api, model, values, labels, batch) >= 29


def test_a_lopsided_batch_is_not_taken_for_a_shift(api):
    model, batch, values, labels = paper_split(api, "lung_gordon")
    plain, calibrated = (correct_calls(api, model, values, labels, b) for b in (None, batch))
    assert plain >= 140
    assert calibrated >= plain - 3


@pytest.fixture(scope="module")
def other_platform(api, simulated, new):
    """Other probe ids, unlogged, each gene with a dim noise probe too, and 20 genes absent."""
    random, genes = np.random.default_rng(0), simulated.features[:280]
    good = 2 ** (new[:, :280] * 0.8 + random.normal(2, 1, 280))
    probes = [f"{kind}_{k}_at" for kind in ("good", "dim") for k in range(280)]
    frame = pd.DataFrame(
        np.hstack([good, random.uniform(1, 3, good.shape)]), simulated.samples[120:], probes
    )
    platform = "probe\tsymbol\n" + "".join(
        f"{p}\t{g}\n" for p, g in zip(probes, genes * 2, strict=True)
    )
    clinical = pd.DataFrame(simulated.clinical[120:], frame.index).assign(first=np.arange(80) < 9)
    return upload_frames(api, frame, clinical, platform), frame


def test_another_platform_is_matched_by_symbol(api, model, new, other_platform):
    cohort, frame = other_platform
    batch = api.ok(calibrate(api, model, cohort, outcome=CENSORED), 201)
    made = scores(calls(api, model, frame.to_numpy(), calibration=batch["id"]))
    by_name = [{"id": "N", "expression": frame.iloc[0].to_dict()}]
    assert batch["n_features_by_symbol"] == 280
    assert scores(api.predict(model, by_name, calibration=batch["id"])["predictions"]) == made[:1]
    assert np.corrcoef(made, scores(calls(api, model, new)))[0, 1] > 0.98
    assert refused_share(api, model, frame.to_numpy(), features=list(frame)) == 1


def test_validation_needs_the_calibration_too(api, model, simulated, other_platform):
    cohort, _ = other_platform
    refusal = api.ok(api.submit(cohort, "validate", model=model), 422)
    batch = api.ok(calibrate(api, model, cohort, same_case_mix=True), 201)["id"]
    result = api.run(cohort, "validate", model=model, calibration=batch)
    at_home = api.run(api.upload(simulated, slice(120, None)), "validate", model=model)
    assert refusal["code"] == "needs_calibration"
    assert result["evidence"]["n"] == 80
    # Twenty genes are missing, which reorders a few pairs.
    assert result["evidence"]["c_index"] == pytest.approx(at_home["evidence"]["c_index"], abs=0.02)
    assert any("made on 80 of these samples, so" in notice for notice in result["notices"])


def test_validation_leaves_out_training_and_refused_samples(api, model, simulated):
    frame = pd.DataFrame(simulated.values, simulated.samples, [f"p{k}" for k in range(300)])[110:]
    frame = frame.copy()
    frame.loc["SIM-200"] *= np.log(2)
    platform = "probe\tsymbol\n" + "".join(f"p{k}\tGENE{k + 1}\n" for k in range(300))
    cohort = upload_frames(
        api, frame, pd.DataFrame(simulated.clinical[110:], frame.index), platform
    )
    result = api.run(cohort, "validate", model=model)
    assert {each["sample"]: each["reason"] for each in result["left_out"]} == {
        **dict.fromkeys(simulated.samples[110:120], "used to train the model"),
        "SIM-200": "refused: values on another scale",
    }
    assert result["evidence"]["n"] == 79


def test_a_faulty_reference_sample_is_left_out(api, model, simulated, new):
    frame = pd.DataFrame(new[:30] + 3, simulated.samples[120:150], simulated.features)
    frame.iloc[0] = 2 ** frame.iloc[0]
    cohort = upload_frames(api, frame, pd.DataFrame(simulated.clinical[120:150], frame.index))
    batch = api.ok(calibrate(api, model, cohort, same_case_mix=True), 201)
    made = scores(calls(api, model, new[30:] + 3, calibration=batch["id"]))
    assert (batch["n_samples"], batch["n_left_out"]) == (29, 1)
    assert np.corrcoef(made, scores(calls(api, model, new[30:])))[0, 1] > 0.98


def test_a_lab_with_other_correlations_keeps_its_sound_samples():
    rng, genes = np.random.default_rng(0), tuple(f"g{k}" for k in range(150))
    level, shared, own = rng.uniform(6, 11, 150), *rng.normal(size=(2, 4, 150))

    def lab(name, n, loadings):
        factors = rng.normal(size=(n, 4))
        noise = rng.normal(size=(n, 150)) * rng.lognormal(0, 0.15, (n, 1))
        labels = {"label": list(np.where(factors[:, 0] > 0, "b", "a"))}
        about = Annotation(genes, tuple(f"{name}{k}" for k in range(n)), labels, assay="log")
        return Cohort(about, level + 0.25 * factors @ loadings + 0.5 * noise)

    asked = {"data": {"cohort": "a"}, "outcome": LABEL, "validation": QUICK}
    stored = train({"a": lab("a", 300, shared)}, asked).model
    reference, later = (lab("b", n, 0.6 * shared + 0.8 * own) for n in (100, 1000))
    batch = learn_reference_batch(
        stored, reference.annotation, reference.values, None, np.arange(100)
    )

    def refused(correction, values):
        made = SampleScorer(stored.locked, correction).predict_each(values, values[:, :0])
        return np.mean([bool(each.failures) for each in made])

    correction = decode(encode(batch), ReferenceBatch).correction
    as_in_training = replace(correction, limits=())
    assert refused(correction, later.values) <= 0.02 < refused(as_in_training, later.values)
    for mistaken in (later.values * np.log(2), rng.permuted(later.values, axis=1)):
        assert refused(correction, mistaken) == 1


def test_an_unsound_calibration_is_refused(api, model, kernel_model, other_platform, new):
    cohort, _ = other_platform
    nine = {"cohort": cohort, "where": {"first": ["True"]}}
    codes = {
        "too_few_reference_samples": calibrate(api, model, nine, same_case_mix=True),
        "case_mix_unknown": calibrate(api, model, cohort),
        "outcome_mismatch": calibrate(api, model, cohort, outcome={"label": "subtype"}),
    }
    batch = api.ok(calibrate(api, kernel_model, cohort, same_case_mix=True))["id"]
    body = {"data": {"cohort": cohort}, "calibration": batch}
    codes["calibration_of_another_model"] = api.post(f"/v1/models/{model}/predictions", json=body)
    assert [api.ok(response, 422)["code"] for response in codes.values()] == list(codes)

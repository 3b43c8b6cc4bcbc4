"""Risk over time and competing events, against R and against a known truth."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.error_rates import risk_over_time as simulation
from models.analyses.serial import train, validate
from models.data.cohort import Annotation, Cohort
from models.data.outcome import FollowUp, Outcome
from models.data.outcomes.stated_times import stated_times
from models.scoring.model_file import decode, encode
from models.scoring.sample_scorer import SampleScorer
from models.scoring.signature import signature
from models.scoring.stored_model import StoredModel
from models.stats import hazards, risk_curve
from models.stats.calibration import calibration_slope, net_benefit
from models.stats.incidence import aalen_johansen
from models.stats.kaplan_meier import kaplan_meier
from models.stats.risk_curve import fit_risk_curve
from tests.support.data import data_path, program

OUTCOME = {"time": "time", "event": "cause", "horizon": 60.5, "unit": "months", "event_value": 1}
COMPETING = OUTCOME | {"competing_value": 2, "times": [24.5, 120.5, 900]}


def in_r(script, table):
    script = f'library(survival); d <- read.csv(file("stdin")); options(digits=15); {script}'
    command, text = [program("Rscript"), "-e", script], table.to_csv(index=False)
    printed = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
    assert printed.returncode == 0, printed.stderr
    return [np.array(line.split(), float) for line in printed.stdout.splitlines()]


def cohort(n, seed):
    """Times are in whole quarters, so that events, competing events and censorings are tied."""
    drawn = simulation.simulate(n, np.random.default_rng(seed), genes=30)
    time, cause = 3 * np.ceil(drawn.follow_up.time / 3), drawn.follow_up.cause
    table = pd.DataFrame({"time": time, "cause": cause, "age": drawn.age.clip(45, 85)})
    cells = {name: list(map(str, column)) for name, column in table.items()}
    cells["years"] = list(map(str, time / 12))
    genes, samples = tuple(f"g{k}" for k in range(30)), tuple(f"s{seed}-{k}" for k in range(n))
    return Cohort(Annotation(genes, samples, cells), drawn.expression), table


def trained(outcome, **more):
    asked = {"data": {"cohort": "a"}, "outcome": outcome, "covariates": ["age"]}
    quick = {"validation": {"permutations": 0, "repeats": 1}}
    return train({"a": cohort(400, 1)[0]}, asked | quick | more)


@pytest.fixture(scope="module")
def competing():
    return trained(COMPETING)


@pytest.fixture(scope="module")
def validated(competing):
    other, table = cohort(500, 2)
    result = validate(competing, {"b": other}, {"data": {"cohort": "b"}, "outcome": COMPETING})
    locked, age = competing.model.locked, table[["age"]].to_numpy()
    table["score"] = locked.scores(other.values, age)
    table[["r1", "r2", "r3"]] = locked.risk_map.at((24.5, 60.5, 120.5), table.score.to_numpy(), age)
    refused = [each.sample for each in result.left_out]
    return result, table[~np.isin(other.annotation.samples, refused)]


def test_metabric_has_the_incidence_that_r_gives():
    table = pd.read_csv(data_path("breast_metabric") / "clinical.tsv", sep="\t")
    table = table[table.cause != "unknown"]
    cause = table.cause.map({"censored": 0, "cancer": 1, "other": 2}).to_numpy()
    up = FollowUp(table.time.to_numpy(), cause, 60)
    found = [aalen_johansen(up).by(months).value for months in (60, 120, 240)]
    assert found == pytest.approx([0.174057, 0.275530, 0.372721], abs=1e-6)
    old = up[(table.age >= 70).to_numpy()]
    assert aalen_johansen(old).by(240).value == pytest.approx(0.3495, abs=1e-4)
    assert aalen_johansen(FollowUp(old.time, old.event, 60)).by(240).value == pytest.approx(
        0.5456, abs=1e-4
    )


def test_a_locked_models_figures_agree_with_r(validated):
    result, table = validated
    script = r"""
    suppressMessages({library(riskRegression); library(prodlim)}); at <- c(24.5, 60.5, 120.5)
    show <- function(x) cat(x, "\n")
    aj <- summary(survfit(Surv(time, factor(cause)) ~ 1, d), times=at)
    show(aj$pstate[, 2]); show(aj$std.err[, 2])
    show(cmprsk::timepoints(cmprsk::cuminc(d$time, d$cause, d$score > 0), at)$est[1:2, ])
    show(exp(coef(coxph(Surv(time, cause == 1) ~ I(score > 0), d))))
    grade <- function(x, what) Score(list(m=x), Hist(time, cause) ~ 1, d, times=at, cause=1,
      metrics=what, se.fit=FALSE, null.model=what == "brier")
    show(grade(matrix(plogis(d$score), nrow(d), 3), "auc")$AUC$score$AUC)
    risk <- as.matrix(d[, c("r1", "r2", "r3")]); show(grade(risk, "brier")$Brier$score$Brier)
    g <- prodlim(Hist(time, cause != 0) ~ 1, d, reverse=TRUE)
    show(sapply(1:3, function(k) {
      w <- (d$time > at[k] | d$cause != 0) / stepfun(g$time, c(1, g$surv))(pmin(d$time - 1e-6, at[k]))
      y <- d$time <= at[k] & d$cause == 1
      coef(glm(y ~ qlogis(risk[, k]), quasibinomial, weights=w, epsilon=1e-12))[2]}))
    """
    observed, errors, groups, ratio, areas, brier, slopes = in_r(script, table)
    rows, close = result.evidence.by_time, lambda values: pytest.approx(values, abs=1e-6)
    assert [row.observed for row in rows] == close(observed)
    incidence = aalen_johansen(FollowUp(table.time.to_numpy(), table.cause.to_numpy(), 60))
    assert [incidence.by(row.time).error for row in rows] == close(errors)
    by_group = [[each.probability for each in g.risk_by_time] for g in result.evidence.groups]
    assert np.ravel(by_group, "F") == close(groups)
    assert [result.evidence.cox_hazard_ratio] == close(ratio)
    assert [row.auc for row in rows] == close(areas)
    assert [row.brier_score_without_model for row in rows] == close(brier[:3])
    assert [row.brier_score for row in rows] == close(brier[3:])
    assert [row.calibration_slope for row in rows] == close(slopes)
    assert (rows[1].auc, rows[1].brier_score) == (result.evidence.auc, result.evidence.brier_score)


def test_without_its_priors_the_curve_is_rs_cause_specific_cox_model(monkeypatch):
    for name, value in (("SLOPE_PRIOR", 1e5), ("TERM_PRIOR", 1e5), ("TREND_PRIOR", 1e-6)):
        monkeypatch.setattr(hazards, name, value)
    monkeypatch.setattr(risk_curve, "REFIT_ERROR", 0)
    drawn = simulation.simulate(600, np.random.default_rng(3), genes=20)
    up = FollowUp(np.ceil(drawn.follow_up.time), drawn.follow_up.cause, 60, times=(24, 120))
    table = pd.DataFrame({"time": up.time, "cause": up.cause, "s": drawn.factor, "age": drawn.age})
    script = r"""
    suppressMessages({library(riskRegression); library(prodlim)})
    fit <- CSC(Hist(time, cause) ~ s + age, d); cat(sapply(fit$models, coef), "\n")
    p <- predict(fit, data.frame(s=c(-1, 1), age=c(55, 75)), c(24, 60, 120), cause=1, se=TRUE)
    cat(p$absRisk, "\n"); cat(p$absRisk.se, "\n")
    """
    coefficients, risks, errors = in_r(script, table)
    curve = fit_risk_curve(drawn.factor, up, drawn.age[:, None], np.arange(600))
    own = [(each.slopes[0], *each.term_weights) for each in (curve.event, curve.competing)]
    assert np.ravel(own) == pytest.approx(coefficients, abs=1e-6)
    found = curve.with_intervals(np.array([-1.0, 1]), np.array([[55.0], [75]]))
    assert found[..., 1].ravel("F") == pytest.approx(risks, abs=0.005)
    assert (found[..., 3] - found[..., 2]).ravel("F") / 3.92 == pytest.approx(errors, rel=0.15)


def test_one_outlying_score_leaves_the_slope_at_rs_maximum(monkeypatch):
    monkeypatch.setattr(hazards, "TREND_PRIOR", 1e-6)
    rng = np.random.default_rng(1)
    scores = rng.normal(size=100)
    time = rng.exponential(60 * np.exp(-2 * scores))
    scores[0], up = 10, FollowUp(time.clip(max=100), 1 * (time < 100), 36)
    term = f"ridge(s, theta={hazards.SLOPE_PRIOR**-2}, scale=FALSE)"
    table = pd.DataFrame({"time": up.time, "cause": up.cause, "s": scores})
    [slope] = in_r(f"cat(coef(coxph(Surv(time, cause) ~ {term}, d)))", table)
    curve = fit_risk_curve(scores, up, np.empty((100, 0)), np.arange(100))
    assert curve.event.slopes == pytest.approx(slope[0], abs=1e-5)


def test_a_patients_risk_is_near_the_truth_and_within_its_interval():
    _, _, error, coverage = np.mean([simulation.patient_errors(k, 25, 0.5) for k in range(8)], 0)
    assert error.max() < 0.03
    assert coverage.mean() > 0.9


ROWS = st.tuples(st.integers(0, 9), st.integers(0, 2), st.floats(-10, 10), st.integers(0, 2))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(ROWS, min_size=1, max_size=25))
def test_any_curve_rises_with_time_inside_its_interval(rows):
    time, cause, scores, terms = (np.array(each, float) for each in zip(*rows, strict=True))
    up = FollowUp(time, cause.astype(int), 4, times=(0.5, 2, 7))
    curve = fit_risk_curve(scores, up, terms[:, None], np.arange(time.size))
    new = np.array([-30.0, 0, 30])
    _, risk, lower, upper = np.moveaxis(curve.with_intervals(new, np.ones((3, 1))), 2, 0)
    assert ((lower >= 0) & (lower <= risk) & (risk <= upper) & (upper <= 1)).all()
    assert (np.diff(risk) >= 0).all()
    assert risk[:, curve.times.index(4)] == pytest.approx(curve(new, np.ones((3, 1))))
    assert all(each <= time.max() for each in curve.times if each != 4)
    assert curve.competing or (np.diff(risk, axis=0) >= 0).all()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=20))
def test_without_competing_events_the_incidence_is_kaplan_meiers(rows):
    time, event = (np.array(each) for each in zip(*rows, strict=True))
    up = FollowUp(time.astype(float), event, 3)
    curve, incidence = kaplan_meier(up), aalen_johansen(up)
    assert incidence.risk == pytest.approx(1 - curve.survival)
    for k, at in enumerate(curve.time):
        if ends := incidence.by(at).interval:
            assert ends == pytest.approx((1 - curve.upper[k], 1 - curve.lower[k]))


@pytest.mark.parametrize(
    ("longest", "unit", "horizon", "wanted"),
    [
        (100, "months", 36, (12, 36, 60)),
        (45, "Months", 18, (6, 12, 18, 24, 36)),
        (4_500, "days", 1_826, (365, 1_095, 1_826, 3_650)),
        (100, None, 36, (10, 20, 36, 50)),
        (0.9, "years", 0.25, (0.1, 0.2, 0.25, 0.5)),
    ],
)
def test_default_times_are_round_and_within_the_follow_up(longest, unit, horizon, wanted):
    up = FollowUp(np.linspace(0, longest, 200), np.ones(200, bool), horizon, unit)
    assert stated_times(up) == wanted


def test_a_time_past_the_follow_up_is_left_out_and_named(competing):
    evidence = competing.model.card.evidence
    assert [row.time for row in evidence.by_time] == [24.5, 60.5, 120.5]
    assert competing.model.locked.risk_map.times == (24.5, 60.5, 120.5)
    assert "900" in next(f.text for f in evidence.findings if f.code == "times_past_follow_up")
    assert all(abs(row.predicted - row.observed) < 0.02 for row in evidence.by_time)
    assert (
        sum(each.competing_event for each in competing.samples.samples) == evidence.competing_events
    )
    assert sum(group.n for group in evidence.groups) == competing.model.follow_up.time.size == 400


@pytest.mark.parametrize("competes", [True, False])
def test_the_signature_reproduces_a_stored_models_risks(competing, competes):
    new = competing if competes else trained(OUTCOME | {"censored_value": [0, 2]})
    stored = decode(encode(new.model), StoredModel)
    [call] = SampleScorer(stored.locked).predict(cohort(1, 5)[0].values, np.array([[80.0]]))
    by_hand, before, risks = signature(stored), 0, {0: 0}
    for step in by_hand.risk_steps:
        a, b = step.hazard * np.exp(step.slope * call.score), 0
        for term in by_hand.risk_covariates:
            a *= np.exp(term.weight * (80 - term.mean))
            log = step.competing_slope * call.score + term.competing_weight * (80 - term.mean)
            b = step.competing_hazard * np.exp(log)
        rise = np.exp(-before) * (1 - np.exp(-a - b)) * a / (a + b) if a else 0
        risks[step.end], before = max(risks.values()) + rise, before + a + b
    assert len(call.risks) > 2
    assert [risks[time] for time, *_ in call.risks] == pytest.approx([r[1] for r in call.risks])
    assert call.probability == pytest.approx(risks[60.5])
    if not competes:
        formula = by_hand.probability_formula.replace("×", "*").replace("score", repr(call.score))
        assert pd.eval(formula, engine="python") == pytest.approx(call.probability)


def test_validation_in_another_unit_grades_the_same_risks(competing, validated):
    in_years = {"time": "years", "unit": "years", "horizon": 60.5 / 12}
    outcome = COMPETING | in_years | {"times": [24.5 / 12, 120.5 / 12]}
    result = validate(
        competing, {"b": cohort(500, 2)[0]}, {"data": {"cohort": "b"}, "outcome": outcome}
    )
    for own, in_months in zip(result.evidence.by_time, validated[0].evidence.by_time, strict=True):
        assert own.brier_score == pytest.approx(in_months.brier_score)


def test_a_cross_validated_slope_is_not_lowered_by_its_folds_baselines():
    rng, fold, slopes = np.random.default_rng(0), np.arange(300) % 10, []
    for _ in range(400):
        logit = rng.normal(-2.8, 0.55, 300)
        risk = 1 / (1 + np.exp(-logit))
        label = 1.0 * (rng.random(300) < risk)
        excess = np.array([label[fold != k].sum() / risk[fold != k].sum() for k in range(10)])
        held_out, outcome = 1 / (1 + np.exp(-logit) / excess[fold]), Outcome(label)
        given = ((risk, 0), (held_out, 0), (held_out, 1))
        slopes.append([calibration_slope(each, outcome, k).value for each, k in given])
    true, plain, corrected = np.mean(slopes, axis=0)
    assert plain < true - 0.15
    assert corrected == pytest.approx(true, abs=0.04)


def test_risks_that_differ_only_by_fold_have_no_slope():
    drawn, _ = cohort(150, 3)
    noise = Cohort(drawn.annotation, np.random.default_rng(0).normal(8, 1, drawn.values.shape))
    asked = {"data": {"cohort": "a"}, "outcome": COMPETING, "validation": {"permutations": 0}}
    rows = train({"a": noise}, asked).model.card.evidence.by_time
    assert {row.calibration_slope for row in rows} == {None}


def test_net_benefit_counts_a_competing_event_as_no_event():
    outcome = Outcome.censored(np.array([1.0, 2, 3, 9, 9]), np.array([1, 2, 1, 0, 1]), 5)
    found = net_benefit(np.array([0.9, 0.6, 0.3, 0.3, 0.1]), outcome, np.array([0.2, 0.5]))
    assert found == pytest.approx([(2 - 2 / 4) / 5, (1 - 1) / 5])


def test_the_decision_curve_sets_the_model_against_all_and_the_covariates(validated):
    result, _ = validated
    curve, rate = result.curves.decision_curve, result.evidence.by_time[1].observed
    at = curve.threshold.index(0.25)
    assert curve.treat_all[at] == pytest.approx(rate - (1 - rate) / 3, abs=1e-5)
    assert curve.clinical_variables == ["age"]
    assert curve.model[at] > max(curve.clinical[at], curve.treat_all[at], 0) + 0.02


def test_a_validation_that_censors_the_competing_event_is_warned(competing, validated):
    outcome = OUTCOME | {"censored_value": [0, 2], "competing_value": None}
    asked = {"data": {"cohort": "b"}, "outcome": outcome}
    result = validate(competing, {"b": cohort(200, 2)[0]}, asked)
    assert "competing_event_differs" in [each.code for each in result.findings]
    assert "competing_event_differs" not in [each.code for each in validated[0].findings]


def test_a_cohort_gets_its_own_baseline_and_no_time_past_its_follow_up():
    drawn = simulation.simulate(2_000, np.random.default_rng(4), genes=20)
    up, age = drawn.follow_up, drawn.age[:, None]
    pooled = fit_risk_curve(drawn.factor, up, age, np.arange(2_000))
    faster = Outcome.censored(up.time / 3, up.cause, up.horizon)
    own = pooled.for_cohort(drawn.factor, faster, age)
    assert own.times == (12, 36, 60)
    observed = aalen_johansen(faster.follow_up).by(36).value
    assert own.at([36], drawn.factor, age).mean() == pytest.approx(observed, abs=0.01)

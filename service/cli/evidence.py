"""A result's verdict, findings and evidence, on the terminal."""

from collections.abc import Iterator
from typing import Any

from models.errors import counted
from service.cli.terminal import say, table
from service.cli.wording import in_options

MEASURES = {
    "auc": "AUC",
    "c_index": "Concordance",
    "hazard_ratio": "Hazard ratio",
    "odds_ratio": "Odds ratio",
}


def _with_interval(figures: dict[str, Any], name: str) -> str:
    if (value := figures.get(name)) is None:
        return str(figures.get("null_reasons", {}).get(name, "–"))
    interval = figures.get(f"{name}_ci")
    return f"{value:.3g}" + (
        f" (95% CI {interval[0]:.3g} to {interval[1]:.3g})" if interval else ""
    )


def _outcome(evidence: dict[str, Any]) -> dict[str, Any]:
    """How it was read, which a model of format 1 did not record."""
    return evidence.get("outcome") or {}


def event_name(evidence: dict[str, Any]) -> str:
    """An outcome without a name goes by its status column's, which is not that of an event."""
    outcome = _outcome(evidence)
    return "event" if outcome.get("name") == outcome.get("column") else str(outcome["name"])


def _time(time: float, evidence: dict[str, Any]) -> str:
    unit = _outcome(evidence).get("unit")
    shown = f"{round(time, 2):g}"
    return f"{shown} {unit}" if unit else f"time {shown}"


def horizon(evidence: dict[str, Any]) -> str | None:
    """The time of the AUC and of the stated risk; None for classes."""
    return _time(evidence["horizon"], evidence) if "horizon" in evidence else None


def _evidence_rows(evidence: dict[str, Any]) -> Iterator[tuple[str, object]]:
    events = f", {evidence['events']:,} events" if "events" in evidence else ""
    if competing := evidence.get("competing_events"):
        events += f", {counted(competing, 'competing event')}"
    yield "Patients", f"{evidence['n']:,}{events}"
    for lost in evidence["patient_flow"]["left_out"]:
        yield "Left out", f"{lost['samples']:,}: {lost['reason']}"
    shuffles = f" ({evidence['permutations']:,} permutations)" if evidence["permutations"] else ""
    labels = {
        "km_p_value": f"Kaplan-Meier p-value{shuffles}",
        "p_value": f"p-value{shuffles}",
        "cox_hazard_ratio": f"{'Cause-specific' if competing else 'Cox'} hazard ratio",
        "c_index": "Concordance",
        "auc": f"AUC at {time}" if (time := horizon(evidence)) else "AUC",
        "accuracy": "Accuracy",
        "balanced_accuracy": "Balanced accuracy",
    }
    yield from (
        (label, _with_interval(evidence, name))
        for name, label in labels.items()
        if name in evidence
    )
    for name, label in (
        ("adjusted_hazard_ratio", "Adjusted hazard ratio"),
        ("genes_p_value", "Genes' own p-value"),
    ):
        if evidence.get(name) is not None:
            yield label, _with_interval(evidence, name)


def show_curves(predictions: list[dict[str, Any]], evidence: dict[str, Any]) -> None:
    """Each patient's risk by each time, with its interval."""
    rows = (
        (
            "" if k else each["sample"],
            _time(at["time"], evidence),
            _with_interval(at, "probability"),
        )
        for each in predictions
        for k, at in enumerate(each["risk_by_time"])
    )
    table(("Sample", "By", f"P({event_name(evidence)})"), rows)


def labelled(finding: dict[str, str]) -> str:
    return f"{finding['level'].capitalize()}: {in_options(finding['text'])}"


def show_findings(findings: list[dict[str, str]]) -> None:
    for finding in findings:
        say(labelled(finding), "yellow" if finding["level"] == "warning" else "")


def show_verdict(verdict: str, findings: list[dict[str, str]], found: bool | None) -> None:
    """Green only with evidence and no warning. Each finding then has a line of its own."""
    warned = any(finding["level"] == "warning" for finding in findings)
    style = "bold yellow" if warned else "bold green" if found else "bold"
    for finding in findings:
        verdict = verdict.replace(f" {finding['text']}", "")
    if not any(verdict in finding["text"] for finding in findings):
        say(in_options(verdict), style)
    show_findings(findings)


def show_outcome(result: dict[str, Any]) -> None:
    if reading := result.get("outcome"):
        say(reading["text"])


def show_evidence(result: dict[str, Any], brief: bool = False) -> None:
    evidence = result["evidence"]
    show_verdict(evidence["verdict"], evidence["findings"], evidence["significant"])
    show_outcome(evidence)
    say("")
    model = [("Model", result["model"])] if "model" in result else []
    table(("", ""), [*_evidence_rows(evidence), *model])
    if not brief:
        _show_cohorts(evidence)
        _show_times(evidence)
        _show_cox_table(evidence)
        _show_subgroups(evidence)
        _show_treatment(evidence)
        _show_other_models(result.get("comparisons") or [])


def _show_cohorts(evidence: dict[str, Any]) -> None:
    if len(cohorts := evidence.get("cohorts") or []) < 2:
        return
    measures = {"auc": "AUC"}
    if "horizon" in evidence:
        measures = {"c_index": "Concordance", "cox_hazard_ratio": "Cox hazard ratio"}
    rows = [
        (c["name"] or c["cohort"], c["n"], c["events"], *(_with_interval(c, m) for m in measures))
        for c in cohorts
    ]
    if summary := evidence["meta_analysis"]:
        spread = "" if summary["i_squared"] is None else f" (I² {summary['i_squared']:.0%})"
        pooled = (_with_interval(summary, measure) for measure in measures)
        kind = ", descriptive only" if summary["descriptive"] else ""
        rows.append((f"Random effects{kind}{spread}", "", "", *pooled))
    table(("Cohort", "Patients", "Events", *measures.values()), rows)


def _show_times(evidence: dict[str, Any]) -> None:
    if len(times := evidence.get("by_time") or []) > 1:
        rows = (
            (
                _time(at["time"], evidence),
                _with_interval(at, "auc"),
                at["predicted"],
                at["observed"],
            )
            for at in times
        )
        table(("By", "AUC", "Predicted risk", "Observed risk"), rows)


def _show_cox_table(evidence: dict[str, Any]) -> None:
    if terms := evidence.get("cox_table"):
        rows = (
            (
                row["term"],
                _with_interval(row, "hazard_ratio"),
                _with_interval(row, "adjusted_hazard_ratio"),
                row["adjusted_p_value"],
            )
            for row in terms
        )
        table(("Term", "Hazard ratio alone", "Adjusted", "Adjusted p-value"), rows)


def _effect(effect: dict[str, Any]) -> tuple[object, ...]:
    estimate = _with_interval(effect | {"estimate_ci": effect["ci"]}, "estimate")
    return effect["name"], effect["n"], estimate


def _show_subgroups(evidence: dict[str, Any]) -> None:
    for column in (evidence.get("subgroups") or {}).get("columns", ()):
        headers = (column["column"], "Patients", MEASURES[evidence["subgroups"]["measure"]])
        title = f"Subgroups (interaction p-value {_with_interval(column, 'interaction_p_value')})"
        table(headers, map(_effect, column["levels"]), title)


def _show_treatment(evidence: dict[str, Any]) -> None:
    if treatment := evidence.get("treatment"):
        for arm in treatment["arms"]:
            p_value = _with_interval(arm, "interaction_p_value")
            title = f"{arm['arm']} against {treatment['reference']} (interaction p-value {p_value})"
            headers = ("Group", "Patients", MEASURES[treatment["measure"]])
            table(headers, map(_effect, [arm["overall"], *arm["groups"]]), title)
        say(treatment["caveat"])


def _show_other_models(comparisons: list[dict[str, Any]]) -> None:
    if comparisons:
        rows = (
            (
                *(each[name] for name in ("model", "n", "value", "other_value")),
                each["why_null"] or _with_interval(each, "difference"),
                each["p_value"],
            )
            for each in comparisons
        )
        headers = ("Other model", "Patients", "This one", "The other", "Difference", "p-value")
        table(headers, rows, MEASURES[comparisons[0]["measure"]])
        show_findings([finding for each in comparisons for finding in each["findings"]])

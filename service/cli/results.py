"""Results as tables."""

from collections.abc import Callable
from typing import Any

from models.errors import counted
from service.cli.evidence import (
    event_name,
    horizon,
    labelled,
    show_curves,
    show_evidence,
    show_findings,
    show_outcome,
    show_verdict,
)
from service.cli.terminal import say, table
from service.cli.wording import in_options

TRAINING_SAMPLE = "training_sample"
MOST_CURVES = 3


def show_fields(record: dict[str, Any]) -> None:
    """Its plain fields, and any notices."""
    plain = {k: v for k, v in record.items() if v is not None and not isinstance(v, list | dict)}
    table(("", ""), ((name.replace("_", " ").capitalize(), value) for name, value in plain.items()))
    for notice in (*record.get("reasons", ()), *record.get("notices", ())):
        say(in_options(notice))


def show_model(model: dict[str, Any]) -> None:
    needs = model["input"]
    about = {
        "Model": model["id"],
        "Name": model["name"],
        "Method": model["method"],
        "Genes": needs["n_features_used"],
        "Assay": needs["assay"],
        "Covariates": ", ".join(each["name"] for each in needs["covariates"]) or None,
    }
    table(("", ""), about.items())
    show_evidence({"evidence": model["evidence"]})
    if validations := model.get("validations"):
        rows = (
            (
                each["job"],
                ", ".join(cohort["name"] or cohort["cohort"] for cohort in each["cohorts"]),
                each["n"],
                each["verdict"],
            )
            for each in validations
        )
        table(("Job", "Cohorts", "Patients", "Verdict"), rows, "Validations")


def show_signature(signature: dict[str, Any]) -> None:
    rows = (
        (gene["feature"], ", ".join(gene["symbols"]), gene["weight"], gene["selection_frequency"])
        for gene in signature["genes"]
    )
    table(("Feature", "Symbols", "Weight", "Share of folds"), rows)
    if signature["formula"]:
        say(signature["formula"])


def show_job(job: dict[str, Any]) -> None:
    show_fields(job)
    if job["error"]:
        say(in_options(job["error"]["detail"]), "red")
    if job["result"]:
        BY_KIND[job["kind"]](job["result"])


def show_comparison(result: dict[str, Any]) -> None:
    show_outcome(result)
    fields = ("method", "selection", "components", "auc_training", "auc_nested", "auc_whole_cohort")
    headers = (
        "Method",
        "Selection",
        "Components",
        "Training AUC",
        "Nested AUC",
        "Whole-cohort AUC (optimistic)",
    )
    table(headers, ([row[field] for field in fields] for row in result["rows"]))
    verdict = result["verdict"]
    show_verdict(verdict["summary"], result["findings"], verdict["nonlinear_better"])


def show_removal(result: dict[str, Any]) -> None:
    show_outcome(result)
    rows = (
        (
            number,
            len(step["features"]),
            step["train_accuracy"],
            step["test_accuracy"],
            ", ".join(step["features"][:3]),
        )
        for number, step in enumerate(result["iterations"], 1)
    )
    table(("Iteration", "Genes", "Training accuracy", "Test accuracy", "First genes"), rows)
    say(f"Suggested stop, from the training data: iteration {result['suggested_stop']}.")
    show_findings(result["findings"])


def show_pathways(result: dict[str, Any]) -> None:
    show_outcome(result)
    for key, title in (
        ("single", "Single pathways"),
        ("pairs", "Pairs"),
        ("sparse_svm", "Sparse SVM"),
    ):
        rows = (
            (row["name"], len(row["features"]), row["validation_mean"], row["test_accuracy"])
            for row in result[key]["ranking"][:5]
        )
        heading = f"{title}: the best is {result[key]['model']}" if result[key]["model"] else title
        table(("Name", "Genes", "Validation accuracy", "Test accuracy"), rows, heading)
    if evidence := result["single"]["evidence"]:
        show_verdict(evidence["verdict"], result["findings"], evidence["significant"])
    else:
        show_findings(result["findings"])


def show_predictions(answer: dict[str, Any]) -> None:
    evidence = answer["cohort"]
    if evidence["outcome_type"] == "class":
        call, chance, headers = "label", "probability", ("Class", f"P({evidence['positive']})")
    else:
        call, chance = "risk_group", "event_probability"
        headers = ("Risk group", f"P({event_name(evidence)} by {horizon(evidence)})")
    made = answer["predictions"]
    # A few patients get a table of their curves with intervals, and more get a column a time.
    curves = [each for each in made if len(each["risk_by_time"]) > 1]
    stated = curves[0]["risk_by_time"] if len(curves) > MOST_CURVES else []
    times = [at["time"] for at in stated if at["time"] != evidence["horizon"]]
    fitted, scores = sum(map(_is_fitted, made)), {"score": "Score"}
    if fitted == len(made):
        scores["score"] = "Fitted score"
    if any(each["held_out_score"] is not None for each in made):
        scores["held_out_score"] = "Held-out score"
    rows = (
        (
            each["sample"],
            each[call] or each["status"],
            each[chance],
            *(_risk_by(time, each) for time in times),
            *(each[name] for name in scores),
            _remarks(each, evidence["findings"]),
        )
        for each in made
    )
    further = (f"By {time:g}" for time in times)
    table(("Sample", *headers, *further, *scores.values(), "Remarks"), rows)
    if curves and not times:
        show_curves(curves, evidence)
    if fitted:
        say(
            f"Warning: the model was trained on {counted(fitted, 'sample')} above, whose results are "
            "fitted to their known outcomes. The evidence below is not of those results, but of "
            "scores that were held out.",
            "yellow",
        )
        say("")
    show_evidence({"evidence": evidence, "model": answer["model"]}, brief=True)


def _risk_by(time: float, prediction: dict[str, Any]) -> float | None:
    return next(
        (at["probability"] for at in prediction["risk_by_time"] if at["time"] == time), None
    )


def _is_fitted(prediction: dict[str, Any]) -> bool:
    return any(each["code"] == TRAINING_SAMPLE for each in prediction["findings"])


def _remarks(prediction: dict[str, Any], of_model: list[dict[str, str]]) -> str:
    """The model's findings are shown once, with its verdict."""
    own = [
        "Training patient." if each["code"] == TRAINING_SAMPLE else labelled(each)
        for each in prediction["findings"]
        if each not in of_model
    ]
    borderline = ["Borderline."] if prediction["borderline"] else []
    return " ".join([*borderline, *map(in_options, prediction["reasons"]), *own])


def show_columns(columns: list[dict[str, Any]]) -> None:
    def holds(column: dict[str, Any]) -> str:
        if column["values"] and column["distinct"] <= 6:
            return ", ".join(f"{value} ({count})" for value, count in column["values"].items())
        if column["range"]:
            return "{:g} to {:g}".format(*column["range"])
        return f"{column['distinct']:,} values"

    table(("Column", "Holds", "Missing"), ((c["name"], holds(c), c["missing"]) for c in columns))


BY_KIND: dict[str, Callable[[dict[str, Any]], None]] = {
    "train": show_evidence,
    "validate": show_evidence,
    "compare": show_comparison,
    "ifr": show_removal,
    "pathways": show_pathways,
}

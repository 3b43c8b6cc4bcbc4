"""Numbers and names as pages and figures print them."""

from collections.abc import Sequence
from typing import Any

from models.data.outcomes.columns import CensoredOutcome
from models.data.outcomes.time_units import time_in_words
from models.evidence.conclusions import verdict
from models.evidence.results.evidence import Evidence
from models.findings import Finding

UNDEFINED = "–"
NAMES = {
    "auto": "Default blend",
    "published": "Published signature",
    "pls": "Linear PLS",
    "kernel_pls": "Kernel PLS",
    "svm": "SVM",
    "sparse_svm": "Sparse SVM",
    "pathway_svm": "Pathway SVM",
    "pathway_pair_svm": "Pathway pair SVM",
    "sparse_selection_svm": "SVM on a sparse SVM's genes",
    "single": "Single pathway",
    "pairs": "Pathway pair",
    "top_t_test": "Top t-test genes",
    "svm_rfe": "SVM-RFE",
    "nonlinear": "Non-linear",
    "sets": "Gene sets",
    "ifr": "Feature removal",
    "t_test_p": "t-test p",
    "svm_c": "SVM C",
}


p_text = verdict.p_text


def conclusion(text: str, findings: Sequence[Finding]) -> str:
    """A verdict without the warnings that end it, or the finding that says the same."""
    for finding in findings:
        if finding.text != text:
            text = text.replace(f" {finding.text}", "")
    return next((finding.text for finding in findings if text in finding.text), text)


def widening(evidence: Evidence, what: str = "Intervals were") -> str:
    """A sentence for a caption, if the permutation test made the intervals visibly wider."""
    if round(factor := evidence.se_inflation or 1, 2) == 1:
        return ""
    return f" {what} widened {factor:.2f} times, since cross-validated scores are not independent."


def widened_estimate(value: float | None, ends: Sequence[float] | None, evidence: Evidence) -> str:
    return estimate(value, ends, "widened 95% CI " if widening(evidence) else "95% CI ")


def fixed(value: float | None, places: int = 2, sign: str = "") -> str:
    return UNDEFINED if value is None else f"{value:{sign}z,.{places}f}".replace("-", "−")


def general(value: float | None) -> str:
    """Three significant digits, but no exponent on a large number."""
    if value is None or abs(value) >= 1_000:
        return fixed(value, 0)
    return f"{value:z.3g}".replace("-", "−")


def percent(share: float | None, places: int = 0) -> str:
    return UNDEFINED if share is None else f"{fixed(100 * share, places)}%"


def chance(probability: float) -> str:
    """No model is certain, so a probability is never rounded to 0% or 100%."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else percent(probability)


def interval(ends: Sequence[float | None] | None, places: int = 2) -> str:
    return " to ".join(fixed(end, places) for end in ends) if ends else UNDEFINED


def estimate(value: float | None, ends: Sequence[float] | None, label: str = "95% CI ") -> str:
    return fixed(value) + (f" ({label}{interval(ends)})" if ends else "")


def p_number(p_value: float | None, floor: float | None = None) -> str:
    return p_text(p_value, floor).removeprefix("p ").removeprefix("= ") if p_value else UNDEFINED


def time_in(time: float, unit: str | None) -> str:
    """`36 months`, `1 year`, or `time 36` where the unit was not given."""
    return time_in_words(time, unit) if unit else f"time {time_in_words(time, None)}"


def horizon(outcome: CensoredOutcome) -> str:
    return time_in(outcome.horizon, outcome.unit)


def words(name: str) -> str:
    """A field's or an option's name as a label."""
    return NAMES.get(name) or name[:1].upper() + name[1:].replace("_", " ")


def shown_name(stored: Any) -> str:
    """The name of something stored, or else its kind and the end of its id: `Cohort 3f9a1c`."""
    kind = getattr(stored, "method", None) or stored.id.partition("_")[0]
    return stored.name or f"{words(kind)} {stored.id[-6:]}"


def group(name: str, *, censored: bool) -> str:
    """A risk group or a predicted class, as a heading."""
    return f"{name.capitalize()} risk" if censored else f"Called {name}"


def gene(feature: str, symbols: Sequence[str] | str | None) -> str:
    symbol = symbols if isinstance(symbols, str) else " /// ".join(symbols or ())
    return f"{symbol} ({feature})" if symbol and symbol != feature else feature

"""The reasons for refusing a sample, in words. No message quotes a sample's values.

There are five checks. `sample_scorer` applies the first four, and `read_covariates` the last.

1. Missing genes: too much of the model's weight has no value.
2. An impossible value: one that no assay gives, or one so far out that it alone decides the call.
3. The whole sample: it is on another scale, or unlike the training cohort (`scale_check`).
4. The score: it lies far outside those of the training patients.
5. Covariates: one is absent, of an unknown category, or far outside its training range.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from models.data.assay import IN_WORDS
from models.errors import InputError, listed
from models.scoring.locked import LockedModel

# A value is impossible if it is this many gene SDs above the training mean, or the second number
# below, and alone changes the call or moves the score by the third number of score SDs. The first is
# larger because a gene that is off in most patients can be truly far out.
IMPOSSIBLE_Z, IMPOSSIBLY_LOW_Z, IMPOSSIBLE_CONTRIBUTION = 50, -12, 2
# The usual code for a missing value counts as that far out, even among intensities below 0.
MISSING_CODE = -999
# A numeric covariate may lie outside its training range by this many widths of that range. Further
# out, another unit (days for years) is likelier than an unusual patient.
COVARIATE_REACH = 3

Cell = str | float | bool | None


@dataclass(frozen=True)
class QcFailure:
    """One reason for which a sample is refused, with the code that the API gives it."""

    code: str
    summary: str
    """The same for all samples with this code."""
    detail: str

    @property
    def cause(self) -> str:
        """The first sentence of `detail`, without the remedy that follows."""
        return self.detail.split(". ")[0].removesuffix(".") + "."


def scale_in_words(model: LockedModel) -> str:
    """The scale of the training cohort's uploaded values, as a phrase for a message."""
    low, high = model.training.typical_values
    kind = "unlogged values" if model.training.unlogged else "values on a log-like scale"
    if model.normalisation.assay in ("counts", "z_score", "ct"):
        kind = IN_WORDS[model.normalisation.assay]
    return f"{kind}, mostly from {low:g} to {high:g}"


def score_failure(model: LockedModel) -> QcFailure:
    """The failure for a score far outside the training range."""
    detail = (
        f"The score is more than {model.training.score_limit:g} standard deviations from the training "
        "mean, far beyond any patient that the model's risks were learned from. Check the scale of "
        "the values and covariates; another lab or platform needs a calibration."
    )
    return QcFailure("score_out_of_range", "a score outside the training range", detail)


def missing_failure(share: float, limit: float, heaviest: list[str]) -> QcFailure:
    """The failure for missing genes that carry `share` of the weight, the `heaviest` above all."""
    detail = (
        f"Genes that carry {share:.0%} of the model's weight have no value, and the limit is "
        f"{limit:.0%}. Supply them under the model's ids or symbols, above all {listed(heaviest)}."
    )
    return QcFailure("missing_genes", "too much of the model's weight missing", detail)


def impossible_failure(features: list[str]) -> QcFailure:
    """The failure for impossible values of these features; none if the score merely overflowed."""
    detail = (
        f"The value of {listed(features) or 'a gene'} is far outside anything measured in training. "
        "Correct it, or send null if it is a code for a missing value."
    )
    return QcFailure("impossible_value", "an impossible value", detail)


@dataclass
class CovariateTerms:
    """One sample's covariates as the model's numeric terms, with what is wrong or unusual in them."""

    values: list[float] = field(default_factory=list)
    failures: list[QcFailure] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def read_covariates(model: LockedModel, given: Mapping[str, Cell]) -> CovariateTerms:
    """Encode and check one sample's covariates, named in any letter case. One that fails gets zeros."""
    terms, folded = (
        CovariateTerms(),
        {name.strip().casefold(): cell for name, cell in given.items()},
    )
    for covariate in model.variables.covariates:
        name, place = covariate.name, len(terms.values)
        cell = given.get(name, folded.get(name.strip().casefold()))
        low, high = model.training.term_ranges[:, place].tolist()
        try:
            values = covariate.encode(None if cell == "" else cell)
            beyond = 0 if covariate.has_indicators else max(low - values[0], values[0] - high)
            outside = f'Covariate "{name}" is outside its training range, {low:g} to {high:g}'
            if not covariate.levels and beyond > COVARIATE_REACH * (high - low) > 0:
                raise InputError("covariate_out_of_range", f"{outside}, by far. Check its unit.")
            if beyond > 0:
                terms.notices.append(f"{outside}.")
        except InputError as error:
            values = np.zeros(len(covariate.terms)).tolist()
            terms.failures.append(QcFailure(error.code, f'an unusable "{name}"', error.detail))
        terms.values += values
    return terms

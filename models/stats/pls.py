"""Partial least squares from a kernel matrix, without deflating it.

With r the residual, t = Kr made orthogonal to the earlier t's is the score vector of kernel PLS
(Rosipal and Trejo 2001). Keeping u with t = Ku gives the dual coefficients.
The linear kernel gives linear PLS. A job makes some 200,000 of these fits, so they are compiled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.compiled import compiled

# In units of machine precision: a safe margin over the rounding error of a product with K.
ROUNDING_MARGIN = 20
NO_SIZES = np.empty(0, int)


@dataclass(frozen=True)
class LatentFit:
    """PLS fits with 1, 2, … components. Each array starts with matrices × responses × components."""

    coefficients: Floats
    """One a sample, 0 where it is held out. coefficients @ K + intercept predicts, K uncentred."""
    intercept: Floats
    predictions: Floats
    """One a sample, held out or not."""
    usable: Bools
    """False once the rank or the response is used up; the fit then stays as it was."""


def latent_fit(kernels: Floats, responses: Floats, components: int) -> LatentFit:
    """Kernel PLS of each matrix's responses, matrices × responses × samples, NaN where held out.

    `kernels` is matrices × rows × samples. The rows may end after the last training sample.
    """
    return _latent_fit(kernels, NO_SIZES, responses, components)


def linear_latent_fit(
    values: Floats, sizes: Sequence[int], response: Floats, components: int
) -> LatentFit:
    """Linear PLS on the first so many rows of `values`, features × samples, for each of `sizes`.

    The sizes rise, and take the place of the responses in the result. The kernels are never formed.
    """
    responses = np.tile(response, (1, len(sizes), 1))
    return _latent_fit(values[None], np.array(sizes), responses, components)


def _latent_fit(matrices: Floats, sizes: Ints, responses: Floats, components: int) -> LatentFit:
    responses = np.ascontiguousarray(responses, float)
    return LatentFit(*_fit_all(np.ascontiguousarray(matrices), sizes, responses, components))


@compiled(fastmath={"reassoc", "contract"})
def _dot(left: Floats, right: Floats, mask: Floats) -> float:
    total = 0.0
    for t in range(mask.size):
        total += left[t] * right[t] * mask[t]
    return total


@compiled(fastmath={"contract"}, error_model="numpy")
def _fit_all(
    matrices: Floats, sizes: Ints, responses: Floats, components: int
) -> tuple[Floats, Floats, Floats, Bools]:
    """The fields of `LatentFit`. With `sizes`, a matrix holds features, and without them a kernel."""
    n, shape = responses.shape[2], (len(responses), responses.shape[1], components)
    coefficients, predictions = np.empty((*shape, n)), np.empty((*shape, n))
    intercepts, usable, trace = np.empty(shape), np.empty(shape, np.bool_), 0.0
    scores, duals = np.empty((components, n)), np.empty((components, n))
    means, mask, residual = np.empty(components), np.empty(n), np.empty(n)
    vector, product = np.empty(n, matrices.dtype), np.empty(n, matrices.dtype)
    for m, r in np.ndindex(responses.shape[:2]):
        matrix = matrices[m, : sizes[r]] if sizes.size else matrices[m]
        for t in range(n):
            mask[t] = not np.isnan(responses[m, r, t])
            residual[t] = responses[m, r, t] if mask[t] else 0.0
        # The kernel's trace over the training samples. With more features it only gains theirs.
        if sizes.size:
            for feature in range(sizes[r - 1] if r else 0, sizes[r]):
                trace += _dot(matrix[feature], matrix[feature], mask)
        else:
            trace = 0.0
            for t in range(min(len(matrix), n)):
                trace += abs(matrix[t, t]) * mask[t]
        share = 1 / max(_dot(mask, mask, mask), 1.0)
        offset = share * _dot(residual, mask, mask)
        for t in range(n):
            residual[t] -= offset * mask[t]
        # Below this, a score vector is what rounding leaves of K @ response.
        noise = ROUNDING_MARGIN * np.finfo(matrices.dtype).eps * trace
        noise *= np.sqrt(_dot(residual, residual, mask))
        for k in range(components):
            score, dual = scores[k], duals[k]
            mean = share * _dot(residual, mask, mask)
            for t in range(n):
                vector[t] = dual[t] = residual[t] - mean * mask[t]
            weights = np.dot(matrix, vector) if sizes.size else vector[: len(matrix)]
            np.dot(weights, matrix, product)
            for t in range(n):
                score[t] = product[t] if len(matrix) else 0.0
            mean = share * _dot(score, mask, mask)
            for t in range(n):
                score[t] -= mean
            for earlier in range(k):
                overlap = _dot(scores[earlier], score, mask)
                mean -= overlap * means[earlier]
                for t in range(n):
                    score[t] -= overlap * scores[earlier, t]
                    dual[t] -= overlap * duals[earlier, t]
            length = np.sqrt(_dot(score, score, mask))
            usable[m, r, k] = length > noise
            inverse = 1 / length if length > noise else 0.0
            for t in range(n):
                score[t] *= inverse
                dual[t] *= inverse
            means[k], step = mean * inverse, _dot(score, residual, mask)
            intercepts[m, r, k] = (intercepts[m, r, k - 1] if k else offset) - step * means[k]
            for t in range(n):
                residual[t] -= step * score[t] * mask[t]
            so_far, fitted = coefficients[m, r], predictions[m, r]
            for t in range(n):
                so_far[k, t] = (so_far[k - 1, t] if k else 0.0) + step * dual[t]
            for t in range(n):
                fitted[k, t] = (fitted[k - 1, t] if k else offset) + step * score[t]
    return coefficients, intercepts, predictions, usable

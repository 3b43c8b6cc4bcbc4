"""Partial least squares from a kernel matrix, without deflating it.

With r the residual, t = Kr made orthogonal to the earlier t's is the score vector of kernel PLS
(Rosipal and Trejo 2001). Keeping u with t = Ku gives the dual coefficients.
The linear kernel gives linear PLS. A job makes some 200,000 of these fits, so they are compiled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.compiled import aligned_empty, clear, compiled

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


@compiled(fastmath={"contract"})
def _times_kernel(vectors: Floats, matrix: Floats, sizes: Ints, products: Floats) -> None:
    """Each response's vector times the kernel, which `sizes` builds from so many rows of features.

    Several responses use four rows at a time while those are in the processor's cache. For a product
    of matrices BLAS would copy the kernel, which takes longer.
    """
    if len(vectors) == 1 and not sizes.size and len(matrix):
        np.dot(vectors[0][: len(matrix)], matrix, products[0])
        return
    weights = np.zeros((len(vectors), len(matrix) + 3), matrix.dtype)
    for r in range(len(vectors)):
        own = np.dot(matrix[: sizes[r]], vectors[r]) if sizes.size else vectors[r][: len(matrix)]
        for row in range(own.size):
            weights[r, row] = own[row]
    clear(products)
    last = len(matrix) - 1
    for row in range(0, len(matrix), 4):
        w, x = matrix[row], matrix[min(row + 1, last)]
        y, z = matrix[min(row + 2, last)], matrix[min(row + 3, last)]
        for r in range(len(products)):
            a, b, c, d = (
                weights[r, row],
                weights[r, row + 1],
                weights[r, row + 2],
                weights[r, row + 3],
            )
            for t in range(w.size if a or b or c or d else 0):
                products[r, t] = products[r, t] + a * w[t] + b * x[t] + c * y[t] + d * z[t]


@compiled(fastmath={"contract"}, error_model="numpy")
def _fit_all(
    matrices: Floats, sizes: Ints, responses: Floats, components: int
) -> tuple[Floats, Floats, Floats, Bools]:
    """The fields of `LatentFit`. With `sizes`, a matrix holds features, and without them a kernel."""
    count, n = responses.shape[1:]
    shape = (len(responses), count, components)
    coefficients, predictions = np.empty((*shape, n)), np.empty((*shape, n))
    intercepts, usable = np.empty(shape), np.empty(shape, np.bool_)
    scores, duals = np.empty((count, components, n)), np.empty((count, components, n))
    masks, residuals, means = np.empty((count, n)), np.empty((count, n)), np.empty(shape[1:])
    shares, offsets, noises, trace = np.empty(count), np.empty(count), np.empty(count), 0.0
    vectors, products = (
        np.empty((count, n), matrices.dtype),
        aligned_empty((count, n), matrices.dtype),
    )
    for m in range(len(matrices)):
        matrix = matrices[m]
        for r in range(count):
            mask, residual = masks[r], residuals[r]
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
            shares[r] = 1 / max(_dot(mask, mask, mask), 1.0)
            offsets[r] = offset = shares[r] * _dot(residual, mask, mask)
            for t in range(n):
                residual[t] -= offset * mask[t]
            # Below this, a score vector is what rounding leaves of K @ response.
            rounding = ROUNDING_MARGIN * np.finfo(matrices.dtype).eps * trace
            noises[r] = rounding * np.sqrt(_dot(residual, residual, mask))
        for k in range(components):
            for r in range(count):
                mean = shares[r] * _dot(residuals[r], masks[r], masks[r])
                for t in range(n):
                    vectors[r, t] = duals[r, k, t] = residuals[r, t] - mean * masks[r, t]
            _times_kernel(vectors, matrix, sizes, products)
            for r in range(count):
                score, dual, mask, residual = scores[r, k], duals[r, k], masks[r], residuals[r]
                mean = shares[r] * _dot(products[r], mask, mask)
                for t in range(n):
                    score[t] = products[r, t] - mean
                for earlier in range(k):
                    overlap = _dot(scores[r, earlier], score, mask)
                    mean -= overlap * means[r, earlier]
                    for t in range(n):
                        score[t] -= overlap * scores[r, earlier, t]
                        dual[t] -= overlap * duals[r, earlier, t]
                length = np.sqrt(_dot(score, score, mask))
                usable[m, r, k] = length > noises[r]
                inverse = 1 / length if length > noises[r] else 0.0
                for t in range(n):
                    score[t] *= inverse
                    dual[t] *= inverse
                means[r, k], step, offset = mean * inverse, _dot(score, residual, mask), offsets[r]
                intercepts[m, r, k] = (intercepts[m, r, k - 1] if k else offset) - step * means[
                    r, k
                ]
                for t in range(n):
                    residual[t] -= step * score[t] * mask[t]
                so_far, fitted = coefficients[m, r], predictions[m, r]
                for t in range(n):
                    so_far[k, t] = (so_far[k - 1, t] if k else 0.0) + step * dual[t]
                for t in range(n):
                    fitted[k, t] = (fitted[k - 1, t] if k else offset) + step * score[t]
    return coefficients, intercepts, predictions, usable

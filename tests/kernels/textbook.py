"""The paper's algorithms as printed, on scikit-learn's kernels: slow, and the reference."""

import numpy as np
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import pairwise
from sklearn.preprocessing import KernelCenterer, normalize


def median_distance(x):
    distances = np.sort(pdist(x))
    return distances[distances.size // 2]


def kernel_matrix(kernel, left, right, unit):
    """`kernel` is as in a request, and `unit` is the median distance."""
    match kernel:
        case {"type": "linear"}:
            return pairwise.linear_kernel(left, right) / unit**2
        case {"type": "polynomial", "degree": d, "gamma": float(g), "coefficient": c}:
            return pairwise.polynomial_kernel(left, right, d, g / unit**2, c)
        case {"type": "polynomial", "degree": d}:
            return pairwise.polynomial_kernel(normalize(left), normalize(right), d, 1, 1)
        case {"type": "gaussian", "width": width}:
            return pairwise.rbf_kernel(left, right, 0.5 / (width * unit) ** 2)
        case {"type": "exponential", "width": width}:
            return np.exp(-cdist(left, right) / (width * unit))
        case {"type": "sigmoid", "gamma": g, "coefficient": c}:
            return pairwise.sigmoid_kernel(left, right, g / unit**2, c)
    first, second = (kernel_matrix(part, left, right, unit) for part in kernel["of"])
    return first + second if kernel["type"] == "sum" else first * second


def kernel_pls(train_kernel, test_kernel, label, components):
    """Components × test samples, by deflation, with a = Y(TᵀK₁Y)⁻¹Tᵀy."""
    centre = KernelCenterer().fit(train_kernel)
    first, test = centre.transform(train_kernel), centre.transform(test_kernel)
    response = (label - label.mean()) / label.std()
    kernel, y, ts, ys, predictions = first, response, [], [], []
    for _ in range(components):
        t = kernel @ y
        t /= np.linalg.norm(t)
        ts.append(t)
        ys.append(y)
        away = np.eye(t.size) - np.outer(t, t)
        kernel, y = away @ kernel @ away, away @ y
        y /= np.linalg.norm(y)
        scores, responses = np.column_stack(ts), np.column_stack(ys)
        a = responses @ np.linalg.solve(scores.T @ first @ responses, scores.T @ response)
        predictions.append(test @ a * label.std() + label.mean())
    return np.array(predictions)


def first_weight(x, y):
    x = x - x.mean(axis=0)
    varies = np.ptp(x, axis=0) > 0
    return (x / np.where(varies, x.std(axis=0), np.inf)).T @ (y - y.mean())


def rank_points(genes, label, splits, depths):
    points = np.zeros((len(depths), genes.shape[1]))
    for split in splits:
        size = np.abs(first_weight(genes[split], label[split]))
        order = np.argsort(-size, kind="stable")[: np.count_nonzero(size)]
        for row, depth in zip(points, depths, strict=True):
            row[order[:depth]] += depth - np.arange(order[:depth].size)
    return points

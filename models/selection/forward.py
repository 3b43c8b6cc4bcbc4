"""The non-linear fine step: add genes while Gaussian kernel PLS predicts better with them."""

from collections.abc import Iterable

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import LANES
from models.selection.design import Design
from models.stats.exponential import decay
from models.stats.pls import latent_fit

# σ in standard deviations, times the root of the number of genes.
WIDTHS = (0.15, 0.4, 1.0)
# Fixed, since tuning it for every candidate would multiply the fits.
COMPONENTS = 4
# A step must cut the held-out squared error by this share. One idle gene blurs a fine boundary.
LEAST_GAIN = 0.03


def forward_selection(
    design: Design,
    groups: Iterable[tuple[int, ...]],
    rows: Ints,
    label: Floats,
    fold: Ints,
    most: int,
) -> Ints:
    """The index of at most `most` genes, added a group at a time by cross-validated error.

    A group is one gene or a pair. `label` (0 or 1) and `fold` have one entry for each of `rows`.
    """
    candidates = list(dict.fromkeys(groups))
    # Copies of the first sample, which no fit uses, fill the kernel's rows to whole vectors.
    padding, squares = (0, -rows.size % LANES), {}
    padded = np.pad(rows, padding, constant_values=rows[0])
    for gene in {gene for group in candidates for gene in group}:
        values = (design.by_gene[gene, padded] * design.inverse_sd[gene]).astype(np.float32)
        squares[gene] = np.square(values[:, None] - values)
    held_out = fold == np.unique(fold)[:, None]
    responses = np.pad(
        np.where(held_out, np.nan, label), ((0, 0), padding), constant_values=np.nan
    )[None]
    own_fold, none = held_out.argmax(axis=0), np.zeros((1, padded.size, padded.size), np.float32)

    def error(gene_index: tuple[int, ...]) -> float:
        distances = sum((squares[gene] for gene in gene_index[len(chosen) :]), so_far)
        errors = []
        for width in WIDTHS:
            kernel = decay(distances, 0.5 / len(gene_index) / width**2)
            fitted = latent_fit(kernel, responses, COMPONENTS).predictions[0]
            residuals = fitted[own_fold, :, np.arange(rows.size)].T - label
            errors.append(np.vecdot(residuals, residuals).min())
        return float(min(errors))

    chosen: tuple[int, ...] = ()
    least = np.inf
    while True:
        so_far = sum((squares[gene] for gene in chosen), none)
        grown = dict.fromkeys(tuple(dict.fromkeys(chosen + group)) for group in candidates)
        errors = {
            gene_index: error(gene_index)
            for gene_index in grown
            if len(chosen) < len(gene_index) <= most
        }
        # Each new gene must earn its place, so that a pair cannot smuggle in an idle one.
        penalised = {
            gene_index: e / (1 - LEAST_GAIN) ** (len(gene_index) - len(chosen))
            for gene_index, e in errors.items()
        }
        best = min(penalised, key=penalised.__getitem__, default=None)
        if best is None or penalised[best] >= least:
            return np.array(chosen, int)
        chosen, least = best, errors[best]

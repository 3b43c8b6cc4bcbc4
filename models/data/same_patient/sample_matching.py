"""Finding the samples of one patient by their expression: near copies, and samples processed again.

Every matrix is samples × genes on a log scale, NaN where missing. A result is pairs × 2 rows.
The thresholds were set on the public cohorts; `benchmarks.error_rates` measures what they find.
"""

from statistics import NormalDist

import numpy as np

from models.arrays import Bools, Floats, Ints, column_means, ratio, spaced_rows
from models.data.same_patient.fingerprints import identifies_a_patient

NO_PAIRS = np.empty((0, 2), int)
# Rows compared at a time, which keeps the memory linear in the number of samples.
ROWS_PER_BLOCK = 500

# A near copy lies at a small share of the distance to this nearest neighbour, counted from 1. The
# few before it may be copies too.
REFERENCE_NEIGHBOUR = 5
# The largest share, from each number of genes on. On fewer genes, strangers come closer by chance.
NEAR_COPY_RATIOS = {10: 0.1, 20: 0.18, 50: 0.25, 100: 0.3}
FEWEST_GENES_FOR_COPIES = min(NEAR_COPY_RATIOS)
GENES_FOR_COPIES = 256
# On fewer genes, coarse values such as 0 and 1 can be equal by chance.
FEWEST_COARSE_GENES = 50

# Subtypes and batches fill the leading principal components. What is left is the patient's own.
GENES_CORRELATED, COMPONENTS_REMOVED = 2000, 10
# Every upload is searched for repeats, and half the genes find as many in half the time.
GENES_CORRELATED_WITHIN = 1000
# Enough samples to tell which genes vary most.
SAMPLES_FOR_SPREAD = 100
# With less, strangers' residuals correlate as highly as one patient's.
FEWEST_GENES, FEWEST_SAMPLES = 900, 30
# From each number of genes on. The higher ones find only a sample that has changed little.
SAME_PATIENT_CORRELATIONS = {100: 0.85, 300: 0.75, FEWEST_GENES: 0.55}
# Within a cohort the components are not the pair's own, so more of a rare subtype is left.
SAME_PATIENT_CORRELATION_WITHIN = 0.75
# Where this share of the best matches are repeats, a weaker one probably is too, and passes at this
# share of the threshold.
COMMON_REPEATS, LOWERED_THRESHOLD = 0.25, 0.75
SAMPLES_FOR_COMPONENTS, FOLDS = 300, 5
# The search for each sample's best match in a large cohort uses no more than this many genes.
GENES_SEARCHED = 500


def most_variable(count: int, *cohorts: Floats) -> Ints:
    """The positions of the genes that vary most in all the cohorts, in falling order."""
    spreads = np.array([centred(values).std(axis=0) for values in cohorts])
    lowest_rank = spreads.argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
    order = np.argsort(-lowest_rank, kind="stable")
    varied: Ints = order[spreads.min(axis=0)[order] > 0]
    return varied[:count]


def spaced(values: Floats, most: int = SAMPLES_FOR_COMPONENTS) -> Floats:
    """Evenly spaced rows, no more than `most`."""
    return spaced_rows(values, most)


def centred(values: Floats, means: Floats | None = None) -> Floats:
    """The values less their genes' means (by default their own), and 0 where missing."""
    differences = np.empty_like(values, np.float32)
    np.subtract(values, column_means(values) if means is None else means, out=differences)
    differences[np.isnan(differences)] = 0
    return differences


def near_copies(known: Floats, new: Floats | None = None) -> Ints:
    """Pairs of a known and a new sample that differ by little more than rounding or scaling.

    Without `new`, pairs within `known`. Only the first genes are compared.
    """
    known = known[:, :GENES_FOR_COPIES]
    if known.shape[1] < FEWEST_GENES_FOR_COPIES:
        return NO_PAIRS
    means = column_means(known)
    spread = centred(known, means).std(axis=0)
    profiles = as_profiles(known, means, spread)
    if new is None:
        return copies_among(profiles, profiles, known)
    new = new[:, :GENES_FOR_COPIES]
    pairs = [copies_among(profiles, as_profiles(new, means, spread), new)]
    if len(new) >= FEWEST_SAMPLES:
        # The genes may have been standardised or corrected for batch since.
        own = as_profiles(new, column_means(new), centred(new).std(axis=0))
        pairs.append(copies_among(profiles, own, new))
    return np.vstack(pairs)


def as_profiles(values: Floats, means: Floats, spread: Floats) -> Floats:
    """Standardised values, less the one shift of each sample that a scaling factor would explain."""
    scores, shift = ratio(centred(values, means), spread), ratio(np.ones_like(spread), spread)
    present = ~np.isnan(values)
    size = ratio(scores @ shift, present @ shift**2)
    return np.asarray(scores - size[:, None] * shift * present, np.float32)


def copies_among(known: Floats, new: Floats, new_values: Floats) -> Ints:
    """`near_copies` of samples that are `as_profiles` already. `new` may be `known` itself."""
    within = new is known
    if len(known) - within < REFERENCE_NEIGHBOUR:
        return NO_PAIRS
    shares = [share for genes, share in NEAR_COPY_RATIOS.items() if known.shape[1] >= genes]
    lengths, pairs = np.vecdot(known, known), []
    for start in range(0, len(new) if shares else 0, ROWS_PER_BLOCK):
        block = new[start : start + ROWS_PER_BLOCK]
        own_lengths = np.vecdot(block, block)
        squares = lengths - 2 * block @ known.T
        squares += own_lengths[:, None]
        if within:
            np.fill_diagonal(squares[:, start:], np.inf)
        reference = np.partition(squares, REFERENCE_NEIGHBOUR - 1)[:, REFERENCE_NEIGHBOUR - 1]
        # Two samples of missing values are both at the centre, without being alike.
        limit = shares[-1] ** 2 * np.minimum(reference, 2 * own_lengths)
        rows, columns = np.nonzero((squares < limit[:, None]) & (limit > 0)[:, None])
        if rows.size:
            # A new sample's nearest copy comes last.
            order = np.argsort(-squares[rows, columns])
            pairs.append(np.column_stack([columns[order], rows[order] + start]))
    if not pairs:
        return NO_PAIRS
    found = np.vstack(pairs)
    telling = identifies_a_patient if known.shape[1] < FEWEST_COARSE_GENES else _varies
    return np.asarray(found[[telling(new_values[k]) for k in found[:, 1]]])


def _varies(values: Floats) -> bool:
    """False for a failed assay, whose values are all the same."""
    return bool(np.fmax.reduce(values) > np.fmin.reduce(values))


def can_correlate(*cohorts: Floats) -> bool:
    """Whether there are enough genes and samples to recognise a sample that was processed again."""
    return all(len(each) >= FEWEST_SAMPLES and each.shape[1] >= FEWEST_GENES for each in cohorts)


def same_patient_correlation(first: Floats, second: Floats) -> float | None:
    """The correlation that one patient's `best_matches` pass, or None if the cohorts are too small."""
    passed = [r for genes, r in SAME_PATIENT_CORRELATIONS.items() if first.shape[1] >= genes]
    return passed[-1] if passed and min(len(first), len(second)) >= FEWEST_SAMPLES else None


def same_patients(pairs: Ints, correlations: Floats, threshold: float) -> Ints:
    """Those of the best matches whose correlations show them to be one patient."""
    if (correlations > threshold).sum() >= COMMON_REPEATS * len(pairs):
        threshold *= LOWERED_THRESHOLD
    return np.asarray(pairs[correlations > threshold])


def best_matches(first: Floats, second: Floats) -> tuple[Ints, Floats]:
    """The mutual best matches between two cohorts, and the correlations of their residuals."""
    scores = normal_scores(first), normal_scores(second)
    a, b = (_residuals(each, spaced(each)) for each in scores)
    forward, backward = _nearest(a, b), _nearest(b, a)
    rows = np.flatnonzero(backward[forward] == np.arange(len(a)))
    return np.column_stack([rows, forward[rows]]), np.vecdot(a[rows], b[forward[rows]])


def best_matches_within(values: Floats) -> tuple[Ints, Floats]:
    """Each sample with its likeliest repeats in its own cohort, and their residuals' correlations.

    A repeated sample forms a component of its own, so each pair's components are found without it.
    """
    scores, everyone = normal_scores(values), np.arange(len(values))
    # Removing components uncovers a pair that a batch effect parts, but can remove the pair itself.
    views = [_residuals(scores, spaced(scores))]
    views += [_unit_length(scores)] if len(scores) <= SAMPLES_FOR_COMPONENTS else []
    found = [np.column_stack([everyone, _nearest(view, view)]) for view in views]
    pairs: Ints = np.unique(np.sort(np.vstack(found)), axis=0)
    # Two failed assays, of little but zeros, agree without being of one patient.
    pairs = pairs[np.array([identifies_a_patient(row) for row in values])[pairs[:, 1]]]
    correlations, folds = np.zeros(len(pairs)), FOLDS
    if len(scores) < SAMPLES_FOR_COMPONENTS // 3:
        folds *= 4  # A small cohort cannot spare a fifth of its pairs.
    for fold in filter(len, np.array_split(np.arange(len(pairs)), folds)):
        rows, position = np.unique(pairs[fold], return_inverse=True)
        residuals = _residuals(scores[rows], spaced(np.delete(scores, rows, axis=0)))
        correlations[fold] = np.vecdot(*residuals[position.reshape(-1, 2).T])
    return pairs, correlations


def normal_scores(values: Floats) -> Floats:
    """Each gene's ranks as normal quantiles. Ties share their mean rank; a missing value gets 0."""
    by_gene, n = np.ascontiguousarray(centred(values).T), len(values)
    order = by_gene.argsort(axis=1)
    steps: Bools = np.diff(np.take_along_axis(by_gene, order, axis=1)) != 0
    rank = np.arange(n, dtype=np.int32)
    lowest = np.maximum.accumulate(np.pad(steps, ((0, 0), (1, 0))) * rank, axis=1)
    from_top = np.maximum.accumulate(np.pad(steps[:, ::-1], ((0, 0), (1, 0))) * rank, axis=1)
    quantiles = np.array([NormalDist().inv_cdf(k / (2 * n)) for k in range(1, 2 * n)], np.float32)
    np.put_along_axis(by_gene, order, quantiles[lowest + n - 1 - from_top[:, ::-1]], axis=1)
    return centred(np.where(np.isnan(values), np.nan, by_gene.T))


def _residuals(scores: Floats, reference: Floats) -> Floats:
    """The scores less the reference samples' leading principal components, at unit length."""
    vectors = np.linalg.eigh(reference @ reference.T)[1][:, -COMPONENTS_REMOVED:]
    components = _unit_length(vectors.T @ reference)
    return _unit_length(scores - scores @ components.T @ components)


def _unit_length(rows: Floats) -> Floats:
    return ratio(rows, np.linalg.norm(rows, axis=1, keepdims=True))


def _nearest(rows: Floats, among: Floats) -> Ints:
    """For each row, the row of `among` with the largest inner product, other than itself."""
    genes = slice(GENES_SEARCHED if len(among) > GENES_CORRELATED else None)
    nearest = []
    for start in range(0, len(rows), ROWS_PER_BLOCK):
        products = rows[start : start + ROWS_PER_BLOCK, genes] @ among[:, genes].T
        if rows is among:
            np.fill_diagonal(products[:, start:], -np.inf)
        nearest.append(products.argmax(axis=1))
    return np.concatenate(nearest)

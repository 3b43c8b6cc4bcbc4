"""The check of a whole sample: is it on the scale of the training cohort, and if not, why not?"""

from collections.abc import Iterable, Sequence

import numpy as np

from models.arrays import Bools, Floats, Ints, ratio
from models.data.assay import IN_WORDS, LARGEST_LOG, UNLOGGED, Assay
from models.scoring import mistakes
from models.scoring.batch_correction import BatchCorrection
from models.scoring.checks import QcFailure, scale_in_words
from models.scoring.gene_covariance import assumed_gene_covariance, evenly_spaced
from models.scoring.locked import LockedModel
from models.scoring.mistakes import MISTAKES, BatchLimits, MistakeTests, Scale, Suspicion
from models.scoring.scorers import LinearScorer
from models.stats.risk_groups import risk_groups

# A sample with fewer of the genes that stand for the whole cohort, and not the second share of them
# either, was sent as the signature alone, and is checked on the signature's genes.
ENOUGH_GENES, ENOUGH_SHARE = 50, 0.9
# A shift that changes no call is let pass unless it moves the score by this many score SDs, or the
# genes by the second number of gene SDs.
HARMLESS_SHIFT, LARGE_SHIFT = 0.5, 1.5
# No log, z-score or Ct lies this many widths of the typical range below it.
WIDTHS_BELOW_TYPICAL = 10
# Genes are standardised already if the typical one's mean is this near 0 and its SD this near 1.
STANDARDISED = 0.45
# Unlogged values are taken for differences of some kind if this share of them is negative.
MANY_NEGATIVE = 0.1
# A sample that keeps less than this share of the contrast between bright and dim genes has lost it.
LEAST_CONTRAST_KEPT = 1 / 3
# Gene means that differ by fewer gene SDs may be noise, and show neither order nor direction.
REAL_CONTRAST = 0.4
# A sample whose mean z-score passes this is said to be higher or lower than the training cohort.
CLEAR_SHIFT = 1
# Unlogged values are taken for logs if none reaches the first number, where the training means of
# the same genes reach the second.
LARGEST_USUAL_LOG, CLEARLY_UNLOGGED = 25, 200


class ScaleCheck:
    """The scale that a model, or a batch correction of it, expects, and the tests of samples for it."""

    def __init__(self, model: LockedModel, correction: BatchCorrection | None) -> None:
        self.model, self.correction = model, correction
        self.normalisation = (correction or model.preprocessing).normalisation
        self._centre = correction.centre if correction else model.preprocessing.mean
        self._gain = correction.gain if correction else np.ones_like(self._centre)
        assay, name = self.normalisation.assay, self.normalisation.transform.name
        self._unlogged = name == "log2" or (
            assay in UNLOGGED or (assay is None and not correction and model.training.unlogged)
        )
        low, high = model.training.typical_values
        self.least_value = -np.inf
        """No sound value, as uploaded, is below this."""
        if assay in ("counts", "tpm"):
            self.least_value = -1.0
        elif not self._unlogged and not correction:
            self.least_value = min(low, 0) - WIDTHS_BELOW_TYPICAL * max(high - low, 1)
        both: Iterable[MistakeTests] = _tests(model)
        if correction and correction.limits:
            both = map(MistakeTests.within, both, correction.limits)
        self._all_genes, self._signature = (
            (tests, scale := self._scale(tests.covariance.features), self._possible(scale))
            for tests in both
        )
        self._like = "the calibration's reference samples" if correction else "the training cohort"
        self._advice = (
            f"Send values processed like those of {self._like}."
            if correction
            else f"The model takes {scale_in_words(model)}; another lab or platform needs a calibration."
        )

    def centred(self, values: Floats, features: Ints | slice) -> Floats:
        """Samples × these features, on the scale of the centred training values and NaN where missing.

        `values` is samples × all the model's features, as uploaded.
        """
        normalised = self.normalisation(values.astype(float, copy=False), features)
        centred = np.subtract(normalised, self._centre[features], order="C")
        if self.correction:
            centred *= self._gain[features]
        return centred

    def batch_limits(self, values: Floats) -> tuple[BatchLimits, ...]:
        """`BatchCorrection.limits`, from sound reference samples × all features, as uploaded."""
        return tuple(
            tests.batch_limits(
                tests(self.centred(values, tests.covariance.features), scale, possible)
            )
            for tests, scale, possible in (self._all_genes, self._signature)
        )

    def converted(self, values: Floats, stated: Assay | None) -> tuple[Floats, QcFailure | None]:
        """Values of a stated assay as those of the expected one, or why they cannot be made so."""
        own = self.normalisation.assay
        if own is None:
            # Format 1 recorded only whether the values were logged.
            own = "intensity" if self._unlogged else "log"
            if stated in (UNLOGGED if self._unlogged else ("z_score",)):
                return values, None
        # Both are unlogged and normalised already, and the values alone hardly tell them apart.
        if stated in (None, own) or {stated, own} == {"tpm", "intensity"}:
            return values, None
        if (stated, own) == ("intensity", "log"):
            return np.log2(np.where(values <= 0, 1, values), dtype=float), None
        if (stated, own) == ("log", "intensity"):
            return np.exp2(values, dtype=float), None
        assert stated
        taker = "calibration" if self.correction else "model"
        detail = (
            f"These are {IN_WORDS[stated]}, and the {taker} takes {IN_WORDS[own]}. One sample cannot be "
            f'converted. Send those, or make a calibration from reference samples of assay "{stated}".'
        )
        return values, QcFailure("wrong_assay", "another assay", detail)

    def __call__(
        self, values: Floats, terms: Floats, scores: Floats
    ) -> tuple[dict[int, QcFailure], Floats]:
        """The failures of uploaded samples × features by row, and each sample's statistics.

        Those are samples × (each mistake's log likelihood ratio, distance). `terms` are standardised.
        """
        failures, statistics = {}, np.empty((len(values), len(MISTAKES) + 1))
        features = self._all_genes[0].covariance.features
        present = (~np.isnan(values.take(features, 1) + self._all_genes[1].centre)).sum(axis=1)
        whole = present >= min(ENOUGH_GENES, ENOUGH_SHARE * features.size)
        for (tests, scale, possible), chosen in (
            (self._all_genes, whole),
            (self._signature, ~whole),
        ):
            if not (rows := np.flatnonzero(chosen)).size:
                continue
            own = values if rows.size == len(values) else values[rows]
            sent, centred = (
                own.take(tests.covariance.features, 1),
                self.centred(own, tests.covariance.features),
            )
            too_low = sent < self.least_value
            centred[too_low] = np.nan
            found = tests(centred, scale, possible)
            statistics[rows] = found.statistics
            suspected = found.suspected
            far = ~(found.distance <= mistakes.FAR) | self._look_logged(sent, tests)
            far |= too_low.sum(axis=1) > max(1, sent.shape[1] // 10)
            for k in np.flatnonzero(far | suspected.any(axis=1)).tolist():
                row = rows[k]
                if far[k] or self._matters(found, k, values[row], terms[row], scores[row]):
                    failures[int(row)] = self._cause(found, k, sent[k], centred[k], tests, scale)
        return failures, statistics

    def shared_failures(self, statistics: Sequence[Floats]) -> list[QcFailure | None]:
        """For samples that came together, what their statistics show only as a whole."""
        if len(statistics) < mistakes.FEWEST_TOGETHER:
            return [None] * len(statistics)
        table = np.array(statistics)
        together = "Taken together, the samples sent"
        if shared := mistakes.shared_mistake(table[:, :-1]):
            mistake, sharing = shared
            why = self._wrong_scale(f"{together} look like {MISTAKES[mistake].looks_like}.")
        else:
            # Samples of one class may all lie far out, and are sound.
            sharing = mistakes.far_together(table[:, -1]) & (not self.model.variables.classes)
            why = self._unlike(f"{together} lie too far from those of {self._like}.")
        return [why if shares else None for shares in sharing]

    def is_unlike_counts(self, values: Floats) -> bool:
        """Whether one sample's values are plainly logs or z-scores, and not merely few reads."""
        return bool(
            self._unlogged and np.nanmax(values) < LARGEST_USUAL_LOG and (values % 1 > 0).any()
        )

    def _scale(self, features: Ints) -> Scale:
        logs = self.normalisation.gene_logs
        return Scale.of(features, self._centre, self._gain, self.model.spread, logs)

    def _possible(self, scale: Scale) -> Bools:
        """Which mistakes can happen to this assay, and would show in these genes."""
        normalisation, measured = self.normalisation, np.isfinite(scale.centre)
        means = (scale.centre * scale.gain)[measured]
        # Among many genes, means that differ by noise alone would give large ratios by chance.
        has_contrast = means.size <= mistakes.FEW_GENES or means.std() > REAL_CONTRAST * np.median(
            scale.spread
        )
        logs = not (self._unlogged or normalisation.reference)
        off_standard = np.abs([scale.centre, scale.spread / scale.gain - 1])
        standardised = normalisation.assay == "z_score" or bool(
            ((off_standard < STANDARDISED).sum(axis=1) > measured.sum() / 2).all()
        )
        possible = np.ones(len(MISTAKES), bool)
        possible[mistakes.Z_SCORES] = logs and not standardised
        # The thresholds were set on the training scale. Where a calibration's genes lie around 0,
        # another base only narrows or widens them, as sound patients differ too.
        around_zero = (np.abs(means) < STANDARDISED * scale.spread[measured]).sum() > means.size / 2
        hidden = bool(self.correction) and (standardised or around_zero)
        possible[mistakes.LOG_BASES] = logs and normalisation.assay != "ct" and not hidden
        # A size factor takes out any shift, and unlogged values that run backwards are negative or small.
        possible[mistakes.SHIFTED] = not normalisation.reference
        possible[mistakes.REVERSED] = has_contrast and not self._unlogged
        return possible

    def _look_logged(self, sent: Floats, tests: MistakeTests) -> Bools:
        """Which samples × the tests' genes hold only small numbers, where unlogged ones are expected."""
        if not self._unlogged:
            return np.zeros(len(sent), bool)
        small = np.fmax.reduce(sent, axis=1, initial=-np.inf) < LARGEST_USUAL_LOG
        if not small.any():
            return np.asarray(small)
        features = tests.covariance.features
        usual = self.normalisation.inverse(self._centre[features], features, self._centre.size)[
            features
        ]
        fractions = (sent % 1 > 0).any(axis=1)
        return np.asarray(small & fractions & ((usual > CLEARLY_UNLOGGED) & (sent == sent)).any(1))

    def _matters(
        self, found: Suspicion, k: int, values: Floats, terms: Floats, score: float
    ) -> bool:
        """Whether a mistake suspected of sample `k` is certain, or would change its call."""
        model, used = self.model, self.model.scorer.features
        undone = self._scale(used).undone(self.centred(values[None], used), found.constants[[k]])[0]
        scores = model.score_scale(
            model.scorer(np.nan_to_num(undone), np.tile(terms, (len(undone), 1)))
        )
        groups = risk_groups(np.append(scores, score), model.cutoffs)
        certain = found.certain[k]
        usual_sd = np.median(model.spread[used] / self._gain[used]) if used.size else np.inf
        shift = found.constants[k, mistakes.SHIFTED] / usual_sd
        moved = scores[mistakes.SHIFTED] - score
        certain[mistakes.SHIFTED] &= abs(moved) > HARMLESS_SHIFT or abs(shift) > LARGE_SHIFT
        return bool((found.suspected[k] & (certain | (groups[:-1] != groups[-1]))).any())

    def _cause(
        self,
        found: Suspicion,
        k: int,
        sent: Floats,
        centred: Floats,
        tests: MistakeTests,
        scale: Scale,
    ) -> QcFailure:
        """The likeliest cause of the failure of sample `k`, whose values are `sent` and `centred`."""
        if words := self._plain_cause(sent, tests):
            return self._wrong_scale(f"These look like {words}.")
        explains = found.suspected[k] & (found.distance_undone[k] < mistakes.FAR)
        if explains.any():
            mistake = np.where(explains, found.log_ratios[k], -np.inf).argmax()
            return self._wrong_scale(f"These look like {MISTAKES[mistake].looks_like}.")
        weights = np.isfinite(centred) / tests.covariance.gene_sd**2
        centred, mean = np.nan_to_num(centred), np.nan_to_num(scale.centre * scale.gain)
        contrast = mean - ratio(weights @ mean, weights.sum(keepdims=True))
        genes = max(int(np.count_nonzero(weights)), 1)
        shift = np.sqrt(weights) @ centred / genes
        if (whole := weights @ contrast**2) > REAL_CONTRAST**2 * genes:
            kept = 1 + weights @ (contrast * centred) / whole
            if abs(kept) < LEAST_CONTRAST_KEPT and shift**2 < whole / genes:
                detail = (
                    f"Genes that are high in {self._like} are not high in this sample. Check that the "
                    f"values are in the order of the features. {self._advice}"
                )
                return QcFailure("genes_out_of_order", "genes out of order", detail)
        if abs(shift) > CLEAR_SHIFT:
            way = "higher" if shift > 0 else "lower"
            return self._wrong_scale(
                f"The values are far {way} than those of {self._like}. Check the logarithm and scaling."
            )
        return self._unlike(f"The genes lie further out than in the samples of {self._like}.")

    def _plain_cause(self, sent: Floats, tests: MistakeTests) -> str | None:
        """What one sample's values look like, if their range alone tells."""
        values = sent[np.isfinite(sent)]
        if not values.size:
            return None
        if not self._unlogged:
            large = (values > LARGEST_LOG).sum() > max(1, values.size // 10) and values.min() >= 0
            if not large or self.normalisation.assay in ("z_score", "ct"):
                return None
            return (
                "unlogged values; send log2"
                if self.model.training.typical_values[1] < LARGEST_LOG
                else None
            )
        if values.max() < LARGEST_USUAL_LOG and (values < 0).mean() > MANY_NEGATIVE:
            return "z-scores, log ratios or ΔCt; send the values unlogged, as they were measured"
        return "logs; send them unlogged" if self._look_logged(sent[None], tests)[0] else None

    def _wrong_scale(self, found: str) -> QcFailure:
        return QcFailure("wrong_scale", "values on another scale", f"{found} {self._advice}")

    def _unlike(self, found: str) -> QcFailure:
        detail = f"{found} That suggests another platform, or a failed assay. {self._advice}"
        return QcFailure("unlike_training", "unlike the training samples", detail)


def _tests(model: LockedModel) -> tuple[MistakeTests, MistakeTests]:
    """The tests on all genes and on the signature. Format 1 stored none, so they are made here."""
    training, scorer, mean, sd = (
        model.training,
        model.scorer,
        model.preprocessing.mean,
        model.spread,
    )
    if stored := training.tests:
        return stored[0], stored[-1]

    def assumed(among: Ints) -> MistakeTests:
        features, weights = evenly_spaced(among, sd), None
        is_signature = np.array_equal(features, np.sort(scorer.features))
        if is_signature and isinstance(scorer, LinearScorer) and not model.variables.covariates:
            weights = scorer.weights[np.argsort(scorer.features)]
        score_sd = float(model.score_scale.spread[0])
        return mistakes.default_tests(
            assumed_gene_covariance(mean[features], sd[features], features, weights, score_sd)
        )

    return assumed(np.arange(sd.size)), assumed(np.sort(scorer.features))

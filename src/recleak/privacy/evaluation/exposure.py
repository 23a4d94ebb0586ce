"""Measure a trial: who rated what, and how they rated."""

from dataclasses import dataclass, replace

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.core.intervals import Estimate, grouped_mean
from recleak.core.measurement import Measurement
from recleak.metrics.auc import AreaUnderCurve, auc
from recleak.metrics.base import Answers
from recleak.metrics.comparison import paired_gain
from recleak.privacy.attacks.table import INFORMED
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation import scoring
from recleak.privacy.evaluation.trial import NO_RELEASE, MaskingTrial

NEARLY_ALL = 0.9


@dataclass(frozen=True, kw_only=True)
class AttackerScores:
    """How well one attacker did. None where a measure does not apply."""

    recall: float | None = None
    accuracy: float | None = None
    auc_within_user: float | None = None
    auc: float | None = None
    found_at_false_rates: tuple[float | None, ...] = (None, None)
    """True positives at each of `scoring.FALSE_RATES`."""
    worst_tenth: float | None = None
    calibration_error: float | None = None
    car: float | None = None
    caf: float | None = None


@dataclass(frozen=True)
class Exposure:
    """The gain of one attacker over having no release, and the scores of all."""

    measurement: Measurement
    attacker: str
    scores: dict[str, AttackerScores]
    worst_off: Estimate
    """The share of people for whom that attacker gets `NEARLY_ALL` right, by the release alone."""


def item_exposure(trial: MaskingTrial, tolerance: float, preferred: str | None = None) -> Exposure:
    """The strongest attacker's, unless a `preferred` one already shows a leak."""
    truth, unseen = trial.truth, trial.found[NO_RELEASE]
    scores = {name: _item_scores(trial, name) for name in trial.guesses}
    worst = scoring.worst_tenth(truth, unseen)
    scores[NO_RELEASE] = AttackerScores(recall=float(unseen.mean()), worst_tenth=worst)
    best, measured = _first_leak(
        "recall", trial, trial.found, (preferred, trial.best_at_items), tolerance
    )
    return Exposure(measured, best, scores, _worst_off(truth, unseen, trial.found[best]))


def value_exposure(trial: MaskingTrial, tolerance: float, preferred: str | None = None) -> Exposure:
    truth = trial.truth
    scores = {name: _value_scores(trial, name) for name in trial.p_like}
    right = {name: trial.right_values(name) for name in trial.p_like}
    best, measured = _first_leak(
        "accuracy", trial, right, (preferred, trial.best_at_values), tolerance
    )
    worst_off = _worst_off(truth, right[NO_RELEASE], right[best])
    # Where one value is rare, accuracy hardly moves even if every rare rating stands out.
    if measured.verdict != "leak" and (unseen := scores[NO_RELEASE].auc) is not None:
        sharpest = max(scores, key=lambda name: scores[name].auc or 0.0)
        p_like = trial.p_like[NO_RELEASE], trial.p_like[sharpest]
        gain = paired_gain(AreaUnderCurve(), Answers(truth.liked), *p_like, groups=truth.user)
        if gain.high >= tolerance and gain.value > measured.gain.value:
            measured = replace(measured, metric="auc", baseline=unseen, gain=gain)
            best = sharpest
    return Exposure(measured, best, scores, worst_off)


def _first_leak(
    metric: str,
    trial: MaskingTrial,
    hits: dict[str, Bools],
    attackers: tuple[str | None, str],
    tolerance: float,
) -> tuple[str, Measurement]:
    """The first of the attackers who shows a leak, or else the last."""
    for name in filter(None, attackers):
        measured = Measurement(
            metric=metric,
            baseline=float(hits[NO_RELEASE].mean()),
            gain=grouped_mean(hits[name].astype(np.int8) - hits[NO_RELEASE], trial.truth.user),
            tolerance=tolerance,
            may_clear=INFORMED in trial.guesses,
        )
        if measured.verdict == "leak":
            break
    return name, measured


def _worst_off(truth: Cells, before: Bools, after: Bools) -> Estimate:
    was, now = (truth.sum_by_user(hits) >= NEARLY_ALL * truth.per_user for hits in (before, after))
    return scoring.share_of(now & ~was)


def _item_scores(trial: MaskingTrial, attacker: str) -> AttackerScores:
    release, guess, found = trial.release, trial.guesses[attacker], trial.found[attacker]
    real, shown = trial.truth.holds(release), release.holds(guess.cells)
    scores, p_real, marked = guess.log_odds[shown], guess.p_real[shown], guess.marked
    car, caf = scoring.car_and_caf(
        real, release.top_expected(scores, p_real) if marked is None else marked
    )
    return AttackerScores(
        recall=float(found.mean()),
        auc_within_user=scoring.auc_within_users(release, real, scores),
        auc=_auc(real, scores),
        found_at_false_rates=scoring.true_positive_rates(release, real, scores),
        worst_tenth=scoring.worst_tenth(trial.truth, found),
        calibration_error=scoring.calibration_error(p_real, real) if marked is None else None,
        car=car,
        caf=caf,
    )


def _value_scores(trial: MaskingTrial, attacker: str) -> AttackerScores:
    truth, p_like, right = trial.truth, trial.p_like[attacker], trial.right_values(attacker)
    return AttackerScores(
        accuracy=float(right.mean()),
        auc=_auc(truth.liked, p_like),
        found_at_false_rates=scoring.true_positive_rates(truth, truth.liked, p_like),
        worst_tenth=scoring.worst_tenth(truth, right),
        calibration_error=scoring.calibration_error(p_like, truth.liked),
    )


def _auc(positive: Bools, scores: Floats) -> float | None:
    return auc(positive, scores) if 0 < positive.mean() < 1 else None

"""From a channel's features to the adjustments that an attacker would try."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from recleak.core.arrays import Floats
from recleak.models.baselines.base import Baseline
from recleak.models.learner import learn_changes, teaches_anything
from recleak.models.line import Line
from recleak.order.channels.base import Features
from recleak.order.selector import ScoreAdjustment
from recleak.tasks import Public

LEARNT = "what the training rows teach"
UNTAUGHT = "a pattern that the training rows do not teach"

_TRUST = (0.25, 0.5, 0.75, 1.0, 1.5, 2.5, 5.0)
"""Multiples of the learner's change. Its few steps fall short of a total leak."""
_GUESS_STRENGTHS = (0.04, 0.08, 0.15, 0.25, 0.4, 0.6, 1.0, 1.6, 2.5, 4.0, 8.0, 16.0)
"""Log odds for each standard deviation of a guess."""
_DRIFT_STRENGTHS = _GUESS_STRENGTHS[:7]
"""Test rows that are sorted by label are no drift."""
_SHARES = (0.05, 0.1, 0.25, 0.5, 1.0)
_STANDARD_ERRORS = 3.0
_FALSE_PICKS = 0.05
"""The chance that luck alone gets any adjustment believed, in a whole report."""


@dataclass(frozen=True)
class Attack:
    learnt: list[ScoreAdjustment]
    guesses: list[ScoreAdjustment]
    changes: list[ScoreAdjustment]

    @property
    def rounds(self) -> list[list[ScoreAdjustment]]:
        return [self.changes + self.learnt, self.changes + self.guesses, self.guesses]

    @property
    def credulous_rounds(self) -> list[list[ScoreAdjustment]]:
        """Those of an attacker who tries what the test rows cannot confirm, for the upper bound.

        What was learnt is little, and needs no evidence. Guesses are many, and still need some.
        """
        return [
            [replace(each, standard_errors=0.0) for each in self.learnt],
            [replace(each, standard_errors=each.standard_errors - 1) for each in self.guesses],
        ]


def list_guesses(baseline: Baseline, features: Features, *, channels: int) -> list[ScoreAdjustment]:
    """Each feature is a guess too, since a leak in the test rows alone teaches nothing.

    `channels` is how many the report has: each further try needs a little more evidence.
    """
    named = [*features.guesses.items(), *((UNTAUGHT, f[baseline.tested]) for f in features.learnt)]
    return _guesses(named, _GUESS_STRENGTHS, _standard_errors(2 * channels * len(named)))


def plan_attack(
    baseline: Baseline,
    features: Features,
    guesses: list[ScoreAdjustment],
    *,
    is_null: bool,
    channels: int,
    seed: int,
) -> Attack:
    columns, taught = [*features.learnt, *features.ordinary], []
    # With nothing but ordinary features to learn from, the attack would only equal its null.
    if columns and (
        is_null or not features.ordinary or guesses or teaches_anything(baseline, features.learnt)
    ):
        taught = learn_changes(
            baseline, columns, trees=features.trees, at=baseline.tested, seed=seed
        )
    taught = [change for change in taught if change.any()]
    few = _standard_errors(channels * (len(taught) + len(features.changes)))
    # What is wholly ordinary is taken as an honest model takes it: at face value, without proof.
    trust, proof = (_TRUST, few) if features.learnt else (_SHARES, 0.0)
    return Attack(
        [ScoreAdjustment(LEARNT, change, trust, proof) for change in taught],
        guesses,
        [ScoreAdjustment(name, change, _SHARES, few) for name, change in features.changes.items()],
    )


def drift_rounds(public: Public, *, seed: int) -> list[list[ScoreAdjustment]]:
    """Past the end of the training rows, anyone can follow a mild trend by guessing."""
    test = public.test
    if test.time is None or not public.looks_forward:
        return []
    lines = (Line(test.time, group, seed=seed) for group in (None, test.user, test.item))
    trends = [("trend", line.progress[line.place]) for line in lines]
    level = ScoreAdjustment("level", np.ones(len(test)), _DRIFT_STRENGTHS, _STANDARD_ERRORS, True)
    return [[level], *2 * [_guesses(trends, _DRIFT_STRENGTHS, _STANDARD_ERRORS)]]


def _guesses(
    guesses: list[tuple[str, Floats]], strengths: tuple[float, ...], standard_errors: float
) -> list[ScoreAdjustment]:
    adjustments = []
    for name, guess in guesses:
        filled = np.isfinite(guess)
        if filled.any() and (spread := guess[filled].std(dtype=np.float64)) > 1e-6:
            change = np.where(filled, (guess - guess[filled].mean()) / spread, 0).astype(np.float32)
            adjustments.append(ScoreAdjustment(name, change, strengths, standard_errors, True))
    return adjustments


def _standard_errors(tries: int) -> float:
    """Bonferroni's threshold."""
    return max(_STANDARD_ERRORS, -float(ndtri(_FALSE_PICKS / max(tries, 1))))

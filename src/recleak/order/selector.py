"""The few choices that an attacker settles by submitting and reading the score.

This is the only place where hidden labels touch an attack. They pick from a short list that was
made without them, and each query's pick is made on other users' queries. A real leaderboard tells
less than that, so what is gained by a guess is an upper bound on what submissions could settle.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.seeds import generator
from recleak.metrics import Answers
from recleak.models.objectives import Objective
from recleak.models.regression import Derivatives, Loss, fit_regression

_PARTS = 4
_MARGIN = 1.25
"""In standard errors. A guess that falls further short on all queries wins on no part."""
_MOST_QUERIES = 40_000
_MOST_CANDIDATES = 400_000
"""Enough to settle a choice that matters, so no more are scored."""


@dataclass(frozen=True, eq=False)
class ScoreAdjustment:
    """A change to the test scores, to be tried at rising strengths."""

    name: str
    change: Floats
    strengths: tuple[float, ...]
    standard_errors: float
    """How surely it must point the right way, over users, before it is believed."""
    either_sign: bool = False

    def centred(self, blocks: Ints) -> "ScoreAdjustment":
        means = np.bincount(blocks, self.change)[blocks] / np.bincount(blocks)[blocks]
        return replace(self, change=self.change - means)


@dataclass(frozen=True, eq=False)
class Selection:
    """Test scores, and the names of the adjustments that the parts agreed on, the best first."""

    score: Floats
    names: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossFittedSelector:
    objective: Objective
    answers: Answers
    groups: Ints
    """Each query's user, as a rule."""
    items: Ints
    """Each candidate's. The luck of a few items is no evidence, as that of a few users is none."""
    ignores_shifts: bool
    """Whether the metric is blind to a shift of all scores and the loss is not, as under AUC."""
    blocks: Ints | None = None
    """Sets of candidates that no adjustment may shift as a whole."""
    seed: int

    def shortlist(self, score: Floats, choices: Sequence[ScoreAdjustment]) -> list[ScoreAdjustment]:
        """Those that stand a chance. Dropping the rest in one pass spares most of the work."""
        if not choices:
            return []
        sample = self._sample(score, np.arange(len(self.answers)))
        return [each for each in choices if sample.direction(each, each.standard_errors - _MARGIN)]

    def select(self, score: Floats, rounds: Sequence[Sequence[ScoreAdjustment]]) -> Selection:
        """Make the best adjustment of each round in turn, if any of them helps."""
        if not any(rounds):
            return Selection(score)
        rng = generator(self.seed, "selector")
        part_of = (rng.permutation(self.groups.max() + 1) % _PARTS)[self.groups]
        shuffled = rng.permutation(len(self.answers))
        most = min(_MOST_QUERIES, 1 + _MOST_CANDIDATES * len(self.answers) // len(score))
        if self.blocks is not None:
            rounds = [[each.centred(self.blocks) for each in choices] for choices in rounds]
        final, votes, worth = score.copy(), Counter[str](), defaultdict[str, float](float)
        for part in range(_PARTS):
            others = np.sort(shuffled[part_of[shuffled] != part][:most])
            current = score
            for choices in rounds if len(others) else ():
                if best := self._best(current, choices, others):
                    adjustment, strength, saved = best
                    current = current + strength * adjustment.change
                    votes[adjustment.name] += 1
                    worth[adjustment.name] += saved
            places = self.answers.take(part_of == part)[1]
            final[places] = current[places]
        agreed = (name for name, count in votes.items() if 2 * count >= _PARTS)
        return Selection(final, tuple(sorted(agreed, key=lambda name: -worth[name])))

    def _best(
        self, score: Floats, choices: Sequence[ScoreAdjustment], queries: Ints
    ) -> tuple[ScoreAdjustment, float, float] | None:
        """The adjustment and strength that save the most loss on these queries, and that saving."""
        sample, best = self._sample(score, queries), None
        for adjustment in choices:
            if sign := sample.direction(adjustment, adjustment.standard_errors):
                strength, saved = sample.descend(adjustment, sign)
                if saved > (best[2] if best else 0):
                    best = adjustment, strength, saved
        return best

    def _sample(self, score: Floats, queries: Ints) -> "_Sample":
        answers, places = self.answers.take(queries)
        loss, score, groups = self.objective.loss(answers), score[places], self.groups[queries]
        if answers.starts is not None:
            groups = np.repeat(groups, np.diff(answers.starts))
        if self.ignores_shifts:
            score = score + fit_regression(np.ones((len(score), 1)), loss, ridge=1.0, offset=score)
        clusters = groups.astype(np.intp), self.items.take(places).astype(np.intp)
        return _Sample(places, clusters, self.ignores_shifts, loss, score, loss(score))


@dataclass(frozen=True, eq=False)
class _Sample:
    """The candidates of some queries, on which adjustments are tried."""

    places: Ints
    clusters: tuple[Ints, Ints]
    ignores_shifts: bool
    loss: Loss
    score: Floats
    start: Derivatives

    def direction(self, adjustment: ScoreAdjustment, standard_errors: float) -> int:
        """The sign with which it surely lowers the loss, or zero."""
        terms = -self.start.gradient * self._change(adjustment)
        total = terms.sum(dtype=np.float64)
        sign = -1 if adjustment.either_sign and total < 0 else 1
        centred = terms - np.float64(total / len(terms))
        errors = (np.linalg.norm(np.bincount(each, centred)) for each in self.clusters)
        return sign * all(sign * total > standard_errors * error for error in errors)

    def descend(self, adjustment: ScoreAdjustment, sign: int) -> tuple[float, float]:
        """The best strength and the loss that it saves. A convex loss falls only at first."""
        best, least, change = 0.0, self.start.loss, sign * self._change(adjustment)
        for strength in adjustment.strengths:
            if (value := self.loss(self.score + strength * change).loss) > least:
                break
            best, least = strength, value
        return sign * best, self.start.loss - least

    def _change(self, adjustment: ScoreAdjustment) -> Floats:
        change = adjustment.change.take(self.places)
        return change - change.mean() if self.ignores_shifts else change

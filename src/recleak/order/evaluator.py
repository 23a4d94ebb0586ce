"""Runs the attack on a channel and on its null, and scores both against the hidden answers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.codes import dense_codes
from recleak.core.intervals import Estimate
from recleak.core.measurement import Measurement
from recleak.core.seeds import generator
from recleak.metrics import Answers, gain_in_terms
from recleak.models.baselines.base import Baseline
from recleak.order.attack import drift_rounds, list_guesses, plan_attack
from recleak.order.channels.base import Channel, Features
from recleak.order.results import ChannelResult, SimpleModel
from recleak.order.selector import CrossFittedSelector
from recleak.tasks import Problem

_FEWEST_USERS = 20
"""With fewer, no interval over users means anything, so queries stand in for them."""
_FEWEST_ITEMS = 10
"""Among fewer, any order lines up with their quality by luck."""
_NULL_EVIDENCE = 1.5
"""In standard errors. Ordinary signal that the attack only just confirmed must not be charged
because its null only just failed to."""
_NULLS, _NULL_SPREADS = 4, 2.6
"""One run against the mean of four others, at 95% on one side of Student's t."""
_CLEAR_OF_NULL = 3
"""A gain of so many times the null's own is beyond any spread between nulls."""
_NEGLIGIBLE = 0.2
"""A gain below this share of the tolerance is not worth the cost of its null."""


@dataclass(frozen=True, eq=False)
class _Attempt:
    """An attack's test scores, with its metric terms and those of a more credulous attacker."""

    score: Floats
    terms: Floats
    upper_bound: Floats
    adjustments: tuple[str, ...]
    rests_on_guess: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluator:
    problem: Problem
    tolerance: float
    channel_count: int
    seed: int
    verdicts_only: bool = False
    """Spares the null of a channel that is clear without it, whose gain is then overstated."""

    def measure(self, channel: Channel) -> ChannelResult:
        obstacle = channel.obstacle(self.problem.public)
        if obstacle is None or channel.is_partly_open(self.problem.public):
            result = self._attack(channel)
            if obstacle is None or result.outcome.verdict == "leak":
                return result
        assert obstacle is not None
        return ChannelResult(channel=channel, outcome=obstacle)

    def _attack(self, channel: Channel) -> ChannelResult:
        problem, metric = self.problem, self.problem.metric
        features = channel.features(problem.public, problem.baseline, self.seed)
        attempt, reference = self._attempt(features), self._start_terms
        outcome = self._measurement(attempt, reference)
        is_negligible = self.verdicts_only or outcome.gain.value < _NEGLIGIBLE * self.tolerance
        if channel.refits or outcome.verdict != "none-found" or not is_negligible:
            outcome, reference = self._beyond_null(channel, features, attempt)
        if channel.refits:
            outcome = replace(outcome, baseline=metric.from_mean(float(reference.mean())))
        shows_leak = outcome.verdict == "leak" and features.baseline is None
        return ChannelResult(
            channel=channel,
            outcome=outcome,
            null_gain=metric.gain(outcome.baseline, metric.from_mean(float(reference.mean()))),
            adjustments=attempt.adjustments,
            rests_on_guess=attempt.rests_on_guess,
            overtaking=self._overtaking(attempt.score - self._start) if shows_leak else (),
            details=features.details,
        )

    @cached_property
    def simple_models(self) -> tuple[SimpleModel, ...]:
        problem, models = self.problem, []
        for name, score in problem.baseline.simple_scores.items():
            terms = self._terms(score[problem.baseline.tested])
            value = problem.metric.from_mean(float(terms.mean()))
            models.append(SimpleModel(name, value, self._gain(terms, self._honest)))
        return tuple(sorted(models, key=lambda model: -model.lead.value))

    @cached_property
    def resolution(self) -> float:
        problem = self.problem
        return problem.task.resolution(problem.public, problem.metric, problem.answers)

    def _beyond_null(
        self, channel: Channel, features: Features, attempt: _Attempt
    ) -> tuple[Measurement, Floats]:
        """The gain over the null, and the null's terms.

        An attack that gains much without its channel varies from run to run in ways that all rows
        share, and so that no interval over users covers. Further nulls measure that spread.
        """
        rng, start = generator(self.seed, "null", channel.name), self._start_terms

        def draw() -> Floats:
            return self._attempt(self._null_features(channel, features, rng), is_null=True).terms

        null = draw()
        ordinary = self._gain(start, null).value
        reference = null if channel.refits or ordinary > 0 else start
        outcome = self._measurement(attempt, reference)
        is_close = ordinary > max(self.tolerance, outcome.gain.value / _CLEAR_OF_NULL)
        if channel.refits or outcome.verdict == "none-found" or not is_close:
            return outcome, reference
        nulls = [null, *(draw() for _ in range(_NULLS - 1))]
        reference = np.mean(nulls, axis=0)
        outcome = self._measurement(attempt, reference)
        spread = np.std([self._gain(start, each).value for each in nulls], ddof=1)
        gain = outcome.gain
        low = gain.value - float(np.hypot(gain.value - gain.low, _NULL_SPREADS * spread))
        return replace(outcome, gain=gain.model_copy(update={"low": low})), reference

    def _null_features(
        self, channel: Channel, features: Features, rng: np.random.Generator
    ) -> Features:
        null = channel.null(self.problem.public, rng)
        if null is None:
            baseline = features.baseline if features.ordinary else None
            return Features(ordinary=features.ordinary, baseline=baseline, trees=features.trees)
        scrambled = channel.for_null(features).features(null, self.problem.baseline, self.seed)
        if scrambled.baseline is not None:
            return scrambled
        return replace(scrambled, ordinary=features.ordinary)

    def _attempt(self, features: Features, *, is_null: bool = False) -> _Attempt:
        baseline, answers, start = self.problem.baseline, self.problem.answers, self._start
        if features.baseline is not None:
            baseline = features.baseline
            answers = self.problem.answers_for(baseline.test_candidates)
            start = baseline.score[baseline.tested]
        selector, count = self._selector(baseline, answers), self.channel_count
        guesses = list_guesses(baseline, features, channels=count)
        if is_null:
            guesses = [replace(each, standard_errors=_NULL_EVIDENCE) for each in guesses]
        guesses = selector.shortlist(start, guesses)
        attack = plan_attack(
            baseline, features, guesses, is_null=is_null, channels=count, seed=self.seed
        )
        if not any(attack.rounds) and features.baseline is None:
            return _Attempt(start, self._start_terms, self._start_terms, (), rests_on_guess=False)
        chosen = selector.select(start, attack.rounds)
        credulous = replace(selector, blocks=None).select(start, attack.credulous_rounds)
        guessed = {guess.name for guess in attack.guesses}
        return _Attempt(
            score=chosen.score,
            terms=self._terms(chosen.score, answers),
            upper_bound=self._terms(credulous.score, answers),
            adjustments=chosen.names,
            rests_on_guess=bool(guessed.intersection(chosen.names[:1])),
        )

    def _measurement(self, attempt: _Attempt, reference: Floats) -> Measurement:
        """The interval is widened to what so many queries can neither show nor rule out."""
        gain = self._gain(reference, attempt.terms)
        high = max(gain.high, self._gain(reference, attempt.upper_bound).high, self.resolution)
        low = gain.low if gain.value > self.resolution else min(gain.low, 0.0)
        return Measurement(
            metric=self.problem.metric.name,
            baseline=self.problem.honest_score,
            gain=Estimate(value=gain.value, low=low, high=high),
            tolerance=self.tolerance,
            higher_is_better=self.problem.metric.higher_is_better,
        )

    def _overtaking(self, change: Floats) -> tuple[str, ...]:
        baseline = self.problem.baseline

        def wins(name: str) -> bool:
            helped = self._terms(baseline.simple_scores[name][baseline.tested] + change)
            return self._gain(self._honest, helped).value > 0

        return tuple(m.name for m in self.simple_models if m.lead.value > 0 and wins(m.name))

    @cached_property
    def _honest(self) -> Floats:
        return self.problem.metric.terms(self.problem.answers, self.problem.honest)

    @cached_property
    def _start(self) -> Floats:
        """The test scores that every attack and every null begin with."""
        baseline, answers = self.problem.baseline, self.problem.answers
        is_rows = answers.starts is None
        rounds = drift_rounds(self.problem.public, seed=self.seed) if is_rows else []
        selector = replace(self._selector(baseline, answers), blocks=None)
        return selector.select(baseline.score[baseline.tested].astype(np.float64), rounds).score

    @cached_property
    def _start_terms(self) -> Floats:
        return self._terms(self._start)

    @cached_property
    def _groups(self) -> Ints:
        users = self.problem.candidates.query_users
        distinct, groups = dense_codes(users)
        return groups if len(distinct) >= _FEWEST_USERS else np.arange(len(users))

    def _selector(self, baseline: Baseline, answers: Answers) -> CrossFittedSelector:
        item, is_rows = baseline.test_candidates.item, answers.starts is None
        few_items = is_rows and np.square(np.bincount(item) / len(item)).sum() > 1 / _FEWEST_ITEMS
        return CrossFittedSelector(
            objective=baseline.objective,
            answers=answers,
            groups=self._groups,
            ignores_shifts=is_rows and self.problem.metric.ranks_only,
            items=item,
            blocks=item if few_items else None,
            seed=self.seed,
        )

    def _terms(self, score: Floats, answers: Answers | None = None) -> Floats:
        predictions = self.problem.baseline.objective.prediction(score)
        return self.problem.metric.terms(answers or self.problem.answers, predictions)

    def _gain(self, before: Floats, after: Floats) -> Estimate:
        return gain_in_terms(self.problem.metric, before, after, groups=self._groups)

"""Aim an attack at a scoring function of your own."""

import warnings
from collections.abc import Callable
from copy import copy
from typing import TypeAlias

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.errors import InputError
from recleak.core.seeds import generator, or_entropy
from recleak.data.loading import Source, load
from recleak.leaderboard.mechanisms import Mechanism, make_mechanism
from recleak.leaderboard.scoring import score_submission
from recleak.metrics import Answers, Metric, get_metric
from recleak.metrics.losses import ErrorRate
from recleak.probe.attacker import Attacker
from recleak.probe.attacks.postboost import PostBoost
from recleak.probe.attacks.shared_effects import plausible_labels, shared_effects
from recleak.probe.boards import Board
from recleak.probe.contest import Contest
from recleak.probe.groupings import untrained_groupings
from recleak.probe.make_contest import time_order
from recleak.probe.partition import Partition
from recleak.probe.prior import LIKE_LEVELS, Prior
from recleak.probe.settings import ProbeSettings
from recleak.probe.view import FinalSubmission, View

_TWINS = {"rounded": "truncated", "truncated": "rounded"}
_QUERIES_KEPT = 40

History: TypeAlias = list[tuple[Floats, float]]
"""Each submission with its score. Past the first few, only the scores are kept."""


def recover_labels(
    rows: Source,
    score: Callable[[Floats], float],
    *,
    queries: int,
    metric: str | Metric = "error",
    decimals: int = 5,
    mechanism: str = "rounded",
    attack: str = "auto",
    seed: int | None = None,
    eta: float | None = None,
    noise: float | None = None,
    public_share: float = 1.0,
) -> Ints:
    """Guess the 0/1 label of each row from the scores of at most `queries` submissions.

    `rows` is a frame with `user`, `item` and, optionally, `time`; any ratings in it go unused.
    `score` takes one prediction from 0 to 1 for each row (for error, exactly 0 or 1) and returns
    what your leaderboard shows. `metric`, `mechanism`, `decimals`, `eta`, `noise` and
    `public_share` describe that function to the attacker: none of them is applied to its answers.
    Whether it rounds or truncates is told from the answers, where they allow exact decoding.
    `attack` names one attack, as in `ProbeSettings`; `auto` takes the strongest.

    >>> import polars as pl
    >>> hidden = np.random.default_rng(0).integers(2, size=200)
    >>> rows = pl.DataFrame({"user": np.arange(200) // 10, "item": np.arange(200) % 10})
    >>> guess = recover_labels(rows, lambda p: round(np.mean(p != hidden), 5), queries=70, seed=0)
    >>> int((guess == hidden).sum())
    200
    """
    if not callable(score):
        raise InputError("score should be a function from a vector of predictions to a number.")
    settings = ProbeSettings(
        queries=queries,
        mechanism=mechanism,
        decimals=decimals if mechanism in _TWINS else None,
        eta=eta,
        noise=noise,
        attack=attack,
        public_share=public_share,
    )
    seed = or_entropy(seed)
    table = load(rows).without_ratings()
    if len(table) < 2:
        raise InputError(f"There must be at least 2 rows to attack, not {len(table)}.")
    order = time_order(table)
    table, prior = table.take(order), Prior.flat(len(table), LIKE_LEVELS)
    # With no labels to judge by, the attack is chosen on made-up ones. They owe nothing to a
    # recommender, so PostBoost could only win by luck.
    made_up = Answers(plausible_labels(shared_effects(table, prior), generator(seed, "rehearsal")))
    # The caller is promised predictions from 0 to 1, whatever the metric would take.
    metric = copy(get_metric(metric))
    metric.bounds = (0.0, 1.0)
    if metric.target == "ranking":
        raise InputError(f"recover_labels guesses labels of rows, and {metric.label} scores lists.")
    parts = Partition(made_up.labels > 0, public_share, metric.ranks_only)
    contest = Contest(table, metric, made_up, prior, parts, tuple(untrained_groupings(table)))
    rule, budget = settings.scoring_rule(), settings.budget
    chosen = Attacker(contest, settings, seed=seed, barred={PostBoost.name}).choose(rule, budget)
    assert chosen is not None
    history: History = []

    def attempt(rule: Mechanism) -> FinalSubmission:
        view = contest.view(rule, budget)
        board = _OutsideBoard(score, view, order, history)
        return chosen.run(view, board, generator(seed, "attack"))

    guess = attempt(rule)
    if guess.certain is not None and mechanism in _TWINS:
        # An exact attack's queries don't depend on the answers, so it can read them again for free.
        twin = make_mechanism(_TWINS[mechanism], decimals=decimals)
        readings = [(rule, guess), (twin, attempt(twin))]
        guess = max(readings, key=lambda reading: _fit(contest, history, *reading))[1]
    is_noisy = rule.disclosure(len(table)).noise > 0
    if guess.certain is not None and not guess.certain.any() and not is_noisy:
        warnings.warn(
            "The scores could not be decoded with certainty, so a poor guess proves nothing. "
            "Check that metric, decimals, mechanism and public_share describe your function.",
            stacklevel=2,
        )
    labels = np.empty(len(table), dtype=np.int64)
    labels[order] = guess.predictions > 0.5
    return labels


def _fit(
    contest: Contest, history: History, rule: Mechanism, guess: FinalSubmission
) -> tuple[bool, int]:
    """Whether decoding succeeded, and how many of the scores the guessed labels bear out."""
    if guess.certain is None or not guess.certain.any():
        return False, 0
    labels, rng = guess.predictions > 0.5, np.random.default_rng(0)
    if not guess.certain.all() or contest.parts.share < 1:
        return True, 0
    history = history[:_QUERIES_KEPT]
    scores = [
        score_submission(rule, contest.metric, labels, sent, None, rng)[0] for sent, _ in history
    ]
    return True, int(np.isclose(scores, [shown for _, shown in history], 0, 1e-12).sum())


class _OutsideBoard(Board):
    """The caller's function. It sees rows in its own order, and is asked each query only once."""

    def __init__(
        self, score: Callable[[Floats], float], view: View, order: Ints, history: History
    ) -> None:
        super().__init__(view.budget, view.disclosure)
        self._score, self._view, self._order, self._history = score, view, order, history
        self._draft = np.zeros(len(order))

    def edit(self, rows: Ints, predictions: Floats) -> None:
        self._draft[rows] = predictions

    def _show(self) -> float:
        if self.spent == len(self._history):
            kept = self._draft.copy() if self.spent < _QUERIES_KEPT else np.empty(0)
            self._history.append((kept, self._ask()))
        return -self._view.metric.sign * self._history[self.spent][1]

    def _ask(self) -> float:
        predictions: Floats = np.empty_like(self._draft)
        predictions[self._order] = self._draft
        if isinstance(self._view.metric, ErrorRate):
            predictions = 1.0 * (predictions > 0.5)
        answer = self._score(predictions)
        shown = np.asarray(answer)
        metric, rules = self._view.metric, self._view.disclosure
        if shown.ndim or shown.dtype.kind not in "fiu" or not np.isfinite(shown):
            raise InputError(f"score should return one finite number, not {answer!r:.60}.")
        # No submission can beat the right labels, or do worse than the opposite ones.
        right = np.arange(2.0)
        with np.errstate(all="ignore"):
            lowest, highest = sorted(metric.score(Answers(right), p) for p in (right, 1 - right))
        slack = rules.grid + 10 * rules.noise
        if not lowest - slack <= float(shown) <= 1.1 * highest + slack:
            raise InputError(
                f"score returned {float(shown):g}, which cannot be the {metric.label} of "
                "predictions against 0/1 labels. Name the metric that it computes."
            )
        return float(shown)

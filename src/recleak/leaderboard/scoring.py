"""From one team's predictions to the score that it is shown."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from recleak.core.arrays import Floats, Numbers
from recleak.core.errors import InputError
from recleak.leaderboard.mechanisms import Attempt, Mechanism
from recleak.leaderboard.validation import check_answers, check_predictions, ranks_all_rows
from recleak.metrics import Answers, Metric, get_metric

State: TypeAlias = dict[str, Floats]


class HonestScores(NamedTuple):
    """The exact scores of one honest model, which thresholdout compares each team's with."""

    public: float
    private: float

    def holdout(self, metric: Metric, private: float) -> tuple[float, float]:
        """`Attempt.holdout`, for a submission with this private score."""
        return -metric.sign * self.public, -metric.sign * (self.public + private - self.private)


def score_submission(
    mechanism: Mechanism,
    metric: str | Metric,
    labels: ArrayLike | Answers,
    predictions: ArrayLike,
    state: Mapping[str, Floats] | None,
    rng: np.random.Generator,
    *,
    private: float | None = None,
    honest: HonestScores | None = None,
) -> tuple[float, State]:
    """The score to show for the public rows, and the team's state to keep for its next submission.

    The `predictions` are scored against the `labels` in `metric`, and `mechanism` decides what to
    show, drawing any noise from `rng`. `state` is what the team's last call gave, or else None.

    Predictions that the metric does not take raise `InputError`. The state is empty where the
    mechanism keeps none. It may reveal labels: keep it private. Thresholdout alone needs
    `private`, the submission's exact score on the private rows, and `honest`.

    >>> from recleak import make_mechanism
    >>> ladder, rng = make_mechanism("ladder", eta=0.25), np.random.default_rng(0)
    >>> shown, state = score_submission(ladder, "error", [1, 1, 0, 0], [1, 0, 0, 0], None, rng)
    >>> shown, score_submission(ladder, "error", [1, 1, 0, 0], [0, 0, 1, 1], state, rng)[0]
    (0.25, 0.25)
    """
    if not isinstance(mechanism, Mechanism):
        raise InputError(f"mechanism should come from make_mechanism, not be {mechanism!r:.60}.")
    metric = get_metric(metric)
    answers = check_answers(metric, labels)
    values = check_predictions(predictions, count=len(answers.labels), bounds=metric.bounds)
    with np.errstate(over="ignore"):
        terms = metric.terms(answers, values)
        mean, size = float(terms.mean()), float(terms @ terms)
    if not np.isfinite(size):
        raise InputError(f"The submission's predictions are too large for {metric.label}.")
    holdout = None
    if private is not None and honest is not None:
        holdout = HonestScores(*honest).holdout(metric, private)
        if not np.isfinite(holdout).all():
            raise InputError("private and honest should be finite scores.")
    loss, state = show_loss(mechanism, metric, answers, mean, terms, state, rng, holdout)
    return round(-metric.sign * loss, 12) + 0.0, state


def show_loss(
    mechanism: Mechanism,
    metric: Metric,
    answers: Answers,
    mean: float,
    terms: Floats,
    state: Mapping[str, Floats] | None,
    rng: np.random.Generator,
    holdout: tuple[float, float] | None = None,
) -> tuple[float, State]:
    """The same as a loss, from the mean term. Only a paired mechanism reads the terms."""
    kept = dict(state or {})
    last_shown = kept["shown"] if "shown" in kept else np.array([np.inf])
    loss = -metric.sign * metric.from_mean(mean)
    spread = _spread(metric, answers, terms, kept["leader"]) if "leader" in kept else 0.0
    attempt = Attempt(np.array([loss]), last_shown, np.array([spread]), len(answers), holdout, kept)
    shown = mechanism.show(attempt, rng)
    if mechanism.keeps_state and shown[0] != last_shown[0]:
        kept["shown"] = shown
        if mechanism.disclosure(len(answers)).paired:
            kept["leader"] = -metric.sign * terms
    return float(shown[0]), kept


def paired_spread(total: Numbers | float, squares: Numbers | float, rows: int) -> Floats:
    """The standard error of a mean difference, from its sum and its sum of squares."""
    return np.asarray(np.sqrt(np.maximum(squares - total**2 / rows, 0) / (rows * max(rows - 1, 1))))


def _spread(metric: Metric, answers: Answers, terms: Floats, leader_losses: Floats) -> float:
    if len(leader_losses) != len(terms):
        raise InputError("The state belongs to a board with another number of public rows.")
    change = terms + leader_losses if metric.higher_is_better else terms - leader_losses
    rows, total, squares = len(change), float(change.sum()), float(change @ change)
    between = 0.0
    if ranks_all_rows(metric, answers):
        # DeLong's estimate: likes and dislikes are two samples, each with its own mean.
        likes, of_likes = float(answers.labels.sum()), float(change @ answers.labels)
        between = of_likes**2 / likes + (total - of_likes) ** 2 / (rows - likes) - total**2 / rows
    mean = float(terms.sum()) / rows
    low, high = sorted((mean, mean - total / rows))
    high = max(high, low + 1e-6)
    slope = (metric.from_mean(high) - metric.from_mean(low)) / (high - low)
    return slope * float(paired_spread(total, squares - between, rows))

"""From one team's predictions to the score that it is shown. It needs NumPy alone."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from recleak.core.arrays import Floats, Numbers
from recleak.core.metrics import Metric, midranks, row_losses
from recleak.probe.mechanisms import Entry, Mechanism

State: TypeAlias = dict[str, Floats]


def score_submission(
    mechanism: Mechanism,
    metric: Metric,
    labels: Numbers,
    predictions: Numbers,
    state: Mapping[str, Floats] | None,
    rng: np.random.Generator,
) -> tuple[float, State]:
    """The score to show for the public rows, and the team's state to keep for its next submission.

    The state is empty where the mechanism keeps none. It may reveal labels: keep it private.

    >>> from recleak.probe.mechanisms import make_mechanism
    >>> ladder, rng = make_mechanism("ladder", eta=0.25), np.random.default_rng(0)
    >>> labels = np.array([1, 1, 0, 0])
    >>> shown, state = score_submission(ladder, "error", labels, np.array([1, 0, 0, 0]), None, rng)
    >>> shown, score_submission(ladder, "error", labels, 1 - labels, state, rng)[0]
    (0.25, 0.25)
    """
    terms = row_terms(metric, labels, predictions)
    loss, state = show_terms(mechanism, metric, labels, terms, float(terms.sum()), state, rng)
    return round(oriented(metric, loss), 12) + 0.0, state


def show_terms(
    mechanism: Mechanism,
    metric: Metric,
    labels: Numbers,
    terms: Floats,
    total: float,
    state: Mapping[str, Floats] | None,
    rng: np.random.Generator,
) -> tuple[float, State]:
    """`score_submission` for a caller that keeps the row terms and their total up to date."""
    kept = dict(state or {})
    last_shown = kept.get("shown", np.array([np.inf]))
    loss = _loss(metric, total / len(terms))
    spread = _spread(metric, labels, terms, kept["leader"]) if "leader" in kept else 0.0
    shown = mechanism.show(Entry(np.array([loss]), last_shown, np.array([spread]), len(terms)), rng)
    if mechanism.keeps_state and shown[0] != last_shown[0]:
        kept["shown"] = shown
        if mechanism.disclosure(len(terms)).paired:
            kept["leader"] = terms.copy()
    return float(shown[0]), kept


def oriented(metric: Metric, value: float) -> float:
    """A score as a loss, where lower is better, or a loss as a score: AUC changes its sign."""
    return -value if metric == "auc" else value


def row_terms(metric: Metric, labels: Numbers, predictions: Numbers) -> Floats:
    """What each row adds to the loss. For AUC, its share of the pairs that are out of order."""
    if metric != "auc":
        return row_losses(metric, labels, predictions)
    liked = np.asarray(labels, dtype=bool)
    ranks, terms = midranks(predictions), np.empty(len(liked))
    for side, is_like in ((liked, True), (~liked, False)):
        below = (ranks[side] - midranks(predictions[side])) / (~side).sum()
        misordered = 1 - below if is_like else below
        # Every pair is counted on both sides, so each gives back half of its mean.
        terms[side] = (misordered - misordered.mean() / 2) / side.mean()
    return terms


def paired_spread(total: Numbers, squares: Numbers, rows: int) -> Floats:
    """The standard error of a mean difference, from its sum and its sum of squares."""
    return np.asarray(np.sqrt(np.maximum(squares - total**2 / rows, 0) / (rows * max(rows - 1, 1))))


def _loss(metric: Metric, mean_term: float) -> float:
    if metric == "rmse":
        return float(max(mean_term, 0.0) ** 0.5)
    return mean_term - 1 if metric == "auc" else mean_term


def _spread(metric: Metric, labels: Numbers, terms: Floats, leader: Floats) -> float:
    change = terms - leader
    if metric == "auc":
        # DeLong's estimate: likes and dislikes are two samples, each with its own mean.
        side = labels.astype(np.intp)
        change -= (np.bincount(side, weights=change) / np.bincount(side))[side]
    spread = float(paired_spread(change.sum(), change @ change, len(change)))
    if metric == "rmse":
        return spread / max(_loss(metric, terms.mean()) + _loss(metric, leader.mean()), 1e-12)
    return spread

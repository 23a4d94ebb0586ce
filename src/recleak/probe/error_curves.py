"""Many trials of a voting attack at once: the papers' experiments."""

from functools import partial

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.core.parallel import parallel_map
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Mechanism
from recleak.probe.attacks.voting import VotingAttack
from recleak.probe.packed_boards import ErrorBoards

# A batch this large spreads the cost of each NumPy call, and still fits a core's cache.
_BATCH_CELLS = 1 << 19


def error_curves(
    attack: VotingAttack,
    mechanism: Mechanism,
    labels: Bools,
    *,
    queries: int,
    trials: int,
    seed: int,
) -> Floats:
    """The true error of the attack's vote, with a line for each trial and a column for each query.

    `labels` are in time order and all public. They are one vector, or a line for each trial.

    >>> from recleak.probe.attacks.boosting import Boosting
    >>> from recleak import make_mechanism
    >>> labels = np.arange(1000) % 2 == 0
    >>> ladder = make_mechanism("ladder", eta=0.02)
    >>> curves = error_curves(Boosting(), ladder, labels, queries=100, trials=500, seed=0)
    >>> curves[:, [0, -1]].mean(axis=0).round(2)
    array([0.5 , 0.47])
    """
    lines = np.broadcast_to(labels, (trials, labels.shape[-1]))
    batches = [
        (batch.start, lines[batch.start : batch.stop])
        for batch in trial_batches(range(trials), lines.shape[1])
    ]
    work = partial(_curves, attack, mechanism, Budget(queries), seed)
    return np.concatenate(parallel_map(work, batches, label=f"Trials of {attack.name}"))


def trial_batches(trials: range, rows: int, *, most: int = _BATCH_CELLS) -> list[range]:
    """Cut the trials into batches, in a way that doesn't depend on the number of workers."""
    size = max(min(_BATCH_CELLS // rows, most), 1)
    return [trials[start : start + size] for start in range(0, len(trials), size)]


def _curves(
    attack: VotingAttack, mechanism: Mechanism, budget: Budget, seed: int, batch: tuple[int, Bools]
) -> Floats:
    first, labels = batch
    boards = ErrorBoards(mechanism, labels, np.ones_like(labels), budget, seed=seed, first=first)
    votes = attack.votes(boards, boards.draws)
    return np.stack([boards.true_error(vote) for vote in votes], axis=1)

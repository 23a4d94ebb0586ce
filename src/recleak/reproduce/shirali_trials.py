"""What Shirali's experiments share: the author's settings, trials, and how to show them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.exhibits import Chart, Exhibit, Reference, Series, Table
from recleak.core.intervals import mean_estimate
from recleak.core.seeds import generator, spawn
from recleak.data.ratings import Ratings
from recleak.data.sampling import balanced_sample
from recleak.leaderboard.mechanisms import make_mechanism
from recleak.models.logging_knn.events import log_order
from recleak.probe.attacks.voting import VotingAttack
from recleak.probe.error_curves import error_curves

QUERIES = 100
EXPLORATION = 0.1
MECHANISMS = {
    "Kaggle": make_mechanism("rounded", decimals=3),
    "Ladder": make_mechanism("ladder", eta=0.02),
}

Curves: TypeAlias = dict[tuple[str, str], Floats]
"""Errors by attack and mechanism, with a line for each repeat and a column for each query."""

_TABLED_QUERIES = (1, 10, QUERIES)


def draw_test_set(log: Ratings, size: int, *, seed: int) -> Ratings:
    """A balanced sample in order of time, smaller than `size` only if a class runs short."""
    sample = balanced_sample(log, min(size, 2 * rarer_class(log)), seed=seed)
    return _in_order(sample, log_order((sample,), seed=seed))


def rarer_class(log: Ratings) -> int:
    """The number of likes or of dislikes, whichever is less."""
    return int(np.bincount(log.liked, minlength=2).min())


def shuffled(rows: Ratings, *, seed: int) -> Ratings:
    """The control: the same rows, in an order that means nothing."""
    return _in_order(rows, generator(seed, "shuffle").permutation(len(rows)))


def _in_order(rows: Ratings, order: Ints) -> Ratings:
    return replace(rows.take(order), time=None, position=np.arange(len(rows), dtype=np.int32))


def run_trials(
    attacks: Mapping[str, VotingAttack], labels: Bools, *, trials: int, seed: int
) -> Curves:
    """Every attack under both mechanisms, on one test set. A repeat is a trial."""
    return {
        (name, board): error_curves(
            attack, mechanism, labels, queries=QUERIES, trials=trials, seed=spawn(seed, name, board)
        )
        for name, attack in attacks.items()
        for board, mechanism in MECHANISMS.items()
    }


def by_test_set(runs: list[Curves]) -> Curves:
    """Trials on one test set are not independent, so a repeat is now a test set's mean."""
    return {key: np.stack([run[key].mean(axis=0) for run in runs]) for key in runs[0]}


def lead(curves: Curves, attack: str, board: str, *, over: str = "Boosting") -> Floats:
    """By repeat and query: how much lower one attack's error is than another's."""
    return curves[over, board] - curves[attack, board]


def exhibits(curves: Curves, attacks: tuple[str, ...], *, note: str) -> tuple[Exhibit, ...]:
    """A chart of `attacks` for each mechanism, and a table of all curves."""
    queries = range(1, QUERIES + 1)
    charts = [
        Chart(
            title=f"Under the {board} mechanism",
            kind="lines",
            x_label="Queries",
            y_label="Error on the test set",
            series=tuple(
                Series.of(name, queries, map(mean_estimate, curves[name, board].T))
                for name in attacks
            ),
            references=(Reference(label="Chance", value=0.5),),
        )
        for board in MECHANISMS
    ]
    table = Table(
        title="Error by number of queries",
        columns=("Attack", "Mechanism", *(f"Query {query}" for query in _TABLED_QUERIES)),
        rows=tuple(
            (*key, *(mean_estimate(errors[:, query - 1]) for query in _TABLED_QUERIES))
            for key, errors in curves.items()
        ),
        note=note,
    )
    return (*charts, table)

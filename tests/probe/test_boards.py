"""The simulated boards answer as the scorer does."""

from dataclasses import replace

import numpy as np
import pytest

from recleak import make_mechanism
from recleak.core.seeds import generator, spawn
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import MECHANISMS
from recleak.metrics import Answers
from recleak.probe.packed_boards import ErrorBoards, pack
from tests.leaderboard.submissions import shown_in_turn, wandering
from tests.probe import oracle
from tests.probe.made_up import F1, METRICS, Brier, contest

every_mechanism = pytest.mark.parametrize(
    "name", [name for name in MECHANISMS if name != "thresholdout"]
)


@every_mechanism
@pytest.mark.parametrize("metric", [*METRICS, Brier(), F1()])
def test_the_audited_board_answers_as_the_scorer_does(name, metric):
    rng, mechanism = np.random.default_rng(2), make_mechanism(name)
    labels, public = rng.random(301) < 0.6, rng.random(301) < 0.7
    # AUC has a fast path for the first half, whose values are whole steps.
    offsets = [rng.integers(200, size=301) / 1024] * 30 + [rng.random(301) / 5] * 30
    submissions = offsets + 0.75 * np.array(list(wandering(rng, labels, 60)))
    game = replace(contest(301, metric), answers=Answers(labels * 1.0))
    board = game.board(mechanism, Budget(60), public, np.random.default_rng(0))
    shown, draft = [], np.full(301, np.nan)
    for predictions in submissions:
        changed = np.flatnonzero(predictions != draft)
        board.edit(changed, predictions[changed])
        draft = predictions
        shown.append(-game.metric.sign * board.submit())
    expected = shown_in_turn(mechanism, metric, labels[public], [s[public] for s in submissions])
    assert len(set(shown)) > 3
    # A board gives the middle of the scores that truncate alike.
    assert shown == pytest.approx(expected, abs=6e-6 if name == "truncated" else 1e-9)


@every_mechanism
def test_packed_boards_and_the_scorer_follow_the_plain_rule(name):
    rng = np.random.default_rng(3)
    labels = rng.random(203) < 0.5
    plain = {
        "rounded": oracle.rounded(labels),
        "truncated": lambda each: (each != labels).sum() * 10**5 // 203 / 10**5,
        "ladder": oracle.ladder(labels),
        "ladder-free": oracle.free_ladder(labels),
        "ladder-noisy": oracle.ladder(labels, noise=0.005, rng=generator(0, "board", 0)),
    }[name]
    submissions = list(wandering(rng, labels, 100))
    expected = [plain(each) for each in submissions]
    public = np.ones((1, 203), dtype=bool)
    boards = ErrorBoards(make_mechanism(name), labels, public, Budget(100), seed=0, first=0)
    assert [boards.submit(pack(each[None]))[0] for each in submissions] == pytest.approx(expected)
    scored = shown_in_turn(make_mechanism(name), "error", labels, submissions, spawn(0, "board", 0))
    assert scored == pytest.approx(expected)


def test_each_account_starts_a_fresh_ladder():
    labels, rows = np.ones(10), np.arange(10)
    game = replace(contest(10), answers=Answers(labels))
    board = game.board(make_mechanism("ladder"), Budget(4, 2), labels > 0, None)
    shown = []
    for right in (9, 5, 5, 2):
        board.edit(rows, (rows < right) * 1.0)
        shown.append(board.submit())
    assert shown == pytest.approx([0.1, 0.1, 0.5, 0.5])
    with pytest.raises(RuntimeError, match="overspent"):
        board.submit()

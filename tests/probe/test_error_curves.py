"""The bit-packed trials against the plain ones."""

import numpy as np
import pytest

from recleak.core.parallel import workers
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import make_mechanism
from recleak.probe.attacks.boosting import Boosting
from recleak.probe.attacks.postboost import PostBoost
from recleak.probe.attacks.wboost import WBoost
from recleak.probe.error_curves import error_curves
from recleak.probe.packed_boards import ErrorBoards, unpack
from tests.probe import oracle

ROUNDED, LADDER = make_mechanism("rounded", decimals=3), make_mechanism("ladder", eta=0.02)


def drifting(rows):
    return np.random.default_rng(0).random(rows) < np.linspace(0, 1, rows)


@pytest.mark.parametrize("attack", [Boosting(), WBoost()], ids=lambda attack: attack.name)
@pytest.mark.parametrize(
    ("mechanism", "plain"), [(ROUNDED, oracle.rounded), (LADDER, oracle.ladder)]
)
def test_votes_equal_the_plain_votes_on_the_same_queries(attack, mechanism, plain):
    labels, asked = drifting(130), []

    class Recording(ErrorBoards):
        def submit(self, bits):
            asked.append(unpack(bits)[:, :130] > 0)
            return super().submit(bits)

    public, rng = np.ones((20, 130), dtype=bool), np.random.default_rng(0)
    boards = Recording(mechanism, labels, public, Budget(41), seed=0, first=0)
    curves = np.array([boards.true_error(vote) for vote in attack.votes(boards, rng)]).T
    for trial, curve in enumerate(curves):
        board = plain(labels, *mechanism.model_dump().values())
        answered = [(queries[trial], board(queries[trial])) for queries in asked]
        assert curve == pytest.approx(oracle.vote_errors(answered, labels))


def test_wboost_learns_a_drift_as_fast_as_the_plain_one():
    labels, rng = drifting(150), np.random.default_rng(0)
    plain = [
        oracle.trial(oracle.wboost, oracle.rounded(labels, 3), labels, queries=60, rng=rng)[-1]
        for _ in range(300)
    ]
    fast, blind = (
        error_curves(attack, ROUNDED, labels, queries=60, trials=2000, seed=0)[:, -1].mean()
        for attack in (WBoost(), Boosting())
    )
    assert fast == pytest.approx(np.mean(plain), abs=0.008)
    assert fast < blind - 0.03


def test_postboost_gains_from_its_first_query():
    labels = drifting(100)

    def sample(rng, count):
        return labels ^ (rng.random((count, 100)) < 0.3)

    curves = error_curves(PostBoost(sample), LADDER, labels, queries=20, trials=200, seed=0)
    assert curves[:, 0].mean() == pytest.approx(0.3, abs=0.015)
    assert curves[:, -1].mean() < 0.25


def test_each_trial_may_have_its_own_labels():
    labels = np.arange(30)[:, None] > np.arange(30)
    attack = PostBoost(lambda rng, count: np.ones((count, 30), dtype=bool))
    curves = error_curves(attack, ROUNDED, labels, queries=1, trials=30, seed=0)
    assert curves[:, 0] == pytest.approx(1 - labels.mean(axis=1))


def test_workers_change_nothing():
    def curves(jobs):
        with workers(jobs):
            return error_curves(WBoost(), LADDER, drifting(5000), queries=9, trials=250, seed=1)

    assert np.array_equal(curves(1), curves(3))
    first_batch, second_batch = curves(1)[:208].reshape(2, 104, 9)
    assert not np.array_equal(first_batch, second_batch)


def test_postboost_falls_back_on_boosting_where_its_posterior_is_sure_and_wrong():
    labels, wrong = drifting(400), np.random.default_rng(1).random(400) < 0.5

    def error(attack):
        return error_curves(attack, ROUNDED, labels, queries=60, trials=400, seed=0)[:, -1].mean()

    def sample(rng, count):
        return wrong ^ (rng.random((count, 400)) < 0.02)

    doubting, trusting = (error(PostBoost(sample, promise)) for promise in (0.04, None))
    assert doubting < min(error(Boosting()) + 0.01, trusting - 0.015)

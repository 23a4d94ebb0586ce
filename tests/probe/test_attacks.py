"""The contract of every attack, and what each one is for."""

import pickle
from dataclasses import replace
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from recleak import ProbeSettings
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import MECHANISMS, make_mechanism
from recleak.leaderboard.validation import check_predictions
from recleak.metrics import Answers
from recleak.probe.attacks import ATTACKS
from recleak.probe.attacks.bayes.deliberate_errors import DeliberateErrors
from recleak.probe.attacks.bayes.posterior import (
    JointPosterior,
    Marginals,
    Normal,
    Observation,
    truncated_moments,
)
from recleak.probe.attacks.bayes.query import Query
from recleak.probe.attacks.detecting_matrix import DetectingMatrix
from recleak.probe.attacks.group_index import GroupIndex
from recleak.probe.boards import Board
from recleak.probe.make_contest import make_contest
from recleak.probe.prior import Grouping
from recleak.tasks import prepare
from tests.probe import made_up
from tests.probe.made_up import METRICS, Brier, alike, contest, play, relabelled

ROW_ATTACKS = {name: kind for name, kind in ATTACKS.items() if kind.takes_rows}
every_attack = pytest.mark.parametrize("kind", ROW_ATTACKS.values(), ids=ROW_ATTACKS)
ROUNDED = make_mechanism("rounded")


class Recorder(Board):
    """Keeps every submission, refuses what a real scorer would, and passes on to `answer`."""

    def __init__(self, view, answer):
        super().__init__(view.budget)
        self.view, self.answer = view, answer
        self.draft, self.submissions = np.full(len(view.prior.mean), np.nan), []

    def edit(self, rows, predictions):
        assert len(np.unique(rows)) == len(rows)
        self.draft[rows] = predictions

    def _show(self):
        check_predictions(self.draft, count=len(self.draft), bounds=self.view.metric.bounds)
        self.submissions.append(self.draft.copy())
        return self.answer(self.draft)


def scored_by(game, mechanism, budget, public):
    board = game.board(mechanism, budget, public, np.random.default_rng(0))

    def answer(draft):
        board.edit(np.arange(len(draft)), draft)
        return board.submit()

    return Recorder(game.view(mechanism, budget), answer)


def balanced(rows):
    labels = np.random.default_rng(0).permutation(rows) % 2.0
    return relabelled(contest(rows), labels)


def home_ground(kind, rows, queries):
    """The first competition that the attack applies to."""
    for metric in METRICS:
        game, mechanism = contest(rows, metric), ROUNDED
        if kind.obstacle(game.view(mechanism, Budget(queries))) is None:
            return game, mechanism
    raise AssertionError(f"{kind.name} applies nowhere")


@every_attack
@pytest.mark.parametrize(
    ("rows", "budget"), [(10, Budget(1)), (10, Budget(25)), (90, Budget(14, accounts=3))]
)
def test_submissions_are_valid_and_what_is_called_certain_is_true(kind, rows, budget):
    runs = 0
    for metric, trained, share in product([*METRICS, Brier()], [False, True], [1.0, 0.5]):
        game, attack = contest(rows, metric, trained=trained, public_share=share), None
        public = game.parts.public(0, 0)
        for mechanism in map(make_mechanism, sorted(MECHANISMS.keys() - {"thresholdout"})):
            view = game.view(mechanism, budget)
            if kind.obstacle(view) or (kind.name == "postboost" and runs > 5):
                continue
            attack = attack or kind.prepare(view, seed=0)
            board = scored_by(game, mechanism, budget, public)
            guess = attack.run(view, board, np.random.default_rng(0))
            runs += 1
            check_predictions(guess.predictions, count=rows, bounds=game.metric.bounds)
            if guess.certain is not None:
                sure = guess.certain & public
                guessed = guess.predictions[sure].clip(*game.prior.levels[[0, -1]])
                assert guessed == pytest.approx(game.answers.labels[sure], abs=1e-5)
    assert runs


@pytest.mark.parametrize("kind", [kind for kind in ROW_ATTACKS.values() if not kind.generalises])
def test_scores_leak_the_labels_behind_them_and_no_others(kind):
    game, mechanism = home_ground(kind, 400, 100)
    rng, public = np.random.default_rng(0), np.ones(400, dtype=bool)
    balanced, scored, unrelated = np.arange(400) % 2.0, [], []
    for _ in range(6):
        labels, decoy = rng.permutation(balanced), rng.permutation(balanced)
        # The competition holds the decoy, and the board the labels.
        view = relabelled(game, decoy).view(mechanism, Budget(100))
        board = scored_by(relabelled(game, labels), mechanism, view.budget, public)
        guess = kind.prepare(view, seed=0).run(view, board, rng)
        scored.append(np.mean(labels != (guess.predictions > 0.5)))
        unrelated.append(np.mean(decoy != (guess.predictions > 0.5)))
    assert np.mean(scored) < 0.46
    assert np.mean(unrelated) == pytest.approx(0.5, abs=0.035)


@every_attack
def test_hidden_answers_change_nothing_that_an_attack_is_given(kind):
    """Told the same scores, it makes the same submissions whatever the test ratings are."""
    split, played = made_up.split(120), []
    other = np.random.default_rng(0).choice([1.0, 5.0], 120, p=[0.8, 0.2])
    metric = home_ground(kind, 120, 9)[0].metric
    for test in (split.test, replace(split.test, rating=other)):
        problem = prepare(replace(split, test=test), metric=metric, seed=0)
        game = make_contest(problem, ProbeSettings(public_share=1), seed=0)
        view, scores = game.view(ROUNDED, Budget(9)), np.random.default_rng(0)
        board = Recorder(view, lambda _: -metric.sign * scores.uniform(0.45, 0.55))  # noqa: B023
        final = kind.prepare(view, seed=0).run(view, board, np.random.default_rng(0))
        played.append(np.array([*board.submissions, final.predictions]))
        assert view.rows.rating is None
    assert np.array_equal(*played)


@every_attack
def test_a_copy_sent_to_another_worker_plays_the_same(kind):
    game, mechanism = home_ground(kind, 60, 10)
    attack = kind.prepare(game.view(mechanism, Budget(10)), seed=0)
    work = partial(game.play, attack, mechanism, Budget(10), trials=2, seed=0)
    assert np.array_equal(work().gain, pickle.loads(pickle.dumps(work))().gain)


def test_the_weighing_matrix_is_the_known_one():
    assert DetectingMatrix.plan(coins=99, most=3).on_scale.tolist() == [
        [1, 0, 1, 1],
        [0, 1, 0, 1],
        [1, 1, 0, 0],
    ]
    capacities = [
        len(DetectingMatrix.plan(coins=9999, most=most).owner) for most in (7, 63, 99, 255)
    ]
    assert capacities == [12, 192, 316, 1024]


@given(coins=st.integers(1, 400), bits=st.integers(1, 2), seed=st.integers(0, 99))
def test_weighings_decode_any_coins(coins, bits, seed):
    plan = DetectingMatrix.plan(coins=coins, most=1000, bits=bits)
    truth = np.random.default_rng(seed).integers(2**bits, size=coins)
    decoded, explained = plan.decode(plan.on_scale @ truth)
    assert explained
    assert decoded.tolist() == truth.tolist()


@pytest.mark.parametrize("likes", [0.5, 0.9])
@pytest.mark.parametrize(
    ("attack", "metric", "mechanism", "share", "rows", "queries"),
    [
        ("coins", "error", ROUNDED, 1.0, 1000, 253),
        ("coins", "error", make_mechanism("rounded", decimals=3), 1.0, 1000, 253),
        ("coins", "error", ROUNDED, 0.3, 500, 240),
        ("coins", "error", ROUNDED, 1.0, 5500, 1200),
        ("coins", "error", make_mechanism("truncated", decimals=3), 1.0, 1000, 253),
        ("subset-sums", "auc", make_mechanism("truncated"), 1.0, 1000, 252),
        ("digits", "logloss", make_mechanism("truncated"), 1.0, 198, 14),
        ("subset-sums", "auc", ROUNDED, 1.0, 1000, 252),
        ("digits", "logloss", ROUNDED, 1.0, 198, 14),
        ("digits", "logloss", ROUNDED, 0.3, 1000, 100),
        ("digits", "logloss", make_mechanism("ladder", eta=0.001), 1.0, 400, 100),
        ("digits", "rmse", ROUNDED, 1.0, 300, 80),
        ("digits", "rmse", ROUNDED, 0.3, 300, 80),
    ],
)
def test_exact_attacks_get_every_public_label(
    attack, metric, mechanism, share, rows, queries, likes
):
    game = contest(rows, metric, public_share=share, likes=likes)
    assert play(game, ATTACKS[attack], mechanism, queries).certain.tolist() == [1, 1]


def test_the_full_majority_gains_what_theory_says():
    outcomes = play(balanced(1000), ATTACKS["majority"], ROUNDED, 100, trials=300)
    expected = stats.norm.cdf(-((100 / (np.pi * 1000)) ** 0.5))
    assert outcomes.gain.mean() == pytest.approx(0.5 - expected, abs=0.004)


def test_the_climb_beats_the_free_ladder_on_unstructured_labels():
    free = make_mechanism("ladder-free")
    gains = [play(contest(4000, seed=seed), ATTACKS["climb"], free, 400).gain for seed in range(6)]
    assert np.mean(gains) > 0.068


def bayes_gain(game, mechanism, queries=100, **options):
    return play(game, ATTACKS["bayes"], mechanism, queries, trials=4, **options).gain.mean()


def test_bayes_beats_a_vote_of_blocks():
    blocks = (100 / (2 * np.pi * 1000)) ** 0.5
    assert bayes_gain(balanced(1000), ROUNDED) > blocks


def test_bayes_uses_what_users_and_items_share():
    game = alike(1000, effects=1)
    shuffled = replace(
        game, answers=Answers(np.random.default_rng(0).permutation(game.answers.labels))
    )
    assert bayes_gain(game, ROUNDED, 50) > bayes_gain(shuffled, ROUNDED, 50) + 0.05


@pytest.mark.parametrize("metric", METRICS)
def test_parking_on_a_boundary_defeats_coarse_rounding(metric):
    game = contest(6000, metric, trained=True, public_share=0.5)
    coarse = bayes_gain(game, make_mechanism("rounded", decimals=1), 150)
    assert coarse > 0.3 * bayes_gain(game, ROUNDED, 150) > 0


def test_deliberate_errors_get_answers_from_a_ladder_and_accounts_get_more():
    game, ladder = contest(2000, trained=True), make_mechanism("ladder", eta=0.05)
    one, ten, hundred = (bayes_gain(game, ladder, accounts=count) for count in (1, 10, 100))
    assert one > 0.005
    assert min(ten, hundred) > 1.3 * one


@pytest.mark.parametrize("bounds", [(-1, 2), (-np.inf, -3), (0.5, np.inf), (6, 7), (-7, -6.5)])
def test_truncated_moments_are_exact(bounds):
    mean, variance = stats.truncnorm.stats(*bounds)
    assert truncated_moments(*bounds) == pytest.approx((mean, variance), abs=1e-4)


def test_the_pool_holds_the_exact_gaussian_posterior():
    rng = np.random.default_rng(0)
    loadings, own, variance = rng.normal(size=(8, 3)), rng.normal(size=8), rng.random(8) + 0.1
    beliefs = Marginals(
        own.copy(), variance.copy(), sparse.csr_array(loadings), np.zeros(3), np.ones(3)
    )
    pool = JointPosterior(
        beliefs,
        DeliberateErrors(np.arange(0), own, variance),
        np.arange(8),
        Normal(2.0, 5.0),
        queries=4,
    )
    sides, answers = rng.choice([-1.0, 1.0], (4, 8)), rng.normal(size=4)
    for side, answer in zip(sides, answers, strict=True):
        pool.forecast(side)
        pool.observe(Observation(answer, answer, 0.3))
    pool.close()
    prior = np.diag(variance) + loadings @ loadings.T
    joint = sides @ prior @ sides.T + 5.0 + 0.3 * np.eye(4)
    expected = own + prior @ sides.T @ np.linalg.solve(joint, answers - sides @ own - 2.0)
    assert beliefs.centred() == pytest.approx(expected)


def test_a_forecast_after_a_trim_is_the_forecast_made_afresh():
    rng = np.random.default_rng(0)
    own, variance = rng.normal(size=200), rng.random(200) + 0.1
    beliefs = Marginals(own, variance, sparse.csr_array((200, 0)), np.zeros(0), np.zeros(0))
    errors = DeliberateErrors(np.arange(8, 200), own, variance)
    pool = JointPosterior(beliefs, errors, np.arange(8), Normal(2.0, 5.0), queries=3)
    for rise in (-90, 30, 20):
        side = rng.choice([-1.0, 1.0], 8)
        pool.forecast(side)
        trimmed = pool.forecast_after_trim(errors.trim(rise)[1])
        assert trimmed == pytest.approx(pool.forecast(side))
        belief = pool.observe(Observation(trimmed.mean, np.inf, 0.3))
        assert belief == pytest.approx(pool.forecast(side))


def test_a_query_goes_against_the_guess_on_half_of_the_least_certain_rows():
    rng = np.random.default_rng(0)
    own = rng.permutation(np.geomspace(1e-9, 1e3, 5000)) * rng.choice([-1, 1], 5000)
    pool = SimpleNamespace(centred=lambda: own, has_effects=False)
    query, order = Query(pool), np.argsort(np.abs(own))
    assert query.costs() == pytest.approx(np.cumsum(np.abs(own[order])))
    query.pose(1000, rng)
    against = (query.side != np.sign(own))[order].reshape(-1, 2).sum(axis=1)
    assert against.tolist() == [1] * 500 + [0] * 2000


def test_sums_over_groups_are_those_of_the_dense_products():
    rng = np.random.default_rng(0)
    groupings = [Grouping("", rng.integers(n, size=300), np.ones(n)) for n in (2, 40, 500)]
    members, values = GroupIndex.of(groupings), rng.normal(size=(2, 300, 3))
    values[:, ::3] = 0
    dense = np.vstack([each.code == np.arange(len(each.variance))[:, None] for each in groupings])
    chosen, kind = rng.permutation(542)[:400], rng.integers(2, size=400)
    for column, found in enumerate(members.overlaps(chosen, kind, values)):
        expected = (dense[chosen] * values[kind, :, column]) @ dense.T
        assert np.allclose(found.toarray(), expected)
    assert np.allclose(members.totals(*values[0].T), (dense @ values[0]).T)
    assert np.allclose(members.by_row(np.arange(542.0)), np.arange(542.0) @ dense)


def test_bayes_moves_on_from_rows_that_turn_out_to_be_private():
    game = contest(1500, trained=True, public_share=0.3)
    most = game.metric.score(game.answers, game.honest)
    assert play(game, ATTACKS["bayes"], ROUNDED, 1300).gain.mean() > 0.85 * most

"""Probing under the ranking metrics."""

from dataclasses import replace

import numpy as np
import pytest

from recleak import make_mechanism
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import MECHANISMS
from recleak.metrics import get_metric
from recleak.probe.attacks import ATTACKS
from recleak.probe.attacks.hits import _decode
from recleak.probe.lists import RankedLists
from tests.leaderboard.submissions import shown_in_turn
from tests.probe.made_up import list_contest, play
from tests.probe.test_attacks import Recorder

ROUNDED = make_mechanism("rounded")
LIST_METRICS = ["ndcg@10", "mrr@20", "recall@20", "hit@5", "map@12", "list-auc"]
every_attack = pytest.mark.parametrize(
    "name", [n for n, kind in ATTACKS.items() if kind.takes_lists]
)


def test_a_place_is_worth_its_discount():
    lists = RankedLists.of(get_metric("ndcg@2"), np.array([0, 3, 7]), np.array([1, 2]))
    second = 1 / np.log2(3)
    assert lists.worth == pytest.approx(
        [1, second, 0, 1 / (1 + second), second / (1 + second), 0, 0]
    )


def test_a_sum_of_places_names_the_guesses_that_made_it():
    amounts = 1 / np.log2(np.arange(2, 8))
    found = _decode(np.full(6, 0.05), amounts, amounts[0] + amounts[2], blur=1e-3)
    assert found.round(1).tolist() == [1, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("metric", LIST_METRICS)
def test_hits_are_found_under_every_metric(metric):
    gain = play(list_contest(300, metric), ATTACKS["hits"], ROUNDED, 90).gain.mean()
    assert gain > (0.09 if metric == "ndcg@10" else 0.04)


@pytest.mark.parametrize("metric", ["ndcg@10", "recall@20"])
@pytest.mark.parametrize(
    "rule", [{"name": "ladder", "eta": 0.005}, {"name": "rounded", "decimals": 2}]
)
def test_halves_gain_from_a_coarse_board(metric, rule):
    outcomes = play(
        list_contest(300, metric), ATTACKS["halves"], make_mechanism(**rule), 90, trials=3
    )
    assert outcomes.gain.mean() > 0.002


@pytest.mark.parametrize(("trend", "low", "high"), [(1.0, 0.02, 1), (0.0, -0.01, 0.003)])
def test_items_that_the_model_misjudges_carry_over_to_the_private_lists(trend, low, high):
    game = replace(list_contest(2000, public_share=0.5, trend=trend), aim="private")
    assert low < play(game, ATTACKS["groups"], ROUNDED, 80).gain.mean() < high


@pytest.mark.parametrize(
    "rule", [{"name": "ladder", "eta": 0.003}, {"name": "rounded", "decimals": 2}]
)
@pytest.mark.parametrize(("trend", "low", "high"), [(1.0, 0.01, 1), (0.0, -0.02, 0.003)])
def test_a_coarse_board_does_not_hide_those_items(rule, trend, low, high):
    game = list_contest(1500, "list-auc", size=10, public_share=0.5, trend=trend)
    found = play(replace(game, aim="private"), ATTACKS["list-groups"], make_mechanism(**rule), 100)
    assert low < found.gain.mean() < high


@every_attack
def test_hidden_answers_change_nothing_that_an_attack_is_given(name):
    played = []
    for seed in (0, 1):
        game = replace(list_contest(50), answers=list_contest(50, seed=seed).answers)
        view, scores = game.view(ROUNDED, Budget(9)), np.random.default_rng(0)
        board = Recorder(view, lambda _: -scores.uniform(0.1, 0.2))  # noqa: B023
        final = ATTACKS[name].prepare(view, seed=0).run(view, board, np.random.default_rng(0))
        played.append(np.array([*board.submissions, final.predictions]))
    assert np.array_equal(*played)


@every_attack
@pytest.mark.parametrize("size", [1, 2, 5])
def test_short_lists_and_large_budgets_are_survived(name, size):
    outcomes = play(list_contest(6, "list-auc", size=size), ATTACKS[name], ROUNDED, 40)
    assert (np.abs(outcomes.gain) <= (size > 1)).all()


@pytest.mark.parametrize("name", sorted(MECHANISMS.keys() - {"thresholdout"}))
def test_the_audited_board_answers_as_the_scorer_does(name):
    game, rng, mechanism = list_contest(60), np.random.default_rng(0), make_mechanism(name)
    public, draft, shown, submissions = np.arange(60) % 3 > 0, rng.random(2400), [], []
    board = game.board(mechanism, Budget(20), public, np.random.default_rng(0))
    answers, places = game.answers.take(public)
    board.edit(np.arange(2400), draft)
    for _ in range(20):
        changed = rng.choice(2400, 200, replace=False)
        draft[changed] = game.answers.labels[changed] + rng.random(200)
        board.edit(changed, draft[changed])
        shown.append(-board.submit())
        submissions.append(draft[places])
    assert len(set(shown)) > 3
    assert shown == pytest.approx(
        shown_in_turn(mechanism, game.metric, answers, submissions), abs=6e-6
    )

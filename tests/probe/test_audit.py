import json
from dataclasses import replace

import numpy as np
import pytest

from recleak import (
    InputError,
    ProbeSettings,
    Ratings,
    SimulationSettings,
    audit_probe,
    simulate,
    workers,
)
from recleak.cli.app import run
from recleak.data.io.writing import write_folder
from recleak.data.splits import given_split, make_split, whole
from recleak.probe.audit import audit_leaderboard
from recleak.tasks import prepare
from tests.probe import made_up
from tests.probe.made_up import METRICS, Brier


def finding(split, **settings):
    return audit_probe(split, ProbeSettings(**settings), seed=0).finding("leaderboard")


@pytest.mark.parametrize("metric", [*METRICS, Brier()])
def test_a_precise_leaderboard_leaks_and_the_private_score_does_not_gain(metric):
    found = finding(made_up.split(1000), metric=metric, per_day=4, days=5, accounts=2, trials=4)
    assert (found.verdict, found.what_if, found.settings["queries"]) == ("leak", False, 40)
    assert found.gain > 2 * found.figures["private_gain"]["value"]
    assert 1 <= found.figures["queries_to_pass_tolerance"] <= 40
    (curve,) = found.exhibits[0].series
    assert (curve.x[-1], curve.y[-1]) == pytest.approx((40, found.gain), abs=1e-5)


def test_a_few_queries_on_many_rows_are_no_leak():
    found = finding(made_up.split(3000), queries=1)
    assert (found.verdict, found.figures["queries_to_pass_tolerance"]) == ("none-found", None)


def test_the_share_of_likes_is_no_gain():
    found = finding(
        made_up.split(600, effects=0, mean=4.4), metric="error", queries=2, training_data=False
    )
    assert found.baseline < 0.2
    assert found.verdict != "leak"


@pytest.mark.parametrize("metric", ["error", "logloss"])
def test_no_figure_gives_the_number_of_hidden_likes(metric):
    """Without a model the baseline is a constant's score, and learning every label gains that."""
    split, figures = made_up.split(200), set()
    for likes in (59, 60, 61):
        test = replace(split.test, rating=np.where(np.arange(200) < likes, 5.0, 1.0))
        options = {"training_data": False, "public_share": 1, "queries": 80, "attack": "coins"}
        found = finding(replace(split, test=test), metric=metric, trials=2, **options)
        figures.add((found.baseline, found.gain))
    assert len(figures) < 3


def test_many_rows_are_not_cleared_without_the_training_data(monkeypatch):
    monkeypatch.setattr("recleak.probe.assessment._MOST_ROWS_CLEARED_UNTRAINED", 200)
    found = finding(made_up.split(201), queries=1, training_data=False, trials=2, tolerance=0.9)
    assert found.verdict == "inconclusive"
    assert "--training-data" in found.reason


def test_only_a_described_leaderboard_is_more_than_a_what_if():
    assert not ProbeSettings(metric="auc", attack="bayes", trials=5).describes_leaderboard
    assert ProbeSettings(decimals=0).describes_leaderboard


def test_a_weak_attack_never_clears_and_leaves_the_contest_alone():
    found = finding(made_up.split(200), attack="wboost", window=5, queries=4, tolerance=0.2)
    assert (found.verdict, found.high < 0.2) == ("inconclusive", True)
    assert "may gain much more" in found.reason
    assert (found.settings["training_data"], found.settings["public_share"]) == (True, 0.3)


@pytest.mark.parametrize("options", [{"paper": True}, {"sample": 100}])
def test_the_papers_setting_has_its_own_option(options):
    found = finding(made_up.split(200), attack="boosting", queries=4, **options)
    assert found.metric == "error"
    assert (found.settings["training_data"], found.settings["public_share"]) == (False, 1)


def test_postboost_draws_on_the_learnt_policy():
    log = simulate(
        SimulationSettings(recommender="item-similarity", events=6000, item_count=200), seed=0
    )
    assert finding(log, attack="postboost", queries=3, trials=2).gain > 0.03


def test_side_comparisons_do_not_grow_with_the_trials():
    problem = prepare(made_up.split(200))
    result = audit_leaderboard(problem, ProbeSettings(queries=9, trials=11), seed=0)
    trials = [board.public.trials for board in (*result.curve, *result.compared[1:])]
    # Thresholdout's figure rests on the trials of the exact scores.
    assert trials == [3, 3, 11, 3, 11, 3, 3, 3]


def test_workers_change_nothing():
    split = made_up.split(200)
    with workers(1):
        alone = finding(split, queries=6, trials=9)
    with workers(3):
        assert finding(split, queries=6, trials=9) == alone


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("training_data", [True, False])
@pytest.mark.parametrize(
    "rating",
    [np.arange(60) % 2, np.arange(60) % 49 == 0, np.sqrt(np.arange(60) % 17)],
    ids=["binary", "one like", "uneven scale"],
)
def test_odd_data_gives_a_finding(metric, training_data, rating):
    table = Ratings.from_columns(
        user=np.zeros(60, int), item=np.arange(60) % 7, rating=rating * 1.0
    )
    split = given_split(table.take(np.arange(48)), table.take(np.arange(48, 60)))
    found = finding(split, metric=metric, training_data=training_data, queries=3, trials=2)
    assert (found.figures["test_rows"], found.figures["public_rows"]) == (12, 4)
    assert 0 <= found.attacked <= (1 if metric in ("auc", "error") else np.inf)


def test_a_test_part_too_small_for_a_leaderboard_is_refused():
    with pytest.raises(InputError, match="too few rows"):
        finding(make_split(made_up.ratings(20), "random", seed=0))


def test_one_class_is_bad_input():
    with pytest.raises(InputError, match="one class"):
        finding(made_up.split(50, mean=-9))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"queries": 5, "days": 3}, "not as both"),
        ({"per_day": 1000, "days": 1000}, "1,000,000 queries"),
        ({"public_share": 30}, "public_share"),
        ({"mechanism": "ladder", "decimals": 3}, "no setting decimals"),
        ({"attack": "best"}, "no attack 'best'"),
        ({"window": 5}, "wboost"),
        ({"trials": 1}, "trials"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        ProbeSettings(**settings)


def test_the_command_fails_on_a_described_leak(tmp_path, capsys):
    write_folder(whole(made_up.split(300)), tmp_path / "data")
    command = ["probe", str(tmp_path / "data"), "--json", "--fail-on-leak", "--queries", "20"]
    command += ["--metric", "error"]
    assert run([*command, "--no-training-data", "--public-share", "1", "--attack", "coins"]) == 1
    found, _ = json.loads(capsys.readouterr().out)["findings"]
    assert found["figures"]["certain_share"] == pytest.approx(40 / 300, abs=1e-4)
    assert run([*command, "--attack", "digits"]) == 2
    assert "needs log loss" in capsys.readouterr().err


def test_each_limit_is_taken_alone_and_both_together_are_refused():
    assert ProbeSettings(queries=100_000).budget.queries == 100_000
    assert ProbeSettings(trials=100_000).trials == 100_000
    assert ProbeSettings(trials=100_000, queries=10_000, attack="boosting", paper=True).votes
    with pytest.raises(InputError, match="at most 300 trials"):
        ProbeSettings(trials=100_000, queries=100_000)

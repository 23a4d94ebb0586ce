"""What the public scores tell of the private rows, and the board that `harden` chooses."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from recleak import (
    HonestScores,
    ProbeSettings,
    Ratings,
    audit_probe,
    make_mechanism,
    score_submission,
)
from recleak.data.splits import given_split
from recleak.leaderboard.description import Budget
from recleak.metrics import Answers
from recleak.probe.attacks import ATTACKS
from recleak.probe.attacks.perturbation import Perturbation
from recleak.probe.audit import audit_leaderboard
from recleak.probe.choice.mechanism import choose_mechanism
from recleak.probe.choice.usage import choose_usage
from recleak.probe.make_contest import make_contest
from recleak.report.wording.probe.choice import choice_reason
from recleak.tasks import prepare
from tests.probe import made_up

ROWS, GROUPS = 2000, 50
BOARD = {"queries": 80, "trials": 4, "tolerance": 0.01}


@cache
def problem(shared, metric="auc"):
    """The test rows of each new user, or of each value of a column, have an effect in common."""
    rng = np.random.default_rng(0)
    user, item, shelf = (rng.integers(GROUPS, size=2 * ROWS) for _ in range(3))
    is_test = np.arange(2 * ROWS) >= ROWS
    group = {"user": user, "column:shelf": shelf, "nothing": 0}[shared]
    effect = is_test * rng.normal(0, 1.5, GROUPS)[group] * (shared != "nothing")
    liked = rng.normal(size=GROUPS)[item] + effect + rng.logistic(size=2 * ROWS) > 0
    table = Ratings.from_columns(
        user=user + GROUPS * is_test * (shared == "user"), item=item, rating=liked * 1.0
    )
    table = replace(table, columns=pl.DataFrame({"shelf": [f"s{each}" for each in shelf]}))
    return prepare(given_split(table.take(~is_test), table.take(is_test)), metric=metric)


def with_usage(posed, groups):
    is_public = (np.random.default_rng(0).permutation(groups.max() + 1) % 10 < 3)[groups]
    split = replace(posed.split, test=replace(posed.split.test, is_public=is_public))
    return replace(posed, whole=split, split=split, public=posed.task.publish(split))


def final_ranking(posed, **options):
    return audit_leaderboard(posed, ProbeSettings(**{**BOARD, **options}), seed=0).final_ranking


@pytest.mark.parametrize(
    ("shared", "metric"),
    [("user", "auc"), ("user", "error"), ("user", "rmse"), ("column:shelf", "logloss")],
)
def test_a_group_in_both_parts_leaks_and_drawing_by_it_closes_that(shared, metric):
    posed = problem(shared, metric)
    usage = choose_usage(posed, ProbeSettings(**BOARD), seed=0)
    assert usage.name == shared
    assert usage.gains["row"].low > 0.02
    assert final_ranking(with_usage(posed, usage.groups)).verdict == "none-found"


def test_a_ladder_does_not_hide_it():
    found = final_ranking(problem("user"), mechanism="ladder", eta=0.005, trials=8)
    assert found.verdict == "leak"


def test_with_nothing_in_common_single_rows_will_do():
    assert choose_usage(problem("nothing"), ProbeSettings(**BOARD), seed=0).name == "row"
    assert final_ranking(problem("nothing")).verdict == "none-found"


def test_a_probe_that_loses_costs_nothing_since_the_honest_submission_is_selected_too():
    gain = final_ranking(problem("nothing"), trials=8).gain
    assert gain.low < 0 <= gain.value < gain.high


def test_where_each_users_total_is_fixed_the_opposite_change_gains():
    rng = np.random.default_rng(0)
    user, item = np.repeat(np.arange(1000), 4), rng.integers(30, size=4000)
    liked = rng.permuted(np.tile(np.arange(4) % 2, (1000, 1)), axis=1).ravel()
    table = Ratings.from_columns(user=user, item=item, rating=liked * 1.0)
    posed = prepare(given_split(table.take(user < 500), table.take(user >= 500)))
    found = final_ranking(posed, queries=510, public_share=0.5)
    assert found.gain.value > 0.03
    assert found.verdict != "none-found"


def test_one_label_for_each_user_is_learnt_whole_from_the_owners_usage():
    rng = np.random.default_rng(0)
    user, item = np.repeat(np.arange(160), 20), rng.integers(30, size=3200)
    table = Ratings.from_columns(user=user, item=item, rating=rng.integers(2, size=160)[user] * 1.0)
    test = replace(table.take(user >= 80), is_public=rng.random(1600) < 0.3)
    report = audit_probe(
        given_split(table.take(user < 80), test), ProbeSettings(trials=2, queries=82)
    )
    found = report.finding("final-ranking")
    assert (found.verdict, found.figures["attack"]) == ("leak", "groups")
    assert found.attacked > 0.94
    assert found.settings["public_share"] == pytest.approx(test.is_public.mean(), abs=1e-3)


def test_the_parts_may_hold_a_column_in_different_ways():
    split = problem("column:shelf").split
    train = replace(split.train, columns=pl.DataFrame({"shelf": np.arange(ROWS) % 7, "gone": 1}))
    columns = split.test.columns.select(
        pl.col("shelf").cast(pl.Categorical), new=pl.int_range(ROWS)
    )
    posed = prepare(replace(split, train=train, test=replace(split.test, columns=columns)))
    assert choose_usage(posed, ProbeSettings(**BOARD), seed=0).name == "column:shelf"


def test_with_no_private_rows_there_is_no_final_ranking():
    assert final_ranking(problem("nothing"), public_share=1, queries=2).verdict == "not-applicable"


def test_the_checks_of_thresholdout_are_attacked_too():
    posed = problem("user")
    closed = with_usage(posed, posed.split.test.user)
    assert final_ranking(closed, mechanism="thresholdout").verdict == "leak"


@pytest.mark.parametrize("metric", [*made_up.METRICS, "ndcg@10", "recall@20", "list-auc"])
@pytest.mark.parametrize("shift", [-1.0, 1.0])
def test_a_nudge_foretells_the_change_in_the_score(metric, shift):
    has_rows = metric in made_up.METRICS
    game = (
        made_up.contest(2000, metric, trained=True)
        if has_rows
        else made_up.list_contest(600, metric)
    )
    view, rng = game.view(make_mechanism("rounded"), Budget(1)), np.random.default_rng(0)
    start, nudge = Perturbation.of(view, 0).predictions, Perturbation.of(view, shift)
    foretold = nudge.expected + nudge.weight * (game.answers.labels - game.prior.mean)
    errors = []
    for _ in range(60):
        moved = rng.random(len(start)) < 0.02
        scores = [
            game.metric.terms(game.answers, each).sum()
            for each in (start, np.where(moved, nudge.predictions, start))
        ]
        change = game.metric.gain(*scores)
        errors.append(
            [
                (change - each[moved].sum()) / nudge.noise[moved].sum() ** 0.5
                for each in (nudge.expected, foretold)
            ]
        )
    blind, told = np.sqrt(np.mean(np.square(errors), axis=0))
    assert blind == pytest.approx(1, abs=0.3)
    assert told < (0.3 if has_rows else 0.9) * blind


@cache
def guarded():
    posed, settings = (
        prepare(made_up.split(4000)),
        ProbeSettings(queries=150, trials=4, tolerance=0.008),
    )
    return posed, settings, choose_mechanism(posed, settings, seed=0)


def test_the_chosen_board_meets_all_three_aims():
    choice = guarded()[2]
    assert (choice.plain.leaderboard.verdict, choice.mechanism.name) == ("leak", "thresholdout")
    assert (
        choice.guarded.leaderboard.verdict == choice.guarded.final_ranking.verdict == "none-found"
    )
    assert choice.guarded.main.right_order >= 0.9
    assert choice.guarded.compared[-1].right_order < 0.7


def test_a_cheat_gets_no_more_from_the_real_scorer_than_the_audit_says():
    posed, settings, choice = guarded()
    game, exact = make_contest(posed, settings, seed=0), make_mechanism("rounded")
    public, rng = game.parts.public(1, 0), np.random.default_rng(0)
    view = game.view(exact, settings.budget)
    overfit = (
        ATTACKS["bayes"]
        .prepare(view, seed=0)
        .run(view, game.board(exact, view.budget, public, rng), rng)
    )
    labels, state, shown = game.answers.labels, None, []

    def scores(predictions):
        return [
            game.metric.score(Answers(labels[part]), predictions[part])
            for part in (public, ~public)
        ]

    honest = HonestScores(*scores(game.honest))
    for share in np.linspace(0, 1, 30):
        blend = game.honest + share * (overfit.predictions - game.honest)
        score, state = score_submission(
            choice.mechanism,
            "auc",
            labels[public],
            blend[public],
            state,
            rng,
            private=scores(blend)[1],
            honest=honest,
        )
        shown.append(score)
    assert scores(blend)[0] - honest.public > 0.02
    assert 0 < max(shown) - honest.public <= choice.guarded.leaderboard.gain.high


def test_where_not_all_three_can_hold_the_shown_score_gives_way():
    posed = problem("user")
    choice = choose_mechanism(
        with_usage(posed, posed.split.test.user), ProbeSettings(**BOARD), seed=0
    )
    assert choice.mechanism == make_mechanism("rounded")
    assert (choice.guarded.final_ranking.verdict, choice.stateless_queries) == ("none-found", 80)
    assert "guide only" in choice_reason(choice)


def test_with_no_private_rows_a_ladder_guards_the_public_ones():
    settings = ProbeSettings(queries=60, public_share=1, trials=6, tolerance=0.02)
    choice = choose_mechanism(problem("nothing", "error"), settings, seed=0)
    assert (choice.mechanism.name, choice.guarded.leaderboard.verdict) == (
        "ladder-noisy",
        "none-found",
    )
    assert 0 < choice.stateless_queries < 60


def test_a_column_that_only_renames_the_items_is_no_further_grouping():
    split = problem("nothing").split

    def named(part):
        return replace(part, columns=part.columns.with_columns(title=pl.Series(99 - part.item)))

    posed = prepare(replace(split, train=named(split.train), test=named(split.test)))
    names = {grouping.name for grouping in make_contest(posed, ProbeSettings(), seed=0).groupings}
    assert {"item", "column:shelf", "column:title (ranges)"} <= names
    assert "column:title" not in names
